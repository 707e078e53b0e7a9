//! A conversation in which the model looks things up until it answers, within bounds.
//!
//! The history only grows, since providers sign what came before. No tool is ever forced, and their
//! list never changes: at a bound the model is asked in words.

use std::time::{Duration, Instant};

use serde_json::Value;
use werkrevisor_core::internal::text::count;
use werkrevisor_core::{CallFailure, Meter, Redacted, Redactor, Usd};

use crate::cache::CacheKey;
use crate::chat::{ChatModel, Form, Question, Tool, ToolResult, Turn, user_message};
use crate::completion::{Reply, ToolCall};
use crate::endpoint::Fault;
use crate::prompt::fenced;
use crate::service::{Answered, Order, unusable};
use crate::tokens;
use crate::tools::{self, SUBMIT, Tools};

const MAX_CALLS_PER_TURN: usize = 10;
const MAX_RESULT_BYTES: usize = 300_000;
/// A conversation has the time of so many calls, and then two turns to answer.
const TIMEOUTS: u32 = 3;

const REMINDER: &str = "That was no valid answer. Call `submit` with your answer now.";
const LAST_CALL: &str = "\nYou can look up nothing more. Call `submit` now, with what you know.\n";
const NO_ROOM: &str = "there is no room for this result";

/// An answer, and the bound that forced it.
pub(crate) struct Outcome<T> {
    pub(crate) answer: T,
    pub(crate) bound: Option<CallFailure>,
}

/// The model's answer as `read` understands it: with `tools` after a conversation, else at once.
pub(crate) async fn ask<T>(
    model: &ChatModel,
    question: Question<'_>,
    tools: Option<&Tools<'_>>,
    meter: &Meter,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<Outcome<T>, CallFailure> {
    let Some(tools) = tools else {
        return Ok(Outcome { answer: model.ask(question, meter, read).await?, bound: None });
    };
    let definitions = tools::definitions(question.schema.clone());
    let anew = |may_replay| Conversation {
        model,
        question: &question,
        definitions: &definitions,
        tools,
        may_replay,
        started: Instant::now(),
        history: Vec::new(),
        said: Vec::new(),
        unsent: Unsent::Nothing,
        written_bytes: 0,
        bound: None,
        paid: Vec::new(),
    };
    match anew(true).hold(&read).await {
        Err(End::ReplayRejected) => anew(false).hold(&read).await,
        outcome => outcome,
    }
    .map_err(|end| match end {
        End::Failed(failure) => failure,
        End::ReplayRejected => {
            CallFailure::Failed("the provider rejects its own earlier answers".into())
        }
    })
}

/// `fault` in the first call with tools, and the way out if they may be its cause.
pub(crate) fn of_first_turn(fault: Fault) -> CallFailure {
    let is_rejected = matches!(fault, Fault::Rejected(_));
    let names_them = |cause: &str| {
        ["tool", "function", "parameters"].iter().any(|it| cause.to_lowercase().contains(it))
    };
    match CallFailure::from(fault) {
        CallFailure::Failed(cause) if is_rejected || names_them(&cause) => {
            CallFailure::Failed(format!("{cause}; {WITHOUT_TOOLS}"))
        }
        other => other,
    }
}

pub(crate) const WITHOUT_TOOLS: &str = "if the model or server cannot call tools, set [llm] explore = false; OpenAI's own need api = \"responses\"";

enum End {
    Failed(CallFailure),
    /// The signatures in the cached turns no longer hold.
    ReplayRejected,
}

/// What answers the model's last turn.
enum Unsent {
    Nothing,
    Reminder,
    Results(Vec<ToolResult>),
}

struct Conversation<'a> {
    model: &'a ChatModel,
    question: &'a Question<'a>,
    definitions: &'a [Tool],
    tools: &'a Tools<'a>,
    may_replay: bool,
    started: Instant,
    history: Vec<Value>,
    /// Our texts in the history.
    said: Vec<String>,
    unsent: Unsent,
    /// Of the model's texts in it.
    written_bytes: usize,
    bound: Option<CallFailure>,
    /// They enter the cache with a valid answer. Else an ERROR would stick.
    paid: Vec<(CacheKey, Answered)>,
}

impl Conversation<'_> {
    async fn hold<T>(
        mut self,
        read: &impl Fn(&str) -> Result<T, String>,
    ) -> Result<Outcome<T>, End> {
        let max_turns = self.model.settings.max_turns.get();
        let (mut turns_left, mut was_reminded) = (max_turns, false);
        let mut flaw = String::new();
        while turns_left > 0 {
            if self.started.elapsed() > self.patience() {
                turns_left = turns_left.min(2);
            }
            if turns_left == 1 {
                self.hit(format!("{}; raise [llm] max_turns", count(max_turns as usize, "turn")));
            }
            turns_left -= 1;
            let reply = self.next_reply().await?;
            let mut submits = reply.calls.iter().filter(|call| call.name == SUBMIT);
            let answer = match (submits.next(), submits.next()) {
                (Some(submit), None) => read(&submit.arguments),
                (Some(_), Some(_)) => Err("it was submitted more than once".into()),
                (None, _) if reply.calls.is_empty() => read(&reply.text),
                (None, _) => Err("it went on looking things up when it had to answer".into()),
            };
            flaw = match answer {
                Ok(answer) => {
                    for (key, answered) in &self.paid {
                        self.model.service.keep(key, answered).await;
                    }
                    return Ok(Outcome { answer, bound: self.bound });
                }
                Err(flaw) => flaw,
            };
            if reply.calls.is_empty() && std::mem::replace(&mut was_reminded, true) {
                flaw = format!("it answers neither by `submit` nor as JSON; {WITHOUT_TOOLS}");
                break;
            }
            self.respond_to(reply, &flaw);
        }
        Err(End::Failed(unusable(&flaw)))
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.model.settings.timeout_seconds.get().into()) * TIMEOUTS
    }

    /// Only the first bound is named.
    fn hit(&mut self, bound: String) {
        self.bound.get_or_insert(CallFailure::Failed(format!(
            "the model had to answer before it was done, at the bound of {bound}"
        )));
    }

    fn respond_to(&mut self, reply: Reply, flaw: &str) {
        self.written_bytes += reply.bytes();
        // An empty message is refused in a history.
        if !(reply.calls.is_empty() && reply.text.is_empty()) {
            self.history.extend(reply.raw);
        }
        if reply.calls.is_empty() {
            self.unsent = Unsent::Reminder;
            return;
        }
        let settings = &self.model.settings;
        let context =
            tokens::bytes_for(settings.max_input_tokens.get(), settings.token_count_factor);
        let beside_results = self.question.prompt.bytes()
            + self.written_bytes
            + self.definitions.iter().map(Tool::bytes).sum::<usize>();
        let room = context.saturating_sub(beside_results);
        let bound = if room < MAX_RESULT_BYTES {
            "its context; raise [llm] max_input_tokens"
        } else {
            "300 kB of results"
        };
        let mut used: usize = self.said.iter().map(String::len).sum();
        let mut results = Vec::new();
        for (index, call) in reply.calls.into_iter().enumerate() {
            let redactor = self.tools.request.redactor;
            let result = match call.name.as_str() {
                SUBMIT => Err(format!("this answer is not usable: {flaw}")),
                _ if self.bound.is_some() => Err("nothing more can be looked up".into()),
                _ if index >= MAX_CALLS_PER_TURN => {
                    Err(format!("one turn has at most {MAX_CALLS_PER_TURN} calls; ask again"))
                }
                _ => self.tools.run(&call, room.saturating_sub(used)),
            };
            let tool_use = result.as_ref().ok().map(|(_, tool_use)| tool_use.clone());
            let mut result = tool_result(call, result.map(|(text, _)| text), redactor);
            match (used + result.text.as_str().len() <= room.min(MAX_RESULT_BYTES), tool_use) {
                (true, Some(tool_use)) => self.tools.request.meter.record_tool_use(tool_use),
                (true, None) => {}
                (false, _) => {
                    self.hit(bound.into());
                    result = if result.is_error {
                        result
                    } else {
                        tool_result(result.call, Err(NO_ROOM.into()), redactor)
                    };
                }
            }
            used += result.text.as_str().len();
            results.push(result);
        }
        self.unsent = Unsent::Results(results);
    }

    /// Takes one turn, from the cache if it is there.
    async fn next_reply(&mut self) -> Result<Reply, End> {
        let (model, meter) = (self.model, self.tools.request.meter);
        let (is_first, history_before, said_before) =
            (matches!(self.unsent, Unsent::Nothing), self.history.len(), self.said.len());
        loop {
            self.history.truncate(history_before);
            self.said.truncate(said_before);
            self.append_the_unsent();
            let said = Vec::from_iter(self.said.iter().map(String::as_str));
            let Question { purpose, prompt, .. } = *self.question;
            let turn = Turn {
                purpose,
                prompt,
                form: Form::Tools(self.definitions),
                history: &self.history,
                said: &said,
            };
            let order = model.order(&turn);
            let key = model.service.key(&order);
            let recalled = if self.may_replay { model.service.recall(&key).await } else { None };
            let is_too_late = match recalled {
                Some(answered) if !answered.was_too_late => {
                    meter.record(answered.as_cached(purpose));
                    return Ok(answered.reply);
                }
                // A rerun is quicker, and must still come to the same answer.
                recalled => recalled.is_some() || self.started.elapsed() > self.patience(),
            };
            if is_too_late && self.bound.is_none() {
                self.paid.push((key, Answered::too_late()));
                self.hit(format!("{} s; raise timeout_seconds", self.patience().as_secs()));
                continue;
            }
            if !is_first
                && self.bound.is_none()
                && let Err(bound) = self.afford_two_turns(&order).await
            {
                self.bound = Some(bound);
                continue;
            }
            let fault = match model.pay_for(&turn, &order, meter).await {
                Ok(answered) => {
                    let reply = answered.reply.clone();
                    self.paid.push((key, answered));
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            match fault {
                fault if is_first => return Err(End::Failed(of_first_turn(fault))),
                Fault::Rejected(_) if self.paid.is_empty() => return Err(End::ReplayRejected),
                Fault::TooLong(_) if self.drop_unsent_results() => {
                    self.hit("the server's context; lower [llm] max_input_tokens".into())
                }
                // A smaller prompt would only repeat all that was paid for.
                Fault::TooLong(cause) => return Err(End::Failed(CallFailure::Failed(cause))),
                fault => return Err(End::Failed(fault.into())),
            }
        }
    }

    fn append_the_unsent(&mut self) {
        match &self.unsent {
            Unsent::Nothing => {}
            Unsent::Reminder => {
                self.history.push(user_message(REMINDER));
                self.said.push(REMINDER.into());
            }
            Unsent::Results(results) => {
                let mut results = results.clone();
                // Some servers refuse a user's message right after a result.
                if let (Some(last), Some(_)) = (results.last_mut(), &self.bound) {
                    let note = Redacted::new(LAST_CALL.into(), self.tools.request.redactor);
                    last.text = Redacted::concat([last.text.clone(), note]);
                }
                self.history.extend(self.model.results(&results));
                self.said.extend(results.iter().map(|result| result.text.as_str().to_owned()));
            }
        }
    }

    /// Whether there were any. The server has not accepted them, so this changes no history.
    fn drop_unsent_results(&mut self) -> bool {
        let Unsent::Results(results) = &mut self.unsent else { return false };
        let mut had_any = false;
        for result in results.iter_mut().filter(|result| !result.is_error) {
            (*result, had_any) = (
                tool_result(result.call.clone(), Err(NO_ROOM.into()), self.tools.request.redactor),
                true,
            );
        }
        had_any
    }

    /// Else this turn has to bring the answer, or all before it were paid for in vain.
    async fn afford_two_turns(&self, order: &Order) -> Result<(), CallFailure> {
        let last = self.paid.last().map_or(Usd::ZERO, |(_, answered)| answered.cost);
        let one = self.model.service.least_cost(order).max(last);
        self.tools.request.meter.admit(one + one + last, Usd::ZERO).await.map(drop)
    }
}

fn tool_result(
    call: ToolCall,
    result: Result<String, String>,
    redactor: &dyn Redactor,
) -> ToolResult {
    let is_error = result.is_err();
    let text = match result {
        Ok(data) => fenced("RESULT", data, redactor),
        Err(cause) => Redacted::new(format!("Error: {cause}.\n"), redactor),
    };
    ToolResult { call, text, is_error }
}
