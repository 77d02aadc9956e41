//! `bactrian acp`.

use std::sync::Arc;

use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

/// Be an agent for an editor, such as Zed, over the Agent Client Protocol on standard input and output
#[derive(clap::Args)]
pub struct AcpArgs {}

impl AcpArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let (options, interrupt) = (session.options.clone(), session.interrupt.clone());
        let find_config = move |folder: &std::path::Path| {
            Session::in_folder(options.clone(), interrupt.clone(), folder).read_config()
        };
        let served = bactrian_acp::serve(Arc::new(find_config), session.interrupt.wait()).await;
        served.map_err(|error| Error::failed(format!("the connection to the editor broke: {error}")))?;
        Ok(CommandReport::done(""))
    }
}
