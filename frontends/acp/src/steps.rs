//! A plan as the list that editors show: one step for each line that calls a tool or a model.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate};
use bactrian::{Catalogue, inert};

const MODEL_CALLS: [&str; 3] = ["extract", "choose", "explore"];
/// The whole list is sent at each change.
const MOST_STEPS: usize = 100;
const SHOWN_CHARACTERS: usize = 120;

/// The steps by their lines.
#[derive(Default)]
pub struct Steps(BTreeMap<u32, Step>);

struct Step {
    text: String,
    /// The first that its line names. `send(to=read())` is not completed by the read.
    callee: String,
    in_flight: usize,
    has_worked: bool,
}

impl Steps {
    /// This only reads the plan's text. Nothing but the display rests on it.
    pub fn of(source: &str, catalogue: &Catalogue) -> Self {
        let step = |line: &str| {
            let before_brackets = line.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
            let mut names = before_brackets.filter_map(|part| part.rsplit(|c| !is_in_name(c)).next());
            let callee = names.find(|name| MODEL_CALLS.contains(name) || catalogue.get(name).is_some())?.into();
            let end = if line.chars().nth(SHOWN_CHARACTERS).is_some() { "…" } else { "" };
            let text = format!("{}{end}", inert(&line.chars().take(SHOWN_CHARACTERS).collect::<String>()));
            Some(Step { text, callee, in_flight: 0, has_worked: false })
        };
        let lines = (1..).zip(source.lines().map(str::trim)).filter(|(_, line)| !line.starts_with('#'));
        Self(lines.filter_map(|(number, line)| Some((number, step(line)?))).take(MOST_STEPS).collect())
    }

    pub fn call(&mut self, line: u32, tool: &str) {
        if let Some(step) = self.0.get_mut(&line).filter(|step| step.callee == tool) {
            step.in_flight += 1;
        }
    }

    /// A call has ended, or waits for the user.
    pub fn result(&mut self, line: u32, tool: &str, has_worked: bool) {
        if let Some(step) = self.0.get_mut(&line).filter(|step| step.callee == tool) {
            (step.in_flight, step.has_worked) = (step.in_flight.saturating_sub(1), has_worked);
        }
    }

    pub fn extract(&mut self, line: u32) {
        if let Some(step) = self.0.get_mut(&line).filter(|step| MODEL_CALLS.contains(&&*step.callee)) {
            step.in_flight = 1;
        }
    }

    /// No event says when the quarantine has replied. It has on the lines above one that sends an effect or asks.
    pub fn come_to(&mut self, line: u32) {
        for (_, step) in self.0.range_mut(..line).filter(|(_, step)| MODEL_CALLS.contains(&&*step.callee)) {
            step.has_worked |= std::mem::take(&mut step.in_flight) > 0;
        }
    }

    /// Work has stopped. If all is done, the other lines were not needed.
    pub fn stop(&mut self, is_done: bool) {
        if is_done {
            self.come_to(u32::MAX);
            self.0.retain(|_, step| step.has_worked);
        }
        self.0.values_mut().for_each(|step| step.in_flight = 0);
    }

    pub fn statuses(&self) -> Vec<PlanEntryStatus> {
        let status = |step: &Step| match step {
            Step { in_flight: 1.., .. } => PlanEntryStatus::InProgress,
            Step { has_worked: true, .. } => PlanEntryStatus::Completed,
            _ => PlanEntryStatus::Pending,
        };
        self.0.values().map(status).collect()
    }

    pub fn update(&self) -> SessionUpdate {
        let entry = |(step, status): (&Step, _)| PlanEntry::new(&step.text, PlanEntryPriority::Medium, status);
        SessionUpdate::Plan(Plan::new(self.0.values().zip(self.statuses()).map(entry).collect()))
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}
