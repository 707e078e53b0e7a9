//! What a checkout has and a box has not. A failure that may come from there is not the change's.

use werkrevisor_core::internal::text::missing_program;
use werkrevisor_core::{FileMode, Kind, LineKind, RepoPath, Subject};

use crate::checks::tree::{Tree, below};
use crate::excerpt;
use crate::mounts::TREE;

const NO_REPOSITORY: [&str; 4] = [
    "not a git repository",
    "InvalidGitRepositoryError",
    "Command failed: git ",
    "Command '['git', ",
];
/// What git is asked about the repository that a test lies in.
const QUESTIONS: [&str; 8] =
    ["describe", "diff", "log", "ls-files", "rev-list", "rev-parse", "show", "status"];
const GIT: &str = "`.git`";
const POINTER: &str = "version https://git-lfs";
const MAX_POINTER_BYTES: usize = 1024;
const MAX_NAMES: usize = 1000;

#[derive(Default)]
pub(super) struct Lacks {
    /// Their folders, which are empty in a box.
    submodules: Vec<String>,
    /// The files that hold a pointer of Git LFS in place of their content.
    pointers: Vec<RepoPath>,
}

impl Lacks {
    pub(super) fn of(tree: &Tree) -> Self {
        let text = tree.text("", ".gitmodules").unwrap_or_default();
        let settings = text.lines().filter_map(|line| line.split_once('='));
        let paths = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim());
        let is_empty = |path: &&str| !path.is_empty() && tree.files_in(path).next().is_none();
        let submodules = paths.take(100).filter(is_empty).map(Into::into).collect();
        let mut attributes =
            tree.named(".gitattributes").iter().filter_map(|it| tree.text("", it.as_str()));
        let uses_lfs = attributes.any(|text| text.contains("filter=lfs"));
        let mut pointers =
            if uses_lfs { tree.beginning_with(POINTER, MAX_POINTER_BYTES) } else { Vec::new() };
        pointers.truncate(MAX_NAMES);
        Self { submodules, pointers }
    }

    /// Those that `output` speaks of.
    pub(super) fn named_in(&self, output: &str) -> Vec<String> {
        let git =
            NO_REPOSITORY.iter().any(|it| output.contains(it)) || names_file_in(output, ".git");
        let submodules = self.submodules.iter().filter(|path| {
            let module = format!("'{}.", path.replace('/', "."));
            output.contains(&module) || names_file_in(output, path)
        });
        let files = self.pointers.iter().filter(|it| output.contains(it.file_name())).map(pointer);
        let any_file = (!self.pointers.is_empty() && output.contains("git-lfs"))
            .then(|| "a Git LFS file".to_owned());
        // One of the tree is the change's to keep.
        let programs =
            output.lines().filter_map(missing_program).filter(|it| !it.contains('/')).take(10);
        let programs = programs.map(|it| format!("the program {}", excerpt::start(it, 60)));
        let submodules = submodules.map(|path| format!("the submodule {path}"));
        git.then(|| GIT.to_owned())
            .into_iter()
            .chain(submodules)
            .chain(files)
            .chain(any_file)
            .chain(programs)
            .collect()
    }

    /// What the change touches or begins to ask for. A failure need not name it.
    pub(super) fn brought_in_by(&self, subject: &Subject) -> Option<String> {
        subject.files().filter(|file| file.kind() != Kind::Docs).find_map(|file| {
            if file.new_mode == Some(FileMode::Submodule) {
                return Some(format!("the submodule {}", file.path));
            }
            if self.pointers.contains(&file.path) {
                return Some(pointer(&file.path));
            }
            let [before, now] = [LineKind::Removed, LineKind::Added].map(|kind| {
                let code = Vec::from_iter(
                    file.lines()
                        .filter(|it| it.kind == kind && !is_comment(it.text))
                        .map(|it| it.text),
                )
                .join("\n");
                let mut named = self.named_in(&code);
                named.extend(asks_git(&code).then(|| GIT.to_owned()));
                named
            });
            now.into_iter()
                .find(|it| !before.contains(it) && matches!(file.kind(), Kind::Main | Kind::Tests))
        })
    }
}

fn pointer(path: &RepoPath) -> String {
    format!("the Git LFS file {path}")
}

fn is_comment(line: &str) -> bool {
    ["//", "#", "/*", "*"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Whether a string or a shell's command begins with `git` and one of the questions.
fn asks_git(code: &str) -> bool {
    let starts = code
        .match_indices("git")
        .filter(|(at, _)| *at == 0 || code[..*at].ends_with(['"', '\'', '`', '(', '\n']));
    let mut rests = starts
        .map(|(at, word)| code[at + word.len()..].trim_start_matches([' ', '"', '\'', ',', '[']));
    rests.any(|rest| QUESTIONS.iter().any(|it| rest.starts_with(it)))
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
        let named = |output| {
            Lacks { submodules: vec!["lib".into(), "vendor/sub".into()], ..Lacks::default() }
                .named_in(output)
        };
        assert_eq!(named("No module named 'vendor.sub.a'"), ["the submodule vendor/sub"]);
        assert_eq!(named("Cannot find module '../lib/a'"), ["the submodule lib"]);
        assert_eq!(named("/ws/lib/a.h: No such file"), ["the submodule lib"]);
        assert_eq!(named("fatal: not a git repository"), ["`.git`"]);
        assert!(named("/usr/lib/a.py:1: in lib; src/lib.rs, library/a").is_empty());
    }

    #[test]
    fn git_is_asked_by_a_command_and_not_by_prose() {
        assert!(
            ["run(['git', 'describe'])", "exec(`git log`)", "v=$(git rev-parse HEAD)"]
                .map(asks_git)
                == [true; 3]
        );
        assert!(
            ["x = 1 // like git diff", "'git', 'init'", "'digit log'"].map(asks_git) == [false; 3]
        );
    }
}
