//! What a checkout has and a box has not. A failure that may come from there is not the change's.

use crate::checks::tree::{Tree, below};
use crate::mounts::TREE;

const NO_REPOSITORY: [&str; 2] = ["not a git repository", "InvalidGitRepositoryError"];

/// The folders of the submodules, which are empty in a box.
pub(super) fn submodules(tree: &Tree) -> Vec<String> {
    let text = tree.text("", ".gitmodules").unwrap_or_default();
    let settings = text.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim());
    let is_empty = |path: &&str| !path.is_empty() && tree.files_in(path).next().is_none();
    paths.filter(is_empty).take(100).map(Into::into).collect()
}

/// Those that `output` speaks of.
pub(super) fn named_in(output: &str, submodules: &[String]) -> Vec<String> {
    let git = NO_REPOSITORY.iter().any(|it| output.contains(it)).then(|| "`.git`".to_owned());
    let named = submodules.iter().filter(|path| {
        let module = format!("'{}.", path.replace('/', "."));
        output.contains(&module) || names_file_in(output, path)
    });
    git.into_iter().chain(named.map(|path| format!("the submodule {path}"))).collect()
}

fn names_file_in(output: &str, folder: &str) -> bool {
    output.split(|c: char| c.is_whitespace() || "()[]<>'\"`,:".contains(c)).any(|word| {
        let path = below(TREE, word).unwrap_or(word).trim_start_matches("./");
        below(folder, path.trim_start_matches("../")).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submodule_is_named_by_its_path_or_as_a_module() {
        let named = |output| named_in(output, &["lib".into(), "vendor/sub".into()]);
        assert_eq!(named("No module named 'vendor.sub.a'"), ["the submodule vendor/sub"]);
        assert_eq!(named("Cannot find module '../lib/a'"), ["the submodule lib"]);
        assert_eq!(named("/ws/lib/a.h: No such file"), ["the submodule lib"]);
        assert_eq!(named("fatal: not a git repository"), ["`.git`"]);
        assert!(named("/usr/lib/a.py:1: in lib; src/lib.rs, library/a").is_empty());
    }
}
