//! Costs, budgets, the cache and the usage record.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{
    Project, Reply, Server, answer, chat_reply, finding, jev_reply, model_answering, model_saying,
    numbered_lines,
};

const PRICES: &str = "input_usd_per_mtok = 3.0\noutput_usd_per_mtok = 15.0\n";
const RECORD: &str = "[usage]\nfile = 'usage.jsonl'\n";

fn reporting(usage: Value, findings: Vec<Value>) -> Server {
    Server::start(move |request| {
        let mut body = chat_reply(request, answer(findings.clone()));
        body["usage"] = usage.clone();
        Reply::new(200, body)
    })
}

/// A model whose call costs ten cents by its own word.
fn dime_model(findings: Vec<Value>) -> Server {
    reporting(json!({"prompt_tokens": 9000, "completion_tokens": 1, "cost": 0.1}), findings)
}

#[test]
fn the_cost_is_the_providers_or_else_from_the_prices_and_a_malformed_usage_is_an_estimate() {
    let project = Project::with_change(&[]);
    let call = |provider: &str, usage: Value| {
        let run = project
            .use_model(&reporting(usage, vec![]), &format!("provider = '{provider}'\n{PRICES}"))
            .review();
        assert_eq!(run.summary(), "GREEN");
        let call = &run.json()["usage"]["calls"][0];
        (call["cost_usd"].as_f64().unwrap(), call["estimated"].as_bool().unwrap())
    };
    let tokens =
        |cost: Value| json!({"prompt_tokens": 10_001, "completion_tokens": 100, "cost": cost});
    assert_eq!(call("openrouter", tokens(json!(0.000_000_123))), (0.000_000_123, false));
    assert_eq!(call("openai", tokens(Value::Null)), (0.031_503, false));
    for cost in [Value::Null, json!("free"), json!(-1)] {
        assert_eq!(call("openrouter", tokens(cost)), (0.031_503, true));
    }
    for usage in
        [Value::Null, json!("n/a"), json!({"prompt_tokens": "many", "completion_tokens": -1})]
    {
        let (cost, estimated) = call("openai", usage);
        assert!(estimated && cost > 0.005, "{cost}");
    }
    let mut own_key = tokens(json!(0.1));
    (own_key["is_byok"], own_key["cost_details"]) =
        (json!(true), json!({"upstream_inference_cost": 0.2}));
    assert_eq!(call("openrouter", own_key), (0.3, false));
}

#[test]
fn a_budget_without_room_for_the_call_is_yellow_and_sends_nothing() {
    let model = model_answering(&answer([]));
    let run = Project::with_change(&[])
        .use_model(&model, &format!("{PRICES}[budget]\nper_review_usd = 0.001"))
        .review();
    assert_eq!((&*run.summary(), run.exit), ("YELLOW budget_exhausted", 0));
    assert_eq!((run.each("files", "seen"), model.requests().len()), (vec!["unseen".to_owned()], 0));
}

#[test]
fn a_budget_needs_prices_unless_the_provider_reports_cost() {
    let run = Project::with_change(&[])
        .use_model(&dime_model(vec![]), "[budget]\nper_day_usd = 1")
        .review();
    run.assert_refused(&["a budget needs prices", "input_usd_per_mtok"]);
}

#[test]
fn the_daily_budget_counts_todays_records() {
    let (project, model) = (Project::with_change(&[]), dime_model(vec![]));
    let old = json!({"time": "2020-01-01T00:00:00Z", "repository": null, "pull_request": null, "usage": {"cost_usd": 9}});
    project.write("../.config/werkrevisor/usage.jsonl", format!("{old}\n{{\"torn"));
    project.use_model(
        &model,
        &format!("provider = 'openrouter'\n[budget]\nper_day_usd = 0.2\n{RECORD}"),
    );
    assert_eq!(
        [(); 3].map(|()| project.review().summary()),
        ["GREEN", "GREEN", "YELLOW budget_exhausted"]
    );
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn the_budget_is_checked_before_each_call_of_a_split_diff() {
    let (project, model) = (Project::new(&[]), dime_model(vec![]));
    project.write("a.py", numbered_lines(790));
    project.use_model(
        &model,
        "provider = 'openrouter'\nmax_input_tokens = 4000\n[budget]\nper_review_usd = 0.2",
    );
    let run = project.review();
    assert_eq!(
        (&*run.summary(), model.requests().len()),
        ("YELLOW budget_exhausted context_reduced", 2)
    );
    assert_eq!(run.each("files", "seen"), ["unseen"]);
}

#[test]
fn a_finding_that_the_budget_leaves_unjudged_is_yellow() {
    let (project, judge) =
        (Project::with_change(&[]), Server::start(|request| jev_reply(request, 0.0, 0.0)));
    project.use_judge(
        &dime_model(vec![finding("high", "Bug")]),
        &judge,
        "[budget]\nper_review_usd = 0.1",
    );
    let run = project.reconfigure("'openai'", "'openrouter'").review();
    assert_eq!(run.summary(), "YELLOW model_finding finding_not_judged budget_exhausted");
    assert!(judge.requests().is_empty());
}

#[test]
fn a_rerun_or_a_clean_rebase_is_free_and_cannot_flip_a_colour() {
    let model = dime_model(vec![finding("high", "Bug")]);
    let judge = Server::start(|request| {
        jev_reply(request, if request.number == 0 { 0.61 } else { 0.59 }, 2.6)
    });
    let project = Project::with_change(&[]);
    project.use_judge(&model, &judge, "").reconfigure("cache.enabled = false", "");
    let outcome = || {
        let run = project.review();
        (run.verdict(), run.json()["usage"]["cost_usd"] == 0.0)
    };
    assert_eq!([outcome(), outcome()], [("ORANGE".into(), false), ("ORANGE".into(), true)]);

    project.git(&["switch", "--quiet", "main"]);
    project.commit(&[("other.py", "x\n")]).git(&["rebase", "--quiet", "main", "topic"]);
    assert_eq!(outcome(), ("ORANGE".into(), true));
    assert_eq!((model.requests().len(), judge.requests().len()), (1, 1));
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.reconfigure("'stand-in'", "'another'").review();
    project.commit(&[("more.py", "x\n")]).review();
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn neither_a_failed_answer_nor_a_damaged_entry_comes_from_the_cache() {
    let project = Project::with_change(&[]);
    let calls_of_two_runs = |model: &Server| {
        project.use_model(model, "").reconfigure("cache.enabled = false", "").review();
        project.review();
        model.requests().len()
    };
    assert_eq!(calls_of_two_runs(&model_saying("Fine.")), 2);
    let model = model_answering(&answer([]));
    assert_eq!(calls_of_two_runs(&model), 1);
    for entry in fs::read_dir(project.home().join(".cache/werkrevisor/answers-1")).unwrap() {
        fs::write(entry.unwrap().path(), "{").unwrap();
    }
    assert_eq!(calls_of_two_runs(&model), 2);
}

#[test]
fn a_cache_inside_the_reviewed_repository_is_not_used() {
    let (project, model) = (Project::with_change(&[]), model_answering(&answer([])));
    project
        .use_model(&model, "")
        .reconfigure("cache.enabled = false", "cache.dir = '../../repo/cache'");
    assert!(project.review().stderr.contains("the cache is off"));
    assert!(!project.repo().join("cache").exists());
}

#[test]
fn concurrent_runs_append_whole_versioned_records() {
    let project = Project::new(&[]);
    for number in 0..300 {
        project.write(&format!("migrations/{number}.sql"), "x");
    }
    project.commit(&[]).configure(RECORD).git(&[
        "remote",
        "add",
        "origin",
        "git@forge.test:team/shop.git",
    ]);
    let runs =
        [(); 8].map(|()| project.command(&["review"]).stdout(Stdio::null()).spawn().unwrap());
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));

    let records = project.records();
    let ids: std::collections::HashSet<_> =
        records.iter().map(|record| record["id"].to_string()).collect();
    assert_eq!((records.len(), ids.len()), (8, 8));
    let head = project.git(&["rev-parse", "HEAD"]);
    let fields =
        ["schema", "repository", "pull_request", "head", "verdict"].map(|key| &records[0][key]);
    assert_eq!(json!(fields), json!([1, "team/shop", null, head.trim(), "YELLOW"]));
    serde_json::from_value::<werkrevisor_host::UsageRecord>(records[0].clone()).unwrap();
}

#[test]
fn a_usage_file_that_cannot_be_written_stops_the_review_before_any_call() {
    let model = model_answering(&answer([]));
    let run = Project::with_change(&[]).use_model(&model, "[usage]\nfile = '.'").review();
    run.assert_refused(&["cannot write"]);
    assert!(model.requests().is_empty());
}

#[test]
fn concurrent_calls_overdraw_a_budget_by_one_answer_at_most() {
    let model = reporting(json!({"prompt_tokens": 9000, "completion_tokens": 16_000}), vec![]);
    let project = Project::new(&[]);
    project.write("a.py", numbered_lines(790));
    let config = format!("{PRICES}max_input_tokens = 4000\n[budget]\nper_review_usd = 0.15");
    assert_eq!(
        project.use_model(&model, &config).review().summary(),
        "YELLOW budget_exhausted context_reduced"
    );
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn an_answer_that_cannot_be_read_is_recorded_as_an_estimate() {
    let model = Server::start(|_| Reply::new(200, json!({"choices": "none"})));
    let usage = &Project::with_change(&[]).use_model(&model, PRICES).review().json()["usage"];
    assert!(
        usage["calls"][0]["estimated"] == true && usage["cost_usd"].as_f64() > Some(0.005),
        "{usage}"
    );
}
