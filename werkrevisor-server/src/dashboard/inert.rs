//! Keeps untrusted text from acting on a page.

use std::fmt::{self, Write};

use askama::filters::{Escaper, Html};
use werkrevisor_core::internal::text::{is_unprintable, printable};

/// The escaper of all templates: that of HTML, with unprintable characters spelled out.
///
/// Line breaks and tabs stay, for code and output. Elsewhere HTML shows them as spaces.
#[derive(Clone, Copy)]
pub(super) struct Inert;

impl Escaper for Inert {
    fn write_escaped_str<W: Write>(&self, mut page: W, text: &str) -> fmt::Result {
        for part in text.split_inclusive(['\n', '\t']) {
            let line = part.trim_end_matches(['\n', '\t']);
            Html.write_escaped_str(&mut page, &printable(line))?;
            page.write_str(&part[line.len()..])?;
        }
        Ok(())
    }
}

/// `address`, if it is one that a page may link to.
pub(super) fn web_link(address: &str) -> Option<String> {
    let is_web = address.starts_with("https://") || address.starts_with("http://");
    (is_web && !address.contains(is_unprintable)).then(|| address.to_owned())
}

/// `path` if it is on this server, else the overview. Browsers read `//` and `/\` as another host.
pub(super) fn local_path(path: &str) -> &str {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_hidden_characters_become_text_and_lines_stay() {
        let mut page = String::new();
        Inert.write_escaped_str(&mut page, "<b>\u{202e}\r\n\tx\x1b\"").unwrap();
        assert_eq!(page, "&#60;b&#62;\\u{202e}\n\tx\\u{1b}&#34;");
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert!(web_link("https://git.example.org/team/shop/pulls/1").is_some());
        for address in ["javascript:alert(1)", "data:text/html,x", "//example.org", "http://a\n"] {
            assert_eq!(web_link(address), None, "{address}");
        }
    }

    #[test]
    fn only_local_paths_are_returned_to() {
        assert_eq!(local_path("/reviews?verdict=RED"), "/reviews?verdict=RED");
        for path in ["", "//example.org", "/\\example.org", "/\t/example.org", "https://a", "a"] {
            assert_eq!(local_path(path), "/", "{path}");
        }
    }
}
