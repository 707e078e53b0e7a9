//! Whether a package comes from the index that the host would ask.

use werkrevisor_core::config::Dependencies;
use werkrevisor_core::internal::releases::Registry;
use werkrevisor_core::{RepoPath, Subject};
use werkrevisor_manifests::{Origin, PackageEdit};

const PUBLIC_FOR_NPM: [&str; 2] = ["https://registry.npmjs.org", "https://registry.yarnpkg.com"];

pub(super) struct Origins<'a> {
    own_index: Option<&'a str>,
    policy: &'a Dependencies,
    /// The scopes that npm's settings send elsewhere. An empty one stands for all.
    diverted: Vec<String>,
}

impl<'a> Origins<'a> {
    pub(super) fn around(subject: &'a Subject, path: &RepoPath, registry: Registry) -> Self {
        let policy = &subject.config().dependencies;
        let own_index = policy.indexes.get(&registry).map(|url| bare(url.as_str()));
        // A lock file of npm need not say where its packages come from.
        let folders = if registry == Registry::Npm {
            vec![String::new(), format!("{}/", path.folder())]
        } else {
            Vec::new()
        };
        let paths = folders.iter().flat_map(|folder| {
            [".npmrc", ".yarnrc", ".yarnrc.yml"].map(|name| format!("{folder}{name}"))
        });
        let settings = String::from_iter(
            paths
                .filter_map(|path| subject.read(&path.as_str().into()).ok())
                .map(|text| text + "\n"),
        );
        let diverted = settings.lines().filter_map(|line| {
            let (key, address) = line.split_at(line.find("http")?);
            let is_known = PUBLIC_FOR_NPM
                .into_iter()
                .chain(own_index)
                .any(|it| it == bare(address.trim_end_matches(['"', '\'', ' '])));
            let scope =
                key.trim_start_matches('"').split(':').next().filter(|it| it.starts_with('@'));
            let is_set = key.to_ascii_lowercase().contains("registry")
                && !key.trim_start().starts_with(['#', ';']);
            (is_set && !is_known).then(|| scope.map(|it| format!("{it}/")).unwrap_or_default())
        });
        Self { own_index, policy, diverted: diverted.collect() }
    }

    /// Else it must not be asked for there: its name may be private, or mean another package.
    pub(super) fn is_from_the_index(&self, edit: &PackageEdit) -> bool {
        let mut elsewhere = self.diverted.iter().chain(&self.policy.private_prefixes);
        !elsewhere.any(|start| edit.name.starts_with(start))
            && match &edit.origin {
                Origin::Index => true,
                Origin::Registry(address) => Some(bare(address)) == self.own_index,
                Origin::Url(_) => false,
            }
    }
}

fn bare(address: &str) -> &str {
    address.trim_end_matches('/').trim_end_matches("/simple")
}
