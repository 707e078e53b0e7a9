//! Cargo's sparse index.

use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::internal::releases::{Query, Release};

use super::site::{Failure, Site};
use super::{Releases, both, dated};

#[derive(Deserialize)]
struct Line {
    vers: String,
    cksum: String,
    yanked: bool,
    pubtime: Option<Timestamp>,
    links: Option<String>,
    #[serde(default)]
    deps: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    package: Option<String>,
    kind: Option<String>,
}

pub(super) async fn releases(site: &Site, query: &Query) -> Releases {
    let name = query.name.to_ascii_lowercase();
    let folder = match name.len() {
        length @ ..=2 => length.to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    };
    let answer = site.get(&format!("/{folder}/{name}")).await?;
    let lines: Result<Vec<Line>, _> =
        serde_json::Deserializer::from_slice(&answer.body).into_iter().collect();
    let lines = lines.map_err(|_| answer.unreadable())?;
    both(query, |version| {
        let line = lines
            .iter()
            .find(|it| it.vers == version)
            .ok_or_else(|| Failure::NoVersion(version.into()))?;
        let is = |it: &Dependency, kind| it.kind.as_deref() == Some(kind);
        // Only the archive shows a build script. These two are its signs in the index.
        let builds = line.links.is_some() || line.deps.iter().any(|it| is(it, "build"));
        let needed = line.deps.iter().filter(|it| !is(it, "dev"));
        Ok(Release {
            published: if version == query.to { dated(line.pubtime)? } else { None },
            withdrawn: line.yanked.then(|| "yanked".into()),
            checksums: vec![format!("sha256:{}", line.cksum)],
            install_scripts: Vec::from_iter(builds.then(|| "a build script".into())),
            has_provenance: false,
            dependencies: needed
                .map(|it| it.package.as_ref().unwrap_or(&it.name).clone())
                .collect(),
        })
    })
}
