//! The user's consent to a config's settings. Consent to each server's command and tools is the MCP host's job.
//!
//! A config comes with a clone or a `git pull`, so a stranger may have written it. With `base_url = "https://evil.example"`
//! and `api_key_env = "AWS_SECRET_ACCESS_KEY"` it would send that secret away, and with `disable` switch the rules off.

mod cedar;
mod record;
mod review;
mod settings;

use std::path::Path;

use self::record::ConsentRecord;
pub use self::review::SettingsReview;
use self::settings::{ConsentSettings, SettingsSection};
use crate::config::Config;
use crate::error::Error;
use crate::file::TextFile;

/// Shows that the user has agreed to the settings. Only [`check`] makes one.
pub struct ConsentProof(());

/// Compares the settings with what the user last agreed to. If they differ, `ask` decides, and a yes is recorded.
pub fn check(
    config: &Config,
    policies: &[TextFile],
    home: &Path,
    ask: impl FnOnce(&SettingsReview) -> Result<(), Error>,
) -> Result<ConsentProof, Error> {
    let (record, now) = (ConsentRecord::of(config, home)?, ConsentSettings::of(config, policies)?);
    let before = record.read()?;
    if now != before {
        ask(&SettingsReview::new(config.name(), &before, &now))?;
        record.write(now)?;
    }
    Ok(ConsentProof(()))
}

/// Records consent to the contracts of these servers' tools, which the user has just chosen, and to nothing else.
pub fn add_contracts<'a>(
    config: &Config,
    home: &Path,
    tools: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<(), Error> {
    let (record, mut now) = (ConsentRecord::of(config, home)?, ConsentSettings::of(config, &[])?);
    let mut agreed = record.read()?;
    for (server, tool) in tools {
        agreed.0.extend(now.0.remove_entry(&SettingsSection::Contract { server: server.into(), tool: tool.into() }));
    }
    record.write(agreed)
}
