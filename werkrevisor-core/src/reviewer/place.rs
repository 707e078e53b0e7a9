//! Checking a finding against the code, and giving it an id.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use crate::checks::{Found, Remark, Weight};
use crate::text::{shorten, squeeze};
use crate::{
    Finding, FindingSource, ModelFinding, Recheck, RepoPath, ReviewRequest, Severity, Side, Verdict,
};

/// A quote may stand this many lines beside the reported ones: models count a little loosely.
const QUOTE_SLACK: u32 = 2;
/// What is kept of the texts of a finding from the checks.
const MAX_CLAUSE_CHARS: usize = 400;
const MAX_PARAGRAPH_CHARS: usize = 1500;

/// The known lines of one file on one side, redacted like the text that the model got.
#[derive(Default)]
pub(crate) struct Code(BTreeMap<u32, String>);

impl Code {
    fn load(request: &ReviewRequest<'_>, path: &RepoPath, side: Side) -> Self {
        let changed = request.subject.change().file_named(path);
        let Some(path) = changed.map_or(Some(path), |file| file.path_on(side)) else {
            return Self::default();
        };
        let mut lines = BTreeMap::new();
        let mut add = |first: u32, text: &str| {
            lines.extend((first..u32::MAX).zip(text.lines().map(str::to_owned)));
        };
        match request.redacted_text(side.into(), path) {
            Ok(text) => add(1, &text),
            Err(_) => {
                for hunk in changed.iter().flat_map(|file| request.redacted(file).hunks()) {
                    add(hunk.range(side).start, &hunk.text(side));
                }
            }
        }
        Self(lines)
    }

    /// The known lines within `margin` of `lines`, with their numbers.
    pub(crate) fn around(
        &self,
        lines: &RangeInclusive<u32>,
        margin: u32,
    ) -> impl Iterator<Item = (u32, &str)> + use<'_> {
        let last = lines.end().saturating_add(margin);
        let from_first = self.0.range(lines.start().saturating_sub(margin)..);
        from_first
            .map(|(number, text)| (*number, text.as_str()))
            .take_while(move |(n, _)| *n <= last)
    }

    /// Those lines without their white space, which neither a quote nor an id depends on.
    fn squeezed(&self, lines: &RangeInclusive<u32>, margin: u32) -> String {
        self.around(lines, margin).map(|(_, text)| squeeze(text)).collect()
    }

    fn fits(&self, lines: &RangeInclusive<u32>, quote: Option<&str>, slack: u32) -> bool {
        let exist = [lines.start(), lines.end()].iter().all(|line| self.0.contains_key(line));
        let code = self.squeezed(lines, slack);
        // A model may copy our line numbers and diff markers, and leave out parts with an ellipsis.
        let is_margin = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '|' | ':');
        let parts = quote.unwrap_or_default().lines().flat_map(|line| line.split('…'));
        let mut parts = parts.flat_map(|part| part.split("...")).map(squeeze);
        !lines.is_empty()
            && exist
            && parts.all(|part| code.contains(part.trim_start_matches(is_margin)))
    }
}

/// Turns what the model or a rule states into findings.
pub(crate) struct Placer<'a> {
    request: &'a ReviewRequest<'a>,
    files: HashMap<(RepoPath, Side), Code>,
    ids_given: HashMap<String, u32>,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(request: &'a ReviewRequest<'a>) -> Self {
        Self { request, files: HashMap::new(), ids_given: HashMap::new() }
    }

    pub(crate) fn code(&mut self, path: &RepoPath, side: Side) -> &Code {
        let load = || Code::load(self.request, path, side);
        self.files.entry((path.clone(), side)).or_insert_with(load)
    }

    /// The finding, not yet coloured.
    pub(crate) fn place(&mut self, stated: ModelFinding) -> Finding {
        let ModelFinding {
            severity,
            title,
            detail,
            next,
            mut suggestion,
            path,
            side,
            start_line,
            end_line,
            quote,
        } = stated;
        let path = path.map(|path| self.without_diff_prefix(path));
        let severity = severity.filter(|severity| severity.is_of_review());
        let end_line = end_line.or(start_line);
        let code_at_fault =
            path.as_ref().zip(start_line.zip(end_line)).and_then(|(path, (a, b))| {
                let code = self.code(path, side);
                let fits = |slack| code.fits(&(a..=b), quote.as_deref(), slack);
                // It would replace the lines beside those that were meant.
                suggestion.take_if(|_| fits(QUOTE_SLACK) && !fits(0));
                fits(QUOTE_SLACK).then(|| code.squeezed(&(a..=b), 0))
            });
        let anchor = code_at_fault.clone().or_else(|| quote.as_deref().map(squeeze));
        let redact = |text: String| self.request.redactor.redact(&text).into_owned();
        let (title, detail) = (redact(title), redact(detail));
        let (evidence, next) = (quote.map(redact), next.map(redact));
        let suggestion = suggestion.map(redact);
        Finding {
            id: self.id(path.as_ref(), &title, &anchor.unwrap_or_default()),
            source: FindingSource::Model,
            check: None,
            code: None,
            claim: None,
            by_model: false,
            severity: severity.unwrap_or(Severity::Medium),
            severity_unknown: severity.is_none(),
            verdict: Verdict::Yellow,
            title,
            evidence,
            detail,
            next,
            suggestion,
            path,
            side,
            start_line,
            end_line,
            unplaced: code_at_fault.is_none(),
            judgment: None,
        }
    }

    pub(crate) fn place_recheck(&self, stated: Recheck) -> Recheck {
        let cut = |text: &str| {
            shorten(&self.request.redactor.redact(text), MAX_CLAUSE_CHARS).into_owned()
        };
        let path =
            stated.path.map(|path| cut(self.without_diff_prefix(path).as_str()).as_str().into());
        Recheck { why: cut(&stated.why), path, ..stated }
    }

    /// The one way to a finding from the checks, for rules and the model alike.
    pub(crate) fn place_found(&mut self, found: Found) -> Finding {
        let (verdict, severity) = (found.verdict(), found.remark.weight.severity());
        let Found { remark, code, claim, by_model } = found;
        let Remark { check, title, evidence, weight, path, side, line } = remark;
        let path = path.map(|path| self.without_diff_prefix(path));
        let line = if path.is_some() { line } else { None };
        let code_at_fault = path.as_ref().and_then(|path| {
            let code = self.code(path, side);
            match line.map(|line| line..=line) {
                Some(line) => code.fits(&line, None, 0).then(|| code.squeezed(&line, 0)),
                None => (!code.0.is_empty()).then(String::new),
            }
        });
        let unplaced = path.is_some() && code_at_fault.is_none();
        let (detail, next) = match weight {
            Weight::Info => (None, None),
            Weight::Warn { detail, next } => (detail, next),
            Weight::Critical { detail, next } => (Some(detail), Some(next)),
        };
        // Redacted before it is cut, or the start of a secret could slip through.
        let redactor = self.request.redactor;
        let cut = |text: &str, max_chars| shorten(&redactor.redact(text), max_chars).into_owned();
        let title = cut(&title, MAX_CLAUSE_CHARS);
        // A rule's title names all that it is about, whatever the code at its place becomes.
        let anchor = if by_model { code_at_fault.unwrap_or_default() } else { String::new() };
        let anchor = format!("{} {anchor}", code.unwrap_or("info"));
        Finding {
            id: self.id(if unplaced { None } else { path.as_ref() }, &title, &anchor),
            source: FindingSource::Check,
            check: Some(check),
            code: code.map(str::to_owned),
            claim,
            by_model,
            severity,
            severity_unknown: false,
            verdict,
            title,
            evidence: Some(cut(&evidence, MAX_PARAGRAPH_CHARS)).filter(|it| !it.is_empty()),
            detail: cut(&detail.unwrap_or_default(), MAX_PARAGRAPH_CHARS),
            next: next.map(|next| cut(&next, MAX_CLAUSE_CHARS)),
            suggestion: None,
            path: path.map(|path| match cut(path.as_str(), MAX_CLAUSE_CHARS) {
                cut if unplaced => cut.as_str().into(),
                _ => path,
            }),
            side,
            start_line: line,
            end_line: line,
            unplaced,
            judgment: None,
        }
    }

    /// Models that were trained on diffs write `b/src/x` for `src/x`.
    fn without_diff_prefix(&self, path: RepoPath) -> RepoPath {
        let is_changed = |path: &RepoPath| self.request.subject.change().file_named(path).is_some();
        let stripped = ["a/", "b/"].iter().find_map(|prefix| path.as_str().strip_prefix(prefix));
        stripped
            .map(RepoPath::from)
            .filter(|stripped| !is_changed(&path) && is_changed(stripped))
            .unwrap_or(path)
    }

    /// Line numbers stay out of the id, because an unrelated push moves them.
    fn id(&mut self, path: Option<&RepoPath>, title: &str, anchor: &str) -> String {
        let path = path.map_or("", RepoPath::as_str);
        let id =
            format!("{:.12}", crate::text::digest(&[path, &squeeze(title).to_lowercase(), anchor]));
        match self.ids_given.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => id,
            count => format!("{id}-{count}"),
        }
    }
}
