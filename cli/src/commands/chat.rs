//! `bactrian chat`.

use crate::failure::Failure;
use crate::output;
use crate::progress::Hush;
use crate::report::{Exit, Report};
use crate::session::Session;

/// Hold a conversation, with one request on each line of input
#[derive(clap::Args)]
pub struct Chat {
    /// Name the conversation. If it exists, it goes on
    #[arg(long, value_name = "NAME", value_parser = super::run_name)]
    id: Option<String>,
}

impl Chat {
    pub async fn execute(self, session: &mut Session) -> Result<Report, Failure> {
        let project = session.project()?;
        project.models.need_both()?;
        let agent = session.connect(&project).await?;
        let conversation = agent.conversation_as(&self.id.unwrap_or_else(super::new_name));
        let is_watched = session.terminal().is_some();
        if is_watched {
            output::remark(format_args!("This is the conversation {}. End it with Ctrl-D.", conversation.run()));
        }

        let (mut last, mut turns) = (Report::done(""), Vec::new());
        // A script's next line counts on the one before, and any next request would give up a paused one.
        while last.exit == Exit::Done || (is_watched && last.exit != Exit::NeedsApproval) {
            let hush = Hush::begin();
            if is_watched {
                output::prompt("\n> ");
            }
            let line = session.keyboard.line().await;
            drop(hush);
            let result = match line {
                None => break,
                Some(Ok(line)) if line.trim().is_empty() => continue,
                Some(Ok(line)) => match conversation.say(&line).await {
                    Ok(outcome) => session.finish(&agent, outcome).await,
                    Err(error) => Err(error.into()),
                },
                Some(Err(error)) => Err(Failure::invalid(format!("cannot read a request: {error}"))),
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
            last = last.but(&Failure::failed("interrupted between two requests"));
        }
        Ok(last.with("turns", turns))
    }
}
