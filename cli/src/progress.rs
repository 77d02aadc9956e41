//! What a run is doing, for someone who watches.

use std::io::{self, IsTerminal};

use bactrian::Event;

use crate::output;

/// Says what is happening, if standard error is a terminal.
pub fn show(event: &Event<'_>) {
    if !io::stderr().is_terminal() {
        return;
    }
    match event {
        Event::Planning { again: false, .. } => output::remark("Planning…"),
        Event::Planning { again: true, .. } => output::remark("The plan failed. Planning again…"),
        Event::Planned(plan) => output::remark(format_args!("The plan is frozen:\n{}", output::quoted(plan.source()))),
        Event::Calling { tool, args, effect, .. } => {
            output::remark(format_args!("{} {tool} {args}", if *effect { "Sending" } else { "Reading" }));
        }
        Event::Extracting { line, .. } => output::remark(format_args!("Asking the quarantine, for line {line}")),
        _ => {}
    }
}
