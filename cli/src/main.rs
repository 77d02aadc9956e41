//! The `bactrian` command.

mod commands;
mod demo;
mod describe;
mod diagnostic;
mod interrupt;
mod keyboard;
mod logging;
mod output;
mod progress;
mod question;
mod report;
mod session;
mod telemetry;
mod tty;

use std::process::ExitCode;

use bactrian_config::Error;
use clap::Parser;

use crate::commands::Command;
use crate::interrupt::Interrupt;
use crate::progress::Ticker;
use crate::report::CommandReport;
use crate::session::{GlobalOptions, Session};
use crate::telemetry::Telemetry;

/// A large result is many small values, which the system's allocator is slow to make and to free.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs agents that read private and untrusted data, and that prompt injection cannot take over.
#[derive(Parser)]
#[command(name = "bactrian", version, after_help = "Try `bactrian demo --worst-case`, which needs no setup.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: GlobalOptions,
}

fn main() -> ExitCode {
    match Arguments::try_parse() {
        Ok(Arguments { command, options }) => {
            let (json, telemetry) = (options.json, Telemetry::from_env());
            let exit = execute(command, options, &telemetry).unwrap_or_else(CommandReport::from).deliver(json);
            telemetry.finish();
            exit
        }
        Err(error) => {
            let json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
            CommandReport::usage(&error).deliver(json && error.use_stderr())
        }
    }
}

fn execute(command: Command, options: GlobalOptions, telemetry: &Telemetry) -> Result<CommandReport, Error> {
    logging::start(telemetry)?;
    let cannot_start = |error| Error::failed(format!("cannot start: {error}"));
    let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
    let report = runtime.block_on(async {
        let interrupt = Interrupt::listen().map_err(cannot_start)?;
        let mut session = Session::new(options, interrupt.clone());
        let _ticker = command.shows_progress().then(Ticker::start);
        // A command that waits for the user ends in its own way when interrupted, so it gets one more turn. A chat
        // uses that turn to take the signal back.
        let interrupted = async {
            loop {
                interrupt.wait().await;
                tokio::task::yield_now().await;
                if interrupt.has_come() {
                    break;
                }
            }
        };
        let can_be_dropped = !command.stops_by_itself();
        let result = tokio::select! {
            biased;
            result = command.execute(&mut session) => result,
            () = interrupted, if can_be_dropped => Err(Error::failed("interrupted")),
        };
        session.close().await;
        Ok(result.unwrap_or_else(|failure| session.failed(failure)))
    });
    // Work that was given up, such as a slow name lookup, must not hold up the exit.
    runtime.shutdown_background();
    report
}
