//! Finding the repository, the base and the head.

use werkrevisor_core::Snapshot;
use werkrevisor_forge::{GitError, Repository};

use crate::fixture::{Repo, summary};

/// Leaves `topic` checked out, one commit past its fork from `main`, which went on too.
fn diverge(repo: Repo) -> Repo {
    repo.write("src/shared", "fork\n");
    repo.commit("Fork");
    repo.git(&["branch", "topic"]);
    repo.write("src/shared", "main\n");
    repo.commit("Go on");
    repo.git(&["checkout", "topic"]);
    repo.write("feature", "new\n");
    repo.commit("Add a feature\n\nIt is\nnew.");
    repo
}

const FEATURE: [&str; 1] = ["added feature +1 -0"];

#[test]
fn the_change_runs_from_the_merge_base_to_the_head() {
    let repo = diverge(Repo::new());
    repo.git(&["tag", "--annotate", "--message=Tag", "v1", "main"]);
    let change = repo.open().compare(Some("v1"), Some("topic")).unwrap().change;
    assert_eq!(summary(&change), FEATURE);
    assert_eq!(change.base.unwrap().as_str(), repo.git(&["rev-parse", "main~1"]));
    assert_eq!(change.head.unwrap().as_str(), repo.git(&["rev-parse", "topic"]));
    assert_eq!((&*change.title, &*change.description), ("Add a feature", "It is\nnew."));
}

#[test]
fn several_commits_are_described_by_a_bounded_list_of_subjects() {
    let repo = diverge(Repo::new());
    repo.commit_index("Polish");
    let change = repo.open().compare(None, None).unwrap().change;
    assert_eq!((&*change.title, &*change.description), ("Polish", "- Polish\n- Add a feature"));
    for _ in 0..55 {
        repo.commit_index("Again");
    }
    let description = repo.open().compare(None, None).unwrap().change.description;
    assert_eq!(description.lines().skip(50).collect::<Vec<_>>(), ["- … and earlier commits"]);
}

#[test]
fn the_default_base_is_the_remote_head_then_a_usual_name() {
    let origin = diverge(Repo::new());
    // Each branch gives the file its own text.
    let base = |repo: &Repo| {
        let source = repo.open().compare(None, None)?.source;
        Ok::<_, GitError>(source.read_one(Snapshot::BaseTip, &"src/shared".into(), 99).unwrap())
    };
    let (main, topic) = ("main\n", "fork\n");
    assert_eq!(base(&origin).unwrap(), main);
    assert_eq!(base(&origin.cloned(&["--bare"])).unwrap(), topic);
    let clone = origin.cloned(&[]);
    assert_eq!(base(&clone).unwrap(), topic);
    clone.git(&["remote", "set-head", "origin", "--delete"]);
    assert_eq!(base(&clone).unwrap(), main);
    origin.git(&["branch", "--move", "main", "other"]);
    assert!(base(&origin).unwrap_err().to_string().contains("pass `--base`"));
}

#[test]
fn subfolders_linked_worktrees_and_bare_repositories_are_found() {
    let repo = diverge(Repo::new());
    let (linked, bare) = (Repo::folder(), repo.cloned(&["--bare"]));
    repo.git(&["worktree", "add", "--detach", linked.path.to_str().unwrap()]);
    for (dir, top) in [
        (repo.path.join("src"), Some(&repo.path)),
        (linked.path.join("src"), Some(&linked.path)),
        (bare.path.clone(), None),
    ] {
        let found = Repository::discover(&dir).unwrap();
        let top = top.map(|top| top.canonicalize().unwrap());
        assert_eq!(found.work_dir(), top.as_deref());
        let change = std::thread::spawn(move || found.compare(Some("main"), None).unwrap().change);
        assert_eq!(summary(&change.join().unwrap()), FEATURE);
    }
}

#[test]
fn sha256_repositories_work() {
    let repo = diverge(Repo::init(&["--object-format=sha256"]));
    repo.git(&["mv", "feature", "moved"]);
    repo.write("new", "text\n");
    let change = repo.open().compare(None, None).unwrap().change;
    assert_eq!(summary(&change), ["added moved +1 -0", "added new +1 -0"]);
    assert_eq!(change.head.unwrap().as_str().len(), 64);
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable_repositories_work() {
    let repo = diverge(Repo::init(&["--ref-format=reftable"]));
    assert_eq!(summary(&repo.open().compare(None, None).unwrap().change), FEATURE);
    assert_eq!(repo.open().history(None, 9).unwrap().len(), 2);
    let error = repo.open().compare(Some("--all"), None).unwrap_err();
    assert_eq!(error, GitError::UnknownRevision { revision: "--all".into() });
}

#[test]
fn the_name_comes_from_the_remote_origin() {
    let repo = Repo::new();
    assert_eq!(repo.open().name(), None);
    repo.git(&["remote", "add", "origin", "https://user:secret@example.com/group/sub/name.git"]);
    assert_eq!(repo.open().name().as_deref(), Some("group/sub/name"));
    assert!(!format!("{:?}", repo.open()).contains("secret"));
}

#[test]
fn a_folder_outside_git_is_not_a_repository() {
    let folder = Repo::folder();
    for dir in [folder.path.clone(), folder.path.join("absent")] {
        assert_eq!(Repository::discover(&dir).unwrap_err(), GitError::NotARepository { dir });
    }
}

#[test]
fn what_names_no_commit_is_an_unknown_revision() {
    let repo = diverge(Repo::new()).cloned(&[]);
    for name in ["mian", "", "HEAD~9", "HEAD^{tree}", "HEAD~1..HEAD", &"1".repeat(40)] {
        let error = repo.open().compare(Some(name), None).unwrap_err();
        assert_eq!(error, GitError::UnknownRevision { revision: name.into() });
    }
}

#[test]
fn unrelated_histories_have_no_merge_base() {
    let repo = Repo::with(&[]);
    repo.git(&["checkout", "--orphan", "pages"]);
    repo.commit("Start again");
    let error = repo.open().compare(None, None).unwrap_err();
    assert_eq!(error, GitError::NoMergeBase { base: "main".into(), head: "HEAD".into() });
}

#[test]
fn a_shallow_clone_names_the_command_that_mends_it() {
    let origin = diverge(Repo::new());
    for (branches, base, cause) in [
        ("--no-single-branch", "origin/main", "lacks the merge base"),
        ("--single-branch", "HEAD~1", "ends before `HEAD~1`"),
        ("--single-branch", "origin/main", "names no commit"),
    ] {
        let clone = origin.cloned(&["--depth=1", branches]);
        let error = clone.open().compare(Some(base), None).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        clone.follow_advice(&error);
        assert_eq!(summary(&clone.open().compare(Some(base), None).unwrap().change), FEATURE);
    }
}

#[test]
fn a_shallow_clone_that_holds_the_merge_base_works() {
    let origin = Repo::with(&[]);
    origin.commit("Older");
    let clone = diverge(origin).cloned(&["--depth=2", "--no-single-branch"]);
    clone.commit_index("Polish");
    let change = clone.open().compare(Some("origin/main"), None).unwrap().change;
    assert_eq!(summary(&change), FEATURE);
    assert_eq!(change.description, "- Polish\n- Add a feature");
}

#[test]
fn a_partial_clone_names_the_command_that_mends_it() {
    let origin = diverge(Repo::new());
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned(&["--filter=blob:none"]);
    let compare = || clone.open().compare(Some("HEAD"), Some("origin/main"));
    let error = compare().unwrap_err();
    assert_eq!(error, GitError::MissingObject { id: origin.blob("main\n") });
    clone.follow_advice(&error);
    assert_eq!(summary(&compare().unwrap().change), ["modified src/shared +1 -1"]);
}
