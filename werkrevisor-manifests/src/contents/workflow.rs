//! A workflow, of which only the refs behind `uses:` are read.

use werkrevisor_core::RepoPath;

use super::{Contents, Read, Requirement};
use crate::formats::Malformed;
use crate::tree::{self, COMMENT_OF_USES, Node};

/// Forgejo takes its actions from another host.
pub(super) fn is_file(path: &RepoPath) -> bool {
    matches!(path.folder(), ".github/workflows" | ".gitea/workflows")
        && matches!(path.extension().as_str(), "yml" | "yaml")
}

pub(super) fn file(text: &str) -> Read<'_> {
    let mut documents = tree::yaml(text)?;
    let [root] = documents.items_mut() else {
        return Err(Malformed::at(None, "expected one document"));
    };
    let mut requirements = Vec::new();
    for (_, job) in root.at(&["jobs"]).into_iter().flat_map(Node::entries_mut) {
        requirements.extend(take_ref(job));
        requirements
            .extend(job.at(&["steps"]).into_iter().flat_map(Node::items_mut).filter_map(take_ref));
    }
    let silences = |line: &&str| {
        ["zizmor:", "nosemgrep", "yamllint", "checkov:"].iter().any(|it| line.contains(it))
    };
    let silencing = text.lines().filter_map(|line| Some(line.split_once('#')?.1)).filter(silences);
    root.put(
        "comments for linters",
        Node::List(silencing.map(|it| Node::Text(it.into())).collect()),
    );
    Ok(Contents { requirements, rest: std::mem::take(root), ..Contents::default() })
}

/// The range is the tag, and the checksum the commit if it is pinned to one.
fn take_ref<'a>(step: &mut Node<'a>) -> Option<Requirement<'a>> {
    let (comment, uses) = (step.take(COMMENT_OF_USES), step.at(&["uses"])?);
    let (action, reference) = uses.text()?.split_once('@')?;
    let is_name = |part: &str| {
        !part.starts_with('.')
            && !part.is_empty()
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let [owner, repository] =
        Vec::from_iter(action.split('/').take(2).filter(|part| is_name(part)))[..]
    else {
        return None;
    };
    let is_commit = reference.len() == 40 && reference.bytes().all(|byte| byte.is_ascii_hexdigit());
    // Tools write `v1.2.3`, `tag=v1.2.3` or `pin@v1.2.3`.
    let mut words = comment.word().split([' ', '=', '@']);
    let tag =
        words.find(|word| word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()));
    let requirement = Requirement {
        name: format!("{owner}/{repository}"),
        range: if is_commit { tag.unwrap_or_default() } else { reference }.into(),
        checksums: Vec::from_iter(
            is_commit.then(|| format!("commit:{}", reference.to_ascii_lowercase())),
        ),
        ..Requirement::default()
    };
    *uses = Node::Text(action.to_owned().into());
    Some(requirement)
}
