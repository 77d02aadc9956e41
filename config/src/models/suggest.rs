//! A first `[planner]` table, for a user who has none.

use bactrian::model::Provider;

use super::Models;
use crate::error::Error;

/// In the order of preference. Azure's models have names of the user's own.
const SUGGESTED: [(Provider, &str); 7] = [
    (Provider::Anthropic, "claude-sonnet-4-6"),
    (Provider::OpenAi, "gpt-5"),
    (Provider::Gemini, "gemini-pro-latest"),
    (Provider::OpenRouter, "openai/gpt-5"),
    (Provider::Mistral, "mistral-large-latest"),
    (Provider::DeepSeek, "deepseek-chat"),
    (Provider::Groq, "openai/gpt-oss-120b"),
];

impl Models {
    /// A model's name for each provider whose key's variable `is_set`, best first. No key is read.
    pub fn suggestions(is_set: impl Fn(&str) -> bool) -> Vec<String> {
        let usable = SUGGESTED.iter().filter(|(provider, _)| provider.key_variable().is_some_and(&is_set));
        usable.map(|(provider, model)| format!("{}:{model}", provider.name())).collect()
    }

    /// The text of a `[planner]` table for a [suggestion](Self::suggestions), or for a model that the user names, such
    /// as `ollama:qwen3`. The name and the address are checked, and nothing is reached.
    pub fn planner_table(model: &str, base_url: Option<&str>) -> Result<String, Error> {
        Self::named(model, base_url)?;
        let mut table = format!("[planner]\nmodel = {}\n", toml::Value::from(model));
        if let Some(base_url) = base_url {
            table += &format!("base_url = {}\n", toml::Value::from(base_url));
        }
        Ok(table)
    }
}
