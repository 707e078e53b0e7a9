//! The tag, the commit and the advisories of an action, from GitHub.

use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::internal::releases::{Advisory, Query, Release};

use super::Releases;
use super::site::{Failure, Site, optional};

/// A tag can point at a tag.
const MAX_HOPS: usize = 5;
const MAX_BRANCHES: usize = 20;

#[derive(Deserialize)]
struct Pointer {
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    #[serde(rename = "type")]
    kind: String,
    sha: String,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: String,
}

#[derive(Deserialize)]
struct Branch {
    name: String,
}

#[derive(Deserialize)]
struct Comparison {
    status: String,
}

#[derive(Deserialize)]
struct Published {
    published_at: Option<Timestamp>,
    #[serde(default)]
    immutable: bool,
}

#[derive(Deserialize)]
struct Report {
    ghsa_id: String,
    #[serde(rename = "type", default)]
    kind: String,
}

pub(super) async fn releases(site: &Site, Query { name, to: tag, .. }: &Query) -> Releases {
    let Pointer { mut object } = site.json(&format!("/repos/{name}/git/ref/tags/{tag}")).await?;
    let is_id = |it: &Object| it.sha.bytes().all(|byte| byte.is_ascii_hexdigit());
    for _ in 0..MAX_HOPS {
        if object.kind == "tag" && is_id(&object) {
            object = site
                .json::<Pointer>(&format!("/repos/{name}/git/tags/{}", object.sha))
                .await?
                .object;
        }
    }
    if object.kind != "commit" || !is_id(&object) {
        return Err(Failure::Lacks("commit"));
    }
    let is_on_a_branch = is_on_a_branch(site, name, &object.sha).await?;
    let release =
        optional(site.json::<Published>(&format!("/repos/{name}/releases/tags/{tag}")).await)?;
    let new = Release {
        // Any other tag can have been moved since.
        published: release.filter(|it| it.immutable).and_then(|it| it.published_at),
        withdrawn: (!is_on_a_branch).then(|| "on no branch of its repository".into()),
        checksums: vec![format!("commit:{}", object.sha)],
        ..Release::default()
    };
    Ok([Release::default(), new])
}

/// A commit of any fork can be reached under the repository's name.
async fn is_on_a_branch(site: &Site, name: &str, commit: &str) -> Result<bool, Failure> {
    let is_on = |branch: String| async move {
        let branch = branch.replace('%', "%25").replace('#', "%23");
        let compared = optional(
            site.json::<Comparison>(&format!(
                "/repos/{name}/compare/{branch}...{commit}?per_page=1"
            ))
            .await,
        )?;
        Ok::<_, Failure>(compared.is_some_and(|it| matches!(&*it.status, "behind" | "identical")))
    };
    if is_on(site.json::<Repository>(&format!("/repos/{name}")).await?.default_branch).await? {
        return Ok(true);
    }
    let mut branches: Vec<Branch> =
        site.json(&format!("/repos/{name}/branches?per_page=100")).await?;
    branches.sort_by_key(|it| !it.name.starts_with("release") && !it.name.starts_with('v'));
    for branch in branches.into_iter().take(MAX_BRANCHES) {
        if is_on(branch.name).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) async fn advisories(site: &Site, query: &Query) -> Result<[Vec<Advisory>; 2], Failure> {
    let mut both = <[Vec<Advisory>; 2]>::default();
    for (advisories, version) in both.iter_mut().zip([query.from.as_ref(), Some(&query.to)]) {
        let Some(version) = version else { continue };
        let path = format!(
            "/advisories?ecosystem=actions&per_page=100&affects={}@{}",
            query.name,
            version.trim_start_matches('v')
        );
        let reports: Vec<Report> = site.json(&path).await?;
        advisories.extend(
            reports
                .into_iter()
                .map(|it| Advisory { id: it.ghsa_id, is_malware: it.kind == "malware" }),
        );
    }
    Ok(both)
}
