//! `bactrian chat`.

use crate::output;
use crate::progress::ProgressPause;
use crate::report::{CommandReport, Exit};
use crate::session::Session;
use bactrian::Agent;
use bactrian_config::Error;

/// Hold a conversation, with one request on each line of input
#[derive(clap::Args)]
pub struct ChatArgs {
    /// Name the conversation. If it exists, it goes on
    #[arg(long, value_name = "NAME", value_parser = super::run_name)]
    id: Option<String>,
}

impl ChatArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let project = session.project()?;
        project.models().need_for_request()?;
        let agent = session.connect(&project, Agent::builder()).await?;
        let conversation = agent.conversation_as(&self.id.unwrap_or_else(bactrian::new_name));
        let is_watched = session.terminal().is_some();
        if is_watched {
            output::remark(format_args!("This is the conversation {}. End it with Ctrl-D.", conversation.run()));
        }

        let (mut last, mut turns) = (CommandReport::done(""), Vec::new());
        // A script's next line counts on the one before, and any next request would give up a paused one.
        while last.exit == Exit::Done || (is_watched && last.exit != Exit::NeedsApproval) {
            let pause = ProgressPause::begin();
            if is_watched {
                output::prompt("\n> ");
            }
            let line = session.keyboard.line().await;
            drop(pause);
            let result = match line {
                None => break,
                Some(Ok(line)) if line.trim().is_empty() => continue,
                Some(Ok(line)) => match conversation.say(&line).await {
                    Ok(outcome) => session.finish(&agent, outcome).await,
                    Err(error) => Err(error.into()),
                },
                Some(Err(error)) => Err(Error::invalid(format!("cannot read a request: {error}"))),
            };
            last = result.unwrap_or_else(|failure| session.failed(failure));
            if session.options.json {
                turns.push(last.object().clone());
            } else {
                last.print();
            }
        }
        if last.exit == Exit::NeedsApproval && !session.options.json {
            output::remark(format_args!(
                "Then go on with `bactrian chat --id {}`. No later line was run.",
                conversation.run()
            ));
        }
        if !is_watched && session.keyboard.is_interrupted() {
            last = last.but(&Error::failed("interrupted between two requests"));
        }
        Ok(last.with("turns", turns))
    }
}
