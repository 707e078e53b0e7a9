use std::borrow::Cow;
use std::sync::Arc;

use werkrevisor_core::config::HostConfig;
use werkrevisor_core::testing::ChangeBuilder;
use werkrevisor_core::{Redactor, Reviewer};

use crate::symbols;

mod languages;

/// Like a real one, it knows a key only by the line that opens it.
struct KeyRedactor;

impl Redactor for KeyRedactor {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if text.contains("BEGIN KEY") {
            text.replace("hunter2", "[GONE]").into()
        } else {
            text.into()
        }
    }
}

/// A change of `BEFORE` to `AFTER` in the first file. `FAR` stands for 60 lines of comments.
fn editing(files: &[(&str, &str)]) -> ChangeBuilder {
    let mut change = ChangeBuilder::new();
    for (index, (path, text)) in files.iter().enumerate() {
        let comment = if path.ends_with(".py") { "#" } else { "//" };
        let text =
            text.replace("FAR\n", &(format!("{comment} a line in between\n").repeat(60) + "\n"));
        change = match index {
            0 => change.modified(path, &text, &text.replace("BEFORE", "AFTER")),
            _ => change.unchanged(path, &text),
        };
    }
    change
}

fn listed(change: ChangeBuilder, excerpt: &str) -> String {
    let config = format!("[review]\nmax_full_file_chars = 1000\n[excerpt]\n{excerpt}");
    let host = HostConfig::parse("config.toml", &config).unwrap();
    let screening = change.screen(&Reviewer::new(host, Vec::new(), Arc::new(KeyRedactor)));
    let mut text = String::new();
    for listing in symbols::context(&screening.request()).listings(None) {
        listing.write_to(&mut text, 1);
    }
    text
}

fn with_symbols(change: ChangeBuilder) -> String {
    listed(change, "select = 'symbols'")
}

#[track_caller]
fn assert_shows(text: &str, wanted: &[&str], unwanted: &[&str]) {
    for code in wanted {
        assert!(text.contains(code), "{code} is missing in {text}");
    }
    for code in unwanted {
        assert!(!text.contains(code), "{code} is in {text}");
    }
}

#[test]
fn a_file_of_another_language_or_without_sense_keeps_the_window() {
    for (path, text) in
        [("a.rb", "FAR\nputs BEFORE\nFAR\n"), ("a.py", "FAR\n) ) BEFORE ? ] $\nFAR\n")]
    {
        let change = || editing(&[(path, text)]);
        assert_eq!(with_symbols(change()), listed(change(), "select = 'context'"));
    }
}

#[cfg(feature = "python")]
mod python {
    use super::*;

    const PAYING: &str =
        "from shop import fees\nFAR\ndef pay():\n    return fees.surcharge(BEFORE)\nFAR\n";
    const FEES: &str = "def surcharge(amount):\n    return amount + 7\n";

    #[test]
    fn a_removed_call_and_a_removed_function_are_followed() {
        let old = "def refund(order):\n    audit_trail(order)\n\ndef keep():\n    pass\n";
        let change = ChangeBuilder::new()
            .modified("a.py", old, "def keep():\n    pass\n")
            .unchanged("log.py", "def audit_trail(order):\n    write(order)\n")
            .unchanged("b.py", "import a\ndef cancel():\n    a.refund(1)\n");
        assert_shows(&with_symbols(change), &["write(order)", "a.refund(1)"], &[]);
    }

    #[test]
    fn a_new_file_brings_the_definition_that_it_imports_and_no_namesake() {
        let change = ChangeBuilder::new()
            .added("app/pay.py", &PAYING.replace("FAR\n", ""))
            .unchanged("shop/fees.py", FEES)
            .unchanged("other/toll.py", &FEES.replace('7', "8"))
            .unchanged("tests/test_fees.py", &FEES.replace('7', "9"));
        assert_shows(&with_symbols(change), &["amount + 7"], &["amount + 8", "amount + 9"]);
    }

    #[test]
    fn a_replaced_string_and_a_changed_constant_lead_to_their_other_uses() {
        let code = "CEILING = 'BEFORE'\nFAR\ndef a(code):\n    return code == 1\nFAR\n\
                    def b(n):\n    return n < CEILING\n";
        let other = "def c(code):\n    return code != 'BEFORE'\n";
        let text = with_symbols(editing(&[("a.py", code), ("b.py", other)]));
        assert_shows(&text, &["n < CEILING", "code != 'BEFORE'"], &["def a("]);
    }

    #[test]
    fn a_local_and_a_field_bring_the_lines_that_set_them() {
        let code = "class A:\n    def __init__(self):\n        self.seen = {}\nFAR\n\
                    \x20   def note(self, key):\n        self.seen[key] = 1\nFAR\n\
                    \x20   def other(self):\n        total = 99\nFAR\n\
                    \x20   def count(self):\n        total = 0\nFAR\nFAR\nFAR\n\
                    \x20       return total + len(self.seen) + BEFORE\n";
        let wanted = ["self.seen = {}", "self.seen[key] = 1", "def count", "total = 0"];
        assert_shows(&with_symbols(editing(&[("a.py", code)])), &wanted, &["total = 99"]);
    }

    #[test]
    fn generated_vendored_and_minified_files_give_nothing() {
        let (marked, minified) =
            (format!("# @generated\n{FEES}"), format!("{FEES}{}", "x=1;".repeat(500)));
        let shows =
            |file| with_symbols(editing(&[("pay.py", PAYING), file])).contains("amount + 7");
        assert!(shows(("shop/fees.py", FEES)));
        for file in [("vendor/fees.py", FEES), ("fees.py", &marked), ("fees.py", &minified)] {
            assert!(!shows(file), "{file:?}");
        }
    }

    #[test]
    fn a_file_is_redacted_before_lines_are_cut_out_of_it() {
        let fees = "# BEGIN KEY\nFAR\nFAR\ndef surcharge(amount):\n    return 'hunter2'\n";
        let text = with_symbols(editing(&[("pay.py", PAYING), ("fees.py", fees)]));
        assert_shows(&text, &["return '[GONE]'"], &["hunter2", "BEGIN KEY"]);
    }

    #[test]
    fn a_selection_keeps_to_max_lines_and_to_the_cost_of_the_window() {
        let calls: String = (0..60).map(|it| format!("step_number_{it}(BEFORE), ")).collect();
        let body = "    work()\n".repeat(9);
        let steps: String = (0..60).map(|it| format!("def step_number_{it}(a):\n{body}")).collect();
        let code = format!("import steps\nFAR\nall = [{calls}]\nFAR\n");
        let change = || editing(&[("a.py", &code), ("steps.py", &steps)]);
        let text = with_symbols(change());
        assert!(text.matches("def step_number").count() > 3, "{text}");
        assert!(text.len() <= listed(change(), "select = 'context'").len());
        assert_eq!(text, with_symbols(change()));
        let few = listed(change(), "select = 'symbols'\nmax_lines = 25");
        assert_eq!(few.matches("def step_number").count(), 2, "{few}");
    }
}

#[cfg(feature = "java")]
#[test]
fn a_method_is_found_in_the_supertype_of_a_supertype() {
    let member =
        |name: &str, value| format!("class {name} {{\n  int size() {{ return {value}; }}\n}}\n");
    let text = with_symbols(editing(&[
        (
            "a/Leaf.java",
            "class Leaf extends Branch {\n  int twice() { return size() + BEFORE; }\n}\n",
        ),
        ("b/Branch.java", "class Branch extends Root {}\n"),
        ("c/Root.java", &member("Root", 41)),
        ("a/Stone.java", &member("Stone", 42)),
    ]));
    assert_shows(&text, &["return 41"], &["return 42"]);
}

#[test]
fn broken_code_still_gives_its_diff() {
    for extension in ["rs", "py", "java", "kt", "ts", "jsx", "go", "cs"] {
        for piece in ["f(\n", "{ü\n", "a.b().\n", "\"\\\n", "/*\n", "<a>\r\n", "class A {\n"] {
            let text = format!("{}BEFORE\n{}", piece.repeat(200), ")}\n".repeat(200));
            let text = with_symbols(editing(&[(&format!("a.{extension}"), &text)]));
            assert!(text.contains("+AFTER"), "{extension} {piece}");
        }
    }
}

#[cfg(feature = "python")]
#[test]
fn very_deep_code_leaves_the_rest_of_its_file_usable() {
    let (open, close) = ("f(\n".repeat(20_000), ")\n".repeat(20_000));
    let code = format!("LIMIT = 3\nFAR\nx = {open}{close}y = LIMIT + BEFORE\n");
    assert_shows(&with_symbols(editing(&[("a.py", &code)])), &["LIMIT = 3"], &[]);
}

#[cfg(feature = "python")]
#[test]
fn parsing_ends_at_the_deadline() {
    use std::time::{Duration, Instant};
    let python = super::language::Language::of(&"a.py".into()).unwrap();
    let parse = |deadline| super::parsing::parse(python, &"x = 1\n".repeat(500), deadline);
    assert!(parse(Instant::now() + Duration::from_secs(3600)).is_some());
    assert!(parse(Instant::now()).is_none());
}
