//! Token counts, for servers that report none.

use std::collections::HashSet;

/// The most bytes that are tokenised at once. On one long run of a character the tokeniser overflows its stack.
const PIECE: usize = 4096;

/// The number of tokens in `text` under OpenAI's `o200k_base` encoding, which is an estimate for other models.
///
/// The first call loads the encoding and blocks meanwhile, so async code should use `spawn_blocking`.
pub fn count_tokens(text: &str) -> u64 {
    let mut total = 0;
    let mut rest = text;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(piece_len(rest));
        // No token is shorter than a byte, so a failure counts too many and never too few.
        total += tiktoken_rs::o200k_base_singleton().count(piece, &HashSet::new()).unwrap_or(piece.len()) as u64;
        rest = after;
    }
    total
}

/// A piece ends before a space where it can, since a word's token starts there anyway.
fn piece_len(text: &str) -> usize {
    if text.len() <= PIECE {
        return text.len();
    }
    let (head, _) = text.split_at(text.floor_char_boundary(PIECE));
    head.rfind(' ').filter(|&space| space > 0).unwrap_or(head.len())
}
