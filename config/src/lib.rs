//! Turns a `bactrian.toml` into an [`Agent`](bactrian::Agent), for the `bactrian` command and for any other program.
//!
//! | step | gives | which can |
//! |---|---|---|
//! | [`Config::read`] | the file's keys | give the prices, and find a key's line |
//! | [`Project::new`] | a checked config with its policies | list tools and check plans, with [`Project::offline`] |
//! | [`Project::consent`] | a [`Consented`] project | reach the models, and start the servers |
//! | [`Consented::connect`] | a [`Connection`] with the agent | carry out requests |
//!
//! A config comes with a clone or a `git pull`, and says where data and keys go. So nothing that it names is reached
//! until the user has agreed to it. This program asks nothing, and relies on the consent that `bactrian pin` recorded:
//!
//! ```no_run
//! use bactrian::Agent;
//! use bactrian_config::{Config, Error, Project};
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Error> {
//!     let project = Project::new(Config::read("bactrian.toml".as_ref())?, bactrian::journal::home()?)?;
//!     let project = project.consent(|review| Err(Error::invalid(review.summary()).help("Run `bactrian pin`.")))?;
//!     let mut host = project.host()?;
//!     let agent = project.connect(Agent::builder(), host.open()).await?.agent;
//!
//!     let outcome = agent.run("Summarise my unread mail").await;
//!     host.close().await;
//!     println!("{}", outcome?);
//!     Ok(())
//! }
//! ```
//!
//! This crate knows no command line, exit code or terminal, and prints nothing. Its feature `temporal` lets a config
//! with a `[temporal]` table send its runs to workers.

mod config;
mod connection;
mod consent;
mod describe;
mod duration;
mod error;
mod file;
pub mod import;
mod json;
mod location;
mod models;
mod project;
mod sample;
mod secret;
mod supplied;
#[cfg_attr(not(feature = "temporal"), path = "temporal/absent.rs")]
mod temporal;

pub use self::config::{Config, DEFAULT_PATH, Price};
pub use self::connection::Connection;
pub use self::consent::SettingsReview;
pub use self::describe::{ToolKind, warnings};
pub use self::duration::parse_duration;
pub use self::error::Error;
pub use self::json::visible_json;
pub use self::location::Location;
pub use self::models::Models;
pub use self::project::{Consented, PlanFile, Project};
pub use self::sample::{Proposal, SampledTool};
#[cfg(feature = "temporal")]
pub use self::temporal::TemporalConfig;
pub use self::temporal::Workers;
