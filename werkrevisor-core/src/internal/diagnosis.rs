//! What the doctor says of an installation. A diagnosis is a plain value, so any crate can make one.

use serde::Serialize;

/// How well a part works. A later variant is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It works.
    Ok,
    /// It works, but probably not as it was meant to.
    Warning,
    /// It does not work.
    Failed,
}

impl Health {
    /// The word that reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed => "failed",
        }
    }
}

/// One line of the doctor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// How it came out.
    pub status: Health,
    /// What was checked, in a word or two.
    pub subject: String,
    /// The `[repositories]` table that it is about, if any.
    pub repository: Option<String>,
    /// What was found and, unless it is ok, what to fix.
    pub message: String,
}

impl Diagnosis {
    /// A diagnosis that holds for all repositories.
    pub fn new(status: Health, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { status, subject: subject.into(), repository: None, message: message.into() }
    }

    /// The same diagnosis, about the table of one repository.
    #[must_use]
    pub fn for_repository(self, name: Option<&str>) -> Self {
        Self { repository: name.map(str::to_owned), ..self }
    }
}
