//! Selects context by the syntax tree: what encloses a change, what it uses, and what uses it.
//!
//! The changed lines give [`clues`]. A text [`search`] finds the unchanged files that are worth
//! parsing. The clues lead to scored [`passages`], and the [`choice`] takes the best of them for
//! about what the fixed window would have cost. The limits are counts, so the same change
//! gives the same prompt, unless broken code holds up the parser until [`MAX_PARSING_TIME`].

mod choice;
mod clues;
mod code;
mod language;
mod outline;
mod parsing;
mod passages;
mod search;
mod surroundings;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use werkrevisor_core::internal::config::Select;
use werkrevisor_core::{FileStatus, Kind, ReviewRequest, Side, Snapshot};

use self::choice::{Budget, Shelf};
use self::clues::Clue;
use self::code::Code;
use self::passages::Library;
use crate::context::{Context, Material};
use crate::line_set::LineSet;
use crate::listing::Listing;
use crate::prompt::Frame;

/// Changed files beyond these limits keep the fixed window. Both sides of a file count.
const MAX_CHANGED_FILES: usize = 200;
const MAX_CHANGED_BYTES: usize = 1_500_000;
/// Far more than sound code takes within the other limits.
const MAX_PARSING_TIME: Duration = Duration::from_secs(20);

/// A change whose files all go in full saves nothing on the window, and still gets this much.
const MIN_BUDGET_BYTES: usize = 1200;
/// So much of the window's cost is spent. The rest pays for the changes that get the minimum.
const PERCENT_OF_WINDOW: usize = 75;

/// A changed file that could be parsed.
struct Changed {
    /// Its index among the files of the context.
    material: usize,
    /// Its text at the head, or the last one if it is deleted.
    code: Code,
    is_deleted: bool,
    added: LineSet,
    clues: Vec<Clue>,
}

impl Changed {
    /// How much its context counts beside that of other files.
    fn weight(&self) -> f64 {
        if self.code.is_test { 0.5 } else { 1.0 }
    }

    /// How much a passage of `file` counts for it.
    fn interest_in(&self, file: &Code) -> f64 {
        if file.is_test && !self.code.is_test { 0.3 } else { 1.0 }
    }
}

/// The changed files, with a selection by symbols if the config asks for it.
pub(crate) fn context<'a>(request: &ReviewRequest<'a>) -> Context<'a> {
    let mut context = Context::of_files(request);
    if request.subject.config().excerpt.select == Select::Symbols && !request.holds_secret {
        select(request, &mut context);
    }
    context
}

/// Replaces the fixed window of each file that can be parsed, and adds lines of unchanged files.
fn select(request: &ReviewRequest<'_>, context: &mut Context<'_>) {
    let deadline = Instant::now() + MAX_PARSING_TIME;
    let changed = parse_changed(request, context, deadline);
    if changed.is_empty() {
        return;
    }
    let Some(budget) = leave_the_window(request, context, &changed) else { return };
    let found = search::search(request, &changed, deadline);
    let library = Library::new(&changed, &found.files, &found.spread);

    let margin = request.subject.config().excerpt.context_lines;
    let (mut offers, mut shelves) = (Vec::new(), Vec::new());
    for (index, origin) in changed.iter().enumerate() {
        let Material { file, selected, .. } = &context.files[origin.material];
        let mut passages = library.follow(origin);
        let mut given = LineSet::all();
        if selected.is_some() {
            passages.extend(surroundings::of(origin, file, index));
            let hunks = file.hunks().iter().map(|hunk| hunk.range(Side::New));
            let hunks = hunks.map(|lines| lines.start..=lines.end.saturating_sub(1));
            given = LineSet::around_changes(file, margin).union(&hunks.collect());
        }
        passages.iter_mut().for_each(|passage| passage.score *= origin.weight());
        offers.push(passages);
        shelves.push(Shelf::new(&origin.code, given));
    }
    shelves.extend(found.files.iter().map(|file| Shelf::new(file, LineSet::default())));
    choice::choose(&offers, &mut shelves, &budget);

    let mut chosen = shelves.iter().map(Shelf::chosen);
    for (origin, lines) in changed.iter().zip(&mut chosen) {
        if let Some(selected) = &mut context.files[origin.material].selected {
            *selected = lines;
        }
    }
    for (file, lines) in found.files.iter().zip(chosen).filter(|(_, lines)| lines.count() > 0) {
        // As a whole, since a part of a secret may not look like one.
        let text = request.redactor.redact(&file.text);
        context.related.push(Listing::unchanged(file.path.clone(), &text, &lines));
    }
}

/// Gives the `changed` files an empty selection, and returns what may be spent on filling it. If
/// not even that fits the model, the context stays as it is.
fn leave_the_window(
    request: &ReviewRequest<'_>,
    context: &mut Context<'_>,
    changed: &[Changed],
) -> Option<Budget> {
    let bytes = |context: &Context<'_>| context.listings(None).iter().map(Listing::bytes).sum();
    let with_window: usize = bytes(context);
    for origin in changed {
        let material = &mut context.files[origin.material];
        material.selected = (material.text.is_some() && !material.in_full).then(LineSet::default);
    }
    let bare = bytes(context);
    let Some(room) = Frame::of_review(request).room().checked_sub(bare) else {
        context.files.iter_mut().for_each(|material| material.selected = None);
        return None;
    };
    let saved = with_window.saturating_sub(bare);
    Some(Budget {
        // What a passage costs is an estimate, and must not push the prompt down the ladder.
        bytes: (saved * PERCENT_OF_WINDOW / 100).max(MIN_BUDGET_BYTES).min(room / 10 * 9),
        lines: request.subject.config().excerpt.max_lines as usize,
    })
}

fn parse_changed(
    request: &ReviewRequest<'_>,
    context: &Context<'_>,
    deadline: Instant,
) -> Vec<Changed> {
    let config = request.subject.config();
    let mut materials = Vec::from_iter(context.files.iter().enumerate());
    materials.retain(|(_, it)| !it.file.hunks().is_empty());
    materials
        .sort_by_key(|(_, it)| (it.file.kind() != Kind::Main, it.in_full || it.text.is_none()));

    let mut room = MAX_CHANGED_BYTES;
    let mut sides = Vec::new();
    for (index, Material { file, text, .. }) in materials {
        let is_deleted = file.status == FileStatus::Deleted;
        let has_two_sides = text.is_some() && file.removed() > 0;
        let side = if is_deleted { Side::Old } else { Side::New };
        let text = text.clone().or_else(|| file.whole_text(side));
        let Some(code) = text.and_then(|text| Code::new(&file.path, text, config)) else {
            continue;
        };
        if code.text.len() > room || sides.len() == MAX_CHANGED_FILES {
            continue;
        }
        room -= code.text.len();
        let old = match file.path_on(Side::Old) {
            // Redacted like the head, so that a marker is no change.
            Some(path) if has_two_sides => {
                let text = request.redacted_text(Snapshot::MergeBase, path).ok();
                let text = text.filter(|text| text.len() <= room.min(code::MAX_BYTES));
                text.and_then(|text| Code::new(path, text, config))
            }
            _ => None,
        };
        room = room.saturating_sub(old.as_ref().map_or(0, |old| old.text.len()));
        sides.push((index, is_deleted, code, old));
    }
    let all = sides.iter().flat_map(|(_, _, code, old)| std::iter::once(code).chain(old));
    code::parse_all(&Vec::from_iter(all), deadline);

    let parsed = sides.into_iter().filter(|(_, _, code, _)| code.outline().is_some());
    let changed = parsed.map(|(material, is_deleted, code, old)| {
        let file = context.files[material].file.change();
        let clues = match is_deleted {
            true => clues::of(file, Some(&code), None),
            false => clues::of(file, old.as_ref(), Some(&code)),
        };
        Changed { material, code, is_deleted, added: clues::changed_lines(file, Side::New), clues }
    });
    changed.collect()
}
