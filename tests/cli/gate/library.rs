//! What a server calls beside the gate: listing repositories, and keeping mirrors.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use werkrevisor_core::Snapshot;
use werkrevisor_core::config::HostConfig;
use werkrevisor_forge::{Connection, Hosted, prune_mirrors, repositories};

use super::github::GitHub;
use super::stage::{Stage, User};

pub(super) fn wait<T>(future: impl Future<Output = T>) -> T {
    thread_local! {
        static RUNTIME: tokio::runtime::Runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    }
    RUNTIME.with(|runtime| runtime.block_on(future))
}

/// The names that the stage's entry lists. `more` goes on in `[[forges]]`.
pub(super) fn listed(stage: &impl Stage, more: &str, app_key: Option<&str>) -> Vec<String> {
    let config = HostConfig::parse("test", &(stage.forge_config() + more)).unwrap();
    let (token, key) = (stage.bot_token(), app_key.map(str::to_owned));
    let env = |name: &str| if name == "APP_KEY" { key.clone() } else { Some(token.clone()) };
    let all = wait(repositories(&config.forges()[0], &env)).unwrap();
    all.into_iter().map(|hosted| hosted.repository).collect()
}

pub(super) fn connect(stage: &impl Stage, mirrors: &Path) -> Connection {
    let config = HostConfig::parse("test", &stage.forge_config()).unwrap();
    let (hosted, _) = Hosted::of_pull_request(&stage.url(1), config.forges()).unwrap();
    let token = stage.bot_token();
    hosted.connect(&|_| Some(token.clone()), mirrors).unwrap()
}

/// The number of files that the pull request changes.
pub(super) fn fetch(connection: &Connection, number: u64) -> usize {
    let pull_request = wait(connection.forge.pull_request(number)).unwrap();
    wait(connection.mirror.change(&pull_request)).unwrap().change.files.len()
}

pub(super) fn mirrors_in(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_dir()).collect()
}

fn stage() -> std::sync::Arc<GitHub> {
    let stage = GitHub::new(&[("a", "a")]);
    stage.open(User::Author, "main", &[("b", "b")]);
    stage
}

#[test]
fn a_mirror_that_is_being_read_is_not_pruned() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    let connection = connect(&*stage, dir.path());
    let pull_request = wait(connection.forge.pull_request(1)).unwrap();
    let source = wait(connection.mirror.change(&pull_request)).unwrap().source;
    prune_mirrors(dir.path(), 0).unwrap();
    assert_eq!(source.list(Snapshot::Head).unwrap().len(), 2);
    drop(source);
    prune_mirrors(dir.path(), u64::MAX).unwrap();
    assert_eq!(mirrors_in(dir.path()).len(), 1);
    let last_use =
        fs::File::create(format!("{}.use", mirrors_in(dir.path())[0].display())).unwrap();
    last_use.set_modified(SystemTime::now() - Duration::from_hours(31 * 24)).unwrap();
    // A child that another test is just starting shares the lock for a moment.
    super::gitea::wait_until(|| {
        prune_mirrors(dir.path(), u64::MAX).unwrap();
        mirrors_in(dir.path()).is_empty()
    });
    assert_eq!(fetch(&connection, 1), 1);
}

#[test]
fn the_least_recently_used_mirror_goes_first_and_other_folders_stay() {
    let dir = tempfile::tempdir().unwrap();
    for (name, days) in [("a", 2), ("b", 1), ("c", 3)] {
        let mirror = dir.path().join(name);
        fs::create_dir(&mirror).unwrap();
        fs::write(mirror.join("werkrevisor.lock"), "").unwrap();
        fs::write(mirror.join("pack"), [0; 100]).unwrap();
        let used = SystemTime::now() - Duration::from_hours((4 - days) * 24);
        fs::File::create(mirror.with_extension("use")).unwrap().set_modified(used).unwrap();
    }
    fs::create_dir(dir.path().join("other")).unwrap();
    prune_mirrors(dir.path(), 200).unwrap();
    assert_eq!(
        ["a", "b", "c", "other"].map(|it| dir.path().join(it).exists()),
        [true, false, true, true]
    );
}

#[test]
fn the_locks_of_a_killed_git_stop_neither_a_fetch_nor_forgetting() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    let connection = connect(&*stage, dir.path());
    wait(connection.mirror.forget(1)).unwrap();
    fetch(&connection, 1);
    let refs = mirrors_in(dir.path())[0].join("refs/werkrevisor");
    stage.push(User::Author, 1, &[("c", "c")]);
    fs::write(refs.join("1/head.lock"), "").unwrap();
    assert_eq!(fetch(&connection, 1), 2);

    fs::write(refs.join("1/base.lock"), "").unwrap();
    wait(connection.mirror.forget(1)).unwrap();
    assert_eq!(["1/base", "1/head", "kept"].map(|it| refs.join(it).exists()), [false, false, true]);
}

#[test]
fn a_fetch_that_fails_gives_back_what_it_and_earlier_ones_have_left() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    let connection = connect(&*stage, dir.path());
    fetch(&connection, 1);
    let mirror = mirrors_in(dir.path()).remove(0);
    let leftovers =
        ["objects/tmp_obj_a1b2c3", "objects/pack/tmp_pack_a1b2c3"].map(|it| mirror.join(it));
    leftovers.iter().for_each(|path| fs::write(path, "half").unwrap());
    fs::write(mirror.join("refs/werkrevisor/1/head.lock"), "").unwrap();
    stage.push(User::Author, 1, &[("c", "c")]);
    assert_eq!((fetch(&connection, 1), leftovers.map(|path| path.exists())), (2, [false; 2]));
}

fn fetches(stage: &GitHub) -> usize {
    stage.server.requests().iter().filter(|it| it.route().ends_with("/info/refs")).count()
}

#[test]
fn one_fetch_serves_all_expected_pull_requests_until_a_head_moves() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    stage.open(User::Author, "main", &[("c", "c"), ("d", "d")]);
    stage.open(User::Author, "main", &[("e", "e")]);
    let connection = connect(&*stage, dir.path());
    connection.mirror.expect(&[1, 2, 3, 404]);
    assert_eq!([1, 2, 3, 1].map(|number| fetch(&connection, number)), [1, 2, 1, 1]);
    assert_eq!(fetches(&stage), 1);
    stage.push(User::Author, 3, &[("f", "f")]);
    assert_eq!((fetch(&connection, 3), fetches(&stage)), (2, 2));
}

#[test]
fn an_expected_pull_request_gets_the_tip_of_its_own_base_as_it_is_now() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    let into_release = stage.open(User::Author, "release", &[("c", "c")]);
    let advance = |branch: &str, path| {
        let git = &stage.state().world.git;
        let tip = git.commit(Some(&git.tip(branch)), &[(path, "")]);
        git.set_ref(&format!("refs/heads/{branch}"), &tip);
    };
    let connection = connect(&*stage, dir.path());
    let files_at_the_tip = |number| {
        let pull_request = wait(connection.forge.pull_request(number)).unwrap();
        let source = wait(connection.mirror.change(&pull_request)).unwrap().source;
        Vec::from_iter(source.list(Snapshot::BaseTip).unwrap().iter().map(ToString::to_string))
    };
    connection.mirror.expect(&[1, into_release]);
    advance("main", "first");
    assert_eq!(files_at_the_tip(1), ["a", "first"]);
    assert_eq!(files_at_the_tip(into_release), ["a"]);
    advance("main", "second");
    assert_eq!(files_at_the_tip(1), ["a", "first", "second"]);
}

#[test]
fn a_head_that_cannot_be_fetched_fails_no_other_pull_request() {
    let (stage, dir) = (stage(), tempfile::tempdir().unwrap());
    let second = stage.open(User::Author, "main", &[("c", "c")]);
    let connection = connect(&*stage, dir.path());
    fetch(&connection, 1);
    // Git cannot write a ref where a folder with a ref in it stands.
    let in_the_way = mirrors_in(dir.path())[0].join(format!("refs/werkrevisor/{second}/head"));
    fs::create_dir_all(&in_the_way).unwrap();
    fs::write(in_the_way.join("ref"), stage.head(1) + "\n").unwrap();
    stage.push(User::Author, 1, &[("d", "d")]);
    connection.mirror.expect(&[second]);
    assert_eq!((fetch(&connection, 1), fetches(&stage)), (2, 3));
}
