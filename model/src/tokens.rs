//! Token counts, for servers that report none.

use std::collections::HashSet;

/// The most bytes that are tokenised at once. On one long run of a character the tokeniser overflows its stack.
const PIECE: usize = 4096;

/// The number of tokens in `text` under OpenAI's `o200k_base` encoding, which is an estimate for other models.
///
/// The first call loads the encoding and blocks meanwhile, so async code should use `spawn_blocking`.
pub fn count_tokens(text: &str) -> u64 {
    counts(text).sum()
}

/// Whether `text` has more than `limit` tokens. It blocks like [`count_tokens`], but reads no further than it must.
pub fn exceeds_tokens(text: &str, limit: u64) -> bool {
    let mut total = 0;
    counts(text).any(|count| {
        total += count;
        total > limit
    })
}

/// The tokens of each piece.
fn counts(mut text: &str) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(piece_len(text));
        // No token is shorter than a byte, so a failure counts too many and never too few.
        let count = || tiktoken_rs::o200k_base_singleton().count(piece, &HashSet::new()).unwrap_or(piece.len()) as u64;
        (!piece.is_empty()).then(count)
    })
}

/// A piece ends before a space where it can, since a word's token starts there anyway.
fn piece_len(text: &str) -> usize {
    if text.len() <= PIECE {
        return text.len();
    }
    let (head, _) = text.split_at(text.floor_char_boundary(PIECE));
    head.rfind(' ').filter(|&space| space > 0).unwrap_or(head.len())
}
