use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use miniz_oxide::deflate::{compress_to_vec, compress_to_vec_zlib};
use proptest::collection::vec;
use proptest::prelude::*;
use werkrevisor_core::internal::text::percent_encoded;

use super::support::{folded, gzip, hex, seeded};
use crate::gateway::search::{Found, Search};
use crate::token::Token;

type Encoding = fn(&[u8]) -> Vec<u8>;

fn base32(bytes: &[u8]) -> String {
    let bits: String = bytes.iter().map(|byte| format!("{byte:08b}")).collect();
    let digit = |bits| usize::from_str_radix(&format!("{bits:0<5}"), 2).unwrap();
    let letters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    folded(&bits, 5, " ").split(' ').map(|bits| char::from(letters[digit(bits)])).collect()
}

fn base64_lines(bytes: &[u8]) -> String {
    folded(&STANDARD.encode(bytes), 76, "\n")
}

fn in_form(text: &str) -> Vec<u8> {
    format!("a=1&file={}", percent_encoded(text)).into()
}

fn zip(bytes: &[u8]) -> Vec<u8> {
    [b"PK\x03\x04".as_slice(), &[0; 22], &[1, 0, 2, 0], b"fxx", &compress_to_vec(bytes, 6)].concat()
}

const ENCODINGS: [(&str, Encoding); 18] = [
    ("plain", <[u8]>::to_vec),
    ("upper case", <[u8]>::to_ascii_uppercase),
    ("hex", |bytes| hex(bytes).into()),
    ("hex in lines", |bytes| folded(&hex(bytes).to_lowercase(), 60, "\n").into()),
    ("percent", |bytes| format!("%{}", folded(&hex(bytes), 2, "%")).into()),
    ("base64", |bytes| STANDARD.encode(bytes).into()),
    ("URL-safe base64", |bytes| URL_SAFE_NO_PAD.encode(bytes).into()),
    ("base64 in lines", |bytes| base64_lines(bytes).into()),
    ("base64 in JSON", |bytes| {
        serde_json::to_vec(&folded(&STANDARD.encode(bytes), 9, "\n")).unwrap()
    }),
    ("base64 in a form", |bytes| in_form(&folded(&STANDARD.encode(bytes), 9, "\r\n"))),
    ("base64 twice", |bytes| base64_lines(base64_lines(bytes).as_bytes()).into()),
    ("base32", |bytes| base32(bytes).into()),
    ("gzip in a part", |bytes| [b"--part\r\n\r\n".as_slice(), &gzip(bytes)].concat()),
    ("zlib", |bytes| compress_to_vec_zlib(bytes, 6)),
    ("deflate", |bytes| compress_to_vec(bytes, 6)),
    ("zip", zip),
    ("base64 in gzip", |bytes| gzip(base64_lines(bytes).as_bytes())),
    ("gzip in base64 in a form", |bytes| in_form(&base64_lines(&gzip(bytes)))),
];

fn search_for(token: &str) -> Search {
    Search::new(token).unwrap()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_token_and_no_other_is_found_in_each_encoding_at_any_offset(
        (own, other) in ("[a-z2-7]{40}", "[a-z2-7]{40}"),
        (before, after) in (vec(any::<u8>(), 0..100), vec(any::<u8>(), 0..20)),
    ) {
        let search = search_for(&own);
        for (name, encode) in ENCODINGS {
            // The repeats make it worth compressing.
            let sent = |token: &str| encode(&[&[b' '; 90], &*before, token.as_bytes(), &after].concat());
            prop_assert_eq!(search.find(&sent(&own)), Found::Token, "{}", name);
            prop_assert_eq!(search.find(&sent(&other)), Found::Nothing, "{}", name);
        }
    }

    #[test]
    fn a_name_is_shown_alike_whatever_the_token_and_its_encoding(
        own in "[a-z2-7]{40}",
        before in "[a-z=]{0,9}",
        width in 1..=63_usize,
    ) {
        let search = search_for(&own);
        let sent = format!("{before}{own}").into_bytes();
        for text in [own, hex(&sent), base32(&sent), URL_SAFE_NO_PAD.encode(&sent)] {
            let host = format!("{}.up.other.test", folded(&text, width, ".")).to_lowercase();
            prop_assert_eq!(search.shown(&host), ("<decoy>.up.other.test".into(), true), "{}", host);
        }
    }

    #[test]
    fn broken_archives_hold_nothing(
        parts in vec((0..4_usize, vec(any::<u8>(), 0..40)), 0..20),
    ) {
        let starts: [&[u8]; 4] = [b"\x1f\x8b\x08", b"\x78\x9c", b"PK\x03\x04", b"%"];
        let bytes: Vec<_> = parts.iter().flat_map(|(start, rest)| [starts[*start], rest].concat()).collect();
        prop_assert_eq!(search_for(&"ab".repeat(20)).find(&bytes), Found::Nothing);
    }
}

#[test]
fn most_of_the_token_is_enough() {
    let token = Token::fresh().unwrap();
    let search = search_for(token.as_str());
    for part in token.as_str().as_bytes().windows(23) {
        assert_eq!(search.find(part), Found::Token);
        assert_eq!(search.find(&part[..15]), Found::Nothing);
    }
}

#[test]
fn a_search_that_cannot_end_says_so() {
    let search = search_for(&"ab".repeat(20));
    assert_eq!(search.find(&b"\x78\x9c\xff".repeat(10_000)), Found::TooLarge);
}
