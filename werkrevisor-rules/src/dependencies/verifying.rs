//! Holding each update against what its index and the advisories say.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::internal::releases::{Facts, Lookups, Query, Registry, Release, Update};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Outcome, ReasonCode, Subject};

use super::assessing::named;
use super::codes::{CHANGE, SUSPECT, TOO_YOUNG, UNVERIFIED};

const VERIFIED: &str = "A program has verified each version that changes here: it is a release of the same package \
    at its index, old enough, not withdrawn, and has no new advisory. Do not question that, or that it exists. \
    Look only for code in this repository that the update breaks.";
const MAX_REASONS: usize = 50;

type Objection = (ReasonCode, String);

pub(super) fn verify(
    subject: &Subject,
    facts: &BTreeMap<Query, Facts>,
    now: Timestamp,
    outcome: &mut Outcome,
) {
    let min_age =
        SignedDuration::from_hours(24 * i64::from(subject.config().dependencies.min_age_days));
    let seen_before = outcome.dependencies.lookups.take().unwrap_or_default().first_seen;
    let at = facts.values().map(|it| it.at).min().unwrap_or(now);
    let mut lookups = Lookups { at, ..Lookups::default() };
    let (mut reasons, mut said, mut verified) = (Vec::new(), HashSet::new(), BTreeMap::new());
    for update in &mut outcome.dependencies.updates {
        let Some(query) = &update.query else { continue };
        let facts = facts.get(query);
        let since = facts.and_then(|facts| {
            let [_, release] = facts.releases.as_ref().ok()?;
            Some(release.published.unwrap_or_else(|| {
                let key = format!(
                    "{:.16}",
                    text::digest(&[&query.name, &query.to, &release.checksums.concat()])
                );
                let seen =
                    seen_before.get(&key).map_or(facts.first_seen, |it| facts.first_seen.min(*it));
                *lookups.first_seen.entry(key).or_insert(seen)
            }))
        });
        update.row.age_days =
            since.map(|it| u32::try_from(now.duration_since(it).as_hours() / 24).unwrap_or(0));
        let until = since.and_then(|it| it.checked_add(min_age).ok()).filter(|until| *until > now);
        let too_young = || {
            Some((
                TOO_YOUNG,
                format!(
                    "is too young until {} UTC",
                    Offset::UTC.to_datetime(until?).strftime("%F %R")
                ),
            ))
        };
        let objection = objection(update, query, facts).or_else(too_young);
        if update.needs_proof {
            *verified.entry(update.row.path.clone()).or_insert(true) &= objection.is_none();
        }
        let Some((code, what)) =
            objection.filter(|(code, _)| update.needs_proof || *code != UNVERIFIED)
        else {
            continue;
        };
        if update.needs_proof {
            lookups.has_failed |=
                facts.is_some_and(|it| it.releases.is_err() || it.advisories.is_err());
            lookups.too_young_until = lookups.too_young_until.into_iter().chain(until).min();
        }
        let message = format!("{} {what}", named(&update.row));
        if (update.needs_proof || code == SUSPECT) && said.insert(message.clone()) {
            reasons.push(code.reason(message).at(&update.row.path));
        }
        update.row.obstacle = update.row.obstacle.take().filter(|_| code != SUSPECT).or(Some(what));
    }
    reasons.sort_by_key(|it| std::cmp::Reverse(it.verdict));
    let keys = Vec::from_iter(reasons.iter().map(|it| it.key()));
    lookups.outcome = format!("{:.16}", text::digest(&[&keys.concat()]));
    let is_allowed =
        |file: werkrevisor_core::File<'_>| outcome.dependencies.allowed.contains(&file.path);
    lookups.covers_the_change =
        reasons.is_empty() && !verified.is_empty() && subject.files().all(is_allowed);
    outcome.dependencies.lookups = Some(lookups);
    outcome.withdraw(&UNVERIFIED);
    outcome.extend(reasons.into_iter().take(MAX_REASONS));
    // A model sees no lock file, so it is told at the manifest.
    if !verified.is_empty() && verified.values().all(|it| *it) {
        outcome
            .dependencies
            .allowed
            .clone()
            .iter()
            .for_each(|path| outcome.instruct_model(path, VERIFIED));
    }
}

/// The worst that the facts say against `update`, apart from its age.
fn objection(update: &Update, query: &Query, facts: Option<&Facts>) -> Option<Objection> {
    let Some(Facts { releases, advisories, .. }) = facts else {
        return Some((
            UNVERIFIED,
            "was not looked up, since the change has too many packages".into(),
        ));
    };
    // An index may have removed what is malicious, so this comes before its answer.
    if let Some(report) = advisories.iter().flat_map(|[_, new]| new).find(|it| it.is_malware) {
        return Some((SUSPECT, format!("is reported as malware in {}", report.id)));
    }
    let failed = |cause: &String| Some((UNVERIFIED, format!("could not be looked up: {cause}")));
    let [old, new] = match releases {
        Ok(releases) => releases,
        Err(cause) => return failed(cause),
    };
    let of_checksums = of_checksums(update, query, new);
    if of_checksums.as_ref().is_some_and(|(code, _)| *code == SUSPECT) {
        return of_checksums;
    }
    let first_new = |old: &[String], new: &[String]| {
        BTreeSet::from_iter(new)
            .difference(&BTreeSet::from_iter(old))
            .next()
            .map(|it| (*it).clone())
    };
    let advisory = advisories.iter().find_map(|[old, new]| new.iter().find(|it| !old.contains(it)));
    let changes = [
        new.withdrawn.as_ref().map(|how| format!("is {how}")),
        advisory.map(|it| format!("has the new advisory {}", it.id)),
        first_new(&old.install_scripts, &new.install_scripts)
            .map(|it| format!("runs new code when it is installed: {it}")),
        (old.has_provenance && !new.has_provenance).then(|| "has lost its provenance".into()),
        first_new(&old.dependencies, &new.dependencies)
            .filter(|_| query.wants_dependencies)
            .map(|it| format!("brings the new dependency {it}")),
    ];
    let change = changes.into_iter().flatten().next().map(|what| (CHANGE, what));
    change.or_else(|| advisories.as_ref().err().and_then(failed)).or(of_checksums)
}

fn of_checksums(update: &Update, query: &Query, release: &Release) -> Option<Objection> {
    let known: HashSet<_> = release.checksums.iter().collect();
    let algorithm = |checksum: &str| checksum.split(':').next().unwrap_or_default().to_owned();
    let algorithms: HashSet<_> = release.checksums.iter().map(|it| algorithm(it)).collect();
    // Yarn's own is of an archive that it makes itself, from the release at the index.
    let others =
        update.checksums.iter().filter(|it| !known.contains(it) && !it.starts_with("yarn:"));
    let is_contradicted = others.clone().any(|it| algorithms.contains(&algorithm(it)));
    match query.registry {
        // Such a tag is meant to move.
        Registry::Actions if is_contradicted && query.to.matches('.').count() < 2 => Some((
            CHANGE,
            "is pinned to another commit than that tag has now; name the exact version".into(),
        )),
        Registry::Actions if is_contradicted => {
            Some((SUSPECT, "is pinned to another commit than that of its tag".into()))
        }
        _ if is_contradicted => Some((SUSPECT, "has another checksum than the index says".into())),
        _ => (others.count() > 0)
            .then(|| (UNVERIFIED, "has a checksum of a kind that the index does not give".into())),
    }
}
