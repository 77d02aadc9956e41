//! `bactrian stores`.

use bactrian::visible;

use crate::failure::Failure;
use crate::report::Report;
use crate::session::Session;

/// List the stores that remember who wrote to them, or clear one
#[derive(clap::Args)]
pub struct Stores {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the stores that hold a label. This is the default
    List,
    /// Forget who wrote to a store. Do this only once its contents are gone, or you have checked them
    Clear {
        /// The store's name, as listed
        store: String,
    },
}

impl Stores {
    pub async fn execute(self, session: &Session) -> Result<Report, Failure> {
        let journal = session.journal().await?;
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let stores = journal.stores()?;
                let text = if stores.is_empty() { "No store holds a label.".into() } else { stores.join("\n") };
                Ok(Report::done(visible(&text)).with("stores", stores))
            }
            Action::Clear { store } => {
                journal.clear_store(&store)?;
                Ok(Report::done(format!("Cleared {}", visible(&store))).with("cleared", store))
            }
        }
    }
}
