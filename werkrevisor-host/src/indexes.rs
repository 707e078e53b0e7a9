//! Facts about releases, from the indexes and advisory services that the host names.

mod actions;
mod cargo;
mod go;
mod maven;
mod npm;
mod osv;
mod python;
mod rubygems;
mod site;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::{join, join_all};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use site::{Failure, Site};
use werkrevisor_core::internal::config::{ForgeKind, HostConfig};
use werkrevisor_core::internal::releases::{
    Advisory, Facts, PackageIndex, Query, Registry, Release,
};
use werkrevisor_llm::{Cache, CacheKey};

use crate::environment;

/// A yank or an advisory can come at any time.
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(1);
const PUBLIC: [(Registry, &str); 7] = [
    (Registry::Npm, "https://registry.npmjs.org"),
    (Registry::Pip, "https://pypi.org"),
    (Registry::Cargo, "https://index.crates.io"),
    (Registry::Go, "https://proxy.golang.org"),
    (Registry::Maven, "https://repo.maven.apache.org/maven2"),
    (Registry::Rubygems, "https://rubygems.org"),
    (Registry::Actions, "https://api.github.com"),
];

/// The old release of a query, or an empty one, and the new release.
type Releases = Result<[Release; 2], Failure>;
type Advisories = Result<[Vec<Advisory>; 2], String>;

pub(crate) struct Indexes {
    sites: BTreeMap<Registry, Site>,
    osv: Site,
    go_sums: Site,
    cache: Option<Arc<dyn Cache>>,
}

impl Indexes {
    pub(crate) fn new(host: &HostConfig, cache: Option<Arc<dyn Cache>>) -> Self {
        let policy = &host.config().dependencies;
        let github = host.forges().iter().find(|forge| forge.kind == ForgeKind::GitHub);
        let site = |(registry, public): (Registry, &str)| match (
            policy.indexes.get(&registry),
            registry,
            github,
        ) {
            (Some(url), ..) => Site::own(url.as_str().trim_end_matches("/simple"), None),
            // A token goes only to the address that it is for.
            (None, Registry::Actions, Some(forge)) => {
                let api = forge.api_url.as_ref().map_or_else(
                    || werkrevisor_forge::github_api_of(forge.url.as_str()),
                    ToString::to_string,
                );
                Site::own(
                    &api,
                    environment(forge.token_env.as_ref().map_or("GITHUB_TOKEN", |it| it.as_str())),
                )
            }
            _ => Site::public(public),
        };
        let osv = policy.osv_url.as_ref().map_or_else(
            || Site::public("https://api.osv.dev"),
            |url| Site::own(url.as_str(), None),
        );
        let go_sums = Site::public("https://sum.golang.org");
        Self { sites: PUBLIC.into_iter().map(|it| (it.0, site(it))).collect(), osv, go_sums, cache }
    }

    async fn releases(&self, query: &Query) -> Result<[Release; 2], String> {
        let site = &self.sites[&query.registry];
        let releases = match query.registry {
            Registry::Npm => npm::releases(site, query).await,
            Registry::Pip => python::releases(site, query).await,
            Registry::Cargo => cargo::releases(site, query).await,
            Registry::Go => go::releases(site, &self.go_sums, query).await,
            Registry::Maven => maven::releases(site, query).await,
            Registry::Rubygems => rubygems::releases(site, query).await,
            Registry::Actions => actions::releases(site, query).await,
        };
        releases.map_err(|it| it.to_string())
    }

    async fn advisories(&self, queries: &[&Query]) -> Vec<Advisories> {
        let is_for_osv = |query: &&Query| {
            query.registry != Registry::Actions
                && (self.sites[&query.registry].is_public || !self.osv.is_public)
        };
        let packages = Vec::from_iter(queries.iter().copied().filter(is_for_osv));
        let of_packages = osv::advisories(&self.osv, &packages).await.map_err(|it| it.to_string());
        let (of_packages, mut next) = (&of_packages, 0..);
        let each = queries.iter().map(|query| {
            let index = is_for_osv(query).then(|| next.next()).flatten();
            async move {
                match (index, query.registry) {
                    (Some(index), _) => of_packages.as_ref().map(|all| all[index].clone()).map_err(String::clone),
                    (None, Registry::Actions) => actions::advisories(&self.sites[&Registry::Actions], query).await.map_err(|it| it.to_string()),
                    (None, _) => Err("its name may be private, so the public advisories were not asked; set [dependencies] osv_url".into()),
                }
            }
        });
        join_all(Vec::from_iter(each)).await
    }

    fn key(&self, query: &Query, about: &str) -> CacheKey {
        let addresses = format!("{} {}", self.sites[&query.registry].address, self.osv.address);
        CacheKey::new(
            &addresses,
            &format!("release {:?} {} {} {about}", query.registry, query.name, query.to),
        )
    }

    fn key_of_facts(&self, query: &Query) -> CacheKey {
        self.key(query, &format!("after {:?} {}", query.from, query.wants_dependencies))
    }

    async fn recall<T: DeserializeOwned>(&self, key: &CacheKey) -> Option<T> {
        serde_json::from_str(&self.cache.as_ref()?.get(key).await?).ok()
    }

    async fn keep(&self, key: &CacheKey, value: &impl serde::Serialize) {
        if let (Some(cache), Ok(entry)) = (&self.cache, serde_json::to_string(value)) {
            cache.put(key, &entry).await;
        }
    }

    /// A failed look-up is not kept.
    async fn remembered(&self, query: &Query, mut facts: Facts) -> Facts {
        if let Ok([_, Release { published: None, checksums, .. }]) = &facts.releases {
            let key = self.key(query, &format!("first seen as {checksums:?}"));
            facts.first_seen = self.recall(&key).await.unwrap_or(facts.at);
            self.keep(&key, &facts.first_seen).await;
        }
        if facts.releases.is_ok() && facts.advisories.is_ok() {
            self.keep(&self.key_of_facts(query), &facts).await;
        }
        facts
    }
}

#[async_trait]
impl PackageIndex for Indexes {
    async fn look_up(&self, queries: &[Query]) -> (Timestamp, Vec<Facts>) {
        let (now, mut known) = (Timestamp::now(), Vec::new());
        for query in queries {
            let facts = self.recall::<Facts>(&self.key_of_facts(query)).await;
            known.push(facts.filter(|it| {
                (SignedDuration::ZERO..FRESH_FOR).contains(&now.duration_since(it.at))
            }));
        }
        let open = Vec::from_iter(
            queries.iter().zip(&known).filter(|(_, facts)| facts.is_none()).map(|(query, _)| query),
        );
        let releases = join_all(Vec::from_iter(open.iter().map(|query| self.releases(query))));
        let (releases, advisories) = join(releases, self.advisories(&open)).await;
        let answers = open.into_iter().zip(releases.into_iter().zip(advisories));
        for (slot, (query, (releases, advisories))) in
            Vec::from_iter(known.iter_mut().filter(|it| it.is_none())).into_iter().zip(answers)
        {
            *slot = Some(
                self.remembered(query, Facts { releases, advisories, at: now, first_seen: now })
                    .await,
            );
        }
        (now, known.into_iter().flatten().collect())
    }
}

/// Both releases of `query`, from an answer that has all versions.
fn both(query: &Query, release: impl Fn(&str) -> Result<Release, Failure>) -> Releases {
    let new = release(&query.to)?;
    Ok([query.from.as_deref().map(release).transpose()?.unwrap_or_default(), new])
}

/// The same where each release has an address of its own.
async fn each<F: Future<Output = Result<Release, Failure>>>(
    query: &Query,
    release: impl Fn(String) -> F,
) -> Releases {
    let old = async {
        match query.from.clone() {
            Some(from) => release(from).await,
            None => Ok(Release::default()),
        }
    };
    let (old, new) = join(old, release(query.to.clone())).await;
    let new = new?;
    Ok([old?, new])
}

/// A release without a date must not pass for an old one.
fn dated(time: Option<Timestamp>) -> Result<Option<Timestamp>, Failure> {
    time.map(Some).ok_or(Failure::Lacks("date"))
}
