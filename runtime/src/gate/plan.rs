//! Starting a plan under the right label, and working out the few facts that the planner is told when it stops.

use std::collections::{BTreeMap, BTreeSet};

use bactrian_engine::{EngineReply, Machine, Remains};
use bactrian_graph::Author;
use bactrian_planner::{CompiledPlan, EffectLine, Progress, Share, StopReason};

use super::{Chain, Gate, Prepared};
use crate::ActionStatus;
use crate::halt::Halt;
use crate::journal::{Key, StoredPlan};

/// A plan that is being run.
pub(crate) struct Running {
    pub key: Key,
    pub plan: CompiledPlan,
    pub machine: Machine,
    /// Whether it was written to go on from the plans before it, if there are any.
    pub goes_on: bool,
    /// The lines with an effect that was not sent from here, because it had happened already or was a followed text's.
    pub done_lines: BTreeSet<u32>,
    /// The call at which it stopped, if the user rejected that with words.
    pub rejected: Option<Key>,
    has_skipped: bool,
}

/// How much the turn had printed and sent when a request began. A followed text is a request within another.
#[derive(Clone, Copy)]
pub(crate) struct Outset {
    printed: usize,
    effects: usize,
}

impl Gate<'_> {
    pub fn start_plan(
        &mut self,
        key: Key,
        plan: CompiledPlan,
        stored: &StoredPlan,
        chain: &Chain,
    ) -> Result<Running, Halt> {
        let policy = &self.parts.policy;
        self.now.skipped_line = None;
        for text in plan.literals() {
            self.past.links.note_given(text);
        }
        let mut effectful = plan.footprint(plan.root()).tools.clone();
        effectful.retain(|tool| policy.catalogue().get(tool).is_none_or(|tool| tool.may_have_effect()));
        let literals = chain.label_of_literals().clone();
        let mut machine = Machine::new(plan.graph().clone(), &self.parts.limits, chain.label(), literals, effectful);
        machine.converts = stored.converts;
        for (name, var) in plan.imports() {
            if let Some(value) = chain.value(name) {
                machine.bind(*var, value);
            }
        }
        let given = |name: &String| self.turn().and_then(|turn| turn.inputs.get(name)).ok_or_else(Halt::diverged);
        for input in plan.inputs() {
            let author = if let Author::NamedBy(other) = &input.author { Some(given(other)?.as_str()) } else { None };
            let label = policy.label_input(&input.name, author, input.author == Author::Trusted, input.public);
            machine.bind_input(input.var, given(&input.name)?, label);
        }
        Ok(Running {
            key,
            plan,
            machine,
            goes_on: stored.goes_on,
            done_lines: BTreeSet::new(),
            rejected: None,
            has_skipped: false,
        })
    }

    /// The evaluator has come to a call. A link in it that comes back in a result is the run's own, and not verbatim.
    pub fn note_call(&mut self, prepared: &Prepared) {
        self.past.links.note_call(&prepared.call);
    }

    /// Gives the evaluator its reply.
    pub fn reply(&mut self, running: &mut Running, reply: EngineReply) {
        match &reply {
            EngineReply::Said(Some(value)) => self.past.links.note_extracted(value),
            EngineReply::Skip => (self.now.has_skipped, running.has_skipped) = (true, true),
            _ => {}
        }
        running.machine.reply(reply);
    }

    /// Hands on what a plan has left. `stop` says why and on which line it stopped, if that was before its end.
    pub fn end_plan(&mut self, running: &Running, chain: &mut Chain, stop: Option<(StopReason, u32)>) {
        let remains = running.machine.end();
        self.now.printed.end_plan(&remains);
        let is_unfinished = stop.is_some() || self.now.has_skipped;
        let seen = chain.show(&running.plan, &running.machine);
        let words = running.rejected.as_ref().and_then(|key| self.turn()?.words.get(key)).cloned();
        let progress =
            is_unfinished.then(|| Progress { stop, effects: self.effect_lines(running, &remains), seen, words });
        chain.end_plan(&running.plan, running.goes_on, remains, progress);
    }

    pub fn outset(&self) -> Outset {
        Outset { printed: self.now.printed.count(), effects: self.now.reached.len() }
    }

    /// A plan has failed, so the next one must not repeat what the request has sent.
    pub fn note_failure(&mut self, outset: Outset) {
        let sent = self.log.ledger.effects(self.past.turns, self.now.reached.iter().skip(outset.effects));
        self.now.repeats.end_unfinished_plan(sent);
    }

    /// The next plan starts afresh, as those in journals of version 2 do. It prints and calls everything again.
    pub fn restart(&mut self, outset: Outset) {
        self.now.printed.truncate(outset.printed);
        let sent = self.log.ledger.effects(self.past.turns, self.now.reached.iter().skip(outset.effects));
        self.now.repeats.offer_all(sent);
    }

    fn effect_lines(&self, running: &Running, remains: &Remains) -> Vec<EffectLine> {
        let blank = |line| EffectLine { line, sent: Share::None, failed: false, skipped: false, unknown: false };
        let mut lines: BTreeMap<_, _> = remains.effect_lines.iter().map(|&line| (line, blank(line))).collect();

        let place = format!("{}/", running.key);
        let actions = self.turn().into_iter().flat_map(|turn| &turn.actions).filter(|(key, _)| key.starts_with(&place));
        let logged = actions.filter_map(|(_, logged)| Some((logged.action.line?, logged.action.status)));
        for (line, status) in logged.chain(running.done_lines.iter().map(|&line| (line, ActionStatus::Sent))) {
            let Some(effect) = lines.get_mut(&line) else { continue };
            match status {
                ActionStatus::Sent => effect.sent = Share::All,
                ActionStatus::Failed => effect.failed = true,
                ActionStatus::Skipped => effect.skipped = true,
                ActionStatus::Unknown => effect.unknown = true,
            }
        }
        for effect in lines.values_mut() {
            // A skip also passes over the other lines of its loop turn.
            let has_gaps = effect.failed || effect.unknown || running.has_skipped;
            if effect.sent == Share::All && (has_gaps || remains.lines_ahead.contains(&effect.line)) {
                effect.sent = Share::Some;
            }
        }
        lines.into_values().collect()
    }
}
