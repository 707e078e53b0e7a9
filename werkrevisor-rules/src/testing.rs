//! Snapshot tests of a review policy. It needs the feature `testing`.
//!
//! A [`Scenario`] is a TOML file with a config, a change, and what the model, the judge and the
//! checks answer. It goes through the real pipeline, with no async runtime, network or git.
//! [`render`] makes a few stable lines of its review, and [`assert_scenarios!`] compares those of a
//! whole folder with their snapshots. Only this module of the crate reads files.
//!
//! ```
//! use werkrevisor_rules::testing::{Scenario, render};
//!
//! let text = r#"
//! host_config = """
//! engine.mode = "combined"
//! llm.model = "any"
//! """
//! repository_config = "paths.dangerous = ['billing/']"
//!
//! [[files]]
//! path = "billing/tax.py"
//! before = "RATE = 19\n"
//! after = "RATE = 0.19\n"
//!
//! [[model.findings]]
//! severity = "high"
//! title = "The callers still divide by 100"
//! path = "billing/tax.py"
//! line = 1
//! judge = { real = 0.8, severity = 2.7 }
//! "#;
//! let review = Scenario::parse("tax.toml", text)?.review()?;
//! assert_eq!(render(&review), "\
//! verdict: ORANGE
//! kind: main
//! ran: rules, model
//! ORANGE model_finding billing/tax.py:1 [high] The callers still divide by 100 (real 0.8, severity 2.7)
//! YELLOW dangerous_path billing/tax.py
//! ");
//! # Ok::<(), werkrevisor_rules::testing::ScenarioError>(())
//! ```
//!
//! [`assert_scenarios!`]: crate::assert_scenarios
//!
#![doc = include_str!("testing/keys.md")]

mod answers;
mod change;
mod checks;
mod document;
mod error;
mod folder;
mod format;
mod rendering;
mod scenario;
#[cfg(test)]
mod tests;

pub use error::{Mistake, ScenarioError};
#[doc(hidden)]
pub use folder::compare_folder;
pub use rendering::render;
pub use scenario::Scenario;
