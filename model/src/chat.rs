//! What Bactrian asks of a model. A request has no place for tools, so no model is ever offered one.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A chat model.
#[async_trait]
pub trait Model: Send + Sync {
    /// The name under which its tokens are counted and priced.
    fn name(&self) -> &str;

    /// Answers one request. A reply that was cut off or refused is an error, never text.
    async fn complete(&self, request: &Request) -> Result<Reply, Error>;

    /// Whether the model is too small for its plans to be trusted. As a planner it then gets a short prompt with
    /// examples and a grammar, and every effect asks the user.
    fn is_small(&self) -> bool {
        false
    }
}

/// One whole conversation, and the form that the reply must take.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The messages, oldest first.
    pub messages: Vec<Message>,
    /// The form of the reply.
    pub format: Format,
}

impl Request {
    /// A request for a reply in the given form.
    pub fn new(messages: Vec<Message>, format: Format) -> Self {
        Self { messages, format }
    }
}

/// The form that a reply must take. A server may ignore it, so callers check the reply themselves.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// Any text.
    Text,
    /// JSON under this strict schema.
    Json(serde_json::Value),
    /// Text under this grammar, in llguidance's Lark syntax. A model that cannot follow one writes any text.
    Grammar(String),
}

/// One message of a conversation.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: String,
}

impl Message {
    /// The standing instructions.
    pub fn system(content: impl Into<String>) -> Self {
        Self { role: Role::System, content: content.into() }
    }

    /// A turn addressed to the model.
    pub fn user(content: impl Into<String>) -> Self {
        Self { role: Role::User, content: content.into() }
    }

    /// A turn of the model's own.
    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: Role::Assistant, content: content.into() }
    }
}

/// Who speaks in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The standing instructions.
    System,
    /// Whoever addresses the model.
    User,
    /// The model.
    Assistant,
}

/// A model's whole reply, without its reasoning.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// What the model wrote.
    pub text: String,
    /// What the exchange cost.
    pub usage: Usage,
}

impl Reply {
    /// A reply and its cost.
    pub fn new(text: impl Into<String>, usage: Usage) -> Self {
        Self { text: text.into(), usage }
    }
}

/// Tokens read and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens that the model read.
    pub input: u64,
    /// Tokens that the model wrote.
    pub output: u64,
}

impl Usage {
    /// Tokens read and written.
    pub fn new(input: u64, output: u64) -> Self {
        Self { input, output }
    }

    /// Both together.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = Self::new(self.input.saturating_add(other.input), self.output.saturating_add(other.output));
    }
}
