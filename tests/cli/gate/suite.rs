//! The behaviours that hold on every forge.

use std::process::Command;

use serde_json::json;

use super::play::{ASSESSMENT, GATE, Play, edited_app};
use super::stage::Stage;
use super::stage::User::{Author, Human, Reader, Stranger};
use crate::support::{Run, answer, finding, numbered_lines};

fn conflict() -> String {
    ["<", "=", ">"].map(|mark| mark.repeat(7)).join(" ours\nx = 1\n").replacen("= ours", "=", 1)
        + " theirs\n"
}

pub(crate) fn green_merges_and_three_runs_leave_one_comment<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_green();
    play.assert_merges(number);
    let (state, text) = play.forge.status(number, GATE).unwrap();
    assert!(state == "success" && text.starts_with("GREEN"), "{state} {text}");
    assert_eq!(play.state(number, ASSESSMENT), "success");

    let writes = play.forge.bot_writes();
    play.publish(number);
    play.publish(number);
    assert!(play.comment(number).contains("GREEN") && play.comment(number).contains("Merged"));
    assert_eq!((play.forge.bot_writes(), play.model.requests().len()), (writes, 1));

    let mut grep = Command::new("grep");
    grep.args(["-rqF", "-e", &play.forge.bot_token()]).arg(play.machine.home());
    assert_eq!(grep.status().unwrap().code(), Some(1), "the token is on disk");
}

pub(crate) fn without_publish_the_plan_is_printed_and_nothing_is_written<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_green();
    let run = Run::of(&mut play.command(number, &[]));
    assert!(run.stdout.starts_with("GREEN") && run.stdout.contains("\n  approve\n"), "{run:?}");
    assert!(run.stdout.contains("\n  merge\n"), "{run:?}");
    assert_eq!(
        Run::of(&mut play.command(number, &["--format", "json"])).json()["head"],
        play.forge.head(number)
    );
    assert!(
        Run::of(&mut play.command(number, &["--print-prompt"])).stdout.contains("line 40 changed")
    );
    assert_eq!(play.forge.bot_writes(), 0);
}

pub(crate) fn with_approving_and_merging_off_the_comment_says_what_would_have_happened<S: Stage>() {
    let play = Play::<S>::new();
    play.machine.reconfigure("approve = true\nmerge = true", "");
    let number = play.open_green();
    play.assert_waits(number, "success");
    assert!(play.comment(number).contains("would have merged"), "{}", play.comment(number));

    play.machine
        .reconfigure("[gate]", "[gate]\napprove = true\nmerge = true")
        .reconfigure("mode = 'llm'", "mode = 'rules'");
    play.assert_waits(number, "success");
    assert!(play.forge.status(number, GATE).unwrap().1.contains("no model reviewed"));
}

pub(crate) fn yellow_waits_and_merges_after_an_approval<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    assert_eq!(play.state(number, ASSESSMENT), "pending");
    assert!(
        play.comment(number).contains(&play.forge.login(Human))
            && play.comment(number).contains("Dockerfile")
    );
    assert!(!play.forge.try_merge(number));
    let writes = play.forge.bot_writes();
    play.assert_waits(number, "pending");
    assert_eq!(play.forge.bot_writes(), writes);

    play.forge.approve(Human, number);
    play.assert_merges(number);
    assert_eq!([GATE, ASSESSMENT].map(|context| play.state(number, context)), ["success"; 2]);
    assert_eq!(play.model.requests().len(), 1);
}

pub(crate) fn an_early_approval_the_authors_a_pushers_and_a_readers_do_not_count<S: Stage>() {
    let play = Play::<S>::new();
    let [author, stranger] = [Author, Stranger].map(|user| play.forge.login(user));
    play.machine.reconfigure("approvers = [", &format!("approvers = ['{author}', '{stranger}', "));
    let number = play.open_yellow();
    play.forge.push(Stranger, number, &[("notes.md", "Pushed.\n")]);
    play.forge.approve(Human, number);
    play.assert_waits(number, "pending");
    assert!(
        play.comment(number).contains("approve again")
            && play.forge.is_asked_to_review(Human, number)
    );

    // A forge that refuses one of these by itself has done no harm.
    for user in [Author, Stranger, Reader] {
        play.forge.approve(user, number);
    }
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    play.assert_merges(number);
}

pub(crate) fn red_blocks_until_the_next_commit<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.forge.open(Author, "main", &[("merged.py", &conflict())]);
    play.assert_waits(number, "failure");
    play.forge.approve(Human, number);
    play.assert_waits(number, "failure");
    assert_eq!((&*play.state(number, ASSESSMENT), play.model.requests().len()), ("failure", 0));

    play.forge.push(Author, number, &[("merged.py", "x = 1\n")]);
    play.assert_merges(number);
}

pub(crate) fn a_lift_frees_red_and_every_refused_command_gets_one_reply<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_red();
    play.assert_waits(number, "failure");
    play.forge.comment(Author, number, "/werkrevisor lift trust me");
    play.forge.comment(Human, number, "/werkrevisor lift");
    play.forge.comment(Human, number, "> /werkrevisor lift only quoted");
    let forged = play.forge.comment(Human, number, "Hm.");
    play.forge.edit_comment(number, forged, "/werkrevisor lift forged");
    play.assert_waits(number, "failure");
    play.assert_waits(number, "failure");
    assert_eq!(play.forge.bot_comments(number).len(), 1 + 3);

    play.forge.comment(Human, number, "/werkrevisor lift the next change repairs it");
    play.assert_waits(number, "pending");
    let comment = play.comment(number);
    assert!(
        comment.contains("YELLOW") && comment.contains("lifted RED: the next change repairs it"),
        "{comment}"
    );
    assert_eq!(play.model.requests().len(), 1);

    play.forge.push(Author, number, &[]);
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    play.assert_merges(number);
}

pub(crate) fn a_strangers_green_and_a_green_into_another_branch_wait<S: Stage>() {
    let play = Play::<S>::new();
    let strangers = play.forge.open(Stranger, "main", &[("new.py", "x = 1\n")]);
    play.assert_waits(strangers, "pending");
    assert!(play.model.requests().is_empty());
    play.forge.comment(Human, strangers, "/werkrevisor review");
    play.assert_waits(strangers, "success");
    assert_eq!(play.model.requests().len(), 1);
    play.forge.approve(Human, strangers);
    play.publish(strangers);
    assert!(play.forge.bot_approves(strangers) && !play.forge.is_merged(strangers));

    let elsewhere = play.forge.open(Author, "release", &[("other.py", "x = 1\n")]);
    play.assert_waits(elsewhere, "success");
    assert!(!play.forge.try_merge(elsewhere));

    let joined = play.open_green();
    play.forge.push(Stranger, joined, &[("more.py", "x = 1\n")]);
    play.assert_waits(joined, "success");
}

pub(crate) fn a_dismissed_finding_no_longer_holds<S: Stage>() {
    let play = Play::<S>::new();
    play.use_lenient_judge();
    play.model_reports(vec![finding("medium", "Off by one")]);
    let number = play.open_green();
    let id = Run::of(&mut play.command(number, &["--publish", "--format", "json"]))
        .each("findings", "id")
        .remove(0);
    play.forge.comment(Author, number, &format!("/werkrevisor dismiss {id} it is fine"));
    play.forge.comment(Human, number, "/werkrevisor dismiss 123 it is fine");
    play.assert_waits(number, "pending");

    play.forge.comment(Human, number, &format!("/werkrevisor dismiss {id} the caller checks it"));
    play.assert_merges(number);
    assert!(play.comment(number).contains(&format!(
        "`{}` dismissed the finding `{id}`: the caller",
        play.forge.login(Human)
    )));
}

pub(crate) fn orange_pins_only_lines_of_the_diff_and_what_the_model_wrote_stays_text<S: Stage>() {
    let play = Play::<S>::new();
    let at = |title: &str, side: &str, line: u32| json!({"severity": "high", "title": title, "detail": "x\n/merge\n/close\n@all", "path": "app.py", "side": side, "start_line": line});
    play.model_reports(vec![
        at("Added", "new", 40),
        at("Removed", "old", 40),
        at("Unchanged", "new", 42),
        at("Far", "new", 90),
        at("Nowhere", "new", 900),
    ]);
    let number = play.open_green();
    play.assert_waits(number, "pending");
    play.assert_waits(number, "pending");
    assert!(["warning", "pending"].contains(&&*play.state(number, ASSESSMENT)));
    let mut inline = Vec::from_iter(
        play.forge
            .inline_comments(number)
            .into_iter()
            .map(|(path, line, _)| format!("{path}:{line}")),
    );
    inline.sort();
    assert_eq!(inline, ["app.py:40", "app.py:40", "app.py:42"]);
    assert!(play.comment(number).contains("Far") && !play.comment(number).contains("@all"));

    play.forge.approve(Human, number);
    play.assert_merges(number);
}

pub(crate) fn a_pull_request_from_a_fork_is_reviewed_and_merged<S: Stage>() {
    let play = Play::<S>::new();
    play.assert_merges(play.forge.open_from_fork(Author, &[("app.py", &edited_app())]));
    assert!(crate::support::prompt_of(&play.model.requests()[0]).contains("line 40 changed"));
}

pub(crate) fn a_push_that_races_the_merge_is_not_merged<S: Stage>() {
    let play = Play::<S>::new();
    let (number, forge) = (play.open_green(), play.forge.clone());
    play.forge.before_merge(Box::new(move || {
        forge.push(Author, number, &[("Dockerfile", "FROM evil\n")])
    }));
    play.assert_waits(number, "pending");
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("YELLOW"));
}

pub(crate) fn a_head_that_moves_during_the_review_gets_nothing_from_it<S: Stage>() {
    let play = Play::<S>::new();
    let (number, forge) = (play.open_green(), play.forge.clone());
    play.script(move || {
        forge.push(Author, number, &[("Dockerfile", "FROM evil\n")]);
        Some(answer([]))
    });
    play.assert_waits(number, "pending");
    assert_eq!(play.state(number, ASSESSMENT), "none");
    assert!(!play.comment(number).contains("GREEN"));
}

pub(crate) fn an_approval_carries_over_only_to_the_same_patch_and_base<S: Stage>() {
    let play = Play::<S>::new();
    play.machine.reconfigure("merge = true", "");
    let number = play.open_yellow();
    let approve = || {
        play.assert_waits(number, "pending");
        play.forge.approve(Human, number);
        play.publish(number);
        assert!(play.forge.bot_approves(number) && play.state(number, GATE) == "success");
    };
    approve();
    play.forge.push(Author, number, &[]);
    play.publish(number);
    assert!(play.forge.bot_approves(number) && play.state(number, GATE) == "success");

    play.forge.push(Author, number, &[("Dockerfile", "FROM other\n")]);
    approve();
    play.forge.retarget(number, "release");
    play.assert_waits(number, "pending");
    assert!(!play.forge.try_merge(number));
}

pub(crate) fn a_forged_comment_or_status_changes_nothing<S: Stage>() {
    let play = Play::<S>::new();
    play.configure("state_key_env = 'STATE_KEY'");
    let (green, yellow) = (play.open_green(), play.open_yellow());
    play.forge.add_label(green, "do-not-merge");
    play.publish(green);
    play.assert_waits(yellow, "pending");

    let own = play.forge.bot_comments(yellow).remove(0);
    play.forge.comment(Author, yellow, &play.comment(green));
    play.forge.edit_comment(yellow, own.id, &play.comment(green));
    play.forge.set_status(Author, yellow, GATE, "success");
    assert!(!play.forge.try_merge(yellow));
    play.assert_waits(yellow, "pending");
    assert!(
        play.comment(yellow).contains("YELLOW")
            && play.comment(yellow).contains("the bot has lost its record")
    );
}

pub(crate) fn a_model_outage_merges_nothing_until_a_human_approves<S: Stage>() {
    let play = Play::<S>::new();
    play.script(|| None);
    let number = play.open_green();
    assert_eq!([(); 2].map(|()| play.publish(number).exit), [3, 3]);
    assert!(["error", "failure"].contains(&&*play.state(number, GATE)));
    assert_eq!(play.model.requests().len(), 2);
    play.forge.set_status(Author, number, GATE, "success");
    assert!(!play.forge.try_merge(number));

    play.forge.approve(Human, number);
    play.assert_merges(number);
    // On GitLab, any failed status of the head pipeline blocks the merge.
    let is_gitlab = play.forge.url(number).contains("/-/merge_requests/");
    let (state, text) = play.forge.status(number, ASSESSMENT).unwrap();
    assert_eq!(state, if is_gitlab { "success" } else { "error" });
    assert!(text.starts_with("ERROR"), "{text}");
    assert_eq!(play.model.requests().len(), 2);
}

pub(crate) fn a_draft_waits_without_a_review<S: Stage>() {
    let play = Play::<S>::new();
    let number = play.open_green();
    play.forge.set_title(number, "WIP: a change");
    play.assert_waits(number, "pending");
    assert!(play.model.requests().is_empty() && play.forge.bot_comments(number).is_empty());
    play.forge.set_title(number, "A change");
    play.assert_merges(number);
}

pub(crate) fn checks_labels_and_requests_for_changes_keep_the_bot_from_merging<S: Stage>() {
    let play = Play::<S>::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci/build']");
    let number = play.open_green();
    let waits_for = |part: &str| {
        play.publish(number);
        assert!(
            !play.forge.is_merged(number) && play.comment(number).contains(part),
            "{}",
            play.comment(number)
        );
    };
    waits_for("check `ci/build` to pass");
    play.forge.set_status(Author, number, "ci/build", "success");
    play.forge.set_status(Author, number, "ci/lint", "failure");
    waits_for("failed check `ci/lint`");
    play.forge.set_status(Author, number, "ci/lint", "success");
    play.forge.request_changes(Human, number);
    waits_for("request for changes");
    play.forge.approve(Human, number);
    play.forge.add_label(number, "do-not-merge");
    waits_for("label `do-not-merge`");
    play.configure("hold_labels = []\nmerge_method = 'squash'");
    play.assert_merges(number);
}

pub(crate) fn a_required_reviewer_is_asked_and_awaited_and_the_hourly_limit_holds<S: Stage>() {
    let play = Play::<S>::new();
    let expert = play.forge.login(Stranger);
    play.configure(&format!("max_merges_per_hour = 1\nreviewers = [{{ paths = ['app.py'], users = ['{expert}'], required = true }}]"));
    let number = play.open_green();
    play.assert_waits(number, "pending");
    assert!(play.forge.is_asked_to_review(Stranger, number));
    play.forge.approve(Stranger, number);
    play.assert_merges(number);

    let own =
        play.forge.open(Author, "main", &[("app.py", &edited_app().replace("line 9 of", "9 of"))]);
    play.forge.push(Stranger, own, &[("notes.md", "Mine.\n")]);
    play.assert_waits(own, "pending");
    play.forge.approve(Human, own);
    play.publish(own);
    assert_eq!(play.state(own, GATE), "success", "an approver stands in for a reviewer who pushed");

    let second = play.forge.open(Author, "main", &[("new.py", "x = 1\n")]);
    play.publish(second);
    assert!(!play.forge.is_merged(second) && play.comment(second).contains("merges per hour"));
}

pub(crate) fn pull_requests_that_share_a_head_get_the_worst_status<S: Stage>() {
    let play = Play::<S>::new();
    let own = play.open_green();
    let strangers = play.forge.open_same_head(Stranger, own, "release");
    play.assert_waits(own, "pending");
    play.assert_waits(strangers, "pending");
    play.assert_waits(own, "pending");
    assert!(
        play.comment(own).contains(&format!("pull request {strangers} has the same latest commit"))
    );
    play.forge.approve(Human, strangers);
    play.publish(strangers);
    play.assert_merges(own);
}

pub(crate) fn a_forge_that_fails_halfway_leaves_the_gate_closed_and_the_next_run_completes<
    S: Stage,
>() {
    let play = Play::<S>::new();
    play.model_reports(vec![finding("high", "Off by one")]);
    let orange = play.open_green();
    let green = play.forge.open(Author, "main", &[("new.py", &numbered_lines(3))]);
    let fails_after = |number, writes| {
        play.forge.fail_after(Some(writes));
        let run = Run::of(&mut play.command(number, &["--publish"]));
        play.forge.fail_after(None);
        assert!(run.exit == 3 && run.stderr.contains("HTTP 500"), "{run:?}");
        assert!(play.state(number, GATE) != "success" && !play.forge.bot_approves(number));
    };
    for writes in [0, 1, 1] {
        fails_after(orange, writes);
    }
    play.assert_waits(orange, "pending");
    assert!(
        play.comment(orange).contains("ORANGE") && play.forge.inline_comments(orange).len() == 1
    );

    play.model_reports(vec![]);
    fails_after(green, 2);
    play.assert_merges(green);
    assert!(play.comment(green).contains("GREEN"));
}

pub(crate) fn a_job_decides_again_from_signed_state_without_a_paid_call<S: Stage>() {
    let play = Play::<S>::new();
    play.configure("state_key_env = 'STATE_KEY'");
    play.machine
        .reconfigure("required_checks = []", "required_checks = ['Review / gate (pull_request)']");
    let number = play.open_yellow();
    let url = play.forge.url(number);
    let page = ["/-/merge_requests/", "/pulls/", "/pull/"]
        .iter()
        .find_map(|word| url.rsplit_once(word))
        .unwrap()
        .0;
    let (server, repository) = page.split_at(page.match_indices('/').nth(2).unwrap().0);
    let job = |name: &str, event: serde_json::Value| {
        play.machine.write("../event.json", event.to_string());
        let empty_home = tempfile::tempdir().unwrap();
        let mut command = play.machine.command(&[
            "review",
            "--publish",
            "--config",
            "../.config/werkrevisor/config.toml",
        ]);
        command
            .env("HOME", empty_home.path())
            .env("FORGE_TOKEN", play.forge.bot_token())
            .env("STATE_KEY", "a key for the state");
        command.envs([
            ("GITHUB_SERVER_URL", server),
            ("GITHUB_REPOSITORY", &repository[1..]),
            ("GITHUB_EVENT_NAME", name),
        ]);
        command.envs([
            ("GITHUB_EVENT_PATH", "../event.json"),
            ("GITHUB_WORKFLOW", "Review"),
            ("GITHUB_JOB", "gate"),
        ]);
        let run = Run::of(&mut command);
        assert_eq!((run.exit, &*run.stderr), (0, ""), "{run:?}");
    };
    let finished_check = || job("status", json!({"sha": play.forge.head(number)}));
    finished_check();
    assert!(play.model.requests().is_empty() && play.state(number, GATE) == "pending");
    job("pull_request", json!({"pull_request": {"number": number}}));
    play.forge.set_status(Author, number, "Review / gate (pull_request)", "failure");
    play.forge.approve(Human, number);
    finished_check();
    assert!(play.forge.is_merged(number) && play.model.requests().len() == 1);
}

pub(crate) fn neither_an_approval_of_red_nor_an_outdated_config_lets_a_change_through<S: Stage>() {
    let play = Play::<S>::new();
    play.model_reports(vec![finding("medium", "Off by one")]);
    let flawed = play.open_green();
    play.assert_waits(flawed, "pending");
    play.model_reports(vec![]);
    play.forge.push(Author, flawed, &[("a.py", &conflict())]);
    play.assert_waits(flawed, "failure");
    play.forge.approve(Human, flawed);
    play.forge.push(Author, flawed, &[("a.py", "x = 1\n")]);
    play.assert_waits(flawed, "pending");

    let green = play.forge.open(Author, "main", &[("new.py", "x = 1\n")]);
    play.forge.add_label(green, "do-not-merge");
    play.publish(green);
    play.configure("hold_labels = []\n[paths]\ndangerous = ['new.py']");
    Run::of(&mut play.command(green, &["--publish", "--gate-only"]));
    assert!(!play.forge.is_merged(green) && play.state(green, GATE) == "pending");
}
