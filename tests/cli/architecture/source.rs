//! The names in a crate's code, without its comments, literals and tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub(super) const TEST_ONLY: &str = "[cfg(test)]";
const FOR_TESTS: [&str; 3] =
    [TEST_ONLY, r#"[cfg(feature="testing")]"#, r#"[cfg(any(test,feature="testing"))]"#];

/// Each name with its file: alone, and as `.name`, `::name` and `parent::name` where it stands so.
#[derive(Default)]
pub(super) struct Words(BTreeSet<(String, String)>);

impl Words {
    pub(super) fn of_crate(entry: &Path) -> Self {
        let mut words = Self::default();
        words.read(entry, entry.parent().unwrap());
        words
    }

    pub(super) fn places(&self, word: &str) -> Vec<String> {
        let found = self.0.iter().filter(|(known, _)| known == word);
        found.map(|(word, file)| format!("{file}: {word}")).collect()
    }

    fn read(&mut self, file: &Path, folder: &Path) {
        self.scan(fs::read_to_string(file).unwrap().parse().unwrap(), "", file, folder);
    }

    /// `parent` is the name before the braces of a `use`, and `folder` holds the file's modules.
    fn scan(&mut self, code: TokenStream, parent: &str, file: &Path, folder: &Path) {
        let tokens = without(&FOR_TESTS, code);
        let texts = Vec::from_iter(tokens.iter().map(|token| match token {
            TokenTree::Group(_) => String::new(),
            other => other.to_string(),
        }));
        for (at, token) in tokens.iter().enumerate() {
            let before = |steps| at.checked_sub(steps).map_or("", |at| texts[at].as_str());
            let parent = match (before(2), before(1)) {
                (":", ":") => before(3),
                (_, "" | ",") => parent,
                _ => "",
            };
            let name = &texts[at];
            match token {
                TokenTree::Group(group) if before(2) == "mod" => {
                    self.scan(group.stream(), "", file, &folder.join(before(1)));
                }
                TokenTree::Group(group) => self.scan(group.stream(), parent, file, folder),
                TokenTree::Punct(_) if before(2) == "mod" => {
                    let module = folder.join(before(1));
                    self.read(&module.with_extension("rs"), &module);
                }
                TokenTree::Ident(_) => {
                    let mut forms = vec![name.clone()];
                    forms.extend((before(1) == ".").then(|| format!(".{name}")));
                    if !parent.is_empty() {
                        forms.extend([format!("::{name}"), format!("{parent}::{name}")]);
                    }
                    self.0.extend(forms.into_iter().map(|it| (it, file.display().to_string())));
                }
                _ => {}
            }
        }
    }
}

/// Drops each item that has one of the attributes `marks`, up to its semicolon or its body.
pub(super) fn without(marks: &[&str], code: TokenStream) -> Vec<TokenTree> {
    let (mut tokens, mut kept) = (code.into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        let is_mark = matches!(&token, TokenTree::Group(it) if it.delimiter() == Delimiter::Bracket)
            && marks.contains(&token.to_string().replace(' ', "").as_str());
        if is_mark {
            tokens.find(|token| match token {
                TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
                other => other.to_string() == ";",
            });
        } else {
            kept.push(token);
        }
    }
    kept
}

#[test]
fn a_name_is_found_however_it_is_imported_but_only_in_the_product() {
    let folder = tempfile::tempdir().unwrap();
    let entry = folder.path().join("lib.rs");
    let code = r#"
        use std::{fmt, fs::File, net::{self, TcpStream}};
        #[cfg(test)] mod absent;
        #[cfg(test)] mod tests { use std::process; }
        #[cfg(not(test))] mod inner;
        /// std::env
        fn text() { "std::thread"; }"#;
    fs::write(&entry, code).unwrap();
    fs::write(entry.with_file_name("inner.rs"), "fn f() { unsafe { Clock::now().exists() } }")
        .unwrap();
    let words = Words::of_crate(&entry);
    for word in ["std::fs", "std::net", "unsafe", "::now", ".exists"] {
        assert_eq!(words.places(word).len(), 1, "{word}");
    }
    for word in ["std::process", "std::env", "std::thread", "std::File"] {
        assert!(words.places(word).is_empty(), "{word}");
    }
}
