//! `bactrian mcp`.

use std::path::PathBuf;
use std::time::Duration;

use bactrian::Agent;
use bactrian_config::Error;
use bactrian_mcp_server::{HttpListener, Plans, Server};

use crate::output;
use crate::report::CommandReport;
use crate::session::Session;

const TOKEN: &str = "BACTRIAN_MCP_TOKEN";

/// Offer a folder of saved plans to another agent, as MCP tools on standard input and output
#[derive(clap::Args)]
pub struct McpArgs {
    /// Each `.py` or `.json` file in it is a plan, and becomes the tool of its name
    folder: PathBuf,
    /// Serve HTTP on this port of 127.0.0.1 instead, to whoever has the token in BACTRIAN_MCP_TOKEN. 0 is any free port
    #[arg(long, value_name = "PORT")]
    http: Option<u16>,
    /// How long a call waits for its job, before it tells the caller to ask again
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(..=3600))]
    wait: u64,
}

impl McpArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let listener = match self.http {
            Some(port) => {
                Some(HttpListener::bind(port, &std::env::var(TOKEN).unwrap_or_default()).await.map_err(cure)?)
            }
            None => None,
        };
        let project = session.project()?;
        let agent = session.connect(&project, Agent::builder()).await?;
        let plans = Plans::read(&self.folder, &project, &agent)?;
        let server = Server::new(agent, plans, Duration::from_secs(self.wait));
        let serve = async {
            let Some(listener) = listener else { return server.serve_stdio().await };
            output::remark(format_args!("Serving MCP at {}", listener.url()));
            listener.serve(&server).await
        };
        let served = tokio::select! {
            served = serve => served,
            () = session.interrupt.wait() => Ok(()),
        };
        server.stop().await;
        served.map_err(Error::failed)?;
        Ok(CommandReport::done(""))
    }
}

fn cure(error: Error) -> Error {
    if error.is_invalid {
        error.help(format!("Set {TOKEN}, as with `export {TOKEN}=$(openssl rand -hex 32)`."))
    } else {
        error
    }
}
