//! MCP servers, and web pages with WebMCP, as Bactrian tools.
//!
//! A [`Host`] treats every server as possibly hostile. It starts only what this user consented to, offers only the
//! tools that were pinned, and bounds whatever comes back.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use bactrian_mcp::{Host, Review};
//!
//! let servers = toml::from_str(r#"mail = { command = "mail-mcp", pass_env = ["MAIL_TOKEN"] }"#)?;
//! let mut host = Host::new(servers, ".", "/var/lib/my-agent")?;
//! host.pin(&mut |review: &Review| {
//!     println!("{review}\n{} [y/N]", review.question());
//!     std::io::stdin().lines().next().is_some_and(|line| line.is_ok_and(|line| line == "y"))
//! })
//! .await?;
//!
//! let tools = host.open().await?; // for `Agent::builder().tools(tools)`; each server starts when a plan needs it
//! host.close().await;
//! # Ok(())
//! # }
//! ```

mod address;
mod call;
mod canonical;
mod client;
mod config;
mod connection;
mod consent;
mod content;
mod danger;
mod draft;
mod elicit;
mod error;
mod failure;
mod host;
mod http;
mod lock;
mod log;
mod names;
mod oauth;
mod offer;
mod page;
mod paging;
mod pin;
mod process;
mod protected;
mod ready;
mod review;
mod roots;
mod running;
mod sandbox;
mod screen;
mod server;
mod stored;
mod supervisor;
#[cfg(test)]
mod tests;
mod text;
mod tools;
mod undescribed;
mod wire;

pub use async_trait::async_trait;
pub use config::{OAuthConfig, Ready, Sandbox, ServerConfig, Supplied};
pub use elicit::Terminal;
pub use error::Error;
pub use host::Host;
pub use pin::Pinned;
pub use review::{Consent, Review};
pub use undescribed::UndescribedTool;
