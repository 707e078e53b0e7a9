use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{RepoPath, Side};

/// One thing that a model looked up in the repository. Its text is the model's, so untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolUse {
    /// It read lines of a file.
    ReadFile {
        /// The file.
        path: RepoPath,
        /// At the base or at the head.
        side: Side,
        /// The first line that it got.
        start_line: u32,
        /// The last one.
        end_line: u32,
    },
    /// It searched the head.
    Search {
        /// For this text.
        text: String,
        /// Only in this file or folder.
        path: Option<RepoPath>,
    },
    /// It listed files of the head.
    ListFiles {
        /// Only in this folder.
        path: Option<RepoPath>,
    },
}

impl fmt::Display for ToolUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let within = |path: &Option<RepoPath>| {
            path.as_ref().map(|it| format!(" in {it}")).unwrap_or_default()
        };
        match self {
            Self::ReadFile { path, side, start_line, end_line } => {
                let side = if *side == Side::Old { " of the base" } else { "" };
                write!(f, "read {path}:{start_line}-{end_line}{side}")
            }
            Self::Search { text, path } => write!(f, "searched for \"{text}\"{}", within(path)),
            Self::ListFiles { path } => write!(f, "listed the files{}", within(path)),
        }
    }
}
