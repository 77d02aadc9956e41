//! Noticing that an endpoint has cut a prompt to fit its context.
//!
//! Ollama does so, answers 200, and shows it only in the number of tokens that it read. Its tokenizer is not ours, so
//! that number is compared with a low estimate, and with room to spare.

use crate::Error;

/// No usual context is smaller. A count below it is made up, or leaves out what was cached.
const LEAST_CONTEXT: u64 = 1000;
/// A cut prompt fills a context or half of one, give or take the few tokens that the server keeps from its start.
const KEPT: u64 = 5;

/// Whether a server that says it `read` so many tokens, and had `cached` ones, missed part of a prompt. The prompt has
/// `bytes`, and our tokenizer `counted` tokens in it.
pub(super) fn is_cut(read: u64, cached: u64, bytes: u64, counted: u64) -> bool {
    let expected = counted.min(bytes / 4);
    let fills_a_context = (8..32).any(|power| read.abs_diff(1 << power) <= KEPT);
    // Such a count is seldom chance, so a small shortfall is enough.
    if fills_a_context && cached <= read {
        return read < expected - expected / 10;
    }
    // Most servers include the cached tokens in what they read, but not all.
    read >= LEAST_CONTEXT && read.saturating_add(cached) < expected / 2
}

pub(super) fn error(read: u64, counted: u64) -> Error {
    // With room for the reply, and for a tokenizer that needs more than ours.
    let enough = (counted + counted / 2).next_power_of_two();
    Error::PromptCut(format!(
        "the model's server cut the prompt: it read {read} of about {counted} tokens. Raise its context length. For \
         Ollama, start it with OLLAMA_CONTEXT_LENGTH={enough}, or set `num_ctx` in the model's Modelfile"
    ))
}
