use std::borrow::Cow;
use std::sync::Arc;

/// Takes secrets out of text.
pub trait Redactor: Send + Sync {
    /// `text` with each secret replaced by a marker. Line breaks stay, so line numbers still hold.
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str>;
}

/// Text that has passed a [`Redactor`]. Model and judge clients send nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redacted(String);

impl Redacted {
    /// Passes `text` through `redactor`.
    pub fn new(mut text: String, redactor: &dyn Redactor) -> Self {
        redact_in_place(&mut text, redactor);
        Self(text)
    }

    /// The texts one after another, without a second pass over them.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }

    /// The redacted text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(crate) fn redact_in_place(text: &mut String, redactor: &dyn Redactor) {
    if let Cow::Owned(redacted) = redactor.redact(text) {
        *text = redacted;
    }
}

/// A redactor that also knows our own keys and tokens, whatever their shape.
pub(crate) struct WithOwnSecrets {
    pub(crate) inner: Arc<dyn Redactor>,
    pub(crate) secrets: Vec<String>,
}

impl Redactor for WithOwnSecrets {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.secrets.iter().filter(|secret| text.contains(secret.as_str()));
        match found.fold(Cow::from(text), |text, secret| text.replace(secret, "[REDACTED]").into())
        {
            Cow::Borrowed(text) => self.inner.redact(text),
            Cow::Owned(text) => self.inner.redact(&text).into_owned().into(),
        }
    }
}
