//! The facts that rules and models work from.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use crate::config::paths::builtin;
use crate::config::{self, Config, ConfigError, HostConfig, RepositoryConfig, StrayKey};
use crate::source::{Files, Text};
use crate::{
    BinaryFormat, Change, Content, FileChange, FileMode, Kind, ReadError, RepoPath, Side, Snapshot,
    Source,
};

/// A change with the config that governs it and what is known about each file.
#[derive(Debug)]
pub struct Subject {
    change: Change,
    config: Config,
    base_config: Result<RepositoryConfig, ConfigError>,
    facts: Vec<Facts>,
    repository: Repository,
}

struct Repository(Arc<dyn Source>);

impl std::fmt::Debug for Repository {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

#[derive(Debug)]
struct Facts {
    kind: Kind,
    old_kind: Option<Kind>,
    /// The whole text of the old and the new side, where a rule asked for it.
    texts: [Option<Result<Arc<Text>, ReadError>>; 2],
    remembered: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Subject {
    /// Reads the repository's config at the tip of the base branch, and sorts the files by it.
    pub(crate) fn new(change: Change, host: &HostConfig, source: &Arc<dyn Source>) -> Self {
        let (config, base_config) = match governing_config(host, &**source) {
            Ok((config, file)) => (config, Ok(file)),
            Err(error) => (host.config().clone(), Err(error)),
        };
        let kind_of = |path: &RepoPath| Kind::of_path(path, &config.change_kinds);
        let facts = change.files.iter().map(|file| Facts {
            kind: kind_of(&file.path),
            old_kind: file.old_path.as_ref().map(kind_of),
            texts: [None, None],
            remembered: Mutex::default(),
        });
        let facts = facts.collect();
        Self { change, config, base_config, facts, repository: Repository(source.clone()) }
    }

    /// Loads the whole text on `side` of each file that is `needed`, in one batch.
    pub(crate) fn load_texts(
        &mut self,
        side: Side,
        files: &Files,
        needed: impl Fn(File<'_>) -> bool,
    ) {
        let wanted = self.files().enumerate().filter(|(_, file)| needed(*file));
        let wanted: Vec<usize> = wanted.map(|(index, _)| index).collect();
        let mut unread = Vec::new();
        for index in wanted {
            let file = &self.change.files[index];
            let text = &mut self.facts[index].texts[side as usize];
            if file.path_on(side).is_some_and(|path| path.as_str() == config::REPOSITORY_FILE)
                && let Ok(config) = RepositoryConfig::read_text(&*files.source, side.into())
            {
                *text = Some(Ok(Text::new(config)));
            } else if let Some(whole) = files.in_diff(file, side) {
                *text = Some(Ok(whole));
            } else {
                unread.extend(file.path_on(side).map(|path| (index, path)));
            }
        }
        files.load(side.into(), unread.iter().map(|(_, path)| *path).collect());
        for (index, path) in unread {
            self.facts[index].texts[side as usize] = Some(files.text(side.into(), path));
        }
    }

    /// The change.
    pub fn change(&self) -> &Change {
        &self.change
    }

    /// The config that governs this review.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The keys without effect in the base branch's config, or why all of it is unusable.
    #[doc(hidden)]
    pub fn base_config(&self) -> Result<&[StrayKey], &ConfigError> {
        self.base_config.as_ref().map(RepositoryConfig::stray_keys)
    }

    /// Any file, for a rule that follows references or reads larger ones than others do.
    #[doc(hidden)]
    pub fn read(&self, side: Side, path: &RepoPath, max_bytes: usize) -> Result<String, ReadError> {
        self.repository.0.read_one(side.into(), path, max_bytes)
    }

    /// The changed files.
    pub fn files(&self) -> impl ExactSizeIterator<Item = File<'_>> + Clone {
        let files = self.change.files.iter().zip(&self.facts);
        files.map(|(change, facts)| File { change, facts, config: &self.config })
    }

    /// The kind of the whole change; none if it is empty.
    pub fn kind(&self) -> Option<Kind> {
        Kind::of_change(self.files().flat_map(File::kinds))
    }
}

fn governing_config(
    host: &HostConfig,
    source: &dyn Source,
) -> Result<(Config, RepositoryConfig), ConfigError> {
    match RepositoryConfig::read_text(source, Snapshot::BaseTip) {
        Ok(text) => {
            let file = RepositoryConfig::parse(&text)?;
            Ok((host.over(&file)?, file))
        }
        Err(ReadError::NotFound | ReadError::NoRepository) => {
            Ok((host.config().clone(), RepositoryConfig::default()))
        }
        Err(error) => Err(ConfigError::new(config::REPOSITORY_FILE, None, error.to_string())),
    }
}

/// A changed file with what is known about it. It derefs to its [`FileChange`].
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    change: &'a FileChange,
    facts: &'a Facts,
    config: &'a Config,
}

impl<'a> File<'a> {
    /// The file's change, for as long as the subject lives.
    pub fn change(self) -> &'a FileChange {
        self.change
    }

    /// The config that governs this review.
    pub fn config(self) -> &'a Config {
        self.config
    }

    /// The added lines with their numbers at the head, for as long as the subject lives.
    pub fn added_lines(self) -> impl Iterator<Item = (u32, &'a str)> {
        self.change.added_lines()
    }

    /// The kind of its path.
    pub fn kind(self) -> Kind {
        self.facts.kind
    }

    /// The kind of each of its [names](FileChange::names).
    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        std::iter::once(self.facts.kind).chain(self.facts.old_kind)
    }

    /// The whole text on `side`, if a rule [needs](crate::Rule::needs) it and it could be read.
    pub fn text(self, side: Side) -> Option<&'a str> {
        Some(&self.facts.texts[side as usize].as_ref()?.as_ref().ok()?.real)
    }

    /// What `find` gives, once for each type. A rule asks the same in `needs` and in `check`.
    #[doc(hidden)]
    pub fn remembered<T: Any + Copy + Send>(self, find: impl FnOnce() -> T) -> T {
        let known = || self.facts.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = known().iter().find_map(|it| it.downcast_ref().copied());
        earlier.unwrap_or_else(|| {
            let found = find();
            known().push(Box::new(found));
            found
        })
    }

    /// Why a text that a rule needs is not at hand.
    pub fn read_error(self, side: Side) -> Option<&'a ReadError> {
        self.facts.texts[side as usize].as_ref()?.as_ref().err()
    }

    /// Whether it is a binary image or font, by its name and, where known, its first bytes.
    ///
    /// A script can begin with any bytes, so a file that becomes executable is neither.
    pub fn is_media(self) -> bool {
        let becomes_executable =
            self.new_mode == Some(FileMode::Executable) && self.old_mode != self.new_mode;
        matches!(self.content, Content::Binary(format) if format != BinaryFormat::Other)
            && !becomes_executable
            && self.names().all(builtin::has_media_extension)
    }

    /// Whether its name says that it is an image or a font.
    #[doc(hidden)]
    pub fn has_media_name(self) -> bool {
        builtin::has_media_extension(&self.path)
    }

    /// Whether it needs no review by a model: a lock file, an image, a font or a generated file.
    pub(crate) fn is_exempt(self) -> bool {
        let generated = &self.config.paths.generated;
        let is_link = self.has_mode(FileMode::Symlink) || self.has_mode(FileMode::Submodule);
        let by_name = || self.names().all(|p| builtin::is_lock_file(p) || generated.contains(p));
        !is_link && (self.is_media() || by_name())
    }

    /// Whether a model is to read its diff.
    pub fn needs_model(self) -> bool {
        matches!(self.content, Content::Text(_)) && !self.is_exempt()
    }

    /// Whether a model is to read its diff, and it is more than documentation.
    pub(crate) fn has_code_for_model(self) -> bool {
        self.needs_model() && self.kinds().any(|kind| kind != Kind::Docs)
    }

    /// Whether it is a Markdown file that exists at the head.
    pub fn is_markdown(self) -> bool {
        self.path_on(Side::New).is_some()
            && !matches!(self.new_mode, Some(FileMode::Symlink | FileMode::Submodule))
            && matches!(self.path.extension().as_str(), "md" | "markdown")
    }

    /// Whether it is the document of a pull request, at the head. A template never is.
    pub fn is_pr_document(self) -> bool {
        self.is_markdown()
            && self.config.pr_docs.paths.contains_over(&builtin::PR_DOCUMENTS, &self.path)
            && !builtin::accompanies_pr_documents(&self.path)
    }

    /// Whether it counts for the size limits. A renamed file does if either name does.
    pub fn counts_for_size(self) -> bool {
        let size = &self.config.size;
        self.names().zip(self.kinds()).any(|(path, kind)| {
            let excluded = size.exclude.decide(path).unwrap_or_else(|| builtin::is_lock_file(path));
            !excluded && !size.uncounted_kinds.contains(&kind)
        })
    }
}

impl Deref for File<'_> {
    type Target = FileChange;

    fn deref(&self) -> &FileChange {
        self.change
    }
}
