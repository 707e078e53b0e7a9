//! A cheap model that names the lines of a large file that matter for its change.
//!
//! Only checked numbers pass from it to the review model, never text.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use werkrevisor_core::{CallFailure, Purpose, RepoPath, ReviewRequest, Seen};

use crate::chat::{ChatModel, Question};
use crate::context::{Context, Material};
use crate::json_answer::{self, list_of, object_schema};
use crate::line_set::LineSet;
use crate::listing::Listing;
use crate::prompt::{Prompt, fenced};

const INSTRUCTIONS: &str = include_str!("prompts/excerpt.md");

/// A larger file gets the fixed window without a call.
const MAX_FILE_CHARS: usize = 400_000;

/// Selects for all files beyond the full-file limits at once. Returns those that it failed for.
pub(crate) async fn select(
    model: &ChatModel,
    request: &ReviewRequest<'_>,
    context: &mut Context<'_>,
) -> Vec<(RepoPath, CallFailure)> {
    let mut calls = Vec::new();
    for Material { redacted: file, text, in_full, is_small_prose_edit, selected, .. } in
        &mut context.files
    {
        let wanted = |text: &&String| {
            !(*in_full || *is_small_prose_edit || file.hunks().is_empty())
                && text.chars().count() <= MAX_FILE_CHARS
        };
        let Some(text) = text.as_ref().filter(wanted) else { continue };
        let listing = Listing::with_context(file, text, &LineSet::all(), Seen::Full);
        let line_count = text.lines().count();
        calls.push(async move {
            let lines = ask(model, request, &listing, line_count).await;
            lines.map(|lines| *selected = Some(lines)).err().map(|failure| (listing.path, failure))
        });
    }
    join_all(calls).await.into_iter().flatten().collect()
}

async fn ask(
    model: &ChatModel,
    request: &ReviewRequest<'_>,
    listing: &Listing,
    line_count: usize,
) -> Result<LineSet, CallFailure> {
    let max_lines = request.subject.config().excerpt.max_lines;
    let mut file = String::new();
    listing.write_to(&mut file, 1);
    let system = INSTRUCTIONS.replace("{max_lines}", &max_lines.to_string());
    let prompt = Prompt::new(system, fenced("FILE", file, request.redactor), request.redactor);
    let range =
        object_schema([("start", json!({"type": "integer"})), ("end", json!({"type": "integer"}))]);
    let schema = object_schema([("ranges", list_of(range, 40))]);
    let question = Question { purpose: Purpose::Excerpt, prompt: &prompt, schema };
    model.ask(question, request.meter, |answer| read(answer, line_count, max_lines)).await
}

/// The selected lines. One wrong number refuses the whole answer.
pub(crate) fn read(answer: &str, line_count: usize, max_lines: u32) -> Result<LineSet, String> {
    #[derive(Deserialize)]
    struct Selection {
        ranges: Vec<Range>,
    }
    #[derive(Deserialize)]
    struct Range {
        start: u32,
        end: u32,
    }
    let Selection { ranges } =
        json_answer::parse(answer).map_err(|_| "it is no list of line ranges")?;
    if !ranges
        .iter()
        .all(|range| (1..=range.end).contains(&range.start) && range.end as usize <= line_count)
    {
        return Err("it names lines that the file does not have".into());
    }
    let lines: LineSet = ranges.iter().map(|range| range.start..=range.end).collect();
    match lines.count() {
        count if count > max_lines.into() => {
            Err(format!("it has {count} lines, above [excerpt] max_lines"))
        }
        _ => Ok(lines),
    }
}
