//! A stand-in for an OpenAI-compatible server.

use serde_json::{Value, json};

use super::{Reply, Request, Server};

/// A complete answer with these findings and no other concern.
pub fn answer(findings: impl IntoIterator<Item = Value>) -> Value {
    json!({
        "findings": Vec::from_iter(findings),
        "risk_level": "low",
        "security_concern": null,
        "merge_recommendation": "safe_to_merge",
    })
}

/// A finding on the line that [`Project::with_change`](super::Project::with_change) edits.
pub fn finding(severity: impl Into<Value>, title: &str) -> Value {
    json!({
        "severity": severity.into(), "title": title, "detail": "The loop reads past the end.",
        "next": "Drop the + 1.", "path": "app.py", "side": "new", "start_line": 40, "end_line": 41,
        "quote": "line 40 changed",
    })
}

/// The text of all messages of a request.
pub fn prompt_of(request: &Request) -> String {
    let messages = request.json["messages"].as_array().unwrap().iter();
    let texts = messages.map(|message| &message["content"]).chain([&request.json["system"]]);
    texts.filter_map(Value::as_str).collect()
}

/// The body of a completion that ends as it should, with a plausible token count.
pub fn chat_reply(request: &Request, content: impl ToString) -> Value {
    json!({
        "model": "stand-in-1",
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": content.to_string()}}],
        "usage": {"prompt_tokens": (prompt_of(request).len() / 3) | 1, "completion_tokens": 50},
    })
}

pub fn model_saying(content: &str) -> Server {
    let content = content.to_owned();
    Server::start(move |request| Reply::new(200, chat_reply(request, &content)))
}

pub fn model_answering(answer: &Value) -> Server {
    model_saying(&answer.to_string())
}
