use serde::{Deserialize, Serialize};

use crate::{RepoPath, Verdict, text};

/// One kind of reason, with its page of the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReasonCode {
    /// The stable name, in snake case.
    pub name: &'static str,
    /// The colour that such a reason has, unless the explanation names another case.
    pub verdict: Verdict,
    /// What it means, in one line.
    pub summary: &'static str,
    /// When it is given, why, and what to do, in Markdown.
    pub explanation: &'static str,
}

impl ReasonCode {
    /// A code without a longer explanation.
    pub const fn new(name: &'static str, verdict: Verdict, summary: &'static str) -> Self {
        Self { name, verdict, summary, explanation: "" }
    }

    /// The same code with its explanation.
    #[must_use]
    pub const fn explained(self, explanation: &'static str) -> Self {
        Self { explanation, ..self }
    }

    /// A reason with this code and its colour.
    pub fn reason(&self, message: impl Into<String>) -> Reason {
        let code = self.name.to_owned();
        let (verdict, message) = (self.verdict, message.into());
        Reason { code, verdict, message, path: None, line: None, finding: None }
    }
}

/// Why a change has its colour. A GREEN reason is a hint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reason {
    /// The name of its [`ReasonCode`].
    pub code: String,
    /// Its colour.
    pub verdict: Verdict,
    /// What was found, as plain text. It may quote the change.
    pub message: String,
    /// The file to look at.
    pub path: Option<RepoPath>,
    /// The line to look at, at the head.
    pub line: Option<u32>,
    /// The id of the finding from the checks that it stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
}

impl Reason {
    /// The same reason, about `path`.
    #[must_use]
    pub fn at(self, path: &RepoPath) -> Self {
        Self { path: Some(path.clone()), ..self }
    }

    /// The same reason, about `line`. Lines count from 1, so 0 names none.
    #[must_use]
    pub fn on_line(self, line: impl Into<Option<u32>>) -> Self {
        Self { line: line.into().filter(|&line| line > 0), ..self }
    }

    /// The same reason in another colour than that of its code.
    #[must_use]
    pub fn coloured(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }

    /// Whether it has `code`.
    pub fn is(&self, code: &ReasonCode) -> bool {
        self.code == code.name
    }

    /// Names it across rebases, which move its line.
    #[doc(hidden)]
    pub fn key(&self) -> String {
        let path = self.path.as_ref().map_or("", RepoPath::as_str);
        format!("{:.16}", text::digest(&[&self.code, path, &self.message]))
    }

    /// Whether it leaves a change GREEN.
    pub fn is_hint(&self) -> bool {
        self.verdict == Verdict::Green
    }
}
