//! Why a text is refused. No message quotes the text, which may hold a secret.

use std::fmt;

use crate::text;

/// A text that cannot be read as one whole change.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {fault}")]
#[non_exhaustive]
pub struct DiffError {
    /// The line where reading stopped, counted from 1; the last one if the text ends too early.
    pub line: usize,
    pub(super) fault: Fault,
}

/// A `main` that returns the error prints this form, so it names the way out too.
impl fmt::Debug for DiffError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DiffError").field(&self.to_string()).finish()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("this is not a diff; pass the output of `git diff` or `diff -u`")]
    NoDiff,
    #[error("the text ends without a diff of any file; pass the output of `git diff BASE...HEAD`")]
    NoFiles,
    #[error("the lines end in CR alone; save the diff with LF or CRLF line endings")]
    CarriageReturns,
    #[error("this line belongs to no file of the diff; create the diff again")]
    Stray,
    #[error("this line is beyond what the hunk's header counts; create the diff again")]
    Surplus,
    #[error("this hunk has no file header right before it; create the diff again")]
    LooseHunk,
    #[error(
        "the hunk ends {} early; the diff is cut off, so create it again",
        text::count(*.0 as usize, "line")
    )]
    ShortHunk(u32),
    #[error("a line in a hunk must start with a space, `+` or `-`; create the diff again")]
    Unmarked,
    #[error("the hunk's header is malformed or its numbers are too large; create the diff again")]
    HunkHeader,
    #[error("this hunk starts before the previous one ends; create the diff again")]
    Overlap,
    #[error("the mark for a missing newline is not at the file's end; create the diff again")]
    MisplacedNoNewline,
    #[error("the file's entry is incomplete; the diff is cut off, so create it again")]
    ShortEntry,
    #[error("the file's header is malformed or contradicts its entry; create the diff again")]
    FileHeader,
    #[error("the binary patch is damaged or cut off; create the diff again")]
    BinaryPatch,
    #[error("the file's name is malformed or differs between its headers; create the diff again")]
    Name,
    #[error(
        "spaces were added at the end of the line, as a terminal does; save the diff to a file"
    )]
    Padded,
    #[error("the path is absolute or contains `..`; create the diff with paths inside the project")]
    OutsidePath,
    #[error("a path changes a second time here; pass the output of `git diff BASE...HEAD`")]
    ChangedTwice,
    #[error(
        "this patch does not fit the earlier ones; pass the whole series in its order, or `git diff BASE...HEAD`"
    )]
    OutOfOrder,
    #[error("the diff names a file or folder without its content; create it with `diff -N -ru`")]
    OnlyIn,
    #[error("a combined diff hides part of a merge; pass the output of `git diff BASE...HEAD`")]
    Combined,
    #[error("this is a context diff or an edit script; create a unified diff with `diff -u`")]
    NotUnified,
    #[error("this is a word diff or marks no changed line; create it without `--word-diff`")]
    WordDiff,
    #[error(
        "the message holds a diff that `patch` would apply; \
         pass the output of `git diff BASE...HEAD`"
    )]
    DiffInMessage,
    #[error("the mail is encoded or has attachments; pass plain output of `git format-patch`")]
    EncodedMail,
}

impl Fault {
    /// What is wrong with `line`, which follows a complete entry and starts no other.
    pub(super) fn stray(line: &[u8]) -> Self {
        match line {
            [b'+' | b'-' | b' ' | b'\\', ..] => Self::Surplus,
            [b'@', b'@', ..] => Self::LooseHunk,
            _ => Self::Stray,
        }
    }
}
