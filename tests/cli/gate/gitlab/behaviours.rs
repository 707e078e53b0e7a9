//! What is special to GitLab.

use serde_json::{Value, json};

use super::{GitLab, GitLabStage, PROJECT, refusal};
use crate::gate::library::listed;
use crate::gate::play::{GATE, Play, edited_app};
use crate::gate::stage::Stage;
use crate::gate::stage::User::{Author, Bot, Human, Reader, Stranger};
use crate::gate::world::{Face, World};
use crate::support::{Reply, Request, Run, finding};

type GitLabPlay = Play<GitLabStage>;

fn with<T>(play: &GitLabPlay, change: impl FnOnce(&mut GitLab, &mut World) -> T) -> T {
    let state = &mut *play.forge.state();
    change(&mut state.face, &mut state.world)
}

/// Starts a pipeline on the source branch, with these jobs and their states.
fn run_pipeline(play: &GitLabPlay, number: u64, jobs: &[(&str, &str)]) -> usize {
    with(play, |gitlab, world| {
        let pull = world.pull(number);
        let id = gitlab.pipelines.start(PROJECT, pull.head(), &pull.branch);
        for (name, state) in jobs {
            gitlab.pipelines.add_job(world, id, Author, [name, state, ""]);
        }
        id
    })
}

fn pipeline_obstacle(play: &GitLabPlay, number: u64) -> Option<&'static str> {
    with(play, |gitlab, world| gitlab.pipelines.obstacle(world, world.pull(number)))
}

fn is(request: &Request, method: &str, end: &str) -> bool {
    request.method == method && request.route().ends_with(end)
}

fn calls(play: &GitLabPlay, method: &str, end: &str) -> Vec<Value> {
    let requests = play.forge.server.requests().into_iter();
    requests.filter(|it| is(it, method, end)).map(|it| it.json).collect()
}

#[track_caller]
fn assert_not_merged(play: &GitLabPlay, number: u64, because: &str) {
    let run = play.publish(number);
    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(!play.forge.is_merged(number) && said.contains(because), "{run:?}");
}

#[test]
fn every_page_of_notes_jobs_and_versions_is_read() {
    let play = GitLabPlay::new();
    with(&play, |gitlab, _| gitlab.max_page_size = 2);
    let number = play.open_yellow();
    for _ in 0..4 {
        play.forge.comment(Reader, number, "Hm.");
        play.forge.push(Author, number, &[]);
    }
    let jobs = [("a", "success"), ("b", "success"), ("c", "success"), ("late", "failure")];
    let pipeline = run_pipeline(&play, number, &jobs);
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    assert_not_merged(&play, number, "failed check `late`");
    with(&play, |gitlab, world| {
        gitlab.pipelines.add_job(world, pipeline, Author, ["late", "success", ""]);
    });
    play.assert_merges(number);
    assert!(play.comment(number).contains("Merged"));
}

#[test]
fn an_approval_that_gitlab_keeps_over_a_push_is_not_for_the_new_head() {
    let play = GitLabPlay::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    play.forge.push(Author, number, &[("Dockerfile", "FROM evil\n")]);
    play.forge.comment(Human, number, "approved this merge request");
    play.assert_waits(number, "pending");
    play.assert_waits(number, "pending");
}

#[test]
fn an_approval_that_was_reset_without_a_note_no_longer_counts() {
    let play = GitLabPlay::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    play.forge.intercept(|request, _| {
        is(request, "GET", "/approvals").then(|| Reply::new(200, json!({ "approved_by": [] })))
    });
    play.assert_waits(number, "pending");
}

#[test]
fn an_approval_that_no_version_explains_does_not_count() {
    let play = GitLabPlay::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    play.forge.approve(Human, number);
    play.forge
        .intercept(|request, _| is(request, "GET", "/versions").then(|| Reply::new(200, "[]")));
    play.assert_waits(number, "pending");
}

#[test]
fn an_author_cannot_end_a_request_for_changes_by_asking_again() {
    let play = GitLabPlay::new();
    let number = play.open_green();
    play.forge.request_changes(Human, number);
    with(&play, |_, world| world.pull_mut(number).asked_to_review.push(Human));
    assert_not_merged(&play, number, "request for changes");
}

#[test]
fn without_a_list_of_approvers_a_developer_counts_and_a_reporter_does_not() {
    let play = GitLabPlay::new();
    play.machine.reconfigure("approve = true\nmerge = true", "");
    play.machine.reconfigure("approvers = ['human']", "");
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    play.forge.approve(Reader, number);
    play.assert_waits(number, "pending");
    play.forge.approve(Stranger, number);
    play.assert_waits(number, "success");
}

#[test]
fn asking_a_reviewer_keeps_the_others() {
    let play = GitLabPlay::new();
    play.configure("reviewers = [{ paths = ['Dockerfile'], users = ['Human'] }]");
    let number = play.open_yellow();
    with(&play, |_, world| world.pull_mut(number).asked_to_review.push(Stranger));
    play.assert_waits(number, "pending");
    assert!([Human, Stranger].iter().all(|user| play.forge.is_asked_to_review(*user, number)));
}

#[test]
fn a_pending_status_gets_its_new_text_and_then_rests() {
    let play = GitLabPlay::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    assert!(play.forge.status(number, GATE).unwrap().1.starts_with("YELLOW"));
    let writes = play.forge.bot_writes();
    play.assert_waits(number, "pending");
    assert_eq!(play.forge.bot_writes(), writes);
}

#[test]
fn a_new_head_pipeline_gets_the_gate_too() {
    let play = GitLabPlay::new();
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    run_pipeline(&play, number, &[("build", "success")]);
    assert_eq!(pipeline_obstacle(&play, number), None);
    play.assert_waits(number, "pending");
    assert_eq!(pipeline_obstacle(&play, number), Some("ci_still_running"));
}

#[test]
fn a_pipeline_for_the_merged_result_holds_the_gate_and_counts_only_for_its_head() {
    let play = GitLabPlay::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['build']");
    let number = play.open_yellow();
    let build = || {
        with(&play, |gitlab, world| {
            let id = gitlab.pipelines.start_for_merged_result(world, number);
            gitlab.pipelines.add_job(world, id, Author, ["build", "success", ""]);
        })
    };
    build();
    play.publish(number);
    assert_eq!(pipeline_obstacle(&play, number), Some("ci_still_running"));

    play.forge.push(Author, number, &[("Dockerfile", "FROM other\n")]);
    play.publish(number);
    play.forge.approve(Human, number);
    assert_not_merged(&play, number, "check `build` to pass");
    build();
    play.assert_merges(number);
}

#[test]
fn a_job_that_may_fail_keeps_nothing_from_merging() {
    let play = GitLabPlay::new();
    let number = play.open_green();
    run_pipeline(&play, number, &[("lint", "failure"), ("deploy", "manual")]);
    assert_not_merged(&play, number, "failed check `lint`");
    with(&play, |gitlab, _| gitlab.pipelines.may_fail = vec!["lint", "deploy"]);
    play.assert_merges(number);
}

#[test]
fn the_jobs_of_a_fork_are_checks_and_the_gate_stays_off_our_branches() {
    let play = GitLabPlay::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['fork-build']");
    let number = play.forge.open_from_fork(Author, &[("app.py", &edited_app())]);
    with(&play, |_, world| world.pull_mut(number).branch = "main".into());
    assert_not_merged(&play, number, "check `fork-build` to pass");
    with(&play, |gitlab, _| gitlab.is_fork_readable = true);
    play.assert_merges(number);
    let statuses = calls(&play, "POST", &format!("/statuses/{}", play.forge.head(number)));
    assert!(
        !statuses.is_empty() && statuses.iter().all(|it| it["ref"] == GitLab::head_ref(number))
    );
}

#[test]
fn a_refused_approval_is_not_blamed_on_the_token() {
    let play = GitLabPlay::new();
    with(&play, |gitlab, _| gitlab.bot_may_approve = false);
    let number = play.open_green();
    let run = play.publish(number);
    assert!(run.stderr.contains("does not let bot approve"), "{run:?}");
    assert!(!run.stderr.contains("token") && !play.forge.is_merged(number), "{run:?}");
}

#[test]
fn the_bots_approval_names_the_head() {
    let play = GitLabPlay::new();
    let number = play.open_green();
    play.assert_merges(number);
    assert_eq!(calls(&play, "POST", "/approve"), [json!({ "sha": play.forge.head(number) })]);
}

#[test]
fn a_merge_waits_for_gitlabs_check_and_is_never_scheduled() {
    let play = GitLabPlay::new();
    with(&play, |gitlab, _| gitlab.checking = 2);
    let number = play.open_green();
    play.assert_merges(number);
    let guarded = json!({ "sha": play.forge.head(number) });
    assert_eq!(calls(&play, "PUT", "/merge"), vec![guarded; 3]);
}

#[test]
fn a_blocked_merge_is_reported_with_gitlabs_reason() {
    let play = GitLabPlay::new();
    with(&play, |gitlab, _| gitlab.bot_may_approve = false);
    assert_not_merged(&play, play.open_green(), "405 Method Not Allowed (not_approved)");
}

#[test]
fn a_method_that_the_project_does_not_allow_merges_nothing() {
    let play = GitLabPlay::new();
    play.configure("merge_method = 'rebase'");
    let number = play.open_green();
    assert_not_merged(&play, number, "always makes a merge commit");
    play.machine.reconfigure("'rebase'", "'squash'");
    with(&play, |gitlab, _| gitlab.settings["squash_option"] = "never".into());
    assert_not_merged(&play, number, "does not allow squashing");
    play.machine.reconfigure("'squash'", "'merge'");
    with(&play, |gitlab, _| gitlab.settings["squash_option"] = "always".into());
    assert_not_merged(&play, number, "requires squashing");

    with(&play, |gitlab, _| {
        (gitlab.settings["squash_option"], gitlab.squash) = ("default_on".into(), true);
    });
    // Nothing on the merge request shows that the project has changed.
    play.forge.comment(Human, number, "/werkrevisor review");
    play.assert_merges(number);
    assert!(!with(&play, |gitlab, _| gitlab.squash));
}

#[test]
fn with_merge_trains_the_bot_boards_once() {
    let play = GitLabPlay::new();
    with(&play, |gitlab, _| gitlab.settings["merge_trains_enabled"] = true.into());
    let number = play.open_green();
    play.publish(number);
    play.publish(number);
    let boardings = calls(&play, "POST", &format!("/merge_trains/merge_requests/{number}"));
    assert_eq!(boardings, [json!({ "sha": play.forge.head(number) })]);
    assert!(with(&play, |gitlab, _| gitlab.train == [number]) && !play.forge.is_merged(number));

    let is_on_board_after_a_run = || {
        play.publish(number);
        with(&play, |gitlab, _| gitlab.train == [number])
    };
    with(&play, |gitlab, _| gitlab.train.clear());
    assert!(!is_on_board_after_a_run() && !is_on_board_after_a_run());
    play.forge.push(Author, number, &[]);
    assert!(is_on_board_after_a_run());
    play.forge.request_changes(Human, number);
    assert!(!is_on_board_after_a_run());
}

#[test]
fn a_refused_status_costs_the_approval_and_the_merge_but_not_the_review() {
    let play = GitLabPlay::new();
    with(&play, |_, world| world.is_protected = false);
    let number = play.open_green();
    play.forge.intercept(|it, _| {
        it.route().contains("/statuses/").then(|| refusal(403, "403 Forbidden"))
    });
    play.assert_waits(number, "none");
    let (comment, writes) = (play.comment(number), play.forge.bot_writes());
    assert!(
        comment.contains("GREEN") && comment.contains("source branch is protected"),
        "{comment}"
    );
    play.assert_waits(number, "none");
    assert_eq!(play.forge.bot_writes(), writes);
}

#[test]
fn the_gates_statuses_alone_let_no_skipped_pipeline_pass() {
    let play = GitLabPlay::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['test']");
    let number = play.open_green();
    run_pipeline(&play, number, &[]);
    play.assert_waits(number, "pending");
    assert!(
        pipeline_obstacle(&play, number).is_some() && play.comment(number).contains("has no job")
    );
    play.machine.reconfigure("required_checks = ['test']", "required_checks = []");
    play.assert_merges(number);
}

#[test]
fn a_job_of_one_pipeline_does_not_hide_its_namesakes_failure_in_another() {
    let play = GitLabPlay::new();
    let number = play.open_green();
    play.forge.set_status(Author, number, "test", "failure");
    run_pipeline(&play, number, &[("test", "success")]);
    assert_not_merged(&play, number, "failed check `test`");
}

#[test]
fn a_rebase_that_fails_is_left_to_the_author_and_not_asked_for_again() {
    let play = GitLabPlay::new();
    play.configure("up_to_date = true");
    let number = play.open_green();
    play.forge.push_to("main", &[("other.py", "size = 1\n")]);
    with(&play, |gitlab, _| gitlab.merge_error = Some("Rebase failed: Rebase locally"));
    for _ in 0..2 {
        assert_not_merged(&play, number, "The forge did not: Rebase failed");
    }
    assert_eq!(calls(&play, "PUT", "/rebase").len(), 1);
}

#[test]
fn no_text_of_a_model_or_of_the_code_runs_as_a_quick_action() {
    let play = GitLabPlay::new();
    let commands = "```\n/approve\n/merge\n/close";
    let text = json!({
        "severity": "high", "title": commands, "detail": commands, "next": commands,
        "quote": commands, "path": "notes.md", "side": "new", "start_line": 1, "end_line": 4,
    });
    play.model_reports(vec![text]);
    let number = play.forge.open(Author, "main", &[("notes.md", commands), ("a.py", "x = 1\n")]);
    with(&play, |_, world| world.is_protected = false);
    play.assert_waits(number, "pending");
    let writes = play.forge.bot_writes();
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("/merge") && play.forge.bot_writes() == writes);
    assert_eq!(with(&play, |gitlab, _| gitlab.commands.clone()), [""; 0]);

    // The same text, posted as it is, does merge.
    let bare = json!({ "body": format!("````\n{commands}\n````") });
    with(&play, |gitlab, world| gitlab.post_note(world, number, &bare, None));
    assert!(play.forge.is_merged(number));
}

#[test]
fn one_refused_position_costs_no_other_comment_and_a_mended_thread_is_resolved() {
    let play = GitLabPlay::new();
    let mut second = finding("high", "Unchanged");
    (second["start_line"], second["end_line"], second["quote"]) =
        (42.into(), 42.into(), Value::Null);
    play.model_reports(vec![finding("high", "Off by one"), second]);
    play.forge.intercept(|request, _| {
        let is_refused =
            request.json["position"].is_object() && request.json["position"]["new_line"] != 42;
        is_refused.then(|| refusal(400, "400 Bad request - Note {:line_code=>[\"is invalid\"]}"))
    });
    let number = play.open_green();
    play.assert_waits(number, "pending");
    assert_ne!(calls(&play, "POST", "/discussions")[0]["position"]["new_line"], 42);
    assert!(matches!(play.forge.inline_comments(number)[..], [(_, 42, _)]));

    let id = play.forge.inline_comments(number)[0].2.body.split(' ').nth(2).unwrap().to_owned();
    crate::gate::holds::model_says(&play, &[id], json!({"state": "fixed"}));
    let mended = edited_app().replace("changed", "mended").replace("line 42 of", "line 42 in");
    play.forge.push(Author, number, &[("app.py", &mended)]);
    play.publish(number);
    let id = play.forge.inline_comments(number)[0].2.id;
    assert!(with(&play, |_, world| world.comment_mut(id).unwrap().is_resolved));
}

#[test]
fn a_lost_answer_posts_nothing_twice_and_a_merge_still_counts() {
    let play = GitLabPlay::new();
    let mut losses = vec![("POST", "/notes"), ("PUT", "/merge")];
    play.forge.intercept(move |request, ask| {
        losses.remove(losses.iter().position(|(method, end)| is(request, method, end))?);
        ask();
        Some(Reply::HangUp)
    });
    let number = play.open_green();
    assert_eq!(Run::of(&mut play.command(number, &["--publish"])).exit, 3);
    let run = play.publish(number);
    assert!(run.stderr.is_empty() && play.comment(number).contains("Merged"), "{run:?}");
    assert_eq!(calls(&play, "POST", "/notes").len(), 1);
}

#[test]
fn a_rate_limit_and_a_locked_status_are_waited_out() {
    let play = GitLabPlay::new();
    let limit = Reply::new(429, "Retry later\n").with_header("retry-after", "0");
    let lock = refusal(409, "Another update to this commit status is in progress");
    let mut faults = vec![("/discussions", limit.clone()), ("/notes", limit), ("/statuses/", lock)];
    play.forge.intercept(move |request, _| {
        let due = faults.iter().position(|(part, _)| request.route().contains(part))?;
        Some(faults.remove(due).1)
    });
    let number = play.open_green();
    play.assert_merges(number);
    assert!(play.comment(number).contains("GREEN"));
}

#[test]
fn a_pipeline_that_a_webhook_triggered_finds_the_merge_request() {
    let play = GitLabPlay::new();
    play.configure("state_key_env = 'STATE_KEY'");
    let number = play.open_yellow();
    let server = &play.forge.server.url;
    let job = |mut hook: Value| {
        hook["project"] = json!({ "web_url": format!("{server}/{}", GitLab::REPOSITORY) });
        play.machine.write("../hook.json", hook.to_string());
        let mut command = play.machine.command(&["review", "--publish", "--fail-on", "never"]);
        command.envs([("GITLAB_CI", "true"), ("CI_SERVER_URL", server)]);
        command.envs([("TRIGGER_PAYLOAD", "../hook.json"), ("STATE_KEY", "a key for the state")]);
        let run = Run::of(command.env("FORGE_TOKEN", play.forge.bot_token()));
        assert_eq!(run.exit, 0, "{run:?}");
    };
    let event = |action| {
        let attributes = json!({ "iid": number, "action": action });
        json!({ "object_kind": "merge_request", "object_attributes": attributes })
    };
    job(json!({ "object_kind": "note", "issue": { "iid": number } }));
    assert_eq!(play.forge.bot_writes(), 0);
    job(event("open"));
    play.forge.approve(Human, number);
    job(event("approved"));
    let merged_by = with(&play, |_, world| world.pull(number).merge.as_ref().map(|it| it.by));
    assert_eq!((merged_by, play.model.requests().len()), (Some(Bot), 1));
}

#[test]
fn every_page_of_the_projects_that_the_bot_can_write_to_is_listed() {
    let stage = GitLabStage::new(&[("a", "a")]);
    stage.state().face.max_page_size = 1;
    assert_eq!(listed(&*stage, "", None), ["acme/blog", GitLab::REPOSITORY]);
}
