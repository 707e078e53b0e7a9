//! Comments, threads, system notes and quick actions.

use serde_json::{Value, json};

use super::{GitLab, not_found, refusal, user};
use crate::Reply;
use crate::gate::stage::User;
use crate::gate::world::{Pull, Stamp, World};

const MAX_NOTE_CHARS: usize = 1_000_000;
const COMMANDS: [&str; 4] = ["/merge", "/approve", "/close", "/label"];

/// The threads, oldest first.
pub(super) fn discussions(pull: &Pull) -> Vec<Value> {
    let note = |stamp: Stamp, by: User, body: &str| {
        json!({
            "id": stamp.id, "type": null, "body": body, "author": user(by), "system": true,
            "created_at": stamp.at, "updated_at": stamp.at,
        })
    };
    let mut notes = Vec::new();
    for push in &pull.pushes[1..] {
        let body = format!("added 1 commit\n\n<ul><li>{} - Change</li></ul>", &push.commit[..8]);
        notes.push(note(push.stamp, push.by, &body));
    }
    for vote in &pull.votes {
        let body = if vote.approves { "approved this merge request" } else { "requested changes" };
        notes.push(note(vote.stamp, vote.by, body));
        let revoked = if vote.approves { vote.withdrawn } else { None };
        notes.extend(revoked.map(|stamp| note(stamp, vote.by, "unapproved this merge request")));
    }
    for comment in &pull.comments {
        let mut note = note(comment.stamp, comment.by, &comment.body);
        note["system"] = false.into();
        note["type"] = comment.anchor.as_ref().map(|_| "DiffNote").into();
        note["updated_at"] = json!(comment.edited.unwrap_or(comment.stamp).at);
        note["thread"] = comment.below.into();
        notes.push(note);
    }
    notes.sort_by_key(|note| note["id"].as_u64());
    let thread = |first: &Value| {
        let replies = notes.iter().filter(|note| note["thread"] == first["id"]);
        json!({ "id": format!("t{}", first["id"]), "notes": Vec::from_iter([first].into_iter().chain(replies)) })
    };
    notes.iter().filter(|note| note["thread"].is_null()).map(thread).collect()
}

pub(super) fn resolve(world: &mut World, thread: &str, body: &Value) -> Reply {
    let id = thread.strip_prefix('t').and_then(|id| id.parse().ok());
    let Some(comment) = id.and_then(|id| world.comment_mut(id)) else { return not_found() };
    comment.is_resolved = body["resolved"] == true;
    Reply::new(200, json!({ "id": thread }))
}

/// The path and the line of a position, if the diff has exactly that pair of numbers.
pub(super) fn anchor(world: &World, number: u64, position: &Value) -> Option<(String, u32)> {
    let pull = world.pull(number);
    let refs = super::diff_refs(world, pull);
    let is_whole = ["base_sha", "start_sha", "head_sha"].iter().all(|it| position[it] == refs[it])
        && position["position_type"] == "text"
        && position["old_path"].is_string();
    if !is_whole {
        return None;
    }
    let path = position["new_path"].as_str()?;
    let [old, new] = ["old_line", "new_line"].map(|it| position[it].as_u64().map(|n| n as u32));
    let is_in_diff = world.git.diff_lines(&pull.base, pull.head(), path).contains(&(old, new));
    Some((path.into(), new.or(old).filter(|_| is_in_diff)?))
}

impl GitLab {
    pub fn post_note(
        &mut self,
        world: &mut World,
        number: u64,
        body: &Value,
        anchor: Option<(String, u32)>,
    ) -> Reply {
        match self.run_commands(world, number, body) {
            Ok(text) => {
                let id = world.comment(User::Bot, number, &text, anchor).stamp.id;
                Reply::new(201, json!({ "id": id }))
            }
            Err(reply) => reply,
        }
    }

    pub(super) fn edit_note(
        &mut self,
        world: &mut World,
        number: u64,
        id: u64,
        body: &Value,
    ) -> Reply {
        match self.run_commands(world, number, body).map(|text| world.edit_comment(id, &text)) {
            Ok(Some(_)) => Reply::new(200, json!({ "id": id })),
            Ok(None) => not_found(),
            Err(reply) => reply,
        }
    }

    /// Runs the quick actions of a note. Gives the text that is kept, or the answer if none is.
    ///
    /// As in older versions, a block of code ends at the first line of three backticks.
    fn run_commands(
        &mut self,
        world: &mut World,
        number: u64,
        body: &Value,
    ) -> Result<String, Reply> {
        let text = body["body"].as_str().unwrap_or_default().replace('\r', "");
        if text.trim().is_empty() || text.chars().count() > MAX_NOTE_CHARS {
            return Err(refusal(400, "400 Bad request - Note is blank or too long"));
        }
        let (mut kept, mut is_code) = (Vec::new(), false);
        for line in text.lines() {
            is_code = if is_code { line != "```" } else { line.starts_with("```") };
            let name = line.split(' ').next().unwrap().to_lowercase();
            if is_code || !COMMANDS.contains(&name.as_str()) {
                kept.push(line);
                continue;
            }
            match name.as_str() {
                "/merge" => drop(world.merge(User::Bot, number)),
                "/approve" => {
                    let head = world.pull(number).head().to_owned();
                    world.vote(User::Bot, number, true, &head);
                }
                _ => {}
            }
            self.commands.push(name);
        }
        match kept.join("\n").trim_end() {
            "" => Err(Reply::new(202, json!({ "commands_changes": {} }))),
            text => Ok(text.into()),
        }
    }
}
