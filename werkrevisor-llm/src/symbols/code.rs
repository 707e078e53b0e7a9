//! Source files, and how close two of them are.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::Instant;

use werkrevisor_core::config::Config;
use werkrevisor_core::{Kind, PathList, RepoPath};

use super::language::Language;
use super::outline::Outline;

/// A larger file is not parsed.
pub(super) const MAX_BYTES: usize = 400_000;

static NOT_HANDWRITTEN: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "vendor/ vendored/ _vendor/ third_party/ node_modules/ site-packages/ dist/ generated/
         *.min.js *.bundle.js *.pb.go *_pb2.py *_pb2_grpc.py *.g.cs *.designer.cs *.generated.*",
    )
});

/// A source file at the head, or the old side of a changed one.
pub(super) struct Code {
    pub(super) path: RepoPath,
    pub(super) language: &'static Language,
    pub(super) text: String,
    pub(super) is_test: bool,
    /// The name that other files know it by.
    pub(super) module: String,
    line_starts: OnceLock<Vec<usize>>,
    outline: OnceLock<Option<Outline>>,
}

impl Code {
    /// None for a file of an unknown language, and for one that nobody on the project wrote.
    pub(super) fn new(path: &RepoPath, text: String, config: &Config) -> Option<Self> {
        let language = Self::language_of(path, config)?;
        if text.len() > MAX_BYTES || looks_generated(&text) {
            return None;
        }
        let stem = path.file_name().split('.').next().unwrap_or_default();
        let module = match stem {
            "mod" | "index" | "__init__" => folder_name(path),
            _ => stem,
        };
        Some(Self {
            path: path.clone(),
            language,
            text,
            is_test: Kind::of_path(path, &config.change_kinds) == Kind::Tests,
            module: module.to_owned(),
            line_starts: OnceLock::new(),
            outline: OnceLock::new(),
        })
    }

    /// The language of a file that is worth reading.
    pub(super) fn language_of(path: &RepoPath, config: &Config) -> Option<&'static Language> {
        let language = Language::of(path)?;
        (!config.paths.generated.contains(path) && !NOT_HANDWRITTEN.contains(path))
            .then_some(language)
    }

    pub(super) fn parse(&self, deadline: Instant) {
        self.outline.get_or_init(|| Outline::of(self.language, &self.text, deadline));
    }

    /// None unless the file was parsed with success.
    pub(super) fn outline(&self) -> Option<&Outline> {
        self.outline.get()?.as_ref()
    }

    pub(super) fn line_count(&self) -> u32 {
        self.line_starts().len() as u32
    }

    /// The line `number`, or nothing beyond the file.
    pub(super) fn line(&self, number: u32) -> &str {
        let starts = self.line_starts();
        let start = number.checked_sub(1).and_then(|index| starts.get(index as usize));
        let end = starts.get(number as usize).copied().unwrap_or(self.text.len());
        start.map_or("", |&start| &self.text[start..end])
    }

    /// The comments and annotations above the line `first`.
    pub(super) fn preamble(&self, first: u32) -> RangeInclusive<u32> {
        let belongs = |number: &u32| {
            let line = self.line(*number).trim_start();
            ["//", "/*", "*", "#", "@", "["].iter().any(|start| line.starts_with(start))
        };
        let mut last = first.saturating_sub(1);
        if self.line(last).trim().is_empty() && self.line(last.saturating_sub(1)).trim() == "*/" {
            last -= 1;
        }
        (1..=last).rev().take(80).take_while(belongs).last().unwrap_or(last + 1)..=last
    }

    /// How likely a name in this file means a namesake in `other`, from 0 to 1. `owner` is the
    /// type that has the namesake.
    pub(super) fn reach(&self, other: &Self, owner: Option<&str>) -> f64 {
        if self.language.family != other.language.family {
            return 0.0;
        }
        let outline = self.outline();
        let knows = |name: &str| outline.is_some_and(|it| it.knows(name));
        let imports_folder = outline.is_some_and(|it| it.imports(folder_name(&other.path)));
        let same_folder = self.path.folder() == other.path.folder();
        if self.path == other.path {
            1.0
        } else if knows(&other.module) || owner.is_some_and(knows) {
            if same_folder || imports_folder { 0.8 } else { 0.65 }
        } else if same_folder {
            if self.language.folder_is_package && owner.is_none() { 0.7 } else { 0.45 }
        } else if imports_folder {
            if owner.is_none() { 0.45 } else { 0.3 }
        } else {
            0.2
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(breaks).filter(|&at| at < self.text.len()).collect()
        })
    }
}

/// Parses `files` on several cores.
pub(super) fn parse_all(files: &[&Code], deadline: Instant) {
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get).min(8);
    let share = |first: usize| {
        for file in files.iter().skip(first).step_by(threads) {
            file.parse(deadline);
        }
    };
    thread::scope(|scope| {
        for first in 1..threads.min(files.len()) {
            // The files of a thread that does not start are parsed below.
            let _ = thread::Builder::new().spawn_scoped(scope, move || share(first));
        }
        share(0);
    });
    for file in files {
        file.parse(deadline);
    }
}

fn folder_name(path: &RepoPath) -> &str {
    path.folder().rsplit('/').next().unwrap_or_default()
}

fn looks_generated(text: &str) -> bool {
    let is_minified = text.len() > 1000 && text.len() > 200 * text.lines().count();
    let marks = ["@generated", "DO NOT EDIT", "<auto-generated"];
    is_minified || text.lines().take(5).any(|line| marks.iter().any(|mark| line.contains(mark)))
}
