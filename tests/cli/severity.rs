//! How the model's findings and advice become a colour, without a judge.

use serde_json::{Value, json};

use crate::support::{Project, Run, answer, finding, model_answering};

/// An answer in PR-Agent's names, whose findings carry their severity in the header.
fn pr_agent_answer(header: &str) -> Value {
    let issue = json!({
        "relevant_file": "app.py\n", "issue_header": header, "issue_content": "Off by one.",
        "start_line": 40, "end_line": 41,
    });
    json!({"review": {"key_issues_to_review": [issue], "security_concerns": "No"}})
}

fn findings(severities: &str) -> Vec<Value> {
    let named = severities.split_whitespace().enumerate();
    named.map(|(index, name)| finding(name, &format!("Bug {index}"))).collect()
}

fn review(answer: &Value, config: &str) -> Run {
    Project::with_change(&[]).use_model(&model_answering(answer), config).review()
}

#[test]
fn the_severity_is_read_from_the_start_of_the_issue_header() {
    for (header, severity, title) in [
        ("[high] Possible Bug", "high", "Possible Bug"),
        ("[Medium]  Missing Test", "medium", "Missing Test"),
        (" [ LOW ] Log Noise", "low", "Log Noise"),
    ] {
        let finding = &review(&pr_agent_answer(header), "").json()["findings"][0];
        assert_eq!((&finding["severity"], &finding["title"]), (&json!(severity), &json!(title)));
        assert_eq!(finding["unplaced"], false);
    }
}

#[test]
fn a_finding_without_a_known_severity_counts_as_medium() {
    for header in ["Possible Bug", "[critical] Possible Bug"] {
        let project = Project::with_change(&[]);
        project.use_model(&model_answering(&pr_agent_answer(header)), "");
        assert_eq!(project.review().each("findings", "severity"), ["medium"]);
        let comment = project.comment();
        assert!(comment.contains(&format!("**[medium] {header}**")), "{comment}");
        assert!(comment.contains("severity unknown, counted as medium"), "{comment}");
    }
    let run = review(&answer([finding(Value::Null, "Bug")]), "");
    assert_eq!(run.each("findings", "severity"), ["medium"]);
}

#[test]
fn a_recommendation_alone_is_a_hint_but_high_risk_or_a_security_concern_is_yellow() {
    for (key, value, summary) in [
        ("merge_recommendation", "merge_with_caution", "GREEN model_recommendation"),
        ("merge_recommendation", "changes_required", "GREEN model_recommendation"),
        ("risk_level", "high", "YELLOW model_risk_high"),
        ("security_concern", "The token is logged.", "YELLOW model_security_concern"),
    ] {
        let mut answer = answer([]);
        answer[key] = json!(value);
        assert_eq!(review(&answer, "").summary(), summary);
    }
}

#[test]
fn the_comment_lists_the_findings_from_high_to_low_severity() {
    let project = Project::with_change(&[]);
    let comment =
        project.use_model(&model_answering(&answer(findings("low high low medium"))), "").comment();
    let items = comment.lines().filter_map(|line| line.split_once(" at `app.py:40-41`"));
    assert_eq!(
        Vec::from_iter(items.map(|(item, _)| item)),
        [
            "1. **[high] Bug 1**",
            "2. **[medium] Bug 3**",
            "3. **[low] Bug 0**",
            "4. **[low] Bug 2**"
        ]
    );
}

#[test]
fn max_findings_cuts_the_list_but_all_findings_count() {
    let project = Project::with_change(&[]);
    project.use_model(
        &model_answering(&answer(findings("low medium medium"))),
        "[review]\nmax_findings = 1",
    );
    let comment = project.comment();
    assert!(comment.contains("ORANGE") && comment.contains("2 more findings"), "{comment}");
    assert!(comment.contains("Bug 1") && !comment.contains("Bug 2"), "{comment}");
    assert_eq!(project.review().each("findings", "title").len(), 3);
}

#[test]
fn orange_min_medium_must_be_a_non_negative_integer() {
    for value in ["-1", "\"two\"", "true"] {
        let project = Project::new(&[]);
        let run = project.configure(&format!("[review]\norange_min_medium = {value}")).review();
        run.assert_refused(&["config.toml:2:", "orange_min_medium", "a whole number, 0 or more"]);
    }
}

#[test]
fn a_host_config_with_the_old_key_red_min_findings_is_invalid() {
    let run = Project::new(&[]).configure("[review]\nred_min_findings = 2").review();
    run.assert_refused(&["config.toml:2: unknown keys: red_min_findings", "orange_min_medium"]);
}

#[test]
fn a_changed_repository_config_with_the_old_key_is_yellow() {
    let old = "[review]\nred_min_findings = 2\n";
    let project = Project::new(&[(".werkrevisor.toml", old)]);
    let run =
        project.commit(&[(".werkrevisor.toml", &format!("{old}max_findings = 3\n"))]).review();
    assert_eq!(
        run.summary(),
        "YELLOW repository_config_changed repository_config_unknown repository_config_ignored"
    );
    assert!(run.each("reasons", "message")[1].contains("[review] red_min_findings"));
}

#[test]
fn a_finding_that_does_not_fit_the_code_keeps_its_colour_and_is_unplaced() {
    for (key, value, unplaced) in [
        ("quote", json!("40 +line 40  changed ... file"), false),
        ("quote", Value::Null, false),
        ("quote", json!("line 90 of"), true),
        ("path", json!("ghost.py"), true),
        ("end_line", json!(101), true),
        ("start_line", json!(42), true),
        ("side", json!("old"), true),
    ] {
        let mut finding = finding("high", "Bug");
        finding[key] = value;
        let run = review(&answer([finding.clone()]), "");
        assert_eq!(run.verdict(), "ORANGE");
        assert_eq!(run.json()["findings"][0]["unplaced"], unplaced, "{finding}");
    }
}

#[test]
fn a_findings_id_outlives_a_push_that_moves_its_lines() {
    let project = Project::with_change(&[]);
    let id_at = |line: u32| {
        let mut finding = finding("high", "Bug");
        (finding["start_line"], finding["end_line"]) = (json!(line), json!(line));
        project.use_model(&model_answering(&answer([finding])), "").review().each("findings", "id")
    };
    let before = id_at(40);
    assert_ne!(id_at(41), before);
    let text = project.git(&["show", "HEAD:app.py"]);
    project.commit(&[("app.py", &format!("import os\n{text}"))]);
    assert_eq!(id_at(41), before);
}
