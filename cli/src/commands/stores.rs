//! `bactrian stores`.

use bactrian::visible;
use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

/// List the stores that remember who wrote to them, or clear one
#[derive(clap::Args)]
pub struct StoresArgs {
    #[command(subcommand)]
    action: Option<StoresAction>,
}

#[derive(clap::Subcommand)]
enum StoresAction {
    /// List the stores that hold a label. This is the default
    List,
    /// Forget who wrote to a store. Do this only once its contents are gone, or you have checked them
    Clear {
        /// The store's name, as listed
        store: String,
    },
}

impl StoresArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let journal = session.journal().await?;
        match self.action.unwrap_or(StoresAction::List) {
            StoresAction::List => {
                let stores = journal.stores()?;
                let text = if stores.is_empty() { "No store holds a label.".into() } else { stores.join("\n") };
                Ok(CommandReport::done(visible(&text)).with("stores", stores))
            }
            StoresAction::Clear { store } => {
                journal.clear_store(&store)?;
                Ok(CommandReport::done(format!("Cleared {}", visible(&store))).with("cleared", store))
            }
        }
    }
}
