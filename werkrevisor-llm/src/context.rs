//! How much of each file the model gets beside its diff.

use werkrevisor_core::{
    File, FileChange, FileStatus, Kind, LineKind, ReadError, Reduction, RepoPath, ReviewRequest,
    Seen,
};

use crate::line_set::LineSet;
use crate::listing::{Listing, bytes};
use crate::split::split;

/// The steps of context for one call, from the most to the least.
pub(crate) const LADDER: [Option<Reduction>; 3] =
    [None, Some(Reduction::FixedWindow), Some(Reduction::DiffOnly)];

/// A file is long from this size on, and an edit small below a tenth of its lines.
const LONG_FILE_BYTES: usize = 8000;

/// The files for the model, with all that was collected around them.
pub(crate) struct Context<'a> {
    pub(crate) files: Vec<Material<'a>>,
    /// Lines of unchanged files that the change bears on.
    pub(crate) related: Vec<Listing>,
    pub(crate) unreadable: Vec<(RepoPath, ReadError)>,
    window: u32,
    margin_of_selection: u32,
}

/// One changed file.
pub(crate) struct Material<'a> {
    pub(crate) file: File<'a>,
    /// Its change as a model may see it.
    pub(crate) redacted: &'a FileChange,
    /// Its redacted text at the head, if there is more of it than the diff shows and it is at hand.
    pub(crate) text: Option<String>,
    /// Whether it is within the full-file limits.
    pub(crate) in_full: bool,
    /// Whether a few lines of prose change in a long file, for which the fixed window is enough.
    pub(crate) is_small_prose_edit: bool,
    /// The lines that stand in for the fixed window.
    pub(crate) selected: Option<LineSet>,
}

impl<'a> Context<'a> {
    /// The diff, with nothing around it.
    pub(crate) fn of_diff(request: &ReviewRequest<'a>) -> Self {
        let config = request.subject.config();
        let files = request.subject.files().filter(|file| file.needs_model());
        let files = files
            .map(|file| Material {
                file,
                redacted: request.redacted(file.change()),
                text: None,
                in_full: false,
                is_small_prose_edit: false,
                selected: None,
            })
            .collect();
        let (window, margin_of_selection) =
            (config.review.excerpt_context_lines, config.excerpt.context_lines);
        Self { files, related: Vec::new(), unreadable: Vec::new(), window, margin_of_selection }
    }

    /// Reads the changed files, and gives those within the limits a place in full.
    pub(crate) fn of_files(request: &ReviewRequest<'a>) -> Self {
        let config = request.subject.config();
        let mut context = Self::of_diff(request);
        let Self { files, unreadable, .. } = &mut context;
        let mut wanted: Vec<_> = files.iter_mut().filter(|it| has_more_to_show(it.file)).collect();
        for material in &mut wanted {
            match request.redacted_head(&material.file.path) {
                Ok(text) => {
                    material.is_small_prose_edit = is_small_prose_edit(material.file, &text);
                    material.text = Some(text);
                }
                Err(error @ ReadError::Failed(_)) => {
                    unreadable.push((material.file.path.clone(), error))
                }
                Err(_) => {}
            }
        }

        // The product's code first, and small files before large ones, so that most are whole.
        let chars =
            |it: &Material<'_>| it.text.as_ref().map_or(usize::MAX, |text| text.chars().count());
        wanted.sort_by_cached_key(|it| (it.file.kind() != Kind::Main, chars(it)));
        let mut room = config.review.max_full_files_total_chars as usize;
        for material in wanted.into_iter().filter(|it| !it.is_small_prose_edit) {
            let chars = chars(material);
            material.in_full = chars <= room.min(config.review.max_full_file_chars as usize);
            room -= if material.in_full { chars } else { 0 };
        }
        context
    }

    /// Whether a selection is part of the whole context.
    pub(crate) fn has_selection(&self) -> bool {
        !self.related.is_empty() || self.files.iter().any(|it| it.selected.is_some())
    }

    /// The listings of each call: one with the most context that fits `room`, else the diff in parts.
    pub(crate) fn calls_within(&self, room: usize) -> Vec<Vec<Listing>> {
        let fitting =
            LADDER.into_iter().map(|step| self.listings(step)).find(|it| bytes(it) <= room);
        let in_parts = || split(self.listings(Some(Reduction::DiffOnly)), room).batches;
        let mut calls = fitting.map_or_else(in_parts, |listings| vec![listings]);
        calls.retain(|listings| !listings.is_empty());
        calls
    }

    /// The listings with the whole context, or on a lower step of the ladder.
    pub(crate) fn listings(&self, reduction: Option<Reduction>) -> Vec<Listing> {
        let listing = |material: &Material<'_>| {
            let file = material.redacted;
            let text = match &material.text {
                Some(text) if reduction < Some(Reduction::DiffOnly) => text,
                _ => return Listing::of_diff(file),
            };
            let around = |margin| LineSet::around_changes(file, margin);
            let (shown, seen) = match (reduction, &material.selected) {
                (None, _) if material.in_full => (LineSet::all(), Seen::Full),
                _ if file.hunks().is_empty() => return Listing::of_diff(file),
                (None, Some(selected)) => {
                    (around(self.margin_of_selection).union(selected), Seen::Excerpt)
                }
                _ => (around(self.window), Seen::Excerpt),
            };
            Listing::with_context(file, text, &shown, seen)
        };
        let related = if reduction.is_none() { self.related.clone() } else { Vec::new() };
        self.files.iter().map(listing).chain(related).collect()
    }
}

fn is_small_prose_edit(file: File<'_>, text: &str) -> bool {
    let is_comment = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().is_none_or(|first| matches!(first, "//" | "///" | "//!" | "#" | "*" | "--"))
    };
    let mut changed = file.lines().filter(|line| line.kind != LineKind::Context);
    let count = (file.added() + file.removed()) as usize;
    text.len() >= LONG_FILE_BYTES
        && (1..text.lines().count() / 10).contains(&count)
        && (file.kind() == Kind::Docs || changed.all(|line| is_comment(line.text)))
}

/// An added or deleted file is all in its diff. One that only moves is of no interest, unless its
/// content gets a new role by that.
fn has_more_to_show(file: File<'_>) -> bool {
    let gets_a_new_role = || {
        let generated = &file.config().paths.generated;
        file.old_mode != file.new_mode
            || file.old_path.as_ref().is_some_and(|old| {
                old.extension() != file.path.extension() || generated.contains(old)
            })
    };
    !matches!(file.status, FileStatus::Added | FileStatus::Deleted)
        && (!file.hunks().is_empty() || gets_a_new_role())
}
