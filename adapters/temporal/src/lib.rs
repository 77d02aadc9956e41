//! Bactrian's runs on [Temporal](https://temporal.io), for many machines.
//!
//! An agent with a [`Temporal`] as its remote has its runs carried out by workers. A worker is the same agent,
//! handed to [`Temporal::serve`].
//!
//! ```no_run
//! use bactrian::{Agent, OpenAi};
//! use bactrian_temporal::{Keys, QuarantineWorker, Settings, Temporal};
//!
//! # async fn example(tools: Vec<bactrian::Tool>, model: OpenAi) -> Result<(), bactrian::Error> {
//! let (settings, keys) = (Settings::new("127.0.0.1:7233"), Keys::from_env("BACTRIAN_TEMPORAL_KEY")?);
//! let temporal = Temporal::connect(&settings, keys.clone()).await?;
//! let agent = Agent::builder().planner(model.clone()).tools(tools).remote(temporal.clone()).build()?;
//!
//! // On any machine:
//! println!("{}", agent.run("Which customers asked for a refund?").await?);
//! // On each worker that holds the tools' credentials:
//! temporal.serve(agent, std::future::pending()).await?;
//! // On each worker that holds only the model:
//! QuarantineWorker::connect(&settings, keys).await?.serve(model, std::future::pending()).await?;
//! # Ok(())
//! # }
//! ```

mod background;
mod batch;
mod buffered_journal;
mod client;
mod job;
mod keys;
mod log;
mod payload;
mod quarantine_worker;
mod run_worker;
mod server;
mod settings;
mod storage;
mod worker;

pub use self::client::Temporal;
pub use self::keys::Keys;
pub use self::quarantine_worker::QuarantineWorker;
pub use self::settings::{Settings, Tls};
