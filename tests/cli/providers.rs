//! Anthropic's and Ollama's own APIs, against stand-ins.

use serde_json::{Value, json};

use crate::support::{
    Project, Reply, Request, Run, Server, answer, chat_reply, finding, prompt_of,
};

fn review(
    provider: &str,
    reply: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (Run, Vec<Request>) {
    let (project, server) = (Project::with_change(&[]), Server::start(reply));
    project.use_model(
        &server,
        &format!("provider = '{provider}'\napi_key_env = 'KEY'\nmax_retries = 1"),
    );
    (
        Run::of(project.command(&["review", "--format", "json"]).env("KEY", "a-key-of-ours")),
        server.requests(),
    )
}

fn message(stop_reason: &str) -> Value {
    let text = answer([finding("high", "Bug")]).to_string();
    json!({
        "model": "claude-stand-in", "stop_reason": stop_reason,
        "content": [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}],
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 4000, "cache_creation_input_tokens": 5, "output_tokens": 7},
    })
}

#[test]
fn anthropic_gets_its_own_request_and_its_cached_tokens_count() {
    let (run, requests) = review("anthropic", |_| Reply::new(200, message("end_turn")));
    assert_eq!(run.verdict(), "ORANGE");
    assert_eq!(run.json()["usage"]["calls"][0]["input_tokens"], 4015);
    let Request { path, headers, json, .. } = &requests[0];
    assert_eq!((&**path, &*headers["anthropic-version"]), ("/v1/messages", "2026-10-21"));
    assert_eq!(
        (&json["max_tokens"], &json["messages"][0]["role"]),
        (&json!(16000), &json!("user"))
    );
    let schema = json["output_config"]["format"]["schema"].to_string();
    assert!(
        schema.contains("findings")
            && !schema.contains("maxItems")
            && json.get("temperature").is_none()
    );
}

#[test]
fn every_other_end_of_an_anthropic_message_is_error() {
    for reason in
        ["max_tokens", "model_context_window_exceeded", "schema_enforcement_failed", "refusal"]
    {
        assert_eq!(
            review("anthropic", move |_| Reply::new(200, message(reason))).0.summary(),
            "ERROR model_failed"
        );
    }
    for (status, error, cause, attempts) in [
        (529, json!({"type": "overloaded_error", "message": "Overloaded"}), "Overloaded", 2),
        (
            429,
            json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
            "out of money",
            1,
        ),
        (402, json!({"type": "billing_error"}), "out of money", 1),
        (400, json!({"message": "prompt is too long: 9 tokens > 8 maximum"}), "too long", 3),
    ] {
        let reply = Reply::new(status, json!({"type": "error", "error": error}));
        let (run, requests) = review("anthropic", move |_| reply.clone());
        assert!(
            run.exit == 3 && run.each("reasons", "message")[0].contains(cause),
            "{}",
            run.stdout
        );
        assert_eq!(requests.len(), attempts, "{cause}");
    }
}

fn ollama_reply(request: &Request, done_reason: &str) -> Value {
    json!({
        "model": "smol", "done": true, "done_reason": done_reason, "message": {"content": answer([]).to_string()},
        "prompt_eval_count": (prompt_of(request).len() / 3) | 1, "eval_count": 9,
    })
}

#[test]
fn ollama_is_told_not_to_cut_and_gets_a_context_that_fits() {
    let (run, requests) =
        review("ollama", |request| Reply::new(200, ollama_reply(request, "stop")));
    assert_eq!((&*run.summary(), &*requests[0].path), ("GREEN", "/api/chat"));
    let sent = ["truncate", "shift", "stream", "options"].map(|key| &requests[0].json[key]);
    assert_eq!(json!(sent), json!([false, false, false, {"num_ctx": 32768, "num_predict": 16000}]));
}

#[test]
fn a_cut_answer_a_refused_prompt_and_a_silent_cut_by_ollama_are_error() {
    let cause = |run: Run| format!("{} {}", run.verdict(), run.each("reasons", "message")[0]);
    let cut_off = review("ollama", |request| Reply::new(200, ollama_reply(request, "length")));
    assert!(cause(cut_off.0).starts_with("ERROR the answer was cut off"));
    let refused = review("ollama", |_| {
        Reply::new(400, json!({"error": "the input length exceeds the context length"}))
    });
    assert!(cause(refused.0).starts_with("ERROR the prompt is too long"));
    let silent = review("ollama", |request| {
        let mut body = ollama_reply(request, "stop");
        body["prompt_eval_count"] = json!(512);
        Reply::new(200, body)
    });
    assert!(cause(silent.0).starts_with("ERROR the server silently cut"));
}

#[test]
fn a_server_that_asks_for_max_completion_tokens_gets_them() {
    let (run, requests) = review("openai", |request| match request.json.get("max_tokens") {
        Some(_) => {
            Reply::new(400, json!({"error": {"message": "Use 'max_completion_tokens' instead."}}))
        }
        None => Reply::new(200, chat_reply(request, answer([]))),
    });
    assert_eq!(
        (&*run.summary(), &requests[1].json["max_completion_tokens"]),
        ("GREEN", &json!(16000))
    );
}

#[test]
fn an_answer_in_parts_that_ends_with_eos_is_read() {
    let (run, _) = review("openai", |request| {
        let text = answer([]).to_string();
        let [start, end] =
            [&text[..9], &text[9..]].map(|text| json!({"type": "text", "text": text}));
        let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]});
        let mut body = chat_reply(request, "");
        body["choices"][0] =
            json!({"finish_reason": "eos", "message": {"content": [thinking, start, end]}});
        Reply::new(200, body)
    });
    assert_eq!(run.summary(), "GREEN");
}

#[test]
fn a_spent_key_and_an_error_in_a_list_are_named() {
    let spent = json!({"error": {"message": "quoted", "metadata": {"limit_source": "key"}}});
    for (status, body, cause) in [
        (403, spent, "out of money"),
        (400, json!([{"error": {"message": "no such model"}}]), "no such model"),
    ] {
        let (run, _) = review("openrouter", move |_| Reply::new(status, &body));
        assert!(run.stdout.contains(cause) && !run.stdout.contains("quoted"), "{run:?}");
    }
}

#[test]
fn anthropic_is_told_the_workspace() {
    let (_, requests) =
        review("anthropic'\nworkspace_id = 'team", |_| Reply::new(200, message("end_turn")));
    assert_eq!(requests[0].headers["anthropic-workspace-id"], "team");
}

#[test]
fn only_a_completed_response_without_a_refusal_is_a_review() {
    let text = json!({"type": "output_text", "text": answer([]).to_string()});
    let message = |parts: Value| json!([{"type": "message", "content": parts}]);
    for (body, cause) in [
        (
            json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": message(json!([text]))}),
            "cut off",
        ),
        (
            json!({"status": "completed", "output": message(json!([text, {"type": "refusal"}]))}),
            "refused",
        ),
        (json!({"status": "failed", "error": {"message": "it broke"}, "output": []}), "it broke"),
    ] {
        let (run, _) = review("openai'\napi = 'responses", move |_| Reply::new(200, &body));
        assert!(run.exit == 3 && run.stdout.contains(cause), "{run:?}");
    }
}
