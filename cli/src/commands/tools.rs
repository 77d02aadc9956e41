//! `bactrian tools`.

use bactrian::{inert, visible};
use bactrian_config::Error;
use serde_json::json;

use crate::output;
use crate::report::CommandReport;
use crate::session::{self, Session};

/// List the pinned tools by server, with each contract in plain words
#[derive(clap::Args)]
pub struct ToolsArgs {}

impl ToolsArgs {
    pub fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let agent = session::offline(&session.read_project()?)?;
        let (mut paragraphs, mut objects) = (Vec::new(), Vec::new());
        for tools in agent.catalogue().tools().chunk_by(|a, b| a.server() == b.server()) {
            paragraphs.extend(tools.iter().find_map(|tool| tool.server()).map(|server| format!("Server `{server}`")));
            for tool in tools {
                let (description, words) = (inert(tool.description()), visible(&tool.in_plain_words()));
                let lines = [tool.name().to_owned(), output::quoted(description.as_ref())].into_iter();
                let lines = lines.chain(words.as_ref().lines().map(|line| format!("  {line}")));
                paragraphs.push(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
                objects.push(json!({
                    "name": tool.name(),
                    "server": tool.server(),
                    "description": description,
                    "contract": tool.contract(),
                    "in_plain_words": words,
                }));
            }
        }
        let text = if objects.is_empty() { "There are no tools.".into() } else { paragraphs.join("\n\n") };
        Ok(CommandReport::done(text).with("tools", objects))
    }
}
