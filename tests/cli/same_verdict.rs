//! The binary decides as the library does, for an embedder and for a scenario.

use serde_json::{Value, json};
use werkrevisor_rules::testing::Scenario;

use crate::support::{Project, answer, jev_rating, model_answering};

const HOST: &str = "size.max_files = 2\npaths.dangerous = ['app.py']";
const FILES: [(&str, &str, &str); 3] = [
    ("app.py", "a = 1\n", "a = 2\n"),
    ("docs/prs/7.md", "It works.\n", "It works. It is fast.\n"),
    ("test_app.py", "def test_a():\n    assert a\n    assert b\n", "def test_a():\n    assert a\n"),
];

fn project() -> Project {
    let project = Project::new(&FILES.map(|(path, before, _)| (path, before)));
    project.commit(&FILES.map(|(path, _, after)| (path, after)));
    project
}

#[test]
fn the_command_and_an_embedder_give_the_same_report_of_a_diff() {
    let project = project();
    let diff = project.configure(HOST).git(&["diff", "main..."]);
    project.write("../change.diff", &diff);
    let run = project.run(&["review", "--diff", "../change.diff", "--format", "json"]);
    assert_eq!(run.summary(), "YELLOW dangerous_path test_weakened size_files writing");

    let review = werkrevisor_rules::reviewer(HOST.parse().unwrap()).review_diff(diff).unwrap();
    assert_eq!(run.json(), json!(review));
}

#[test]
fn the_command_and_a_scenario_give_the_same_review_of_the_same_answers() {
    let finding = json!({
        "severity": "high", "title": "Bug", "detail": "Off by one.", "next": null, "path": "app.py",
        "side": "new", "start_line": 1, "end_line": 1, "quote": null,
    });
    let (model, judge) = (model_answering(&answer([finding])), jev_rating(0.8, 2.6));
    let project = project();
    project.use_judge(&model, &judge, "").reconfigure("cache.", &format!("{HOST}\ncache."));
    let run = project.review();
    assert_eq!(run.verdict(), "ORANGE");

    let files = FILES.map(|(path, before, after)| {
        format!("{{ path = {path:?}, before = {before:?}, after = {after:?} }}")
    });
    let text = format!(
        "host_config_file = '.config/werkrevisor/config.toml'
         files = [{}]
         judge.documents = {{ problem_unstated = 0.8, scenarios_unclear = 0.8, mismatch = 0.8 }}
         [[model.findings]]
         severity = 'high'
         title = 'Bug'
         path = 'app.py'
         line = 1
         judge = {{ real = 0.8, severity = 2.6 }}",
        files.join(", ")
    );
    let scenario = Scenario::parse(project.home().join("same.toml"), &text).unwrap();
    let decided = |report: Value| {
        json!([report["verdict"], report["kind"], report["reasons"], report["findings"][0]["id"]])
    };
    assert_eq!(decided(run.json()), decided(json!(scenario.review().unwrap())));
}
