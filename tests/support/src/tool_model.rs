//! A stand-in for models that call tools, on each of their APIs.
//!
//! It refuses what the real services refuse: a lost signature, a changed history, a forced tool, an
//! unanswered call, and a strict schema with optional fields.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Reply, Request, Server};

/// The keys of `[llm]` for each API.
pub const APIS: [&str; 5] = [
    "provider = 'openai'",
    "provider = 'openai'\napi = 'responses'",
    "provider = 'openrouter'",
    "provider = 'anthropic'",
    "provider = 'ollama'",
];

/// What the model does in one turn.
#[derive(Clone)]
pub enum Step {
    /// Each with its name and arguments. A string stands for broken JSON.
    Calls(Vec<(&'static str, Value)>),
    Text(String),
    Fails(Reply),
}

pub fn call(name: &'static str, arguments: Value) -> Step {
    Step::Calls(vec![(name, arguments)])
}

pub struct ToolModel {
    pub server: Server,
    key: Arc<AtomicU64>,
}

impl ToolModel {
    /// `script` gets the number of earlier turns in the conversation.
    pub fn start(script: impl Fn(usize, &Request) -> Step + Send + Sync + 'static) -> Self {
        let key = Arc::<AtomicU64>::default();
        let shared = key.clone();
        let server = Server::start(move |request| {
            let exchange = Exchange { request, key: shared.load(Ordering::Relaxed) };
            match exchange.earlier_turns() {
                Ok(turns) => exchange.reply(turns, script(turns, request)),
                Err(why) => Reply::new(400, json!({"error": {"message": why}})),
            }
        });
        Self { server, key }
    }

    /// It repeats the last of the `steps`.
    pub fn following(steps: Vec<Step>) -> Self {
        Self::start(move |turn, _| steps[turn.min(steps.len() - 1)].clone())
    }

    /// No earlier signature holds from now on.
    pub fn change_key(&self) {
        self.key.fetch_add(1, Ordering::Relaxed);
    }

    /// The results of tools in the latest request.
    pub fn results(&self) -> Vec<String> {
        let request = self.server.requests().pop().unwrap();
        let results = history(&request).iter().flat_map(results_in);
        results.map(|(_, text)| text.as_str().unwrap().to_owned()).collect()
    }
}

/// Why the stand-in would refuse `request`.
pub fn refusal(request: &Request) -> Option<&'static str> {
    Exchange { request, key: 0 }.earlier_turns().err()
}

fn history(request: &Request) -> &[Value] {
    request.json["messages"].as_array().or(request.json["input"].as_array()).unwrap()
}

fn blocks<'a>(item: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    item["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// What names each call in `item`. Ollama has no ids.
fn calls_in(item: &Value) -> Vec<&Value> {
    let listed = item["tool_calls"].as_array().into_iter().flatten();
    let listed = listed.map(|call| call.get("id").unwrap_or(&call["function"]["name"]));
    let own = (item["type"] == "function_call").then(|| &item["call_id"]);
    listed.chain(own).chain(blocks(item, "tool_use").map(|block| &block["id"])).collect()
}

fn results_in(item: &Value) -> Vec<(&Value, &Value)> {
    match (item["role"].as_str(), item["type"].as_str()) {
        (Some("tool"), _) => {
            vec![(item.get("tool_call_id").unwrap_or(&item["tool_name"]), &item["content"])]
        }
        (_, Some("function_call_output")) => vec![(&item["call_id"], &item["output"])],
        _ => blocks(item, "tool_result").map(|it| (&it["tool_use_id"], &it["content"])).collect(),
    }
}

fn is_strict(schema: &Value) -> bool {
    let Some(properties) = schema["properties"].as_object() else {
        return schema.get("items").is_none_or(is_strict);
    };
    schema["additionalProperties"] == false
        && schema["required"] == json!(Vec::from_iter(properties.keys()))
        && properties.values().all(is_strict)
}

struct Exchange<'a> {
    request: &'a Request,
    key: u64,
}

impl Exchange<'_> {
    /// Of all that comes before the item `end`.
    fn signature(&self, end: usize) -> String {
        let (body, mut hasher) = (&self.request.json, DefaultHasher::new());
        let signed = json!([self.key, body["system"], body["tools"], history(self.request)[..end]]);
        signed.to_string().hash(&mut hasher);
        format!("signed-{}", hasher.finish())
    }

    fn earlier_turns(&self) -> Result<usize, &'static str> {
        let body = &self.request.json;
        let tools = body["tools"].as_array().map_or(&[][..], Vec::as_slice);
        let schema = |tool: &Value| {
            let tool = tool.get("function").unwrap_or(tool);
            tool.get("parameters").unwrap_or(&tool["input_schema"]).clone()
        };
        let formats = [
            &body["response_format"],
            &body["format"],
            &body["text"],
            &body["output_config"]["format"],
        ];
        if body.get("tool_choice").is_some_and(|choice| choice != "auto") {
            return Err("a tool is forced");
        } else if !tools.is_empty() && formats.iter().any(|format| !format.is_null()) {
            return Err("a schema stands beside the tools");
        } else if !tools.iter().all(|tool| is_strict(&schema(tool))) {
            return Err("a strict schema has optional fields");
        }
        let (mut turns, mut open, mut is_in_a_turn) = (0, Vec::new(), false);
        for (index, item) in history(self.request).iter().enumerate() {
            let is_the_models = item["role"] == "assistant"
                || item["type"] == "reasoning"
                || item["type"] == "function_call";
            if is_the_models && !is_in_a_turn {
                if !open.is_empty() {
                    return Err("a call has no answer");
                } else if !item.to_string().contains(&self.signature(index)) {
                    return Err("a signature is lost, or the history has changed");
                }
                turns += 1;
            }
            is_in_a_turn = is_the_models;
            open.extend(calls_in(item));
            for (id, _) in results_in(item) {
                if open.is_empty() || open.remove(0) != id {
                    return Err("a result is out of order");
                }
            }
        }
        if open.is_empty() { Ok(turns) } else { Err("a call has no answer") }
    }

    fn reply(&self, turn: usize, step: Step) -> Reply {
        let (text, calls) = match step {
            Step::Calls(calls) => (String::new(), calls),
            Step::Text(text) => (text, Vec::new()),
            Step::Fails(reply) => return reply,
        };
        let signature = self.signature(history(self.request).len());
        let (tokens, has_calls) = (self.request.body.len() / 30 * 10, !calls.is_empty());
        let calls = calls.into_iter().enumerate().map(|(index, (name, arguments))| {
            let encoded = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            (format!("call-{turn}-{index}"), name, arguments, encoded)
        });
        let body = match self.request.route() {
            "/v1/responses" => {
                let mut output = vec![
                    json!({"type": "reasoning", "summary": [], "encrypted_content": signature}),
                ];
                output.extend(calls.map(|(id, name, _, arguments)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})));
                output.extend((!has_calls).then(|| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})));
                let usage = json!({"input_tokens": tokens, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 1000}});
                json!({"status": "completed", "error": null, "output": output, "usage": usage})
            }
            "/v1/messages" => {
                let mut content =
                    vec![json!({"type": "thinking", "thinking": "", "signature": signature})];
                content.extend(calls.map(|(id, name, input, _)| json!({"type": "tool_use", "id": id, "name": name, "input": input})));
                content.extend((!has_calls).then(|| json!({"type": "text", "text": text})));
                let usage = json!({"input_tokens": tokens, "output_tokens": 9, "cache_read_input_tokens": 1000});
                json!({"stop_reason": if has_calls { "tool_use" } else { "end_turn" }, "content": content, "usage": usage})
            }
            "/api/chat" => {
                let calls = calls.map(|(_, name, arguments, _)| json!({"function": {"name": name, "arguments": arguments}}));
                let message = json!({"role": "assistant", "content": text, "thinking": signature, "tool_calls": Vec::from_iter(calls)});
                json!({"done_reason": "stop", "message": message, "prompt_eval_count": tokens, "eval_count": 9})
            }
            _ => {
                let calls = calls.map(|(id, name, _, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}));
                let message = json!({"role": "assistant", "content": text, "reasoning_details": [{"signature": signature}], "tool_calls": Vec::from_iter(calls)});
                let choice = json!({"finish_reason": if has_calls { "tool_calls" } else { "stop" }, "message": message});
                let usage = json!({"prompt_tokens": tokens, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 1000}});
                json!({"choices": [choice], "usage": usage})
            }
        };
        Reply::new(200, body)
    }
}
