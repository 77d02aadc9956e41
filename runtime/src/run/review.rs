//! Putting calls to the critic. Its opinions are journalled, so each case is put once.

use std::sync::Arc;

use super::call::Prepared;
use super::flights::Landing;
use super::frame::Frame;
use super::{Halt, Run};
use crate::critic::Case;
use crate::journal::{Cost, Recorded};

impl Run<'_> {
    /// The critic's reasons to ask about a call. `None` if it has yet to be consulted.
    pub(super) fn objections(&self, frame: &Frame, prepared: &Prepared) -> Option<Vec<String>> {
        let Some(call) = &prepared.outline else { return Some(Vec::new()) };
        let key = case(frame, prepared.line, call)?.key();
        Some(match self.ledger.results.get(&key).map(Arc::as_ref) {
            Some(Recorded::Opinion(Some(opinion))) => opinion.objections().map(Into::into).collect(),
            Some(_) => vec!["the critic gave no valid reply".into()],
            None => vec![format!("the critic failed: {}", self.now.flights.trouble(&key)?)],
        })
    }

    /// Afterwards there are [`objections`](Self::objections), if only an empty list of them.
    pub(super) async fn consult(&mut self, frame: &Frame, prepared: &Prepared) -> Result<(), Halt> {
        let case = prepared.outline.as_ref().and_then(|call| case(frame, prepared.line, call));
        let (case, model) = case.zip(self.agent.critic.clone()).ok_or_else(Halt::diverged)?;
        self.check_tokens()?;
        let (key, name, reply) = (case.key(), model.name().to_owned(), case.put_to(model));
        self.now.flights.ask(key.clone(), Some(prepared.line), async move {
            match reply.await {
                Ok((opinion, usage)) => Landing::Model(Recorded::Opinion(opinion), Cost { model: name, usage }),
                Err(error) => Landing::down(error),
            }
        });
        // The scout stays behind, since it would start reads past a call that is not yet sent.
        Ok(self.land_one(&key).await?)
    }
}

fn case<'a>(frame: &'a Frame, line: u32, call: &'a bactrian_policy::Outline) -> Option<Case<'a>> {
    Some(Case { background: frame.background.as_ref()?, line, call })
}
