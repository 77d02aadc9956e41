//! What stands in for Temporal in a build without it.

use bactrian::{AgentBuilder, Journal};

use crate::commands::Share;
use crate::config::Config;
use crate::consent::Consented;
use crate::failure::Failure;
use crate::session::Session;

pub type Table = toml::Table;

/// Refuses a config whose runs this build cannot carry out.
pub fn check_build(config: &Config) -> Result<(), Failure> {
    if config.keys.temporal.is_some() { Err(absent().at(config.place(&["temporal"]))) } else { Ok(()) }
}

pub async fn journal(_: &Consented) -> Result<Journal, Failure> {
    Err(absent())
}

pub async fn client(_: &Consented) -> Result<(AgentBuilder, Remote), Failure> {
    Err(absent())
}

pub async fn work(_: &mut Session, _: Option<Share>) -> Result<(), Failure> {
    Err(absent())
}

pub enum Remote {}

impl Remote {
    pub fn how_to_stop(&self, _: &str) -> String {
        match *self {}
    }
}

fn absent() -> Failure {
    Failure::invalid("this `bactrian` was built without Temporal")
        .help("Build it again with `cargo install --locked --path cli --features temporal`.")
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use crate::interrupt::Interrupt;
    use crate::report::Exit;
    use crate::session::Session;

    #[tokio::test]
    async fn whatever_needs_temporal_says_how_to_get_it() {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("bactrian.toml");
        std::fs::write(&config, "[temporal]\naddress = '127.0.0.1:7233'").unwrap();
        for words in [&["worker"][..], &["resume", "first"], &["show", "first"], &["runs"]] {
            let words = [&["bactrian"], words, &["--config", config.to_str().unwrap()]].concat();
            let crate::Arguments { command, options } = Parser::parse_from(words);
            let failure =
                command.execute(&mut Session::new(options, Interrupt::listen().unwrap())).await.err().unwrap();
            assert!(failure.exit == Exit::Invalid && failure.to_string().contains("--features temporal"), "{failure}");
        }
    }
}
