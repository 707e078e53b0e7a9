//! PR documents, writing hints, and text that does not belong in a change.

use crate::support::{Project, answer, model_answering};

const DOCUMENT: &str = "doc/PR/2026-01-05-PR#7-cart.md";

#[test]
fn a_violated_writing_rule_is_a_hint_and_the_model_still_reviews() {
    let project = Project::new(&[(DOCUMENT, "# Cart\n\nIt works.\n")]);
    let model = model_answering(&answer([]));
    project.commit(&[(DOCUMENT, "# Cart\n\nIt works. It is fast.\n")]).use_model(&model, "");
    let run = project.review();
    assert_eq!((run.summary().as_str(), run.exit), ("GREEN writing", 0));
    assert_eq!(run.json()["usage"]["calls"][0]["purpose"], "review");
    let comment = project.comment();
    let hints = &comment[comment.to_lowercase().find("hint").unwrap()..];
    assert!(hints.contains("more than one sentence in line 3"), "{comment}");
}

#[test]
fn a_repository_sets_its_own_document_rules() {
    let config = "[pr_docs]\npaths = ['plans/']\nrequire_checkboxes = true\n[writing]\nmax_line_length = 20\n";
    let project = Project::new(&[(".werkrevisor.toml", config)]);
    project.commit(&[("plans/cart.md", "## Offene Fragen\n\n- Wer entscheidet das am Ende?\n")]);
    assert_eq!(project.review().summary(), "RED pr_doc_open_questions writing");
}

#[test]
fn a_conflict_that_git_left_is_red_in_every_style() {
    for style in ["merge", "diff3"] {
        let project = Project::new(&[("app.py", "a = 1\n")]);
        project.write("../ours", "a = 2\n");
        project.write("../theirs", "a = 3\n");
        let style = format!("merge.conflictStyle={style}");
        let mut merge = std::process::Command::new("git");
        merge.args(["-c", &style, "merge-file", "-p", "../ours", "app.py", "../theirs"]);
        project.write("app.py", merge.current_dir(project.repo()).output().unwrap().stdout);
        assert_eq!(project.commit(&[]).review().summary(), "RED conflict_marker");
    }
}

#[test]
fn a_hidden_character_is_yellow_and_never_reaches_the_report() {
    let project = Project::new(&[]);
    project.commit(&[("a\u{202e}.py", "admin = False # \u{2066}\n")]);
    assert_eq!(project.review().summary(), "YELLOW hidden_unicode");
    assert!(!project.comment().contains(['\u{202e}', '\u{2066}']));
}
