//! The binaries, and what a run of one left.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// Where Cargo has built the binary of the package whose tests are running, unless `WERKREVISOR`
/// or `WERKREVISOR_SERVER` names another.
pub fn binary(name: &str) -> PathBuf {
    let variable = format!("CARGO_BIN_EXE_{name}");
    let other = std::env::var_os(name.to_uppercase().replace('-', "_"));
    let path = other.or_else(|| std::env::var_os(&variable));
    path.unwrap_or_else(|| panic!("{variable} is not set; run this through Cargo")).into()
}

#[derive(Debug)]
pub struct Run {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            exit: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The field `key` of each entry of the report's `list`, as text.
    pub fn each(&self, list: &str, key: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.json()[list].as_array().unwrap().iter().map(|entry| text(&entry[key])).collect()
    }

    pub fn verdict(&self) -> String {
        self.json()["verdict"].as_str().unwrap().to_owned()
    }

    /// The verdict, then the code of each reason.
    pub fn summary(&self) -> String {
        [vec![self.verdict()], self.each("reasons", "code")].concat().join(" ")
    }

    /// Asserts exit code 2, no report, and an error that holds each of `parts`.
    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        assert_eq!((self.exit, self.stdout.as_str()), (2, ""), "{self:?}");
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{}", self.stderr);
    }
}
