//! A stand-in for Jev.

use serde_json::{Map, Value, json};

use super::{Reply, Request, Server};

/// An answer to each question of `request`: `yes` for a probability, `score` for a score.
pub fn jev_reply(request: &Request, yes: impl Into<Value>, score: impl Into<Value>) -> Reply {
    let (yes, score) = (yes.into(), score.into());
    let answers = request.json["questions"].as_object().unwrap().iter().map(|(key, question)| {
        let answer = match question["type"].as_str().unwrap() {
            "noul" => json!({"type": "noul", "noul": yes}),
            _ => json!({"type": "score", "score": score, "confidence": 0.6}),
        };
        (key.clone(), answer)
    });
    let usage = json!({"input_tokens": 1000, "output_tokens": 30});
    Reply::new(
        200,
        json!({"model": "jev-1.13.0", "usage": usage, "answers": Map::from_iter(answers)}),
    )
}

pub fn jev_rating(real: f64, severity: f64) -> Server {
    Server::start(move |request| jev_reply(request, real, severity))
}
