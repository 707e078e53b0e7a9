//! The text of a scenario, the files that it names, and errors that point into them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::Spanned;
use werkrevisor_core::internal::text;

use super::format::{Script, Text};
use super::{Mistake, ScenarioError};

#[derive(Debug)]
pub(super) struct Document {
    file: PathBuf,
    text: String,
}

/// A config or a diff, from the scenario itself or from a file of its own.
pub(super) struct Part {
    pub(super) text: String,
    file: PathBuf,
    first_line: u32,
    /// Whether each line of the text is a line of the file.
    keeps_lines: bool,
}

pub(super) fn read(file: &Path) -> io::Result<String> {
    Ok(text::decode_file(&fs::read(file)?).into_owned())
}

/// Git for Windows checks files out with CRLF, which must not change a verdict.
fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl Document {
    pub(super) fn new(file: &Path, text: &str) -> Self {
        Self { file: file.to_owned(), text: with_lf(text) }
    }

    pub(super) fn script(&self) -> Result<Script, ScenarioError> {
        toml::from_str(&self.text).map_err(|error| {
            let message = error.message().replacen("field `", "key `", 1);
            let message = message.replace("expected u16", "expected a number from 0 to 65535");
            ScenarioError {
                line: error.span().map(|span| self.line_at(span.start)),
                ..self.error(Mistake::Malformed, message.replacen("variant `", "name `", 1))
            }
        })
    }

    /// The text under `key`, or that of the file under `key_file`.
    pub(super) fn part(
        &self,
        key: &str,
        inline: &Text,
        path: &Text,
    ) -> Result<Option<Part>, ScenarioError> {
        match (inline, path) {
            (None, None) => Ok(None),
            (Some(_), Some(path)) => {
                Err(self.malformed(path, format!("both {key} and {key}_file are set; keep one")))
            }
            (Some(inline), None) => {
                let written = self.text.get(inline.span()).unwrap_or_default();
                // TOML drops a line break right after the opening quotes.
                let dropped = written.trim_start_matches(['"', '\'']).starts_with('\n');
                let breaks = inline.get_ref().matches('\n').count() + usize::from(dropped);
                Ok(Some(Part {
                    text: inline.get_ref().clone(),
                    file: self.file.clone(),
                    first_line: self.line_at(inline.span().start) + u32::from(dropped),
                    keeps_lines: breaks == written.matches('\n').count(),
                }))
            }
            (None, Some(path)) => {
                let file = self.file.parent().unwrap_or(Path::new("")).join(path.get_ref());
                let text = read(&file).map_err(|error| {
                    let file = file.display();
                    let message = format!(
                        "cannot read {file}: {error}; {key}_file is relative to the scenario"
                    );
                    self.error_at(path, Mistake::Unreadable, message)
                })?;
                Ok(Some(Part { text: with_lf(&text), file, first_line: 1, keeps_lines: true }))
            }
        }
    }

    pub(super) fn error(&self, mistake: Mistake, message: impl Into<String>) -> ScenarioError {
        ScenarioError::new(&self.file, mistake, message)
    }

    pub(super) fn error_at<T>(
        &self,
        value: &Spanned<T>,
        mistake: Mistake,
        message: impl Into<String>,
    ) -> ScenarioError {
        ScenarioError {
            line: Some(self.line_at(value.span().start)),
            ..self.error(mistake, message)
        }
    }

    pub(super) fn malformed<T>(
        &self,
        at: &Spanned<T>,
        message: impl Into<String>,
    ) -> ScenarioError {
        self.error_at(at, Mistake::Malformed, message)
    }

    fn line_at(&self, offset: usize) -> u32 {
        let breaks = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        u32::try_from(breaks + 1).unwrap_or(u32::MAX)
    }
}

impl Part {
    /// An error about `line` of the text.
    pub(super) fn error(
        &self,
        line: Option<u32>,
        mistake: Mistake,
        message: String,
    ) -> ScenarioError {
        let below = if self.keeps_lines { line.unwrap_or(0).saturating_sub(1) } else { 0 };
        ScenarioError {
            line: Some(self.first_line.saturating_add(below)),
            ..ScenarioError::new(&self.file, mistake, message)
        }
    }
}
