//! Serves saved plans as MCP tools. This is `bactrian mcp`.
//!
//! The caller is a model that may have been taken over. So it supplies no request and answers no question: it picks a plan, and
//! gives that plan's untrusted inputs. It gets back where the job stands, and what the plan declared as its `Output`.

mod http;
mod jobs;
mod plans;
mod reply;
mod server;

pub use self::http::HttpListener;
pub use self::plans::Plans;
pub use self::server::Server;

/// The largest message from a caller.
const MOST_BYTES: usize = 32 << 20;
