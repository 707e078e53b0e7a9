//! Whether a package comes from the index that the host would ask.

use werkrevisor_core::config::Dependencies;
use werkrevisor_core::internal::releases::Registry;
use werkrevisor_core::{MAX_FILE_BYTES, RepoPath, Side, Subject};
use werkrevisor_manifests::{Origin, PackageEdit};

const PUBLIC: [&str; 3] =
    ["https://pypi.org", "https://registry.npmjs.org", "https://registry.yarnpkg.com"];

const MAX_INCLUDED: usize = 20;

pub(super) struct Origins<'a> {
    own_index: Option<&'a str>,
    policy: &'a Dependencies,
    /// The scopes that other files send elsewhere. An empty one stands for all.
    diverted: Vec<String>,
}

impl<'a> Origins<'a> {
    pub(super) fn around(subject: &'a Subject, path: &RepoPath, registry: Registry) -> Self {
        let policy = &subject.config().dependencies;
        let own_index = policy.indexes.get(&registry).map(|url| bare(url.as_str()));
        let settings = String::from_iter(
            settings_of(subject, path, registry)
                .into_iter()
                .filter_map(|path| subject.read(Side::New, &path, MAX_FILE_BYTES).ok())
                .map(|text| text + "\n"),
        );
        let diverted = settings.lines().filter_map(|line| {
            let (key, address) = line.split_at(line.find("http")?);
            let is_known = PUBLIC
                .into_iter()
                .chain(own_index)
                .any(|it| it == bare(address.trim_end_matches(['"', '\'', ' '])));
            let scope =
                key.trim_start_matches('"').split(':').next().filter(|it| it.starts_with('@'));
            let is_set = ["registry", "index-url", "-i "]
                .iter()
                .any(|it| key.to_ascii_lowercase().contains(it))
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

/// The files that can name another index for the one at `path`.
fn settings_of(subject: &Subject, path: &RepoPath, registry: Registry) -> Vec<RepoPath> {
    let beside = |name: &str| {
        let mut parts = Vec::from_iter(path.folder().split('/').filter(|it| !it.is_empty()));
        for part in name.split('/').filter(|it| *it != ".") {
            if part == ".." { _ = parts.pop() } else { parts.push(part) }
        }
        RepoPath::from(&*parts.join("/"))
    };
    match registry {
        Registry::Npm => [".npmrc", ".yarnrc", ".yarnrc.yml"]
            .into_iter()
            .flat_map(|name| [name.into(), beside(name)])
            .collect(),
        Registry::Pip if matches!(&*path.extension(), "txt" | "in") => {
            let text = subject.read(Side::New, path, MAX_FILE_BYTES).unwrap_or_default();
            let lines = text.lines().filter_map(|line| line.split_once([' ', '=']));
            let included = lines.filter(|(option, _)| {
                ["-r", "-c", "--requirement", "--constraint"].contains(option)
            });
            included
                .filter_map(|(_, rest)| rest.split_whitespace().next())
                .take(MAX_INCLUDED)
                .map(beside)
                .collect()
        }
        _ => Vec::new(),
    }
}

fn bare(address: &str) -> &str {
    address.trim_end_matches('/').trim_end_matches("/simple")
}
