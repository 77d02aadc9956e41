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
use self::settings::ConsentSettings;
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
