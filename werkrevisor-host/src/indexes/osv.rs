//! Advisories from OSV.

use std::collections::{BTreeSet, HashSet};

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::json;
use werkrevisor_core::internal::releases::{Advisory, Query, Registry};

use super::site::{Failure, Site};

const MAX_BATCH: usize = 1000;
const MAX_PAGES: usize = 10;

#[derive(Deserialize)]
struct Batch {
    results: Vec<Found>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Found {
    vulns: Vec<Record>,
    next_page_token: String,
}

#[derive(Deserialize)]
struct Record {
    id: String,
    #[serde(default)]
    aliases: Vec<String>,
}

/// Those against the old and the new release, for each of `queries`.
pub(super) async fn advisories(
    site: &Site,
    queries: &[&Query],
) -> Result<Vec<[Vec<Advisory>; 2]>, Failure> {
    let mut ids = vec![<[Vec<String>; 2]>::default(); queries.len()];
    let mut open = Vec::from_iter(queries.iter().enumerate().flat_map(|(index, query)| {
        let versions = [query.from.as_ref(), Some(&query.to)].into_iter().enumerate();
        versions.filter_map(move |(side, version)| {
            Some((index, side, json!({"package": {"purl": purl(query, version?)}})))
        })
    }));
    for _ in 0..MAX_PAGES {
        for batch in std::mem::take(&mut open).chunks(MAX_BATCH) {
            let body = json!({"queries": Vec::from_iter(batch.iter().map(|(.., query)| query))});
            let answer =
                site.send("/v1/querybatch", "application/json", Some(body.to_string())).await?;
            let Batch { results } = answer.json()?;
            if results.len() != batch.len() {
                return Err(answer.unreadable());
            }
            for ((index, side, mut query), found) in batch.iter().cloned().zip(results) {
                ids[index][side].extend(found.vulns.into_iter().map(|it| it.id));
                query["page_token"] = json!(found.next_page_token);
                open.extend((!found.next_page_token.is_empty()).then_some((index, side, query)));
            }
        }
    }
    if !open.is_empty() {
        return Err(Failure::Lacks("end of the advisories"));
    }
    // A report of malware can stand under another id. Any new one is YELLOW at least.
    let is_malware = |id: &String| id.starts_with("MAL-");
    let new = ids
        .iter()
        .flat_map(|[old, new]| new.iter().filter(|id| !old.contains(id) && !is_malware(id)));
    let new = BTreeSet::from_iter(
        new.filter(|id| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))),
    );
    let paths = Vec::from_iter(new.into_iter().map(|id| format!("/v1/vulns/{id}")));
    let records =
        try_join_all(Vec::from_iter(paths.iter().map(|path| site.json::<Record>(path)))).await?;
    let aliased: HashSet<_> = records
        .into_iter()
        .filter(|it| it.aliases.iter().any(is_malware))
        .map(|it| it.id)
        .collect();
    let advisory =
        |id: String| Advisory { is_malware: is_malware(&id) || aliased.contains(&id), id };
    Ok(ids
        .into_iter()
        .map(|both| both.map(|ids| ids.into_iter().map(advisory).collect()))
        .collect())
}

fn purl(query: &Query, version: &str) -> String {
    let kind = match query.registry {
        Registry::Npm => "npm",
        Registry::Pip => "pypi",
        Registry::Cargo => "cargo",
        Registry::Go => "golang",
        Registry::Maven => "maven",
        Registry::Rubygems => "gem",
        Registry::Actions => "github",
    };
    format!(
        "pkg:{kind}/{}@{}",
        query.name.replace('@', "%40").replace(':', "/"),
        version.replace('+', "%2B")
    )
}
