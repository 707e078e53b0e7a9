//! Ordinary test runs trip nothing.

use super::*;
use crate::mounts::JOB_FILES;

fn assert_calm(files: &[(&str, &str)], command: &str, says: &str) {
    let jail = jail("");
    let mut job = job(&format!("cp {JOB_FILES}/* . && {command}"));
    job.files = files.iter().map(|&(name, text)| (name.into(), text.into())).collect();
    let ran = jail.run(&jail.workspace().unwrap(), &job).unwrap();
    assert_eq!(seen(&ran.run), []);
    assert!(ran.output.contains(says), "{}", ran.output);
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn pytest() {
    let test = "def test_it(tmp_path):\n    (tmp_path / 'a').write_text('a')\n";
    assert_calm(&[("test_it.py", test)], "python3 -m pytest", "1 passed");
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn npm_test() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("it.test.js", "require('node:test')('it', () => {});"),
    ];
    assert_calm(&files, "npm install && npm test", "pass 1");
}
