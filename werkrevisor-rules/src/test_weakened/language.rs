//! The languages whose tests the rule reads.

use werkrevisor_core::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Cpp,
    CSharp,
    Dart,
    Go,
    Java,
    JavaScript,
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
}

impl Language {
    pub(super) fn of(path: &RepoPath) -> Option<Self> {
        Some(match path.extension().as_str() {
            "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" => Self::Cpp,
            "cs" => Self::CSharp,
            "dart" => Self::Dart,
            "go" => Self::Go,
            "java" | "groovy" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "kt" => Self::Kotlin,
            "php" => Self::Php,
            "py" => Self::Python,
            "rb" => Self::Ruby,
            "rs" => Self::Rust,
            _ => return None,
        })
    }

    /// What begins or ends a comment or a string of several lines, and so can hide unchanged code.
    pub(super) fn block_delimiters(self) -> &'static [&'static str] {
        match self {
            Self::Cpp | Self::CSharp => &["/*", "*/", "#if", "#endif", "\"\"\""],
            Self::Go | Self::JavaScript => &["/*", "*/", "`"],
            Self::Java | Self::Kotlin => &["/*", "*/", "\"\"\""],
            Self::Python => &["\"\"\"", "'''"],
            Self::Ruby => &["=begin", "=end", "__END__"],
            Self::Dart => &["/*", "*/", "\"\"\"", "'''"],
            Self::Php | Self::Rust => &["/*", "*/"],
        }
    }
}
