//! A rule of an embedder's own, written with nothing but this crate.

use std::sync::Arc;

use werkrevisor_rules::render::{self, Palette};
use werkrevisor_rules::{
    Change, HostConfig, Outcome, ReadError, Reason, ReasonCode, RepoPath, Reviewer, Rule, Snapshot,
    Source, Subject, Verdict, reviewer,
};

const TODO: ReasonCode = ReasonCode::new("todo_left", Verdict::Orange, "A TODO was left in.");

/// Quotes each added line with a TODO.
struct Todos;

impl Rule for Todos {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        for file in subject.files() {
            let todos = file.added_lines().filter(|(_, text)| text.contains("TODO"));
            outcome
                .extend(todos.map(|(line, text)| TODO.reason(text).at(&file.path).on_line(line)));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[TODO]
    }
}

/// The terminal, Markdown, JSON and SARIF reports on a change that adds `line` as line 7.
#[cfg(test)]
fn reports(reviewer: &Reviewer, line: &str) -> [String; 4] {
    let diff = format!("--- a/app.py\n+++ b/app.py\n@@ -7 +7 @@\n-pass\n+{line}\n");
    let review = reviewer.review_diff(diff).unwrap();
    [
        render::terminal(&review, Palette::Plain),
        render::markdown(&review),
        render::json(&review),
        render::sarif(&review, &reviewer.codes()),
    ]
}

fn with_todos() -> Reviewer {
    reviewer(HostConfig::default()).with_rule(Todos)
}

#[test]
fn an_own_code_is_in_every_report() {
    let [terminal, markdown, json, sarif] = reports(&with_todos(), "x = 1 # TODO");
    assert!(terminal.contains("ORANGE  app.py:7: x = 1 # TODO [todo_left]"), "{terminal}");
    assert!(markdown.contains("ORANGE `app.py:7`: x = 1 \\# TODO (`todo_left`)"), "{markdown}");
    assert!(json.contains(r#""code": "todo_left""#), "{json}");
    for part in [r#""ruleId": "todo_left""#, r#""markdown": "A TODO was left in.""#] {
        assert!(sarif.contains(part), "{sarif}");
    }
}

#[test]
fn a_code_that_two_rules_share_is_described_once() {
    let [.., sarif] = reports(&with_todos().with_rule(Todos), "# TODO");
    assert_eq!(sarif.matches(r#""id": "todo_left""#).count(), 1);
}

/// Gives this reason for any change.
struct Always(Reason);

impl Rule for Always {
    fn check(&self, _: &Subject, outcome: &mut Outcome) {
        outcome.extend([self.0.clone()]);
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[TAKEN]
    }
}

const TAKEN: ReasonCode = ReasonCode::new("dangerous_path", Verdict::Red, "Mine.");

#[test]
fn an_own_code_does_not_redefine_a_built_in_one() {
    let reviewer = reviewer(HostConfig::default()).with_rule(Always(TAKEN.reason("mine")));
    assert_eq!(reviewer.codes(), werkrevisor_rules::reason_codes());
    assert!(reports(&reviewer, "x")[0].contains("RED"));
}

#[test]
fn a_reason_that_poses_as_a_finding_is_in_every_report() {
    let named = ReasonCode::new("model_finding", Verdict::Red, "Mine.").reason("look here");
    let mut linked = TODO.reason("look here");
    linked.finding = Some("1".into());
    for reason in [named, linked] {
        for report in reports(&reviewer(HostConfig::default()).with_rule(Always(reason)), "x") {
            assert!(report.contains("look here"), "{report}");
        }
    }
}

#[test]
fn line_zero_is_no_place_in_sarif() {
    let rule = Always(TODO.reason("here").at(&"app.py".into()).on_line(0));
    let [.., sarif] = reports(&reviewer(HostConfig::default()).with_rule(rule), "x");
    assert!(sarif.contains("app.py") && !sarif.contains("startLine"), "{sarif}");
}

#[test]
fn a_secret_that_an_own_rule_quotes_is_in_no_report() {
    let random = ["R7kPq2Lm9XcV", "b4Tn8WzYh3Jd", "6FsA1GeU5oKi"].concat();
    for report in reports(&with_todos(), &format!("login('ghp_{random}') # TODO rotate")) {
        assert!(report.contains("TODO rotate") && !report.contains(&random), "{report}");
    }
}

/// Quotes each added line that is long.
struct LongLines;

impl Rule for LongLines {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        const LONG: ReasonCode = ReasonCode::new("long_line", Verdict::Green, "A line is long.");
        for file in subject.files() {
            for (line, text) in file.added_lines().filter(|(_, text)| text.len() > 60) {
                outcome.report(LONG.reason(format!("long: {text}")).at(&file.path).on_line(line));
            }
        }
    }
}

#[test]
fn a_quoted_line_from_the_middle_of_a_private_key_is_redacted() {
    let mut random = fastrand::Rng::with_seed(1);
    let body = [(); 12].map(|()| (0..64).map(|_| random.alphanumeric()).collect::<String>());
    let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
    let diff = format!(
        "--- /dev/null\n+++ b/key\n@@ -0,0 +1,14 @@\n+{}\n+{}\n+{}\n",
        edge("BEGIN"),
        body.join("\n+"),
        edge("END")
    );
    let review = reviewer(HostConfig::default()).with_rule(LongLines).review_diff(diff).unwrap();
    let json = render::json(&review);
    assert_eq!(json.matches("long: ").count(), body.len());
    assert!(!body.iter().any(|line| json.contains(line)), "{json}");
}

#[test]
fn an_error_that_main_returns_names_the_way_out() {
    let error = with_todos().review_diff("hello").unwrap_err();
    assert!(format!("{error:?}").contains("line 1: this is not a diff; pass the output"));
}

/// Leaves out the files that it does not have, in place of an error for each.
struct Skipping;

impl Source for Skipping {
    fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        Ok(Vec::new())
    }

    fn read(&self, _: Snapshot, _: &[&RepoPath], _: usize) -> Vec<Result<String, ReadError>> {
        Vec::new()
    }
}

#[test]
fn a_source_that_skips_a_path_is_never_green() {
    let diff = "--- a/.werkrevisor.toml\n+++ b/.werkrevisor.toml\n@@ -7 +7 @@\n-a = 1\n+a = 2\n";
    let review = with_todos().screen(Change::from_diff(diff).unwrap(), Arc::new(Skipping));
    let codes: Vec<_> = review.into_review().reasons.into_iter().map(|it| it.code).collect();
    assert_eq!(
        codes,
        ["context_incomplete", "repository_config_changed", "repository_config_broken"]
    );
}

#[test]
fn the_parts_of_a_review_can_be_named_through_this_crate() {
    use werkrevisor_rules::werkrevisor_core::checks::CheckReport;
    use werkrevisor_rules::{Execution, Finding, Recommendation, Seen, Usage};

    let review = with_todos().review_diff("--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n").unwrap();
    assert_eq!((review.execution, review.usage), (Execution::Off, Usage::default()));
    assert_eq!(
        (review.recommendation, review.files[0].seen),
        (None::<Recommendation>, None::<Seen>)
    );
    assert_eq!(
        (review.findings, review.checks),
        (Vec::<Finding>::new(), Vec::<CheckReport>::new())
    );
}
