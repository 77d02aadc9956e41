//! Chat models for Bactrian: one trait, an OpenAI-compatible client, scripts and recordings.

mod chat;
mod error;
mod openai;
mod queue;
mod recording;
mod scripted;
mod tokens;
mod usage;

pub use async_trait::async_trait;
pub use chat::{Format, Message, Model, Reply, Request, Role};
pub use error::Error;
pub use openai::OpenAi;
pub use queue::{Queue, Ticket};
pub use recording::Recording;
pub use scripted::Scripted;
pub use tokens::{count_tokens, exceeds_tokens};
pub use usage::Usage;
