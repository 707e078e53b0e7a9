//! The judge rates the model's findings and the change's PR documents.

use serde_json::{Value, json};

use crate::support::{
    Project, Reply, Server, answer, finding, jev_rating, jev_reply, meeting_point, model_answering,
    model_saying, prompt_of,
};

fn judged(findings: impl IntoIterator<Item = Value>, judge: &Server, more: &str) -> Project {
    let project = Project::with_change(&[]);
    project.use_judge(&model_answering(&answer(findings)), judge, more);
    project
}

fn state(judge: &Server, name: &str) -> String {
    judge.requests().last().unwrap().json["state"][name].as_str().unwrap().to_owned()
}

#[test]
fn jevs_two_answers_decide_the_colour_of_a_finding() {
    for (severity, real, harm, verdict) in [
        ("medium", 0.72, 2.6, "ORANGE"),
        ("high", 0.40, 2.8, "YELLOW"),
        ("high", 0.90, 2.0, "GREEN"),
        ("low", 0.95, 2.9, "GREEN"),
        ("medium", 0.60, 2.5, "ORANGE"),
    ] {
        let judge = jev_rating(real, harm);
        let comment = judged([finding(severity, "Bug")], &judge, "").comment();
        assert!(comment.lines().next().unwrap().contains(verdict), "{comment}");
        let is_asked = severity != "low";
        assert_eq!(judge.requests().len(), usize::from(is_asked));
        assert_eq!(
            comment.contains(&format!("real {real:.2}, severity {harm:.1} of 3")),
            is_asked,
            "{comment}"
        );
    }
}

#[test]
fn jev_sees_the_finding_and_the_25_lines_around_it_at_the_head() {
    let judge = jev_rating(0.5, 2.0);
    judged([finding("high", "Possible Bug")], &judge, "").review();
    let request = &judge.requests()[0];
    assert_eq!((&*request.path, &request.json["model"]), ("/v1/systemone", &json!("jev-1.13.0")));
    assert_eq!(request.json["questions"]["real"]["type"], "noul");
    assert_eq!(request.json["questions"]["severity"]["criteria"].as_array().unwrap().len(), 4);
    assert!(state(&judge, "finding").starts_with("Possible Bug\nThe loop reads past the end."));
    let code = state(&judge, "code");
    assert!(
        code.starts_with("15 line 15 ") && code.ends_with("66 line 66 of the file\n"),
        "{code}"
    );
    assert!(code.contains("40 line 40 changed"));
}

#[test]
fn for_removed_lines_jev_sees_them_and_what_stands_in_their_place() {
    let mut removed = finding("high", "Lost check");
    (removed["side"], removed["quote"]) = (json!("old"), Value::Null);
    let judge = jev_rating(0.5, 2.0);
    let project = judged([removed], &judge, "");
    let text = project.git(&["show", "HEAD:app.py"]);
    project.commit(&[("app.py", &("import os\n".repeat(10) + &text))]).review();
    assert!(state(&judge, "finding").contains("40 line 40 of the file"));
    assert!(state(&judge, "code").starts_with("25 line 15 "), "{}", state(&judge, "code"));
}

#[test]
fn a_finding_that_jev_cannot_judge_is_yellow() {
    let error = |status, detail: Value| {
        Reply::new(status, json!({"detail": detail})).with_header("retry-after", "0")
    };
    for (reply, attempts) in [
        (error(400, json!({"error_type": "max_tokens_exceeded"})), 2),
        (error(422, json!([{"loc": ["body"], "msg": "unknown model"}])), 1),
        (error(401, json!("bad key")), 1),
        (Reply::new(402, json!({"detail": "no credit"})), 1),
        (Reply::new(403, "<html>blocked</html>"), 1),
        (error(429, Value::Null), 3),
        (error(529, Value::Null), 3),
        (Reply::new(200, json!({"answers": {"real": {"noul": 0.1}}})), 1),
        (Reply::new(200, "no JSON"), 1),
        (Reply::Padding, 1),
    ] {
        let timeout = if matches!(reply, Reply::Padding) { "timeout_seconds = 2" } else { "" };
        let judge = Server::start(move |_| reply.clone());
        let run = judged([finding("high", "Bug")], &judge, timeout).review();
        assert_eq!((&*run.summary(), run.exit), ("YELLOW model_finding finding_not_judged", 0));
        assert_eq!(judge.requests().len(), attempts, "{}", run.stdout);
    }
}

#[test]
fn a_value_out_of_range_is_not_judged() {
    for (real, severity) in [
        (json!(1.2), json!(2.6)),
        (json!(0.9), json!(-0.1)),
        (json!(0.9), json!(3.1)),
        (json!("low"), json!(1)),
    ] {
        let judge =
            Server::start(move |request| jev_reply(request, real.clone(), severity.clone()));
        let run = judged([finding("medium", "Bug")], &judge, "").review();
        assert_eq!(run.summary(), "YELLOW model_finding finding_not_judged");
        assert_eq!(run.each("findings", "judgment"), ["null"]);
    }
}

#[test]
fn a_state_that_is_too_long_is_judged_again_with_less_code() {
    let judge = Server::start(|request| match request.number {
        0 => Reply::new(400, json!({"detail": {"error_type": "max_tokens_exceeded"}})),
        _ => jev_reply(request, 0.9, 2.9),
    });
    assert_eq!(judged([finding("medium", "Bug")], &judge, "").review().verdict(), "ORANGE");
    assert!(state(&judge, "code").starts_with("35 line 35 "));
}

#[test]
fn the_findings_are_judged_at_once_and_one_failure_costs_only_its_own() {
    let all_came = meeting_point(3);
    let judge = Server::start(move |request| {
        match (all_came(), request.json["state"]["finding"].as_str().unwrap()) {
            (true, text) if !text.starts_with('B') => jev_reply(request, 0.9, 1.0),
            _ => Reply::new(400, ""),
        }
    });
    let run = judged(["A", "B", "C"].map(|title| finding("high", title)), &judge, "").review();
    assert_eq!(run.each("findings", "verdict"), ["GREEN", "YELLOW", "GREEN"]);
}

#[test]
fn the_usage_record_holds_jevs_values_for_every_finding() {
    let judge = Server::start(|request| {
        jev_reply(request, if request.json.to_string().contains("First") { 0.72 } else { 0.4 }, 2.6)
    });
    let project = judged(
        [finding("high", "First"), finding("medium", "Second")],
        &judge,
        "[usage]\nfile = 'usage.jsonl'",
    );
    project.review();
    let record = &project.records()[0];
    let keys = ["path", "start_line", "end_line", "severity", "judgment", "verdict"];
    let rows = record["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| json!(keys.map(|key| &finding[key])));
    assert_eq!(
        Vec::from_iter(rows),
        [
            json!(["app.py", 40, 41, "high", {"real": 0.72, "severity": 2.6}, "ORANGE"]),
            json!(["app.py", 40, 41, "medium", {"real": 0.4, "severity": 2.6}, "YELLOW"]),
        ]
    );
    assert_eq!(record["usage"]["calls"][2]["purpose"], "judge");
    assert_eq!(record["usage"]["cost_usd"], 0.000_084);
}

#[test]
fn a_chat_model_can_answer_the_same_questions() {
    let judge = model_saying(r#"{"real": 0.8, "severity": 3}"#);
    let run =
        judged([finding("medium", "Bug")], &judge, "provider = 'llm'\nmodel = 'second'").review();
    assert_eq!(
        (run.verdict(), &run.json()["findings"][0]["judgment"]),
        ("ORANGE".into(), &json!({"real": 0.8, "severity": 3.0}))
    );
    let request = &judge.requests()[0];
    assert_eq!(request.json["model"], "second");
    assert!(
        prompt_of(request).contains("how much harm follows?")
            && prompt_of(request).contains("66 line 66 ")
    );
}

#[test]
fn the_flaws_of_a_pr_document_are_hints_with_thresholds_of_their_own() {
    let review = |judge: &Server, more| {
        let project = judged([], judge, more);
        project
            .commit(&[("docs/prs/1-x.md", "# Faster\n"), ("docs/prs/TEMPLATE.md", "# Title\n")])
            .review()
    };
    let judge = jev_rating(0.8, 0.0);
    let run = review(&judge, "pr_doc_scenarios_min = 0.9");
    assert_eq!(run.summary(), "GREEN pr_doc_quality pr_doc_quality");
    assert!(run.each("reasons", "message")[1].contains("does not match the change"));
    assert_eq!((judge.requests().len(), state(&judge, "document")), (1, "# Faster\n".into()));
    assert!(state(&judge, "change").contains("+line 40 changed"));
    assert_eq!(review(&jev_rating(0.2, 0.0), "").summary(), "GREEN");
    assert_eq!(
        review(&Server::start(|_| Reply::new(400, "")), "").summary(),
        "GREEN pr_doc_quality"
    );
}

#[test]
fn a_missing_key_of_the_judge_stops_the_review_before_any_call() {
    let (model, judge) = (model_answering(&answer([])), jev_rating(0.5, 1.0));
    let run =
        Project::with_change(&[]).use_judge(&model, &judge, "api_key_env = 'JUDGE_KEY'").review();
    run.assert_refused(&["JUDGE_KEY", "[classifier]"]);
    assert!(model.requests().is_empty());
}

#[test]
fn a_judge_that_was_not_shown_the_code_may_confirm_a_finding_but_not_wave_it_through() {
    let review = |path: &str, harm| {
        let mut stated = finding("high", "Bug");
        stated["path"] = json!(path);
        judged([stated], &jev_rating(0.9, harm), "").review().summary()
    };
    assert_eq!(review("ghost.py", 1.0), "YELLOW model_finding finding_not_judged");
    assert_eq!(review("ghost.py", 2.9), "ORANGE model_finding");
    assert_eq!(review("b/app.py", 1.0), "GREEN model_finding");
}
