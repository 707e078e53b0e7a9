//! Python's simple index, as JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use werkrevisor_core::internal::releases::{Query, Release};

use super::site::{Failure, Site, optional};
use super::{Releases, dated, each};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Project {
    files: Vec<File>,
    #[serde(default)]
    project_status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    filename: String,
    url: String,
    hashes: BTreeMap<String, String>,
    upload_time: Option<Timestamp>,
    /// A text, or a flag.
    yanked: Value,
    provenance: Value,
}

#[derive(Deserialize)]
struct Details {
    info: Info,
}

#[derive(Deserialize)]
struct Info {
    requires_dist: Option<Vec<String>>,
}

pub(super) async fn releases(site: &Site, query: &Query) -> Releases {
    let answer = site
        .send(&format!("/simple/{}/", query.name), "application/vnd.pypi.simple.v1+json", None)
        .await?;
    let project: &Project = &answer.json()?;
    each(query, |version| async move {
        let files = Vec::from_iter(
            project.files.iter().filter(|it| version_of(&it.filename) == Some(&version)),
        );
        if files.is_empty() {
            return Err(Failure::NoVersion(version));
        }
        // A release takes further files for a while.
        let times: Option<Vec<_>> = files.iter().map(|it| it.upload_time).collect();
        let is_yanked = files.iter().any(|it| it.yanked == true || it.yanked.is_string());
        let status = project.project_status["status"].as_str().filter(|it| *it != "active");
        let wheel = files.iter().find(|it| it.filename.ends_with(".whl"));
        Ok(Release {
            published: if version == query.to {
                dated(times.and_then(|it| it.into_iter().max()))?
            } else {
                None
            },
            withdrawn: is_yanked.then_some("yanked").or(status).map(str::to_owned),
            checksums: files
                .iter()
                .flat_map(|it| &it.hashes)
                .map(|(algorithm, digest)| format!("{algorithm}:{digest}"))
                .collect(),
            install_scripts: Vec::from_iter(
                wheel.is_none().then(|| "the build of a source archive".into()),
            ),
            has_provenance: files.iter().all(|it| !it.provenance.is_null()),
            dependencies: if query.wants_dependencies {
                dependencies(site, &query.name, &version, wheel.copied()).await?
            } else {
                Vec::new()
            },
        })
    })
    .await
}

/// Of `name-1.0-py3-none-any.whl` or `some-name-1.0.tar.gz`.
fn version_of(file: &str) -> Option<&str> {
    match [".tar.gz", ".zip", ".tar.bz2"].iter().find_map(|end| file.strip_suffix(end)) {
        Some(stem) => stem.rsplit('-').next(),
        None => file.split('-').nth(1),
    }
}

/// By PyPI's own API, or else from the metadata beside a wheel on the same site.
async fn dependencies(
    site: &Site,
    name: &str,
    version: &str,
    wheel: Option<&File>,
) -> Result<Vec<String>, Failure> {
    let required =
        match optional(site.json::<Details>(&format!("/pypi/{name}/{version}/json")).await)? {
            Some(details) => details.info.requires_dist.unwrap_or_default(),
            None => {
                let url = wheel.and_then(|it| {
                    reqwest::Url::parse(&format!("{}/simple/{name}/", site.address))
                        .ok()?
                        .join(&it.url)
                        .ok()
                });
                let path = url
                    .as_ref()
                    .and_then(|url| url.as_str().split('#').next()?.strip_prefix(&site.address))
                    .filter(|it| it.starts_with('/'));
                let answer = site
                    .get(&format!("{}.metadata", path.ok_or(Failure::Lacks("dependencies"))?))
                    .await?;
                let headers = answer.text()?.lines().take_while(|line| !line.is_empty());
                headers
                    .filter_map(|line| line.strip_prefix("Requires-Dist:"))
                    .map(str::to_owned)
                    .collect()
            }
        };
    // An extra may be asked for, so it counts.
    let name_of = |text: &String| {
        text.trim()
            .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .replace(['_', '.'], "-")
    };
    Ok(required
        .iter()
        .map(|it| name_of(it) + if it.contains("extra ==") { " (extra)" } else { "" })
        .collect())
}
