//! Working out the few facts that the planner is told of a plan that left something undone.

use std::collections::BTreeMap;

use bactrian_planner::{EffectLine, Progress, Share, StopReason};

use super::Run;
use super::frame::Frame;
use crate::ActionStatus;
use crate::engine::Remains;

impl Run<'_> {
    pub(super) fn progress(&self, frame: &Frame, remains: &Remains, stop: Option<(StopReason, u32)>) -> Progress {
        let blank = |line| EffectLine { line, sent: Share::None, failed: false, skipped: false, unknown: false };
        let mut lines: BTreeMap<_, _> = remains.effect_lines.iter().map(|&line| (line, blank(line))).collect();

        let place = format!("{}/", frame.key);
        let actions = self.turn().into_iter().flat_map(|turn| &turn.actions).filter(|(key, _)| key.starts_with(&place));
        let logged = actions.filter_map(|(_, logged)| Some((logged.action.line?, logged.action.status)));
        for (line, status) in logged.chain(frame.done_lines.iter().map(|&line| (line, ActionStatus::Sent))) {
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
            let has_gaps = effect.failed || effect.unknown || frame.has_skipped;
            if effect.sent == Share::All && (has_gaps || remains.lines_ahead.contains(&effect.line)) {
                effect.sent = Share::Some;
            }
        }
        Progress { stop, effects: lines.into_values().collect() }
    }
}
