//! A Maven repository.

use jiff::fmt::rfc2822::DateTimeParser;
use serde::Deserialize;
use werkrevisor_core::internal::releases::{Query, Release};

use super::site::{Failure, Site};
use super::{Releases, dated, each};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Pom {
    parent: Option<Artifact>,
    dependencies: List,
    distribution_management: Distribution,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct List {
    dependency: Vec<Artifact>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Distribution {
    relocation: Option<Artifact>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Artifact {
    group_id: String,
    artifact_id: String,
    scope: String,
    optional: String,
}

pub(super) async fn releases(site: &Site, query: &Query) -> Releases {
    let (group, artifact) = query.name.split_once(':').ok_or(Failure::Lacks("group"))?;
    each(query, |version| async move {
        let answer = site
            .get(&format!(
                "/{}/{artifact}/{version}/{artifact}-{version}.pom",
                group.replace('.', "/")
            ))
            .await?;
        let pom: Pom = quick_xml::de::from_str(&String::from_utf8_lossy(&answer.body))
            .map_err(|_| answer.unreadable())?;
        let published =
            answer.last_modified.and_then(|it| DateTimeParser::new().parse_timestamp(it).ok());
        let is_passed_on =
            |it: &Artifact| !matches!(&*it.scope, "test" | "provided") && it.optional != "true";
        let needed = pom.dependencies.dependency.into_iter().filter(is_passed_on).chain(pom.parent);
        Ok(Release {
            published: if version == query.to { dated(published)? } else { None },
            withdrawn: pom.distribution_management.relocation.map(|_| "relocated".into()),
            dependencies: needed.map(|it| format!("{}:{}", it.group_id, it.artifact_id)).collect(),
            ..Release::default()
        })
    })
    .await
}
