//! Settings that a program gives in its own code, with the keys of `bactrian.toml`.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Config, TopLevel, misspelt, unquoted};
use crate::error::Error;
use crate::file::TextFile;

/// These name files, or need pins and consent, which are kept for a file.
const FOR_FILES: [&str; 3] = ["servers", "policies", "temporal"];
/// A program's entries join those of the config. Any other key takes the place of the config's.
const MERGED: [&str; 3] = ["limits", "groups", "prices"];

impl Config {
    /// A config that sets nothing, and has no file.
    pub(crate) fn empty() -> Result<Self, Error> {
        Self::of_text(TextFile { name: String::new(), content: String::new() }, Path::new(""))
    }

    /// This config with a program's settings laid over its own.
    pub(crate) fn with_settings(self, settings: &Map<String, Value>) -> Result<Self, Error> {
        let mut document: Map<_, _> = self.document()?.into_iter().collect();
        for (key, value) in settings {
            if FOR_FILES.contains(&key.as_str()) {
                return Err(Error::invalid(format!("`{key}` can be set only in a config file")));
            }
            match (document.get_mut(key), value) {
                (Some(Value::Object(old)), Value::Object(new)) if MERGED.contains(&key.as_str()) => {
                    old.extend(new.clone());
                }
                _ => drop(document.insert(key.clone(), value.clone())),
            }
        }
        let keys = TopLevel::deserialize(Value::Object(document)).map_err(|error| {
            let message = error.to_string();
            misspelt(&message).unwrap_or_else(|| {
                let is_wrong = |(key, value): &(&String, &Value)| {
                    TopLevel::deserialize(Value::from_iter([(key.as_str(), (*value).clone())])).is_err()
                };
                let key = settings.iter().find(is_wrong).map(|(key, _)| key.as_str()).unwrap_or_default();
                Error::invalid(format!("the setting `{key}` is wrong: {}", unquoted(&message)))
            })
        })?;
        Ok(Self { keys, ..self })
    }
}
