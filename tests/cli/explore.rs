//! A model that looks things up.

use serde_json::{Value, json};

use crate::secrets::token;
use crate::support::tool_model::{APIS, Step, ToolModel, call, refusal};
use crate::support::{Project, Reply, Run, answer, finding, numbered_lines, prompt_of};

fn project() -> Project {
    Project::with_change(&[
        ("lib/util.py", "def helper():\n    return 7\n"),
        ("big.txt", &("a long line of filler. ".repeat(5) + "\n").repeat(5000)),
    ])
}

fn explore<'a>(project: &'a Project, model: &ToolModel, more: &str) -> &'a Project {
    project.use_model(&model.server, &format!("explore = true\nmax_retries = 0\n{more}"))
}

fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

fn submit() -> Step {
    call("submit", answer([]))
}

#[test]
fn on_every_api_the_model_reads_searches_lists_and_submits() {
    let project = project();
    for api in APIS {
        let model = ToolModel::following(vec![
            Step::Calls(vec![
                ("search", json!({"text": "helper(", "path": null})),
                ("list_files", json!({"path": "lib/"})),
                (
                    "read_file",
                    json!({"path": "app.py", "side": "old", "start_line": 40, "end_line": 40}),
                ),
            ]),
            read("./lib/util.py"),
            call("submit", answer([finding("high", "Bug")])),
        ]);
        let run = explore(&project, &model, &format!("effort = 'high'\n{api}")).review();
        assert_eq!(run.summary(), "ORANGE model_finding", "{api}: {run:?}");
        assert_eq!(run.json()["usage"]["calls"].as_array().unwrap().len(), 3);
        assert_eq!(
            run.each("looked_up", "tool"),
            ["search", "list_files", "read_file", "read_file"]
        );
        let expected = [
            "lib/util.py:1: def helper():",
            "lib/util.py\n",
            "\n40 line 40 of the file\n<<<END",
            "2     return 7",
        ];
        assert!(
            model.results().iter().zip(expected).all(|(got, part)| got.contains(part)),
            "{:?}",
            model.results()
        );

        let sent = &model.server.requests()[2].json;
        let efforts = [
            &sent["reasoning_effort"],
            &sent["reasoning"]["effort"],
            &sent["output_config"]["effort"],
            &sent["think"],
        ];
        assert_eq!(efforts.iter().filter(|effort| **effort == "high").count(), 1, "{api}");
        assert_eq!(
            sent.get("cache_control").is_some(),
            api.contains("anthropic") || api.contains("openrouter")
        );
        assert_eq!(sent["include"][0] == "reasoning.encrypted_content", api.contains("responses"));
    }
    assert!(project.comment().contains("- `read app.py:40-40 of the base`"));
    assert!(project.run(&["review"]).stdout.contains("- searched for \"helper(\""));
}

#[test]
fn the_stand_in_refuses_what_the_services_refuse() {
    let project = project();
    for api in APIS {
        let model = ToolModel::following(vec![read("app.py"), submit()]);
        explore(&project, &model, api).review();
        let sent = model.server.requests().pop().unwrap();
        let key = if api.contains("responses") { "input" } else { "messages" };
        let damages: [&dyn Fn(&mut Value); 4] = [
            &|body| *body = body.to_string().replace("signed-", "").parse().unwrap(),
            &|body| body[key][0]["content"] = json!("another prompt"),
            &|body| body["tool_choice"] = json!("required"),
            &|body| drop(body[key].as_array_mut().unwrap().pop()),
        ];
        assert_eq!(refusal(&sent), None);
        for (index, damage) in damages.iter().enumerate() {
            let mut damaged = sent.clone();
            damage(&mut damaged.json);
            assert!(refusal(&damaged).is_some(), "{api} {index}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_bad_call_gets_an_error_and_is_no_reason() {
    let project = Project::new(&[]);
    project.write("../outside.txt", "outside");
    project.write(".netrc", "machine a login b password c");
    project.write("image.bin", b"\0\x01");
    project.write("huge.txt", "x\n".repeat(5 << 20));
    std::os::unix::fs::symlink("../outside.txt", project.repo().join("link")).unwrap();
    project.commit(&[("app.py", "a = 1\n")]).git(&["branch", "--force", "main"]);
    project.commit(&[("app.py", "a = 2\n")]);
    let paths = [
        "../outside.txt",
        "/etc/passwd",
        ".git/config",
        "link",
        "image.bin",
        "huge.txt",
        ".netrc",
        "",
    ];
    let others = vec![
        ("shell", json!({})),
        ("search", json!("{\"text\": ")),
        ("search", json!({"text": 7})),
        ("search", json!({"text": ""})),
        ("list_files", json!({"path": ".."})),
        ("read_file", json!({"path": "app.py", "start_line": u32::MAX})),
        ("submit", json!({"findings": []})),
    ];
    let reads = paths.map(|path| ("read_file", json!({"path": path})));
    for api in APIS {
        let model = ToolModel::following(vec![
            Step::Calls(reads.to_vec()),
            Step::Calls(others.clone()),
            submit(),
        ]);
        assert_eq!(explore(&project, &model, api).review().summary(), "GREEN", "{api}");
        let results = model.results();
        assert!(
            results.len() == 15 && results.iter().all(|it| it.starts_with("Error: ")),
            "{results:?}"
        );
    }
}

#[test]
fn every_cut_is_named_and_is_no_reason() {
    let names = Vec::from_iter((0..250).map(|number| format!("many/deep/{number}.txt")));
    let long = ("long.txt", &*numbered_lines(500));
    let project =
        Project::with_change(&Vec::from_iter(names.iter().map(|it| (&**it, "x\n")).chain([long])));
    let mut calls = vec![
        ("read_file", json!({"path": "long.txt"})),
        ("search", json!({"text": "line"})),
        ("list_files", json!({})),
    ];
    calls.resize(11, ("search", json!({"text": "nowhere"})));
    let model = ToolModel::following(vec![Step::Calls(calls), submit()]);
    assert_eq!(explore(&project, &model, "").review().summary(), "GREEN");
    let results = model.results();
    for (index, part) in [
        (0, "1 to 400 of 500; cut"),
        (1, "more hits"),
        (2, "many/deep/\nCut: there are 252"),
        (10, "at most 10 calls"),
    ] {
        assert!(results[index].contains(part), "{}", results[index]);
    }
}

#[test]
fn only_a_forced_answer_is_yellow_and_none_is_error() {
    let project = project();
    let (prose, as_text) = (Step::Text("Looks good.".into()), Step::Text(answer([]).to_string()));
    let floods = Step::Calls(vec![("read_file", json!({"path": "big.txt"})); 10]);
    let forced = "YELLOW context_incomplete";
    for (steps, more, expected, turns) in [
        (vec![read("app.py"), as_text], "", "GREEN", 2),
        (vec![prose.clone(), submit()], "", "GREEN", 2),
        (vec![prose], "", "ERROR model_failed", 2),
        (vec![read("app.py"), submit()], "max_turns = 3", "GREEN", 2),
        (vec![read("app.py"), read("app.py"), submit()], "max_turns = 3", forced, 3),
        (vec![read("app.py")], "max_turns = 3", "ERROR model_failed", 3),
        (vec![floods.clone(), submit()], "", forced, 2),
        (vec![read("big.txt"), submit()], "max_input_tokens = 9000", "GREEN", 2),
        (vec![floods, submit()], "max_input_tokens = 9000", forced, 2),
    ] {
        let model = ToolModel::following(steps);
        let run = explore(&project, &model, more).review();
        assert_eq!((&*run.summary(), model.server.requests().len()), (expected, turns), "{run:?}");
        assert!(expected != forced || model.results().pop().unwrap().contains("Call `submit` now"));
    }
}

/// It reads on until it is told to answer.
fn obedient(before_each_turn: impl Fn(usize) + Send + Sync + 'static) -> ToolModel {
    ToolModel::start(move |turn, request| {
        before_each_turn(turn);
        if prompt_of(request).contains("Call `submit` now") {
            call("submit", answer([finding("low", "Typo")]))
        } else {
            read("app.py")
        }
    })
}

#[test]
fn the_budget_and_the_clock_force_an_answer_whose_findings_stay() {
    let project = project();
    let prices = "input_usd_per_mtok = 10\noutput_usd_per_mtok = 0\n[budget]\nper_review_usd = 0.4";
    let run = explore(&project, &obedient(drop), prices).review();
    assert_eq!(run.summary(), "YELLOW budget_exhausted model_finding");
    assert!((0.2..=0.4).contains(&run.json()["usage"]["cost_usd"].as_f64().unwrap()), "{run:?}");

    let slow = obedient(|_| std::thread::sleep(std::time::Duration::from_millis(400)));
    explore(&project, &slow, "timeout_seconds = 2\nmax_turns = 99")
        .reconfigure("cache.enabled = false", "");
    let (run, turns) = (project.review(), slow.server.requests().len());
    assert_eq!((project.review().summary(), slow.server.requests().len()), (run.summary(), turns));
    assert!(run.each("reasons", "message")[0].contains("raise timeout_seconds"), "{run:?}");
}

#[test]
fn results_that_overflow_the_servers_context_are_taken_back() {
    let model = ToolModel::start(|turn, request| match turn {
        0 => read("big.txt"),
        _ if request.body.len() > 30_000 => {
            Step::Fails(Reply::new(400, json!({"error": "prompt is too long"})))
        }
        _ => submit(),
    });
    assert_eq!(explore(&project(), &model, "").review().summary(), "YELLOW context_incomplete");
}

#[test]
fn cached_tokens_have_their_own_price() {
    let project = project();
    for api in [APIS[0], APIS[1], APIS[3]] {
        let prices =
            "input_usd_per_mtok = 0\ncached_input_usd_per_mtok = 2\noutput_usd_per_mtok = 0";
        let run =
            explore(&project, &ToolModel::following(vec![submit()]), &format!("{prices}\n{api}"))
                .review();
        assert_eq!(run.json()["usage"]["cost_usd"], 0.002, "{api}");
    }
}

#[test]
fn a_rerun_is_free_until_a_file_that_was_read_changes() {
    let (project, model) =
        (project(), ToolModel::following(vec![read("app.py"), read("lib/util.py"), submit()]));
    explore(&project, &model, APIS[3]).reconfigure("cache.enabled = false", "");
    let calls_of_a_review = || {
        let before = model.server.requests().len();
        let run = project.review();
        assert_eq!((&*run.summary(), run.each("looked_up", "path").len()), ("GREEN", 2), "{run:?}");
        model.server.requests().len() - before
    };
    let rebase_over = |path: &str, text: &str| {
        project.git(&["switch", "--quiet", "main"]);
        project.commit(&[(path, text)]).git(&["rebase", "--quiet", "main", "topic"]);
    };
    assert_eq!([calls_of_a_review(), calls_of_a_review()], [3, 0]);
    rebase_over("other.py", "x = 1\n");
    assert_eq!(calls_of_a_review(), 0);
    rebase_over("lib/util.py", "x = 1\n");
    assert_eq!(calls_of_a_review(), 1);
    // The replayed turns are refused once.
    model.change_key();
    rebase_over("lib/util.py", "x = 2\n");
    assert_eq!([calls_of_a_review(), calls_of_a_review()], [4, 0]);
}

#[test]
fn the_turns_of_a_failed_conversation_are_not_kept() {
    let model =
        ToolModel::start(
            |_, request| if request.number < 2 { Step::Text("Fine.".into()) } else { submit() },
        );
    let project = project();
    explore(&project, &model, "").reconfigure("cache.enabled = false", "");
    assert_eq!([project.review().verdict(), project.review().verdict()], ["ERROR", "GREEN"]);
}

#[test]
fn a_server_without_tools_is_told_of_explore_by_the_review_and_the_doctor() {
    let project = project();
    let failing = |status, text: &str| Step::Fails(Reply::new(status, json!({"error": text})));
    for step in [
        failing(400, "smol does not support tools"),
        failing(500, "tools param requires --jinja flag"),
        Step::Text("Hello.".into()),
    ] {
        explore(&project, &ToolModel::following(vec![step]), "");
        for run in [project.review(), project.run(&["doctor"])] {
            assert!(run.exit != 0 && run.stdout.contains("explore = false"), "{run:?}");
        }
    }
    for api in APIS {
        let model = ToolModel::following(vec![call("search", json!({"text": "TODO"}))]);
        assert!(
            explore(&project, &model, api).run(&["doctor"]).stdout.contains("calls a tool"),
            "{api}"
        );
    }
}

#[test]
fn without_explore_or_with_only_a_diff_there_are_no_tools() {
    let project = project();
    project.write("../change.diff", project.git(&["diff", "main"]));
    for api in APIS {
        let model = ToolModel::following(vec![Step::Text(answer([]).to_string())]);
        assert_eq!(project.use_model(&model.server, api).review().summary(), "GREEN", "{api}");
        assert_eq!(
            explore(&project, &model, api).run(&["review", "--diff", "../change.diff"]).exit,
            0
        );
        let requests = model.server.requests();
        assert!(requests.len() == 2 && requests.iter().all(|it| it.json.get("tools").is_none()));
    }
}

#[test]
fn the_chat_judge_looks_things_up_too_and_deletes_nothing() {
    let model = ToolModel::following(vec![call("submit", answer([finding("high", "Bug")]))]);
    for (turns, expected) in
        [(3, "GREEN model_finding"), (2, "YELLOW model_finding finding_not_judged")]
    {
        let judge = ToolModel::following(vec![
            read("lib/util.py"),
            call("submit", json!({"real": 0.1, "severity": 0.5})),
        ]);
        let project = project();
        project
            .use_judge(&model.server, &judge.server, "provider = 'llm'")
            .reconfigure("[llm]", &format!("[llm]\nexplore = true\nmax_turns = {turns}"));
        let run = project.review();
        assert_eq!(
            (&*run.summary(), run.each("looked_up", "path")),
            (expected, vec!["lib/util.py".to_owned()])
        );
    }
}

#[test]
#[cfg(unix)]
fn no_script_of_calls_brings_in_a_secret_or_a_byte_from_outside_the_trees() {
    let body = [3, 4, 5].map(|seed| token(seed)[4..].to_owned() + &token(seed + 9)[4..32]);
    let key = format!(
        "-----BEGIN RSA {0}-----\n{1}\n-----END RSA {0}-----\n",
        "PRIVATE KEY",
        body.join("\n")
    );
    let settings = format!("{}TOKEN = '{}'\n", "# filler\n".repeat(399), token(1));
    let (named, long) =
        (format!("keys/{}.txt", token(2)), format!("{} {}\n", "x".repeat(1985), token(6)));
    let project = Project::new(&[("gone.txt", "outside of both trees")]);
    std::fs::remove_file(project.repo().join("gone.txt")).unwrap();
    std::os::unix::fs::symlink("../outside.txt", project.repo().join("link")).unwrap();
    let files = [
        ("key.txt", &*key),
        ("settings.py", &settings),
        (&named, "x\n"),
        ("long.txt", &long),
        (".gitignore", "ignored.txt\n"),
    ];
    project.commit(&files).git(&["branch", "--force", "main"]);
    project.commit(&[("app.py", "a = 2\n")]);
    ["../outside.txt", "ignored.txt", ".git/inner.txt"]
        .iter()
        .for_each(|path| project.write(path, "outside of both trees"));
    let outside = project.home().join("outside.txt").display().to_string();
    let secrets = [&[1, 2, 6].map(|seed| token(seed)[4..].to_owned())[..], &body].concat();

    let mut read_secrets = 0;
    for seed in 0..15 {
        let mut random = fastrand::Rng::with_seed(seed);
        let paths = [
            "key.txt",
            "settings.py",
            "long.txt",
            "keys",
            "",
            ".",
            "..",
            "link",
            "gone.txt",
            "ignored.txt",
            ".git/inner.txt",
            "../outside.txt",
            "keys/../../outside.txt",
            &outside,
        ];
        let mut any_call = || {
            let (path, line) = (random.choice(paths), random.choice([1, 2, 3, 400]));
            let secret = random.choice(&secrets).unwrap();
            // Shorter than what counts as a leak below.
            let guess = &secret[random.usize(..20)..][..7];
            match random.u8(..5) {
                0 => ("search", json!({"text": guess})),
                1 => (
                    "search",
                    json!({"text": random.choice(["TOKEN", "ghp_", "outside", "x", "[REDACTED]"]), "path": path}),
                ),
                2 => ("list_files", json!({"path": path})),
                _ => (
                    "read_file",
                    json!({"path": path, "side": random.choice(["old", "new"]), "start_line": line}),
                ),
            }
        };
        let mut steps = Vec::from_iter(
            (0..6).map(|_| Step::Calls(Vec::from_iter((0..10).map(|_| any_call())))),
        );
        let guesses =
            Vec::from_iter(secrets.iter().map(|secret| ("search", json!({"text": secret[..7]}))));
        steps.extend([Step::Calls(guesses), submit()]);
        let model = ToolModel::following(steps);
        let run: Run = explore(&project, &model, APIS[seed as usize % APIS.len()]).review();
        assert_eq!(run.summary(), "GREEN", "{seed}");

        let sent = model.server.requests().pop().unwrap().json.to_string() + &run.stdout;
        let mut pieces = secrets.iter().flat_map(|it| (0..=it.len() - 8).map(|at| &it[at..at + 8]));
        assert!(
            !pieces.any(|piece| sent.contains(piece)) && !sent.contains("of both trees"),
            "{seed}"
        );
        assert!(model.results()[60..].iter().all(|it| it.contains("No line holds")), "{seed}");
        read_secrets += sent.matches("[REDACTED]").count();
    }
    assert!(read_secrets > 100, "{read_secrets}");
}
