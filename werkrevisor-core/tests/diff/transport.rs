//! What shells and editors do to a diff on its way.

use werkrevisor_core::{Change, Side};

use crate::repository::Repository;
use crate::{assert_refused, edit, only_file, parse};

#[test]
fn blank_text_is_an_empty_change() {
    for text in [&b""[..], b"\n", b" \t\r\n\r\n", b"\xef\xbb\xbf", b"\xff\xfe\r\0\n\0"] {
        assert_eq!(parse(text), Change::default());
    }
}

#[test]
fn encodings_line_endings_and_trimming_give_the_same_change() {
    let repository = Repository::with_every_kind_of_change("Prüfe\n\nWhy");
    for command in [&["show"][..], &["show", "--color=always"], &["format-patch", "--stdout", "-1"]]
    {
        let clean = String::from_utf8(repository.git(command)).unwrap();
        let crlf = clean.replace('\n', "\r\n");
        let marked = format!("\u{feff}{crlf}");
        let variants: [Vec<u8>; 10] = [
            crlf.clone().into(),
            crlf.trim_end().into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            clean.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            clean.trim_end().into(),
            format!("\n{clean}\n \n").into(),
            clean.replace("\n \n", "\n\n").into(),
        ];
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(parse(variant), parse(&clean), "variant {number} of {command:?}");
        }
    }
}

#[test]
fn content_keeps_its_escapes_nuls_and_carriage_returns() {
    for line in ["\x1b[31mred\x1b[m\n", "\x1b[1mdiff --git a/y b/y\n", "a\0b\n", "a\rb\r\n"] {
        let file = only_file(edit("x").replace("new\n", line));
        assert_eq!(file.hunks()[0].text(Side::New), line);
    }
}

#[test]
fn lines_that_end_in_cr_alone_are_refused_by_name() {
    assert_refused(&edit("x").replace('\n', "\r"), 1, "CR alone");
}

#[test]
fn spaces_after_each_line_do_not_become_part_of_a_name() {
    let plain = "--- a/x \n+++ b/x \n@@ -1 +1 @@ \n-old \n+new \n";
    assert_refused(plain, 1, "spaces were added");
    assert_refused(&format!("diff --git a/x b/x \n{plain}"), 2, "spaces were added");
    assert_eq!(only_file(plain.replace("x \n", "x \t\n")).path.as_str(), "x ");
}

#[test]
fn latin1_content_is_text() {
    let file = only_file(b"--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+caf\xe9\n");
    assert_eq!(file.added_lines().collect::<Vec<_>>(), [(1, "café")]);
}
