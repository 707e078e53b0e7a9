use std::borrow::Cow;

use werkrevisor_core::Redactor;

use super::{MARKER, private_key, secrets};

/// A marker changes how its neighbours read, so a pass can turn up more. A third one rarely does.
const MAX_PASSES: usize = 8;

/// Replaces each secret with `[REDACTED]`, and keeps all line breaks.
///
/// It hides more than the rule reports: weak passwords, parts of tokens, and lines of Base64 that
/// may be from the middle of a private key.
#[derive(Clone, Copy, Debug, Default)]
pub struct SecretRedactor;

impl Redactor for SecretRedactor {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            let Some(redacted) = pass(&text) else { break };
            text = redacted.into();
        }
        text
    }
}

fn pass(text: &str) -> Option<String> {
    let mut spans = private_key::fragments(text.as_bytes());
    spans.extend(secrets(text).into_iter().map(|found| found.span));
    if spans.is_empty() {
        return None;
    }
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        // There is no such text where two spans overlap.
        if let Some(kept) = text.get(done..span.start) {
            redacted.extend([kept, MARKER]);
        }
        done = done.max(span.end);
    }
    redacted.extend(text.get(done..));
    Some(redacted)
}
