//! npm's registry. Only the full form of a package has dates.

use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use werkrevisor_core::internal::releases::{Query, Release};

use super::site::{Failure, Site};
use super::{Releases, both, dated};

const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];

/// Old versions have fields of any type, so only the two that matter are read.
#[derive(Deserialize)]
struct Package<'a> {
    #[serde(borrow)]
    versions: HashMap<String, &'a RawValue>,
    #[serde(default)]
    time: HashMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Version {
    dist: Dist,
    /// A text, or a flag.
    deprecated: Value,
    scripts: HashMap<String, Value>,
    gypfile: bool,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
    #[serde(rename = "_npmUser")]
    user: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dist {
    integrity: String,
    shasum: String,
    attestations: Value,
}

pub(super) async fn releases(site: &Site, query: &Query) -> Releases {
    let answer = site
        .send(&format!("/{}", query.name.replace('/', "%2F")), "application/json", None)
        .await?;
    let package: Package<'_> =
        serde_json::from_slice(&answer.body).map_err(|_| answer.unreadable())?;
    both(query, |number| {
        let raw = package.versions.get(number).ok_or_else(|| Failure::NoVersion(number.into()))?;
        let version: Version = serde_json::from_str(raw.get()).map_err(|_| answer.unreadable())?;
        let Dist { integrity, shasum, attestations } = version.dist;
        let sha1 = hex::decode(&shasum).ok().filter(|it| !it.is_empty());
        let sha1 = sha1.map(|it| {
            [format!("sha1:{}", BASE64_STANDARD.encode(it)), format!("sha1-hex:{shasum}")]
        });
        let scripts = INSTALL_SCRIPTS
            .iter()
            .filter_map(|name| Some(format!("{name} `{}`", version.scripts.get(*name)?.as_str()?)));
        let needed =
            [version.dependencies, version.optional_dependencies, version.peer_dependencies]
                .into_iter()
                .flatten();
        let is_deprecated = version.deprecated == true
            || version.deprecated.as_str().is_some_and(|it| !it.is_empty());
        let published = package.time.get(number).and_then(|it| it.as_str()?.parse().ok());
        Ok(Release {
            published: if number == query.to { dated(published)? } else { None },
            withdrawn: is_deprecated.then(|| "deprecated".into()),
            checksums: integrity
                .split_whitespace()
                .map(|it| it.replacen('-', ":", 1))
                .chain(sha1.into_iter().flatten())
                .collect(),
            install_scripts: scripts.chain(version.gypfile.then(|| "node-gyp".into())).collect(),
            has_provenance: !(attestations.is_null() && version.user["trustedPublisher"].is_null()),
            // An alias or an address makes it another package.
            dependencies: needed
                .map(
                    |(name, range)| {
                        if range.contains([':', '/']) { format!("{name} {range}") } else { name }
                    },
                )
                .collect(),
        })
    })
}
