//! The deterministic rules of the werkrevisor review gate.
//!
//! They are synchronous and know no network, file system, clock or environment.

mod change_kind;
mod checks;
mod conflict_marker;
mod dangerous_path;
mod db_schema;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod hidden_unicode;
mod markdown;
mod pr_documents;
mod repository_config;
mod secret;
mod size_files;
mod size_lines;
#[cfg(test)]
mod test_support;
mod test_weakened;
mod unreviewable_change;
mod writing;

use std::sync::Arc;

use werkrevisor_core::config::HostConfig;
use werkrevisor_core::{Redactor, Reviewer, Rule, text};

pub use secret::SecretRedactor;

/// A reviewer with all built-in rules and neither a model nor a runner of checks.
pub fn reviewer(host: HostConfig) -> Reviewer {
    Reviewer::new(host, all(), Arc::new(SecretRedactor)).with_check_rules(checks::all())
}

/// The codes of all built-in reasons, the pipeline's too, from the worst colour to the hints.
pub fn reason_codes() -> Vec<werkrevisor_core::ReasonCode> {
    let of_rules = all().into_iter().flat_map(|rule| rule.codes());
    let of_checks = checks::all().into_iter().flat_map(|rule| rule.codes());
    let mut codes: Vec<_> =
        of_rules.chain(of_checks).chain(werkrevisor_core::codes::ALL).copied().collect();
    codes.sort_by_key(|code| (std::cmp::Reverse(code.verdict), code.name));
    codes
}

/// A message without secrets, and with no control character but the line break.
pub fn fit_for_terminal(message: &str) -> String {
    SecretRedactor.redact(message).lines().map(text::printable).collect::<Vec<_>>().join("\n")
}

fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::new(repository_config::RepositoryConfigRule),
        Box::new(conflict_marker::ConflictMarker),
        Box::new(pr_documents::PrDocuments),
        Box::new(hidden_unicode::HiddenUnicode),
        Box::new(secret::Secrets),
        Box::new(dangerous_path::DangerousPath),
        Box::new(db_schema::DbSchema),
        Box::new(unreviewable_change::UnreviewableChange),
        Box::new(test_weakened::TestWeakened),
        Box::new(change_kind::ChangeKind),
        Box::new(size_lines::SizeLines),
        Box::new(size_files::SizeFiles),
        Box::new(writing::WritingRule),
    ]
}
