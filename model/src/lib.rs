//! Chat models for Bactrian: one trait, an OpenAI-compatible client, scripts and recordings.

mod chat;
mod error;

pub use async_trait::async_trait;
pub use chat::{Format, Message, Model, Reply, Request, Role, Usage};
pub use error::Error;
