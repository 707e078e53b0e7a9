use std::fmt;
use std::path::Path;
use std::sync::Arc;

use werkrevisor_core::checks::CheckRequest;
use werkrevisor_core::internal::config::{HostConfig, Mode};
use werkrevisor_core::testing::{ScriptedChecks, block_on};
use werkrevisor_core::{Change, Review, Reviewer, Source};

use super::document::{self, Document, Part};
use super::format::Script;
use super::{Mistake, ScenarioError, answers, change, checks};

/// A config, a change, and what the model, the judge and the checks answer.
///
/// What is not scripted goes well: the model finds nothing, and the checks pass.
///
/// ```
/// use werkrevisor_rules::testing::Scenario;
///
/// let text = r#"
/// host_config = "sandbox.enabled = true"
/// files = [{ path = "cart.py", after = "total = 2\n" }]
/// checks.tests.failed = ["test_total"]
/// "#;
/// let review = Scenario::parse("cart.toml", text)?.review()?;
/// assert_eq!(review.reasons[0].message, "the test test_total passes on base and fails on head");
/// # Ok::<(), werkrevisor_rules::testing::ScenarioError>(())
/// ```
pub struct Scenario {
    document: Document,
    script: Arc<Script>,
    host: HostConfig,
    change: Change,
    source: Arc<dyn Source>,
}

impl Scenario {
    /// Reads the scenario in `file`.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or [`Scenario::parse`] refuses it.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, ScenarioError> {
        let file = file.as_ref();
        let text = document::read(file).map_err(|error| {
            ScenarioError::new(file, Mistake::Unreadable, format!("{error}; check the path"))
        })?;
        Self::parse(file, &text)
    }

    /// Reads `text` as if it stood in `file`, which errors name and paths are relative to.
    ///
    /// # Errors
    ///
    /// The text is malformed, names a file that cannot be read, or does not fit its host config.
    pub fn parse(file: impl AsRef<Path>, text: &str) -> Result<Self, ScenarioError> {
        let document = Document::new(file.as_ref(), text);
        let script = document.script()?;
        let host = host_config(&document, &script)?;
        answers::validate(&document, &script, host.config().engine.mode)?;
        checks::validate(&document, &script, host.config())?;
        let (change, source) = change::build(&document, &script)?;
        Ok(Self { document, script: Arc::new(script), host, change, source })
    }

    /// The review by the built-in rules and the scripted answers.
    ///
    /// # Errors
    ///
    /// An answer is out of range or never asked for, or the judge lacks one.
    pub fn review(&self) -> Result<Review, ScenarioError> {
        self.review_with(|reviewer| reviewer)
    }

    /// The same with a project's own rules, as in `|reviewer| reviewer.with_rule(NoTodo)`.
    ///
    /// # Errors
    ///
    /// Those of [`Scenario::review`].
    pub fn review_with(
        &self,
        extend: impl FnOnce(Reviewer) -> Reviewer,
    ) -> Result<Review, ScenarioError> {
        let Self { document, script, .. } = self;
        let mut reviewer = extend(crate::reviewer(self.host.clone()));
        let judge = Arc::new(answers::judge(document, script, &reviewer)?);
        let runner = Arc::new(ScriptedChecks::answering({
            let script = script.clone();
            move |request| checks::reports(&script, &request.subject, &request.probes)
        }));
        let config = self.host.config();
        if config.engine.mode != Mode::Rules {
            let model = answers::model(script).proposing(Ok(checks::probes(script)));
            reviewer = reviewer.with_model(Arc::new(model));
        }
        if config.engine.mode == Mode::Combined {
            reviewer = reviewer.with_judge(judge.clone());
        }
        if config.sandbox.enabled {
            reviewer = reviewer.with_checks(runner.clone());
        }
        let screening = reviewer.screen(self.change.clone(), self.source.clone());
        let review = block_on(reviewer.complete(screening));
        answers::verify_asked(document, script, &reviewer, &judge, &review)?;
        self.verify_checks_ran(runner.requests().first(), &review)?;
        Ok(review)
    }

    fn verify_checks_ran(
        &self,
        request: Option<&CheckRequest>,
        review: &Review,
    ) -> Result<(), ScenarioError> {
        for (&kind, entry) in &self.script.checks {
            let cause = match request {
                Some(it) => checks::why_never_asked(kind, entry.get_ref(), &it.subject, &it.probes)
                    .map(str::to_owned),
                None => Some(format!("{}; fix the change", answers::stopped_by(review))),
            };
            if let Some(cause) = cause {
                let message = format!("this is never asked for, since {cause}, or drop it");
                return Err(self.document.error_at(entry, Mistake::NeverAsked, message));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario").field("document", &self.document).finish_non_exhaustive()
    }
}

fn host_config(document: &Document, script: &Script) -> Result<HostConfig, ScenarioError> {
    let part = document.part("host_config", &script.host_config, &script.host_config_file)?;
    let host = part.as_ref().map(parse_host_config).transpose()?.unwrap_or_default();
    let Some(name) = &script.repository else { return Ok(host) };
    let key = name.get_ref().to_lowercase();
    if !host.scopes().any(|(table, _)| table == Some(&key)) {
        let message = "the host config has no [repositories] table of this name; \
                       correct the name, or drop it";
        return Err(document.error_at(name, Mistake::NotConfigured, message));
    }
    Ok(host.for_repository(&key))
}

fn parse_host_config(part: &Part) -> Result<HostConfig, ScenarioError> {
    HostConfig::parse("the host config", &part.text).map_err(|error| {
        let mut message = format!("in the host config: {}", error.message);
        message.extend(error.notes.iter().map(|note| format!("\n  its {note}")));
        part.error(error.line, Mistake::HostConfig, message)
    })
}
