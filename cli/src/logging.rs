//! Logs on standard error, as `BACTRIAN_LOG` asks.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;

use crate::failure::Failure;

pub fn start() -> Result<(), Failure> {
    let Some(wanted) = std::env::var_os("BACTRIAN_LOG").filter(|wanted| !wanted.is_empty()) else { return Ok(()) };
    let wanted: Targets = wanted.to_string_lossy().parse().map_err(|error| {
        Failure::invalid(format!("BACTRIAN_LOG cannot be read: {error}"))
            .help("Write a level, such as `debug`, or a list such as `info,bactrian_mcp=trace`.")
    })?;
    // Dependencies log whole requests and replies, which are private.
    let own = filter_fn(|metadata| metadata.target().starts_with("bactrian"));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    let subscriber = tracing_subscriber::registry().with(own).with(wanted).with(lines.log_internal_errors(false));
    tracing::subscriber::set_global_default(subscriber).map_err(Failure::failed)
}
