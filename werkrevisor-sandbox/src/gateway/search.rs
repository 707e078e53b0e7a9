//! Finds the token in what a box sends, through the usual encodings.
//!
//! The encoded forms are searched for, rather than the text decoded. Only letters and digits count,
//! in either case, which passes over line breaks, the dots of a name and both base64 alphabets.

mod unpack;

use std::io;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use werkrevisor_core::internal::text::shorten;

use self::unpack::{Budget, TooLarge};
use super::policy::MAX_HOST_CHARS;

/// So many characters of the token are proof: they hold 80 random bits.
const PIECE: usize = 16;
/// How many wrappings are undone, such as a gzip file in base64 in a form.
const MAX_DEPTH: u8 = 4;
const MARKER: &str = "<decoy>";

const HEX: &[u8] = b"0123456789abcdef";
const BASE32: &[u8] = b"abcdefghijklmnopqrstuvwxyz234567";
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    Nothing,
    /// Not all of it was searched.
    TooLarge,
    Token,
}

pub(super) struct Search {
    forms: AhoCorasick,
    /// For each form, whether the character after it still holds bits of the token.
    spills: Vec<bool>,
}

impl Search {
    pub(super) fn new(token: &str) -> io::Result<Self> {
        let mut forms = Vec::new();
        for piece in token.as_bytes().windows(PIECE).step_by(PIECE / 2) {
            forms.push((piece.to_vec(), false));
            for (alphabet, alignments) in [(HEX, 1), (BASE64, 3), (BASE32, 5)] {
                forms.extend((0..alignments).map(|offset| encoded(piece, offset, alphabet)));
            }
        }
        let (forms, spills): (Vec<_>, _) = forms.into_iter().unzip();
        let forms = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA)) // The quickest to build.
            .build(forms.iter().map(|form| squeezed(form)))
            .map_err(io::Error::other)?;
        Ok(Self { forms, spills })
    }

    pub(super) fn find(&self, bytes: &[u8]) -> Found {
        match self.holds(bytes, MAX_DEPTH, &mut Budget::default()) {
            Ok(true) => Found::Token,
            Ok(false) => Found::Nothing,
            Err(TooLarge) => Found::TooLarge,
        }
    }

    fn holds(&self, bytes: &[u8], depth: u8, budget: &mut Budget) -> Result<bool, TooLarge> {
        if self.forms.is_match(&squeezed(bytes)) {
            return Ok(true);
        }
        let Some(depth) = depth.checked_sub(1) else { return Ok(false) };
        let unescaped = unpack::unescaped(bytes);
        if unescaped.as_ref().is_some_and(|text| self.forms.is_match(&squeezed(text))) {
            return Ok(true);
        }
        if self.holds_compressed(bytes, depth, budget)? {
            return Ok(true);
        }
        if let Some(text) = &unescaped
            && self.holds_compressed(text, depth, budget)?
        {
            return Ok(true);
        }
        for decoded in unpack::from_base64(unescaped.as_deref().unwrap_or(bytes)) {
            if self.forms.is_match(&squeezed(&decoded))
                || self.holds_compressed(&decoded, depth, budget)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn holds_compressed(
        &self,
        bytes: &[u8],
        depth: u8,
        budget: &mut Budget,
    ) -> Result<bool, TooLarge> {
        for stream in unpack::deflate_streams(bytes) {
            if self.holds(&budget.inflate(stream), depth, budget)? {
                return Ok(true);
            }
            budget.check()?;
        }
        Ok(false)
    }

    /// The name to show for `host`, and whether it carried the token.
    ///
    /// The marker stands for all labels up to the last one with a part of the token, because what
    /// was encoded along with the token changes from run to run too.
    pub(super) fn shown(&self, host: &str) -> (String, bool) {
        let carried = self.find(host.as_bytes()) == Found::Token;
        let name = match carried.then(|| self.domain_after_token(host)) {
            None => host.to_owned(),
            Some(Some(domain)) => format!("{MARKER}.{domain}"),
            Some(None) => MARKER.to_owned(),
        };
        (shorten(&name, MAX_HOST_CHARS).into_owned(), carried)
    }

    fn domain_after_token<'a>(&self, host: &'a str) -> Option<&'a str> {
        let letters = squeezed(host.as_bytes());
        let ends = self.forms.find_overlapping_iter(&letters);
        let end = ends.map(|form| form.end() + usize::from(self.spills[form.pattern()])).max();
        let domain = match end {
            Some(end) => {
                let mut places = host.match_indices(|c: char| c.is_ascii_alphanumeric());
                let (last, _) = places.nth(end - 1)?;
                host[last..].split_once('.').map(|(_, domain)| domain)
            }
            // It was wrapped more deeply, so only the last two labels are taken for the domain.
            None => host.rmatch_indices('.').nth(1).map(|(dot, _)| &host[dot + 1..]),
        };
        domain.filter(|domain| self.find(domain.as_bytes()) == Found::Nothing)
    }
}

fn squeezed(bytes: &[u8]) -> Vec<u8> {
    let mut letters = bytes.to_ascii_lowercase();
    letters.retain(u8::is_ascii_alphanumeric);
    letters
}

/// The digits that `piece` alone decides when it follows `offset` other bytes, and whether bits of
/// it are left over.
fn encoded(piece: &[u8], offset: usize, alphabet: &[u8]) -> (Vec<u8>, bool) {
    let width = alphabet.len().ilog2() as usize;
    let shared = (width - offset * 8 % width) % width;
    let bits = piece.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
    let bits: Vec<u8> = bits.skip(shared).collect();
    let digit = |bits: &[u8]| alphabet[bits.iter().fold(0, |sum, bit| sum * 2 + usize::from(*bit))];
    (bits.chunks_exact(width).map(digit).collect(), !bits.len().is_multiple_of(width))
}
