//! The compact index of RubyGems.

use werkrevisor_core::internal::releases::{Query, Release};

use super::site::{Failure, Site};
use super::{Releases, both, dated};

pub(super) async fn releases(site: &Site, query: &Query) -> Releases {
    let answer = site.get(&format!("/info/{}", query.name)).await?;
    let text = answer.text()?;
    both(query, |version| {
        // A line is `1.2.3-platform a:>= 1,b:~> 2|checksum:…,created_at:…`, and is gone once it is yanked.
        let lines = text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(it, _)| it.split('-').next() == Some(version));
        let lines = Vec::from_iter(lines.filter_map(|(_, rest)| rest.split_once('|')));
        if lines.is_empty() {
            return Err(Failure::NoVersion(version.into()));
        }
        let field = |key: &'static str| {
            lines
                .iter()
                .map(move |(_, fields)| fields.split(',').find_map(|it| it.strip_prefix(key)))
        };
        let times: Option<Vec<_>> = field("created_at:").map(|it| it?.parse().ok()).collect();
        let needed = lines
            .iter()
            .flat_map(|(needs, _)| needs.split(','))
            .filter_map(|it| it.split_once(':'));
        Ok(Release {
            published: if version == query.to {
                dated(times.and_then(|it| it.into_iter().max()))?
            } else {
                None
            },
            checksums: field("checksum:").flatten().map(|it| format!("sha256:{it}")).collect(),
            dependencies: needed.map(|(name, _)| name.to_owned()).collect(),
            ..Release::default()
        })
    })
}
