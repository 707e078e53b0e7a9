//! Asking the model whether earlier findings are fixed.

use std::fmt::Write;

use serde_json::Value;
use werkrevisor_core::internal::text::{printable, shorten};
use werkrevisor_core::{Earlier, Recheck, RecheckState};

use crate::json_answer::{self, line, list_of, nullable, object_schema, one_of, prose, text};

pub(crate) const INSTRUCTIONS: &str = include_str!("prompts/earlier.md");
const MAX_SHOWN: usize = 40;
const MAX_TEXT_CHARS: usize = 400;

/// The first of `all` that fit into `max_bytes`. One that is not shown stays as it is.
pub(crate) fn within(all: &[Earlier], max_bytes: usize) -> Vec<&Earlier> {
    let mut bytes = 0;
    let fits = |it: &&Earlier| {
        bytes += listed(&[it]).len();
        bytes <= max_bytes
    };
    all.iter().take(MAX_SHOWN).take_while(fits).collect()
}

pub(crate) fn listed(earlier: &[&Earlier]) -> String {
    let mut list = String::new();
    let one_line = |text: &str| shorten(&printable(text), MAX_TEXT_CHARS).into_owned();
    for Earlier { id, title, detail, path, dismissal, .. } in earlier {
        let place = path.as_ref().map_or("the whole change".into(), |it| one_line(it.as_str()));
        let _ = match dismissal {
            None => writeln!(list, "- open, id {}, in {place}: {}", one_line(id), one_line(title)),
            Some(why) => writeln!(
                list,
                "- dismissed, in {place}: {}\n  The maintainer's reason: {}",
                one_line(title),
                one_line(why)
            ),
        };
        if !detail.is_empty() {
            let _ = writeln!(list, "  It said: {}", one_line(detail));
        }
    }
    list
}

pub(crate) fn schema() -> Value {
    let entry = object_schema([
        ("id", text()),
        ("why", text()),
        ("state", one_of(&["fixed", "still_there", "unsure"])),
        ("path", nullable("string")),
        ("start_line", nullable("integer")),
        ("end_line", nullable("integer")),
    ]);
    list_of(entry, MAX_SHOWN)
}

/// One answer for each of the `asked` ids. A missing or broken one frees nothing, so it is no fault.
pub(crate) fn read(stated: &Value, asked: &[&str]) -> Vec<Recheck> {
    let words = |value: &Value| value.as_str().map(str::to_owned);
    let state = |entry: &Value| serde_json::from_value(entry["state"].clone()).unwrap_or_default();
    let recheck = |id: &&str| {
        let entries = stated.as_array().into_iter().flatten().filter(|entry| entry["id"] == *id);
        let entry =
            entries.min_by_key(|entry| state(entry) == RecheckState::Fixed).unwrap_or(&Value::Null);
        let mut recheck = Recheck::default();
        (recheck.id, recheck.state) = ((*id).to_owned(), state(entry));
        recheck.why = prose(words(&entry["why"])).unwrap_or_default();
        recheck.path = json_answer::path(words(&entry["path"]));
        (recheck.start_line, recheck.end_line) =
            (line(&entry["start_line"]), line(&entry["end_line"]));
        recheck
    };
    asked.iter().map(recheck).collect()
}
