//! Writing a merge into the log, and drawing it for an audit.

use std::error::Error;

use jiff::Timestamp;
use werkrevisor_core::internal::config::{HostConfig, RepositoryConfig};
use werkrevisor_core::{ModelReview, Purpose, Review};
use werkrevisor_gate::forge::Forge;
use werkrevisor_gate::{GateRun, Stage};

use super::gate_store::LeasedStore;
use super::ports::detached;
use crate::store::MergeEntry;

/// Logs the merge that `run` has seen, unless that is done.
pub(super) async fn keep(
    leased: &LeasedStore<'_>,
    forge: &dyn Forge,
    run: &GateRun,
) -> Result<(), Box<dyn Error>> {
    let (app, id, host) = (leased.app, &leased.job.id, leased.reviewer.host());
    let merged = run.summary.clone().filter(|it| it.stage.has_ended() && it.stage != Stage::Closed);
    let Some(summary) = merged else { return Ok(()) };
    if app.store.has_merge(id).await? {
        return Ok(());
    }
    let merge = forge.merge_of(id.number).await?;
    let entry = MergeEntry {
        time: merge.at.unwrap_or_else(Timestamp::now),
        forge: id.forge.clone(),
        repository: id.repository.clone(),
        pull_request: id.number,
        title: summary.title,
        url: summary.url,
        author: summary.author,
        branch: summary.base_branch,
        head: summary.head,
        commit: merge.commit,
        way: summary.stage,
        merged_by: summary.merged_by,
        verdict: summary.verdict,
        review: summary.verdict.and_then(|_| leased.recorded_as()),
        decisions: summary.decisions,
        model: summary.verdict.and_then(|_| model_of(run.review.as_ref()?, host)),
        config: summary.config,
        settings: settings(host).iter().map(|line| leased.reviewer.redact(line)).collect(),
        version: env!("CARGO_PKG_VERSION").into(),
    };
    let drawn = entry.way == Stage::MergedAlone && draw(host.config().gate.audit_percent);
    let store = app.store.clone();
    detached(async move { store.log_merge(&entry, drawn).await }).await?;
    app.activity.note(&id.forge, &id.repository);
    Ok(())
}

/// A review that kept its answers over an update has no calls, and the same config.
fn model_of(review: &Review, host: &HostConfig) -> Option<String> {
    let called = review.usage.calls.iter().find(|call| call.purpose == Purpose::Review);
    let model = called.map(|call| call.model.clone()).or(host.config().llm.model.clone());
    model.filter(|_| review.model_review == ModelReview::Complete)
}

/// The keys that the host config sets. It names secrets, and holds none.
fn settings(host: &HostConfig) -> Vec<String> {
    let no_file = RepositoryConfig::default();
    let all = host.settings(&no_file).unwrap_or_default().into_iter();
    let set = all.filter(|it| !it.origins.is_empty() && it.section != "server");
    let keys = set.filter_map(|it| Some(format!("{}.{} = {}", it.section, it.key, it.value?)));
    let rules =
        host.custom_rules(&no_file).map(|(rule, _)| format!("[[rules]]\n{}", rule.to_toml()));
    keys.chain(rules).collect()
}

/// After the merge and from the system's randomness, so that no author can foresee it.
fn draw(percent: f64) -> bool {
    let mut bytes = [0; 4];
    // AWS-LC ends the process rather than return without randomness.
    let _ = aws_lc_rs::rand::fill(&mut bytes);
    f64::from(u32::from_le_bytes(bytes)) < percent / 100.0 * (f64::from(u32::MAX) + 1.0)
}

#[cfg(test)]
mod tests {
    use super::draw;

    #[test]
    fn the_sample_has_the_configured_share() {
        let drawn = |percent| (0..10_000).filter(|_| draw(percent)).count();
        assert_eq!([drawn(0.0), drawn(100.0)], [0, 10_000]);
        // Ten standard deviations to each side.
        assert!((700..1300).contains(&drawn(10.0)));
    }
}
