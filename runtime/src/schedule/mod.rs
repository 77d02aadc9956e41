//! One stretch of work on a run: from a request or a resume, to an end or a pause.
//!
//! Resuming is running the plans again over the results in the journal. This module decides *when* things are done, and
//! does all of a run's waiting. Whether they may be done is for the [gate](crate::gate) to say.

mod back_off;
mod call;
mod chats;
mod decisions;
mod diff;
mod ending;
mod events;
mod frame;
mod grants;
mod in_flight;
mod job;
mod kept;
mod layers;
mod lookahead;
mod pause;
mod plans;
mod prepare;
mod serve;
mod wait;

use std::collections::HashSet;
use std::time::Duration;

use bactrian_planner::CompiledPlan;
use bactrian_policy::visible;
use bactrian_quarantine::Quarantine;

pub(crate) use self::chats::Chats;
use self::events::Told;
use self::in_flight::InFlight;
pub(crate) use self::job::Job;
use crate::gate::Gate;
use crate::halt::Halt;
use crate::journal::Entry;
use crate::parts::Parts;
use crate::result::StoredResult;
use crate::terms::Terms;
use crate::{Cancel, Error, Outcome, RunLimits, monitor};

/// How long a cancelled run waits for the effects that it has sent.
const GRACE: Duration = Duration::from_secs(5);

struct Run<'a> {
    /// With the limits of the current turn.
    agent: &'a Parts,
    name: &'a str,
    cancel: &'a Cancel,
    told: Told,
    /// The result of the last turn that got to its end.
    result: Option<StoredResult>,
    gate: Gate<'a>,
    /// The quarantine, and its model's name.
    quarantine: Option<(Quarantine, &'a str)>,
    /// Likewise for `explore`.
    explorer: Option<(Quarantine, &'a str)>,
    /// The run's first plan, if the caller has compiled it already.
    given: Option<CompiledPlan>,
    notices: Vec<String>,
    in_flight: InFlight,
    /// Each path on which a call has worked, after its tool.
    reached: HashSet<(String, String)>,
    /// How many plans and requests the current turn has had.
    plans: usize,
    calls: u64,
}

pub(crate) async fn work(
    agent: &Parts,
    chats: &Chats,
    name: &str,
    job: Job<'_>,
    mut terms: Terms,
    cancel: &Cancel,
) -> Result<Outcome, Error> {
    let work = async {
        let mut log = agent.journal.claim(name, cancel).await?;
        let past = chats.load(name, &mut log).await?;
        terms.user = job.user(name, terms.user.take(), &log.ledger)?;
        let for_user = agent.for_user(terms.user.as_deref())?;
        let agent = &*for_user;
        let limited;
        let gate = Gate::new(agent, name, log, past);
        let [quarantine, explorer] = [&agent.quarantine, &agent.explorer].map(|model| {
            model.as_ref().map(|model| (Quarantine::new(model.clone()).spotlight(agent.spotlight), model.name()))
        });
        let (given, notices, in_flight, plans, calls) = Default::default();
        let mut run = Run {
            reached: HashSet::new(),
            agent,
            name,
            cancel,
            told: Told::default(),
            result: None,
            gate,
            quarantine,
            explorer,
            given,
            notices,
            in_flight,
            plans,
            calls,
        };
        run.check_folder()?;
        run.take_on(job, terms).await?;
        limited = run.parts_by_limits();
        let outcome = run.go(&limited).await?;
        run.gate.log.close().await?;
        chats.keep(name, run.gate.close());
        Ok(outcome)
    };
    monitor::run(name, work).await
}

impl<'a> Run<'a> {
    /// The agent's parts under each set of limits that a turn has of its own. A replay must have the limits that its turn
    /// had, or it would stop elsewhere.
    fn parts_by_limits(&self) -> Vec<(RunLimits, Parts)> {
        let mut all = Vec::new();
        for turn in self.gate.ledger().turns.iter().skip(self.gate.turn_number()) {
            let own = turn.terms.limits;
            if own != RunLimits::default() && all.iter().all(|(other, _)| *other != own) {
                all.push((own, Parts { limits: own.over(self.agent.limits), ..self.agent.clone() }));
            }
        }
        all
    }

    /// Tells the user something about the live turn, once.
    fn notice(&mut self, text: String) {
        if self.gate.is_live() && !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }

    /// In another folder, the rest of a plan that tidies `.` would tidy the wrong files.
    fn check_folder(&self) -> Result<(), Error> {
        match &self.gate.ledger().folder {
            Some(folder) if self.agent.folder.as_ref() != Some(folder) => Err(Error::Input(format!(
                "the run {} works on the folder {}; go on with it there, and with the same config",
                self.name,
                visible(folder)
            ))),
            _ => Ok(()),
        }
    }

    async fn go(&mut self, limited: &'a [(RunLimits, Parts)]) -> Result<Outcome, Error> {
        if let Some(ending) = self.gate.ledger().turns.last().and_then(|turn| turn.ending.clone()) {
            return Ok(self.outcome(ending, Vec::new()));
        }
        let (fingerprint, before) = (self.agent.policy.fingerprint(), self.gate.ledger().fingerprint.as_deref());
        if before != Some(fingerprint) || self.gate.ledger().config != self.agent.config {
            if before.is_some_and(|before| before != fingerprint) {
                self.notices
                    .push("The tools or policies have changed since this run stopped, so it was checked again.".into());
            }
            let (folder, config) = (self.agent.folder.clone(), self.agent.config.clone());
            self.gate.log.write(Entry::Checked { fingerprint: fingerprint.into(), folder, config })?;
            // A run that crashes while its planner is at work must still name its config.
            if self.agent.config.is_some() {
                self.gate.log.save().await?;
            }
        }
        let cancel = self.cancel;
        let halt = tokio::select! {
            biased;
            () = cancel.cancelled() => Some(Halt::Cancelled),
            result = self.work_through_turns(limited) => result.err(),
        };
        if matches!(halt, Some(Halt::Cancelled)) {
            self.gate.take_back_send()?;
            // An effect that does not answer in time has an unknown outcome, and a resume asks about it.
            let has_effects = |run: &Self| run.in_flight.keys.iter().any(|key| run.gate.ledger().attempts(key) > 0);
            tokio::time::timeout(GRACE, self.wait_while(has_effects)).await.unwrap_or(Ok(()))?;
        }
        self.tell_dropped_calls();
        self.gate.log.save().await?;
        self.finish(halt).await
    }

    /// Replays the earlier turns for what they left, and works on the last.
    async fn work_through_turns(&mut self, limited: &'a [(RunLimits, Parts)]) -> Result<(), Halt> {
        let usual = self.agent;
        loop {
            (self.in_flight, self.plans, self.calls, self.result) = Default::default();
            let own = self.gate.turn().map(|turn| turn.terms.limits);
            self.agent = limited.iter().find(|(limits, _)| Some(*limits) == own).map_or(usual, |(_, parts)| parts);
            self.gate.parts = self.agent;
            let mut chain = self.gate.begin_turn();
            let request = self.gate.turn().and_then(|turn| Some(turn.terms.brief(turn.request.as_ref()?)));
            let result = self.carry_out(request.as_deref(), &mut chain, 0).await;
            if self.gate.is_live() {
                return result;
            }
            self.gate.leave_turn(chain, result)?;
        }
    }
}
