//! How much of one file is found in another, measured the way git does for renames.

use std::cmp::Ordering;

use werkrevisor_core::internal::text;

/// The score of two equal files.
pub(super) const IDENTICAL: u64 = 60_000;
/// A piece ends with its line, or after this many bytes.
const MAX_PIECE: u32 = 64;

/// A file as a bag of pieces, whatever their order.
pub(super) struct Fingerprint {
    size: u64,
    /// The hash of each distinct piece with the bytes that it covers, sorted by hash.
    pieces: Vec<(u32, u32)>,
}

impl Fingerprint {
    pub(super) fn new(bytes: &[u8], size: u64) -> Self {
        // FNV-1a
        const SEED: u32 = 0x811c_9dc5;
        const PRIME: u32 = 0x0100_0193;

        let is_text = !text::is_binary(bytes);
        let mut pieces = Vec::new();
        let (mut hash, mut length) = (SEED, 0);
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'\r' && is_text && bytes.get(at + 1) == Some(&b'\n') {
                continue;
            }
            hash = (hash ^ u32::from(byte)).wrapping_mul(PRIME);
            length += 1;
            if byte == b'\n' || length == MAX_PIECE {
                pieces.push((hash, length));
                (hash, length) = (SEED, 0);
            }
        }
        if length > 0 {
            pieces.push((hash, length));
        }
        pieces.sort_unstable();
        pieces.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.saturating_add(next.1);
            }
            same
        });
        pieces.shrink_to_fit();
        Self { size, pieces }
    }

    /// The share of the larger file that both have, from 0 to [`IDENTICAL`].
    pub(super) fn score(&self, other: &Self) -> u64 {
        let (mut here, mut there, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.pieces.get(here), other.pieces.get(there)) {
            let order = a.0.cmp(&b.0);
            if order == Ordering::Equal {
                shared += u64::from(a.1.min(b.1));
            }
            here += usize::from(order.is_le());
            there += usize::from(order.is_ge());
        }
        (shared * IDENTICAL).checked_div(self.size.max(other.size)).unwrap_or(0)
    }
}

/// Whether files of these sizes can reach `score` at all.
pub(super) fn within_reach(a: u64, b: u64, score: u64) -> bool {
    a.min(b).saturating_mul(IDENTICAL) >= a.max(b).saturating_mul(score)
}
