//! `bactrian worker`.

#[cfg(feature = "temporal")]
mod serve;

use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

/// Carry out the runs that other machines send through Temporal, until stopped
#[derive(clap::Args)]
pub struct WorkerArgs {
    /// Serve one queue, and not both
    #[arg(long, value_name = "QUEUE")]
    only: Option<WorkerQueue>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum WorkerQueue {
    /// Plan, check and call tools
    Runs,
    /// Answer extractions. No server is started, and no tool's credentials are needed
    Quarantine,
}

impl WorkerArgs {
    #[cfg(feature = "temporal")]
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        serve::serve(session, self.only).await.map(|()| CommandReport::done(""))
    }

    #[cfg(not(feature = "temporal"))]
    pub async fn execute(self, _: &mut Session) -> Result<CommandReport, Error> {
        Err(crate::session::built_without_temporal())
    }
}

#[cfg(all(test, not(feature = "temporal")))]
mod tests {
    use clap::Parser;

    use crate::interrupt::Interrupt;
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
            assert!(failure.is_invalid && failure.to_string().contains("--features temporal"), "{failure}");
        }
    }
}
