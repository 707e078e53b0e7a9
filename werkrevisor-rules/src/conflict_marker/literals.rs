//! A rough reading of source code that knows whether a line starts in a string or comment.

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// C and its many relatives.
    Braces,
    Go,
    Rust,
    Python,
    /// With here-documents, and line breaks in any string.
    Script,
    /// Text whose code blocks are its strings. Outside of Markdown, a fence may be an underline.
    Prose {
        is_markdown: bool,
    },
}

enum State {
    Code,
    Literal { end: String, has_escapes: bool, spans_lines: bool },
    HereDocument { end: String },
}

pub(super) struct Literals {
    syntax: Syntax,
    state: State,
}

/// No language allows a longer delimiter in practice, and the limit keeps the reading linear.
const MAX_DELIMITER: usize = 32;

impl Literals {
    pub(super) fn of_prose(extension: &str) -> Self {
        let is_markdown = matches!(extension, "md" | "mdx" | "markdown");
        Self { syntax: Syntax::Prose { is_markdown }, state: State::Code }
    }

    pub(super) fn is_code(&self) -> bool {
        !matches!(self.syntax, Syntax::Prose { .. })
    }

    /// A reader for files with this extension, if they are source code.
    pub(super) fn of_language(extension: &str) -> Option<Self> {
        let syntax = match extension {
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "cs" | "java" | "kt" | "kts" | "groovy"
            | "scala" | "swift" | "dart" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts"
            | "cts" => Syntax::Braces,
            "go" => Syntax::Go,
            "rs" => Syntax::Rust,
            "py" | "toml" | "ex" | "exs" => Syntax::Python,
            "rb" | "sh" | "bash" | "zsh" | "bats" | "pl" | "pm" | "php" => Syntax::Script,
            _ => return None,
        };
        Some(Self { syntax, state: State::Code })
    }

    /// Whether the next line starts inside a string or comment.
    pub(super) fn is_inside(&self) -> bool {
        !matches!(self.state, State::Code)
    }

    pub(super) fn read(&mut self, line: &str) {
        if let Syntax::Prose { is_markdown } = self.syntax
            && !self.is_inside()
        {
            let line = line.trim();
            let info = line.trim_start_matches(if is_markdown && line.starts_with('~') {
                '~'
            } else {
                '`'
            });
            let fence = &line[..line.len() - info.len()];
            let end = if matches!(line, "----" | "....") { line } else { fence };
            let is_underline = !is_markdown && info.is_empty() && fence.len() > 4;
            if end.len() >= 3 && !info.contains('`') && !is_underline {
                self.state = State::HereDocument { end: end.to_owned() };
            }
            return;
        }
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let length = match &self.state {
                State::HereDocument { end } => {
                    if line.trim().trim_end_matches([';', ',', ')']) == end {
                        self.state = State::Code;
                    }
                    return;
                }
                State::Literal { has_escapes: true, .. } if first == '\\' => {
                    let Some(escaped) = rest.chars().nth(1) else { return };
                    1 + escaped.len_utf8()
                }
                State::Literal { end, .. } if rest.starts_with(end.as_str()) => {
                    let length = end.len();
                    self.state = State::Code;
                    length
                }
                State::Literal { .. } => first.len_utf8(),
                State::Code => {
                    let (length, state) =
                        self.opening(rest).unwrap_or((first.len_utf8(), State::Code));
                    self.state = state;
                    length
                }
            };
            rest = rest.get(length..).unwrap_or_default();
        }
        if matches!(self.state, State::Literal { spans_lines: false, .. }) {
            self.state = State::Code;
        }
    }

    /// The length of the token that `code` starts with and the state after it, if it matters.
    fn opening(&self, code: &str) -> Option<(usize, State)> {
        use Syntax::{Braces, Go, Python, Rust, Script};
        let string = |quote: &str, spans_lines| {
            (quote.len(), State::Literal { end: quote.to_owned(), has_escapes: true, spans_lines })
        };
        let raw = |length, end: &str| {
            (length, State::Literal { end: end.to_owned(), has_escapes: false, spans_lines: true })
        };
        Some(match (self.syntax, code.as_bytes()) {
            (Script, [b'$', b'#', ..] | [b'\\', b'"' | b'\'', ..]) => (2, State::Code),
            (Python | Script, [b'#', ..]) | (Braces | Go | Rust, [b'/', b'/', ..]) => {
                (code.len(), State::Code)
            }
            (Braces | Go | Rust, [b'/', b'*', ..]) => raw(2, "*/"),
            (Braces | Python, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
                string(&code[..3], true)
            }
            (Braces, [b'`', ..]) => string("`", true),
            (Go, [b'`', ..]) => raw(1, "`"),
            (Braces, [b'@', b'"', ..]) => raw(2, "\""),
            (Braces, [b'R', b'"', ..]) => {
                let tag = leading(&code[2..], is_word_char);
                code[2 + tag.len()..]
                    .starts_with('(')
                    .then(|| raw(tag.len() + 3, &format!("){tag}\"")))?
            }
            (Rust, [b'r', b'#' | b'"', ..]) => {
                let hashes = leading(&code[1..], |c| c == '#');
                code[1 + hashes.len()..]
                    .starts_with('"')
                    .then(|| raw(hashes.len() + 2, &format!("\"{hashes}")))?
            }
            // Without a closing quote it is a lifetime.
            (Rust, [b'\'', next, ..]) if *next != b'\\' && code.chars().nth(2) != Some('\'') => {
                return None;
            }
            (Script, [b'<', b'<', ..]) => {
                let end = leading(
                    code[2..].trim_start_matches(['~', '-', ' ', '\\', '"', '\'']),
                    is_word_char,
                );
                let is_tag = end.starts_with(char::is_uppercase)
                    || !code[2..].starts_with(' ') && end.starts_with(char::is_alphabetic);
                is_tag.then(|| (code.len(), State::HereDocument { end: end.to_owned() }))?
            }
            (_, [b'"' | b'\'', ..]) => string(&code[..1], matches!(self.syntax, Rust | Script)),
            _ => return None,
        })
    }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The start of `text` that consists of ASCII characters that `fit`.
fn leading(text: &str, fit: impl Fn(char) -> bool) -> &str {
    &text[..text.chars().take(MAX_DELIMITER).take_while(|&c| c.is_ascii() && fit(c)).count()]
}
