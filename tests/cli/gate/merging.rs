//! What keeps the base branch whole, on every forge.

use super::play::{GATE, Play, edited_app};
use super::stage::Stage;
use super::stage::User::{Author, Human, Stranger};
use crate::support::index::{Flaw, Index};
use crate::support::{Run, answer, finding, numbered_lines};

/// A gate that requires the check `ci`. `more` goes on in `[gate]`.
fn with_ci<S: Stage>(more: &str) -> Play<S> {
    let play = Play::<S>::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci']");
    play.configure(more);
    play
}

fn ci<S: Stage>(play: &Play<S>, number: u64, state: &str) {
    play.forge.set_status(Stranger, number, "ci", state);
}

fn ci_on_main<S: Stage>(play: &Play<S>, check: &str, state: &str) {
    play.forge.mark(Stranger, &play.forge.tip("main"), &format!("{check} (push)"), state);
}

fn gate_only<S: Stage>(play: &Play<S>, number: u64) -> Run {
    Run::of(&mut play.command(number, &["--publish", "--gate-only"]))
}

/// Asserts that the pull request stays open, says `words`, and that another run writes nothing.
#[track_caller]
fn assert_rests<S: Stage>(play: &Play<S>, number: u64, words: &str) {
    let run = play.publish(number);
    assert!(!play.forge.is_merged(number) && play.comment(number).contains(words), "{run:?}");
    let writes = play.forge.bot_writes();
    let run = play.publish(number);
    assert_eq!(play.forge.bot_writes(), writes, "{run:?}");
}

pub(crate) fn a_green_that_waits_for_ci_is_not_merged_under_an_older_config<S: Stage>() {
    let play = with_ci::<S>("");
    let number = play.open_green();
    play.publish(number);
    let human = play.forge.login(Human);
    play.configure(&format!(
        "reviewers = [{{ paths = ['app.py'], users = ['{human}'], required = true }}]"
    ));
    ci(&play, number, "success");
    let run = gate_only(&play, number);
    assert!(!play.forge.is_merged(number) && !play.forge.bot_approves(number), "{run:?}");
    assert_eq!((play.state(number, GATE).as_str(), play.model.requests().len()), ("pending", 1));
}

pub(crate) fn a_security_concern_and_a_high_risk_outlive_an_unrelated_push<S: Stage>() {
    let play = Play::<S>::new();
    for (key, value) in [("security_concern", "It trusts its input."), ("risk_level", "high")] {
        let mut opinion = answer([]);
        opinion[key] = value.into();
        play.script(move || Some(opinion.clone()));
        let number = play.open_adding(&format!("{key}.py"));
        play.assert_waits(number, "pending");

        play.model_reports(Vec::new());
        play.forge.push(Author, number, &[(&format!("docs/{key}.md"), "Notes.\n")]);
        play.assert_waits(number, "pending");
        assert!(
            play.comment(number).contains("checks the open findings"),
            "{}",
            play.comment(number)
        );
        play.forge.approve(Human, number);
        play.assert_merges(number);
    }
}

pub(crate) fn a_lock_file_among_the_main_code_is_no_green<S: Stage>() {
    let play = Play::<S>::new();
    play.configure("[change_kinds]\nmain = ['web/']");
    let lock = r#"{"packages": {"node_modules/a": {"resolved": "https://example.test/a.tgz"}}}"#;
    let number =
        play.forge.open(Author, "main", &[("web/package-lock.json", lock), ("web/a.js", "go()\n")]);
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("change_kind"), "{}", play.comment(number));
}

pub(crate) fn a_head_without_a_review_is_no_green_and_a_request_for_one_ends_with_its_head<
    S: Stage,
>() {
    let play = Play::<S>::new();
    let number = play.open_green();
    let run = gate_only(&play, number);
    assert!(run.stdout.starts_with("YELLOW") && run.stdout.contains("not_reviewed"), "{run:?}");

    // A draft keeps the request waiting.
    let strangers = play.forge.open(Stranger, "main", &[("other.py", "size = 1\n")]);
    play.forge.set_title(strangers, "WIP: change things");
    play.forge.comment(Human, strangers, "/werkrevisor review");
    gate_only(&play, strangers);
    play.forge.push(Stranger, strangers, &[("other.py", "size = 2\n")]);
    play.forge.set_title(strangers, "Change things");
    play.assert_waits(strangers, "pending");
    assert_eq!(play.model.requests().len(), 0);
}

pub(crate) fn the_line_updates_one_at_a_time_and_a_failure_makes_way<S: Stage>() {
    let play = with_ci::<S>("up_to_date = true");
    let [first, second, third] = ["a.py", "b.py", "c.py"].map(|path| play.open_adding(path));
    for number in [first, second, third] {
        play.publish(number);
        ci(&play, number, "success");
    }
    play.assert_merges(first);
    let heads = || [second, third].map(|number| play.forge.head(number));
    let before = heads();
    assert_rests(&play, third, "in line");
    assert_rests(&play, second, "wait for the check");
    assert_rests(&play, third, "in line");
    assert!(heads()[0] != before[0] && heads()[1] == before[1]);

    ci(&play, second, "failure");
    assert_rests(&play, third, "wait for the check");
    assert_rests(&play, second, "failed check");
    ci(&play, third, "success");
    play.assert_merges(third);

    // Its check has passed after all, but on a head that lacks the new tip.
    ci(&play, second, "success");
    gate_only(&play, second);
    assert!(!play.forge.is_merged(second));
    ci(&play, second, "success");
    let run = gate_only(&play, second);
    assert!(play.forge.is_merged(second), "{run:?}");
    assert_eq!(play.model.requests().len(), 3);
}

pub(crate) fn an_update_keeps_an_approval_and_a_hold<S: Stage>() {
    let play = with_ci::<S>("up_to_date = true\nstate_key_env = 'STATE_KEY'");
    let (held, other) = (play.open_green(), play.open_adding("a.py"));
    [held, other].into_iter().for_each(|number| ci(&play, number, "success"));
    play.assert_merges(other);
    play.model_reports(vec![finding("high", "Off by one")]);
    let head = play.forge.head(held);
    play.assert_waits(held, "pending");
    assert_eq!(play.forge.head(held), head);

    play.forge.approve(Human, held);
    assert_rests(&play, held, "Off by one");
    assert!(play.forge.head(held) != head && play.forge.inline_comments(held).len() == 1);
    ci(&play, held, "success");
    play.assert_merges(held);
    assert_eq!(play.model.requests().len(), 2);
}

pub(crate) fn a_conflict_is_named_once_and_no_merge_is_tried<S: Stage>() {
    let play = Play::<S>::new();
    let rival = numbered_lines(100).replace("line 40 of", "line 40 rewritten in");
    let (first, second) =
        (play.open_green(), play.forge.open(Author, "main", &[("app.py", &rival)]));
    play.assert_merges(first);
    let (tried, tries) = std::sync::mpsc::channel();
    play.forge.before_merge(Box::new(move || tried.send(()).unwrap()));
    assert_rests(
        &play,
        second,
        "the author resolves the conflict with the base branch in `app.py`",
    );
    assert!(tries.try_recv().is_err());
}

pub(crate) fn a_red_base_stops_merging_until_it_is_green_again<S: Stage>() {
    let play = with_ci::<S>("");
    let [first, second, third] = ["a.py", "b.py", "c.py"].map(|path| play.open_adding(path));
    [first, second, third].into_iter().for_each(|number| ci(&play, number, "success"));
    let first_commit = play.forge.tip("main");
    play.assert_merges(first);

    // The newest finished result counts, also one from before the tip.
    play.forge.mark(Stranger, &first_commit, "ci (push)", "failure");
    ci_on_main(&play, "ci", "pending");
    assert_rests(&play, second, &format!("the check `ci` failed on `{}", &first_commit[..7]));
    ci_on_main(&play, "ci", "success");
    gate_only(&play, second);
    assert!(play.forge.is_merged(second));

    ci_on_main(&play, "docs", "failure");
    play.assert_merges(third);
}

pub(crate) fn onto_a_red_base_goes_what_passed_that_check_or_is_approved_anew<S: Stage>() {
    let play = with_ci::<S>("base_checks = ['nightly']");
    let early = play.open_yellow();
    play.publish(early);
    play.forge.approve(Human, early);
    play.publish(early);
    ci_on_main(&play, "nightly", "failure");
    ci(&play, early, "success");
    assert_rests(&play, early, "`nightly` failed");
    play.forge.approve(Human, early);
    play.assert_merges(early);

    let mending = play.open_adding("a.py");
    ci(&play, mending, "success");
    assert_rests(&play, mending, "`nightly` failed");
    play.forge.set_status(Stranger, mending, "nightly (pull_request)", "success");
    play.assert_merges(mending);
}

pub(crate) fn the_revert_of_the_bots_merge_is_excused_only_while_the_base_is_red<S: Stage>() {
    let one_test = "def test_one():\n    assert one() == 1\n";
    let two_tests = format!("{one_test}\n\ndef test_two():\n    assert two() == 2\n");
    let play = Play::<S>::new();
    play.configure("base_checks = ['nightly']");
    let open = |app: &str, tests: &str| {
        play.forge.open(Author, "main", &[("app.py", app), ("tests/test_app.py", tests)])
    };
    play.assert_merges(open(&numbered_lines(100), one_test));
    ci_on_main(&play, "nightly", "success");
    play.assert_merges(open(&edited_app(), &two_tests));
    play.assert_merges(play.open_adding("later.py"));

    let revert = open(&numbered_lines(100), one_test);
    let more_than_that = open(&numbered_lines(99), one_test);
    assert_rests(&play, revert, "test_weakened");
    ci_on_main(&play, "nightly", "failure");
    play.assert_waits(more_than_that, "pending");
    let calls = play.model.requests().len();
    let run = gate_only(&play, revert);
    assert!(play.forge.is_merged(revert) && play.model.requests().len() == calls, "{run:?}");
}

pub(crate) fn a_stacked_pull_request_follows_its_merged_parent<S: Stage>() {
    let play = Play::<S>::new();
    play.configure("up_to_date = true");
    let parent = play.open_adding("a.py");
    let [branch, _] = play.forge.branches(parent);
    let stack = |path| play.forge.open(Author, &branch, &[(path, "size = 2\n")]);
    let child = stack("b.py");
    assert_rests(&play, child, "not listed in `[gate] branches`");
    play.assert_merges(parent);
    assert_eq!(play.forge.branches(child)[1], "main");
    play.assert_merges(child);

    // A branch that lives on is no part of a stack. Gitea's times have whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let late = stack("c.py");
    [parent, late].into_iter().for_each(|number| drop(play.publish(number)));
    assert_eq!(play.forge.branches(late)[1], branch);
    let onto = play.open_adding("d.py");
    let [branch, _] = play.forge.branches(onto);
    play.assert_merges(onto);
    play.forge.push_to(&branch, &[("d.py", "size = 3\n")]);
    let later = play.forge.open(Author, &branch, &[("e.py", "size = 2\n")]);
    [onto, later].into_iter().for_each(|number| drop(play.publish(number)));
    assert_eq!(play.forge.branches(later)[1], branch);
}

pub(crate) fn a_scheduled_run_makes_up_for_missed_events<S: Stage>() {
    let play = with_ci::<S>("up_to_date = true\nstate_key_env = 'STATE_KEY'");
    let numbers = ["a.py", "b.py", "c.py"].map(|path| play.open_adding(path));
    let url = play.forge.url(1);
    let repository = url.trim_end_matches("/1").rsplit_once('/').unwrap().0.trim_end_matches("/-");
    for merged in 1..=3 {
        let run =
            Run::of(play.machine.command(&["review", "--open-prs", repository, "--publish"]).envs(
                [("FORGE_TOKEN", &*play.forge.bot_token()), ("STATE_KEY", "a key for the state")],
            ));
        assert_eq!(
            numbers.iter().filter(|it| play.forge.is_merged(**it)).count(),
            merged - 1,
            "{run:?}"
        );
        numbers[merged - 1..].iter().for_each(|number| ci(&play, *number, "success"));
    }
    assert_eq!(play.model.requests().len(), 3);
}

pub(crate) fn the_doctor_warns_of_merging_without_a_line_and_of_a_brake_that_sees_nothing<
    S: Stage,
>() {
    let play = with_ci::<S>("");
    let warnings = || {
        let mut doctor = play.machine.command(&["doctor", "--url", &play.forge.url(1)]);
        let report = Run::of(doctor.env("FORGE_TOKEN", play.forge.bot_token())).stdout;
        ["up_to_date = true", "none of ci has reported"].map(|words| report.contains(words))
    };
    assert_eq!(warnings(), [true; 2]);
    play.configure("up_to_date = true");
    ci_on_main(&play, "ci", "success");
    assert_eq!(warnings(), [false; 2]);
}

pub(crate) fn a_lock_file_alone_is_merged_once_its_update_is_verified<S: Stage>() {
    let lock = |version| {
        format!(
            "package = [{{ name = 'left', version = '{version}', source = 'sparse+https://index.crates.io/' }}]\n"
        )
    };
    let play = Play::<S>::with_files(&[("Cargo.lock", &lock("1.2.0"))]);
    let index = Index::start(Flaw::Young);
    play.configure(&index.config());
    let number = play.forge.open(Author, "main", &[("Cargo.lock", &lock("1.3.0"))]);
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("| left | 1.2.0 | 1.3.0 | 2 days |"));
    index.set(Flaw::None);
    play.forge.comment(Human, number, "/werkrevisor review");
    play.assert_merges(number);
    assert!(play.model.requests().is_empty());
}
