//! Secrets block a change, and reach neither a report nor a model.

use crate::support::{Project, answer, finding, jev_rating, model_answering, prompt_of};

/// Letters and digits that look random. No file may hold a secret, so they are computed.
fn random(length: usize, seed: u64) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2).take(length);
    states.map(|state| alphabet[(state >> 33) as usize % alphabet.len()]).collect()
}

pub(crate) fn token(seed: u64) -> String {
    format!("ghp_{}", random(36, seed))
}

#[test]
fn an_added_token_is_red_and_no_report_or_model_gets_it() {
    let project = Project::new(&[]);
    project.commit(&[("app.py", &format!("import os\nlogin('{}')\n", token(1)))]);
    let server = model_answering(&answer([]));
    let run = project.use_model(&server, "").review();
    assert_eq!((run.summary(), run.exit), ("RED secret".to_owned(), 1));
    assert_eq!(run.each("reasons", "line"), ["2"]);
    for format in ["text", "markdown", "json"] {
        let run = project.run(&["review", "--format", format]);
        assert!(run.stdout.contains("GitHub token"), "{run:?}");
        assert!(!format!("{run:?}").contains(&token(1)[4..10]), "{run:?}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_token_that_a_later_commit_removed_is_yellow() {
    let project = Project::new(&[]);
    project.commit(&[("app.py", &token(1))]);
    let leak = project.git(&["rev-parse", "--short=8", "HEAD"]);
    let run = project.commit(&[("app.py", "login()\n")]).review();
    assert_eq!(run.summary(), "YELLOW possible_secret");
    let message = &run.each("reasons", "message")[0];
    assert!(message.contains(leak.trim()) && message.contains("rotate"), "{message}");
}

#[test]
fn the_model_gets_no_secret_from_old_lines_a_message_or_a_file_name() {
    let key: Vec<_> = (10..30).map(|seed| random(64, seed)).collect();
    let label = "PRIVATE KEY-----";
    let pem = format!("-----BEGIN {label}\n{}\n-----END {label}\n", key.join("\n"));
    let old = format!("a = '{}'\nb = '{}'\n", token(1), token(2));
    let project = Project::new(&[("app.py", &old), ("key.py", &pem)]);
    project.commit(&[
        ("app.py", &old.replace(&token(2), "")),
        ("key.py", &pem.replace(&key[10], "")),
        (&format!("{}.py", token(3)), "x = 1\n"),
    ]);
    project.git(&["commit", "--amend", "--message", &format!("Use {}", token(4))]);
    let server = model_answering(&answer([]));
    let run = project.use_model(&server, "").review();
    assert_eq!(run.summary(), "YELLOW possible_secret possible_secret");

    let prompt = prompt_of(&server.requests()[0]);
    assert!(prompt.contains("a = '[REDACTED]'"), "{prompt}");
    for secret in (1..=4).map(token).chain(key) {
        assert!(!prompt.contains(&secret[4..14]), "{prompt}");
    }
}

#[test]
fn neither_the_judge_nor_a_record_gets_a_secret_from_the_code_or_a_finding() {
    let old = "x = 1\n".repeat(39) + &format!("x = 2\n{}login('{}')\n", "\n".repeat(9), token(1));
    let project = Project::new(&[("app.py", &old)]);
    project.commit(&[("app.py", &old.replace("x = 2", "line 40 changed"))]);
    let model = model_answering(&answer([finding("high", &format!("Leaks {}", token(2)))]));
    let judge = jev_rating(0.9, 2.9);
    let comment = project.use_judge(&model, &judge, "[usage]\nfile = 'usage.jsonl'").comment();

    let asked = judge.requests()[0].json.to_string();
    assert!(asked.contains("login('[REDACTED]')"), "{asked}");
    for text in [asked, project.records()[0].to_string(), comment] {
        assert!(text.contains("Leaks"), "{text}");
        assert!([1, 2].iter().all(|&seed| !text.contains(&token(seed)[4..14])), "{text}");
    }
}
