//! A server's bytes, as messages.
//!
//! rmcp drops what it cannot parse or cannot match to a request, and that call would wait for its time-out. Here each
//! reply that arrives ends its call: as it is, mended, or as an error that says what was wrong with it.

mod envelope;
mod events;
mod message;
mod post;
mod stdio;

pub(crate) use self::{events::mended_events, message::structured_content, post::post, stdio::StdioTransport};
