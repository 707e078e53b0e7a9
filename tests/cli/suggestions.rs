//! The text that replaces a finding's lines.

use serde_json::{Value, json};

use crate::secrets::token;
use crate::support::{Project, answer, finding, model_answering};

fn suggesting(text: &str, first_line: u32) -> Project {
    let mut found = finding("high", "Bug");
    (found["suggestion"], found["start_line"]) = (json!(text), json!(first_line));
    let project = Project::with_change(&[]);
    project.use_model(&model_answering(&answer([found])), "");
    project
}

fn fixes(project: &Project) -> Value {
    project.run(&["review", "--format", "sarif"]).json()["runs"][0]["results"][0]["fixes"].take()
}

#[test]
fn a_suggestion_is_a_fix_in_sarif_and_inert_text_elsewhere() {
    let text = "\tif a:\n```\n@all <b>";
    let project = suggesting(text, 40);
    assert_eq!(project.review().each("findings", "suggestion"), [text]);
    let replacement = json!({"deletedRegion": {"startLine": 40, "endLine": 41}, "insertedContent": {"text": text}});
    assert_eq!(fixes(&project)[0]["artifactChanges"][0]["replacements"], json!([replacement]));
    assert!(project.comment().contains("   ````\n   \tif a:\n   ```\n   @all <b>\n   ````\n"));
    assert!(project.run(&["review"]).stdout.contains("+ @all <b>"));
}

#[test]
fn no_tool_gets_one_that_hides_something_or_misses_its_lines() {
    for (text, first_line) in
        [(&*format!("key = '{}'", token(1)), 40), ("a\u{202e}\x1b[2J", 40), ("a", 41)]
    {
        let project = suggesting(text, first_line);
        assert_eq!(fixes(&project), Value::Null, "{text}");
        let reports = project.comment() + &project.run(&["review"]).stdout;
        assert!(!reports.contains(['\x1b', '\u{202e}']) && !reports.contains(&token(1)));
    }
}
