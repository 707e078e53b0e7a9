//! `[[rules]]`: patterns that a team wants to hear of.

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{PathList, Verdict};

/// The most rules in one list.
pub(super) const MAX_RULES: usize = 200;

/// Bounds the time that a pattern takes for each byte.
const MAX_COMPILED_BYTES: usize = 2 << 20;

/// One entry of `[[rules]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomRule {
    /// Names it in reports.
    pub name: String,
    /// The files that it looks at. Without any, all.
    #[serde(default)]
    pub paths: PathList,
    /// A regular expression for added lines.
    #[schemars(with = "Option<String>")]
    pub added: Option<LinePattern>,
    /// A regular expression for removed lines.
    #[schemars(with = "Option<String>")]
    pub removed: Option<LinePattern>,
    /// The colour of a match.
    #[serde(default)]
    pub verdict: RuleColour,
    /// What the author should do.
    pub message: String,
}

impl CustomRule {
    /// What is wrong with it, though each value has its type.
    pub(super) fn fault(&self) -> Option<&'static str> {
        if self.name.trim().is_empty() || self.message.trim().is_empty() {
            Some("a rule needs a name and a message that are not empty")
        } else if [&self.added, &self.removed]
            .into_iter()
            .flatten()
            .all(|it| it.as_str().is_empty())
        {
            Some("a rule needs a pattern; set `added` or `removed`")
        } else {
            None
        }
    }
}

/// The colours that a rule can give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum RuleColour {
    /// A hint.
    Green,
    /// A human must approve.
    #[default]
    Yellow,
    /// The author must fix it.
    Red,
}

impl From<RuleColour> for Verdict {
    fn from(colour: RuleColour) -> Self {
        match colour {
            RuleColour::Green => Self::Green,
            RuleColour::Yellow => Self::Yellow,
            RuleColour::Red => Self::Red,
        }
    }
}

/// A regular expression that matches in linear time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LinePattern(Regex);

impl LinePattern {
    /// Whether it matches anywhere in `line`.
    pub fn matches(&self, line: &str) -> bool {
        self.0.is_match(line)
    }

    /// As it was written.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl PartialEq for LinePattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl TryFrom<String> for LinePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // TOML reads `"\b"` as a backspace, and the rule would silently match nothing.
        if text.contains(['\u{8}', '\n']) {
            return Err("the pattern holds a backspace or a line break; write it on one line in single quotes".into());
        }
        match RegexBuilder::new(&text).size_limit(MAX_COMPILED_BYTES).build() {
            Ok(regex) => Ok(Self(regex)),
            Err(regex::Error::Syntax(report)) => {
                let cause = report.rsplit("error: ").next().unwrap_or_default();
                Err(format!("no valid regular expression: {cause}"))
            }
            Err(_) => Err("the pattern is too large; repeat less, or split the rule".into()),
        }
    }
}

impl From<LinePattern> for String {
    fn from(pattern: LinePattern) -> Self {
        pattern.as_str().to_owned()
    }
}
