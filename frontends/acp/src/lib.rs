//! Serves an agent to editors, over version 1 of the Agent Client Protocol. This is `bactrian acp`.
//!
//! A session is one [`Conversation`](bactrian::Conversation). Only the text blocks of a prompt are the user's words. An editor
//! may answer a permission request by itself, so such an answer approves no more than the calls that it showed. All that reaches
//! further has to be typed.

mod command;
mod diff;
mod editor;
mod history;
mod pin;
mod progress;
mod prompt;
mod question;
mod server;
mod session;
mod session_id;
mod steps;
mod workspace;

pub use self::server::serve;
pub use self::workspace::FindConfig;
