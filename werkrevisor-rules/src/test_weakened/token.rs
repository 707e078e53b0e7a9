//! Tokens, and a way to look around one.

/// A block is read this far, which keeps the time linear however blocks nest.
pub(super) const MAX_BLOCK_TOKENS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A name, a keyword or a number.
    Word,
    /// A string without its quotes.
    Text,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    pub(super) text: &'a str,
    pub(super) line: u32,
    /// The indentation, for the first token of a line.
    pub(super) indent: Option<u16>,
    /// For an opening bracket, how many tokens later it closes; else 0.
    pub(super) span: u32,
}

/// A position among tokens. Outside of them there is nothing, and every question gets a no.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t, 'a> {
    pub(super) tokens: &'t [Token<'a>],
    pub(super) index: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    #[inline]
    pub(super) fn token(self) -> Option<&'t Token<'a>> {
        self.tokens.get(self.index)
    }

    pub(super) fn step(self, by: isize) -> Self {
        Self { index: self.index.wrapping_add_signed(by), ..self }
    }

    pub(super) fn next(self) -> Self {
        self.step(1)
    }

    pub(super) fn previous(self) -> Self {
        self.step(-1)
    }

    /// The word or sign here; empty for a string.
    #[inline]
    pub(super) fn code(self) -> &'a str {
        self.token().filter(|token| token.kind != TokenKind::Text).map_or("", |token| token.text)
    }

    /// The string here.
    pub(super) fn text(self) -> Option<&'a str> {
        self.token().filter(|token| token.kind == TokenKind::Text).map(|token| token.text)
    }

    #[inline]
    pub(super) fn is(self, code: &str) -> bool {
        self.code() == code
    }

    pub(super) fn is_word(self) -> bool {
        self.token().is_some_and(|token| token.kind == TokenKind::Word)
    }

    pub(super) fn is_call(self) -> bool {
        self.is_word() && self.next().is("(")
    }

    pub(super) fn is_member(self) -> bool {
        self.previous().is(".")
    }

    /// The word before the dot before this one.
    pub(super) fn receiver(self) -> &'a str {
        if self.is_member() { self.step(-2).code() } else { "" }
    }

    pub(super) fn indent(self) -> Option<u16> {
        self.token()?.indent
    }

    pub(super) fn starts_line(self) -> bool {
        self.indent().is_some()
    }

    pub(super) fn line(self) -> u32 {
        self.token().map_or(0, |token| token.line)
    }

    /// What follows this token, or the whole group if it opens one.
    pub(super) fn after_group(self) -> Self {
        let span = self.token().map_or(0, |token| token.span as usize);
        Self { index: self.index.wrapping_add(span + 1), ..self }
    }

    /// This and the later tokens before `end`, without those inside of brackets.
    pub(super) fn siblings(self, end: usize) -> impl Iterator<Item = Self> {
        let all = std::iter::successors(Some(self), |at| Some(at.after_group()));
        all.take_while(move |at| at.index < end && at.token().is_some())
    }

    /// The tokens from here to before `end`.
    pub(super) fn until(self, end: Self) -> &'t [Token<'a>] {
        self.tokens.get(self.index..end.index.min(self.tokens.len())).unwrap_or_default()
    }

    /// What follows this line and the deeper ones after it, if this line has that `indent`.
    pub(super) fn after_indented(self, indent: u16) -> Self {
        let end = self.index.saturating_add(MAX_BLOCK_TOKENS);
        let mut later = self.after_group().siblings(end);
        let next = later.find(|at| at.indent().is_some_and(|next| next <= indent));
        next.unwrap_or(Self { index: end.min(self.tokens.len()), ..self })
    }

    /// The last word of a name such as `a.b.c`.
    pub(super) fn last_member(mut self) -> Self {
        while self.next().is(".") && self.step(2).is_word() {
            self = self.step(2);
        }
        self
    }
}

/// Whether `word` is `stem`, or goes on from it with a new part: `assertEqual`, not `assertion`.
pub(super) fn has_stem(word: &str, stem: &str) -> bool {
    word.strip_prefix(stem).is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_lowercase()))
}
