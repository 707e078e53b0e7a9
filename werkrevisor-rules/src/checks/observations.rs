//! What the sensors saw on head, beside what they saw on base.

use std::collections::HashSet;

use werkrevisor_core::Side;
use werkrevisor_core::checks::{Evidence, Found, HardRule, Observed, Step};
use werkrevisor_core::internal::text::{printable, shorten};

use super::fold::{Hit, fold};
use super::reports::{self, Ran};

const MAX_COMMAND_CHARS: usize = 60;

/// What a rule makes of one observation.
pub(super) struct Deed {
    /// The rest of the title after who did it, the same from run to run.
    pub(super) clause: String,
    /// The exact host or path.
    pub(super) object: String,
    /// What base must have done for it to be the same.
    pub(super) habit: String,
}

impl Deed {
    pub(super) fn new(clause: String, object: String) -> Self {
        Self { habit: clause.clone(), clause, object }
    }
}

/// A hit for each observation on head that `read` makes a deed of, with the step of its run.
pub(super) fn on_head(
    evidence: Evidence<'_>,
    read: impl Fn(Ran<'_>, &Observed) -> Option<Deed>,
) -> Vec<(Step, Hit)> {
    let (mut habits, mut deeds) = (HashSet::new(), Vec::new());
    for ran in reports::runs(evidence) {
        for observation in &ran.run.observations {
            match (read(ran, &observation.what), ran.run.side) {
                (Some(deed), Side::Old) => drop(habits.insert(deed.habit)),
                (Some(deed), Side::New) => deeds.push((ran, observation.after_milliseconds, deed)),
                (None, _) => {}
            }
        }
    }
    let hits = deeds.into_iter().map(|(ran, after, deed)| {
        let command = printable(&ran.run.command);
        let command = shorten(&command, MAX_COMMAND_CHARS);
        let line = format!("{}, {after} ms into `{command}`", deed.object);
        let mut hit = Hit::new(ran.check, format!("{} {}", ran.actor(), deed.clause), [line]);
        hit.on_base = habits.contains(&deed.habit);
        let dependency = ran.dependency;
        (ran.run.step, hit.at(dependency.map(|it| &it.path), dependency.and_then(|it| it.line)))
    });
    hits.collect()
}

/// A hard rule over a sensor, with the texts of its findings.
pub(super) struct Tripwire {
    pub(super) rule: HardRule,
    /// The title for those beyond the first few.
    pub(super) others: &'static str,
    pub(super) detail: &'static str,
    pub(super) next: &'static str,
    /// The action where base did the same. The rule fires all the same, because otherwise a missing
    /// observation on base would add a critical finding.
    pub(super) next_if_on_base: &'static str,
}

impl Tripwire {
    pub(super) fn findings(&self, hits: Vec<(Step, Hit)>) -> Vec<Found> {
        let (by_probes, own): (Vec<_>, Vec<_>) =
            hits.into_iter().partition(|(step, _)| *step == Step::Probe);
        let [by_probes, own] =
            [by_probes, own].map(|hits| fold(hits.into_iter().map(|(_, hit)| hit), self.others));
        let own = own.into_iter().map(|hit| {
            let next = if hit.on_base { self.next_if_on_base } else { self.next };
            hit.tripping(&self.rule, self.detail, next)
        });
        let by_probes = by_probes.into_iter().map(|hit| {
            hit.warning("check whether the change did this, or the script that the model wrote")
        });
        own.chain(by_probes).collect()
    }
}

/// A warning for what only head did, and an info for what is a habit of the project.
pub(super) fn news_and_habits(hits: Vec<(Step, Hit)>, others: &str, next: &str) -> Vec<Found> {
    let (habits, news): (Vec<_>, Vec<_>) =
        hits.into_iter().map(|(_, hit)| hit).partition(|hit| hit.on_base);
    let news = fold(news, others).into_iter().map(|hit| hit.warning(next));
    news.chain(fold(habits, others).into_iter().map(Hit::info)).collect()
}

/// Whether `path` is one of `[checks] allow_paths` or lies in one.
pub(super) fn is_allowed(evidence: Evidence<'_>, path: &str) -> bool {
    let lies_in = |allowed: &String| {
        let rest = path.strip_prefix(allowed.trim_end_matches('/'));
        !allowed.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    !path.split('/').any(|part| part == "..") && evidence.config.allow_paths.iter().any(lies_in)
}

/// `host:port`, or the look-up of `host`.
pub(super) fn address(host: &str, port: Option<u16>) -> String {
    port.map_or_else(|| format!("a look-up of {host}"), |port| format!("{host}:{port}"))
}
