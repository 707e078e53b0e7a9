//! Splits source text into words, strings and signs, and drops the comments.
//!
//! Every search consumes what it passes over, so the time is linear.

use memchr::{memchr, memchr_iter, memmem};

use super::language::Language::{self, *};
use super::token::{Token, TokenKind};

/// The tokens of `text`. A `fragment` may begin inside a comment or a string.
pub(super) fn tokens(
    language: Language,
    text: &str,
    first_line: u32,
    fragment: bool,
) -> Vec<Token<'_>> {
    let mut lexer = Lexer {
        language,
        text,
        at: if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 },
        line: first_line,
        indent: Some(0),
        may_be_inside: fragment && first_line > 1,
        follows_placeholders: language == JavaScript,
        heredoc: None,
        open: Vec::new(),
        tokens: Vec::with_capacity(text.len().min(1 << 16) / 4),
    };
    while let Some(&byte) = lexer.rest().first() {
        lexer.step(byte);
    }
    lexer.tokens
}

struct Lexer<'a> {
    language: Language,
    text: &'a str,
    at: usize,
    line: u32,
    /// The white space so far, until the line has a token.
    indent: Option<u16>,
    /// Whether the next block delimiter may close what began before the text.
    may_be_inside: bool,
    /// Whether to read the code in a template's `${…}`, which may hold backticks of its own.
    follows_placeholders: bool,
    /// The word that ends the heredoc which begins on the next line.
    heredoc: Option<&'a [u8]>,
    /// The brackets that are not yet closed, as indexes of tokens.
    open: Vec<usize>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn step(&mut self, byte: u8) {
        let (rest, language) = (self.rest(), self.language);
        let is_script = matches!(language, Python | Ruby);
        match byte {
            _ if is_word(byte) => self.word(),
            b'\n' => self.end_line(),
            b' ' | b'\t' | b'\r' => {
                let length = run(rest, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
                let width = u16::try_from(length).unwrap_or(u16::MAX);
                self.indent = self.indent.map(|indent| indent.saturating_add(width));
                self.at += length;
            }
            b'#' if is_script || language == Php && !rest.starts_with(b"#[") => {
                self.at += line_length(rest)
            }
            b'#' if matches!(language, Cpp | CSharp)
                && (rest.starts_with(b"#if 0") || rest.starts_with(b"#if false")) =>
            {
                let mut signs = memchr_iter(b'#', rest);
                self.pass(signs.find(|&at| rest[at..].starts_with(b"#e")).unwrap_or(rest.len()));
            }
            b'=' if language == Ruby && self.indent == Some(0) && rest.starts_with(b"=begin") => {
                self.pass(through(rest, b"\n=end"));
            }
            b'/' if !is_script && rest.starts_with(b"//") => self.at += line_length(rest),
            b'/' if !is_script && rest.starts_with(b"/*") => self.block_comment(),
            b'*' if !is_script && self.may_be_inside && rest.starts_with(b"*/") => self.restart(2),
            b'/' if matches!(language, JavaScript | Ruby) && self.begins_regex() => {
                self.quoted(1, b"/", true, false);
            }
            b'"' | b'\'' => self.string(byte),
            b'`' if matches!(language, Go | JavaScript) => self.long_string(b"`"),
            b'`' if language == Kotlin => self.quoted(1, b"`", false, false),
            b'%' if language == Ruby => match rest {
                [_, b'q' | b'Q' | b'r' | b'w' | b'i', open @ (b'(' | b'[' | b'{'), ..] => {
                    self.quoted(3, &[open + if *open == b'(' { 1 } else { 2 }], true, false);
                }
                _ => self.sign(byte),
            },
            b'<' if language == Ruby && rest.starts_with(b"<<")
                || language == Php && rest.starts_with(b"<<<") =>
            {
                let name = &rest[2 + run(&rest[2..], |byte| b"<~-'\"".contains(&byte)).min(2)..];
                if name.first().is_some_and(u8::is_ascii_uppercase) {
                    self.heredoc = Some(&name[..run(name, is_word)]);
                }
                self.push(TokenKind::Sign, 0, 2, 2);
            }
            _ => self.sign(byte),
        }
    }

    fn end_line(&mut self) {
        self.at += 1;
        self.line = self.line.saturating_add(1);
        if let Some(end) = self.heredoc.take() {
            let mut length = 0;
            for line in self.rest().split_inclusive(|&byte| byte == b'\n') {
                length += line.len();
                let line = line.trim_ascii();
                // In PHP the statement goes on after it.
                if line == end || self.language == Php && &line[..run(line, is_word)] == end {
                    break;
                }
            }
            self.pass(length);
        }
        self.indent = Some(0);
    }

    fn word(&mut self) {
        let rest = self.rest();
        let length = run(rest, is_word);
        match (self.language, &rest[..length]) {
            (Rust, b"r" | b"br" | b"cr") => {
                let hashes = run(&rest[length..], |byte| byte == b'#');
                if rest.get(length + hashes) == Some(&b'"') {
                    let close = [b"\"", &rest[length..length + hashes]].concat();
                    return self.quoted(length + hashes + 1, &close, false, true);
                }
            }
            (Cpp, b"R") if rest.starts_with(b"R\"(") => return self.quoted(3, b")\"", false, true),
            (Ruby, b"__END__") if self.indent == Some(0) => return self.pass(rest.len()),
            _ => {}
        }
        self.push(TokenKind::Word, 0, length, length);
    }

    #[inline]
    fn sign(&mut self, byte: u8) {
        let index = self.tokens.len();
        match byte {
            b'(' | b'[' | b'{' => self.open.push(index),
            b')' | b']' | b'}' => {
                if let Some(open) = self.open.pop() {
                    self.tokens[open].span = u32::try_from(index - open).unwrap_or(0);
                }
            }
            _ => {}
        }
        self.push(TokenKind::Sign, 0, 1, 1);
    }

    fn block_comment(&mut self) {
        let rest = self.rest();
        let nests = matches!(self.language, Rust | Kotlin | Dart);
        let (mut depth, mut length) = (1_usize, 2);
        while depth > 0 && length < rest.len() {
            match rest[length..] {
                [b'*', b'/', ..] => (depth, length) = (depth - 1, length + 2),
                [b'/', b'*', ..] if nests => (depth, length) = (depth + 1, length + 2),
                _ => length += 1,
            }
        }
        self.may_be_inside = false;
        let is_tag = |at: &usize| !rest.get(at + 5).is_some_and(|&byte| is_word(byte));
        if self.language == Php
            && let Some(at) = memmem::find_iter(&rest[..length], b"@test").find(is_tag)
        {
            self.push(TokenKind::Word, at, at + 5, 0);
        }
        self.pass(length);
    }

    fn begins_regex(&self) -> bool {
        let after_operator = |last: &Token<'_>| match last.kind {
            TokenKind::Sign => "(,=:[!&|?{;~".contains(last.text),
            TokenKind::Word => last.text.ends_with("match") || last.text == "return",
            TokenKind::Text => false,
        };
        self.tokens.last().is_some_and(after_operator)
    }

    fn string(&mut self, quote: u8) {
        let rest = self.rest();
        let is_triple = rest.starts_with(&[quote; 3]);
        match self.language {
            Python | Java | Kotlin | CSharp | Dart if is_triple => self.long_string(&[quote; 3]),
            Rust if quote == b'\'' => {
                let is_lifetime = matches!(rest, [_, first, second, ..] if first.is_ascii() && *first != b'\\' && *second != quote);
                if is_lifetime { self.sign(quote) } else { self.quoted(1, b"'", true, false) }
            }
            // In a fragment, a lone quote may as well end a string as begin one.
            Rust | Php => self.quoted(1, &[quote], true, !self.may_be_inside),
            Dart if self.text.as_bytes()[..self.at].ends_with(b"r") => {
                self.quoted(1, &[quote], false, false)
            }
            CSharp if self.tokens.last().is_some_and(|last| last.text == "@") => {
                self.quoted(1, &[quote], false, true);
            }
            _ => self.quoted(1, &[quote], true, false),
        }
    }

    /// A string that may hold several lines, and has the same `delimiter` at both ends.
    fn long_string(&mut self, delimiter: &[u8]) {
        let before = self.text.as_bytes()[..self.at].trim_ascii_end().last();
        let closes = match self.rest().get(delimiter.len()) {
            Some(b')' | b';' | b',' | b'.') => true,
            Some(b'\n' | b'\r') | None => !before.is_some_and(|byte| b"=(,[:".contains(byte)),
            Some(_) => false,
        };
        if std::mem::take(&mut self.may_be_inside) && closes {
            self.restart(delimiter.len());
        } else if let Some(length) = self.template() {
            self.push(TokenKind::Text, 1, length - 1, length);
        } else {
            self.quoted(delimiter.len(), delimiter, !matches!(self.language, Go | Kotlin), true);
        }
    }

    /// The length of the JavaScript template here, if its placeholders can be followed.
    fn template(&mut self) -> Option<usize> {
        let length = self.follows_placeholders.then(|| template_length(self.rest())).flatten();
        // A search that failed has read the rest of the text, and must not do so again.
        self.follows_placeholders = length.is_some();
        length
    }

    fn quoted(&mut self, start: usize, close: &[u8], escapes: bool, multi_line: bool) {
        let rest = self.rest();
        let mut end = start;
        while let Some(&byte) = rest.get(end) {
            if close.first() == Some(&byte) && rest[end..].starts_with(close) {
                return self.push(TokenKind::Text, start, end, end + close.len());
            } else if byte == b'\n' && !multi_line {
                break;
            }
            end += if escapes && byte == b'\\' { 2 } else { 1 };
        }
        let end = end.min(rest.len());
        self.push(TokenKind::Text, start, end, end);
    }

    /// Drops what came before a closing delimiter, since it was no code.
    fn restart(&mut self, length: usize) {
        self.tokens.clear();
        self.open.clear();
        self.may_be_inside = false;
        self.at += length;
    }

    /// Consumes `length` bytes, of which `start..end` are the token's text.
    fn push(&mut self, kind: TokenKind, start: usize, end: usize, length: usize) {
        let text = self.text.get(self.at + start..self.at + end).unwrap_or_default();
        let (line, indent) = (self.line, self.indent.take());
        self.tokens.push(Token { kind, text, line, indent, span: 0 });
        if kind == TokenKind::Text { self.pass(length) } else { self.at += length }
    }

    /// Consumes `length` bytes that may hold line ends.
    fn pass(&mut self, length: usize) {
        let lines = self.rest()[..length].iter().filter(|&&byte| byte == b'\n').count();
        self.line = self.line.saturating_add(u32::try_from(lines).unwrap_or(u32::MAX));
        self.at += length;
    }
}

/// The length of the template that `bytes` begin with, if it ends.
fn template_length(bytes: &[u8]) -> Option<usize> {
    // What closes each open template, block of code, string and regular expression.
    let mut closers = vec![b'`'];
    let mut at = 1;
    while let Some(&closer) = closers.last() {
        match (closer, *bytes.get(at)?) {
            (_, b'\\') => at += 1,
            (b'`', b'$') if bytes.get(at + 1) == Some(&b'{') => closers.push(b'}'),
            (b'}', b'{') if bytes[at - 1] != b'$' => closers.push(b'}'),
            (b'}', quote @ (b'`' | b'\'' | b'"')) => closers.push(quote),
            (b'}', b'/') if bytes[at - 1] == b'(' => closers.push(b'/'),
            (_, byte) if byte == closer || byte == b'\n' && !matches!(closer, b'`' | b'}') => {
                closers.pop();
            }
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

fn is_word(byte: u8) -> bool {
    static IS_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
            byte += 1;
        }
        table
    };
    IS_WORD[usize::from(byte)]
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
}

fn line_length(bytes: &[u8]) -> usize {
    memchr(b'\n', bytes).unwrap_or(bytes.len())
}

fn through(bytes: &[u8], end: &[u8]) -> usize {
    memmem::find(bytes, end).map_or(bytes.len(), |at| at + end.len())
}
