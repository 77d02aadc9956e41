//! Logs on standard error, as `BACTRIAN_LOG` asks.

use std::io::{self, IsTerminal};

use bactrian_config::Error;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Layer, Registry};

use crate::telemetry::Telemetry;

/// What explains a long wait: a model's rate limit, and trouble with Temporal. Also what `bactrian mcp` keeps from its caller.
const DEFAULT: &str = "bactrian_model::openai::pace=warn,bactrian_temporal=warn,bactrian_mcp_server=error";

/// Hands spans and events to the log, and to `telemetry`.
pub fn start(telemetry: &Telemetry) -> Result<(), Error> {
    let layers: Vec<_> = telemetry.layers().chain([lines()?]).collect();
    // Dependencies log whole requests and replies, which are private.
    let own = filter_fn(|metadata| metadata.target().starts_with("bactrian"));
    let subscriber = tracing_subscriber::registry().with(layers).with(own);
    tracing::subscriber::set_global_default(subscriber).map_err(Error::failed)
}

fn lines() -> Result<Box<dyn Layer<Registry> + Send + Sync>, Error> {
    let wanted = std::env::var_os("BACTRIAN_LOG").filter(|wanted| !wanted.is_empty());
    let wanted: Targets = wanted.unwrap_or_else(|| DEFAULT.into()).to_string_lossy().parse().map_err(|error| {
        Error::invalid(format!("BACTRIAN_LOG cannot be read: {error}"))
            .help("Write a level, such as `debug`, or a list such as `info,bactrian_mcp=trace`.")
    })?;
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    Ok(lines.log_internal_errors(false).with_filter(wanted).boxed())
}
