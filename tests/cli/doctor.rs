//! `doctor` checks an installation and says what to fix.

use serde_json::json;

use crate::support::{Project, Reply, Run, Server, chat_reply, jev_rating, model_saying};

const PRICES: &str = "input_usd_per_mtok = 1\noutput_usd_per_mtok = 1\n";
const KEY: &str = "a-key-that-nobody-may-see";

/// Answers with the only value that the request's schema allows.
fn model_with_schemas() -> Server {
    Server::start(|request| {
        let fields =
            request.json["response_format"]["json_schema"]["schema"]["properties"].as_object();
        let (name, field) = fields.unwrap().iter().next().unwrap();
        Reply::new(200, chat_reply(request, json!({name: field["enum"][0]})))
    })
}

fn doctor(project: &Project) -> Run {
    Run::of(project.command(&["doctor", "--format", "json"]).env("MODEL_KEY", KEY))
}

fn with_status(run: &Run, status: &str) -> Vec<String> {
    let checks = run.each("checks", "status").into_iter().zip(run.each("checks", "subject"));
    checks.filter(|check| check.0 == status).map(|check| check.1).collect()
}

#[test]
fn a_sound_setup_is_ok_and_each_model_is_called_past_the_cache() {
    let (project, model, judge) = (Project::new(&[]), model_with_schemas(), jev_rating(0.9, 2.0));
    let more = format!(
        "[excerpt]\nselect = 'model'\nmodel = 'cheap'\n{PRICES}[usage]\nfile = 'usage.jsonl'"
    );
    project.use_judge(&model, &judge, &more).reconfigure("cache.enabled = false", "");
    project.reconfigure("[llm]", &format!("[llm]\napi_key_env = 'MODEL_KEY'\n{PRICES}"));
    let run = doctor(&project);
    assert!(run.exit == 0 && run.json()["status"] == "ok" && !run.stdout.contains(KEY), "{run:?}");
    assert_eq!(
        with_status(&run, "ok").join(", "),
        "config, clone, cache, usage file, review key, review model, excerpt key, excerpt model, judge model"
    );
    doctor(&project);
    assert_eq!((model.requests().len(), judge.requests().len()), (4, 2));
    assert_eq!(model.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn all_checks_run_when_some_fail_and_each_says_what_to_mend() {
    let (project, model) = (Project::new(&[]), model_saying("{\"ok\": true}"));
    project.write("../file", "");
    let more = "api_key_env = 'UNSET_KEY'\n[usage]\nfile = '~/file/usage.jsonl'";
    project.use_judge(&model, &jev_rating(0.9, 2.0), more);
    project.reconfigure("cache.enabled = false", "cache.dir = '~/file/cache'");
    let run = doctor(&project);
    assert_eq!(run.exit, 1);
    assert_eq!(with_status(&run, "failed"), ["cache", "usage file", "review model", "judge key"]);
    let text = project.run(&["doctor"]).stdout;
    for part in ["[cache] dir", "[usage] file", "ignores the JSON schema", "UNSET_KEY", "4 failed."]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_server_that_fails_is_named_without_the_key_that_it_repeats() {
    let echo = json!({"error": {"message": format!("bad key {KEY}")}});
    for (reply, mend) in [
        (Reply::new(400, &echo), "base_url and model"),
        (Reply::new(401, &echo), "api_key_env"),
        (Reply::HangUp, "server is up"),
    ] {
        let project = Project::new(&[]);
        let model = Server::start(move |_| reply.clone());
        let run = doctor(project.use_model(&model, "api_key_env = 'MODEL_KEY'\nmax_retries = 0"));
        assert_eq!(with_status(&run, "failed"), ["review model"]);
        assert!(run.stdout.contains(mend) && !format!("{run:?}").contains(KEY), "{run:?}");
    }
    let project = Project::new(&[]);
    project.use_judge(&model_with_schemas(), &jev_rating(7.0, 2.0), "");
    assert_eq!(with_status(&doctor(&project), "failed"), ["judge model"]);
}

#[test]
fn only_a_repository_table_that_differs_gets_checks_of_its_own() {
    let (project, model) = (Project::new(&[]), model_with_schemas());
    let tables = "[repositories.'a/same'.size]\nmax_files = 3\n[repositories.'a/other'.llm]\nmodel = 'other'";
    project.use_model(&model, tables);
    let page = project.run(&["doctor", "--format", "markdown"]).stdout;
    assert!(
        page.contains("| ok | review model for a/other |") && !page.contains("a/same"),
        "{page}"
    );
    let mut asked: Vec<_> =
        model.requests().iter().map(|it| it.json["model"].to_string()).collect();
    asked.sort();
    assert_eq!(asked, ["\"other\"", "\"stand-in\""]);
}

#[test]
fn settings_that_do_nothing_or_drift_are_warnings() {
    let (project, model, judge) = (Project::new(&[]), model_with_schemas(), jev_rating(0.9, 2.0));
    let warnings = |project: &Project| {
        let run = doctor(project);
        assert_eq!(run.exit, 0, "{run:?}");
        with_status(&run, "warning")
    };
    project.use_judge(&model, &judge, "model = 'jev-latest'");
    assert_eq!(warnings(&project), ["review prices", "judge version"]);
    assert_eq!(warnings(project.reconfigure("'combined'", "'llm'")), ["mode", "review prices"]);
    assert_eq!(warnings(project.reconfigure("'llm'", "'rules'")), ["mode", "mode"]);
    assert_eq!((model.requests().len(), judge.requests().len()), (2, 1));
    project.use_model(&model, &format!("{PRICES}[budget]\nper_day_usd = 1"));
    project.reconfigure("cache.enabled = false", "cache.dir = '~/repo/cache'");
    project.write(".werkrevisor.toml", "engine.mode = 'rules'");
    assert_eq!(warnings(&project), ["repository config", "budget", "cache"]);
}

#[test]
fn a_shallow_clone_is_a_warning_and_a_broken_config_is_refused() {
    let project = Project::with_change(&[]);
    project.git(&["clone", "--quiet", "--no-local", "--depth=1", ".", "../shallow"]);
    let run = project.run(&["doctor", "--repo", "../shallow"]);
    assert!(run.exit == 0 && run.stdout.contains("git fetch --unshallow"), "{run:?}");
    doctor(project.configure("[llm]\nmodle = 'x'")).assert_refused(&["config.toml:2", "modle"]);
}
