//! This project's own rule.

use werkrevisor_rules::{Outcome, ReasonCode, Rule, Subject, Verdict};

const CODE: ReasonCode = ReasonCode::new("debug_print", Verdict::Red, "A dbg! was left in.");

/// Blocks a change that adds a `dbg!` to Rust code.
pub struct NoDebugPrints;

impl Rule for NoDebugPrints {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        for file in subject.files().filter(|file| file.path.as_str().ends_with(".rs")) {
            for (number, _) in file.added_lines().filter(|(_, text)| text.contains("dbg!(")) {
                outcome.report(CODE.reason("remove the dbg!").at(&file.path).on_line(number));
            }
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}
