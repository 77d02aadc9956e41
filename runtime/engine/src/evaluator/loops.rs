//! Going round a loop: counting its turns, holding its items, and following its jumps.

use bactrian_graph::Plan;

use super::rules::leaves_loop;
use super::{Continuation, Flow, Jump, Loop, Machine, Next, Region, none};
use crate::fault::CELL;

impl Loop {
    /// The bytes of the items, which stay in memory for as long as the loop runs.
    fn held(&self) -> usize {
        self.over.as_ref().map_or(0, |(_, list, _)| CELL.saturating_add(list.contents.size))
    }
}

impl Machine {
    pub(super) fn begin_loop(&mut self, state: &Loop) {
        self.memory.hold(state.held());
        self.path.push(0);
    }

    pub(super) fn enter_turn(&mut self, mut state: Box<Loop>) -> Next {
        if let Some(position) = self.path.last_mut() {
            *position = state.turns.try_into().unwrap_or(u32::MAX);
        }
        state.turns += 1;
        let body = state.body;
        self.continuations.push(Continuation::Region(Region::Loop(state)));
        Next::Enter(body)
    }

    /// Goes on from a turn whose label rules have been applied.
    pub(super) fn after_turn(&mut self, plan: &Plan, state: Box<Loop>, flow: Flow) -> Next {
        match flow {
            Ok(_) | Err(Jump::Continue | Jump::Skip(_)) => self.next_turn(state),
            Err(Jump::Break) => self.end_loop(*state, Ok(none())),
            Err(Jump::Lost) if !self.control.in_try && !leaves_loop(plan.footprint(state.body)) => {
                self.forget(plan, state.body);
                self.next_turn(state)
            }
            Err(Jump::Lost) => {
                let step = state.step;
                self.end_loop(*state, flow);
                self.pass_over(plan, &[step])
            }
            Err(Jump::Return(_) | Jump::Raise(_)) => self.end_loop(*state, flow),
        }
    }

    pub(super) fn end_loop(&mut self, state: Loop, flow: Flow) -> Next {
        self.memory.release(state.held());
        self.path.pop();
        self.control.restore(state.outer);
        Next::Give(flow)
    }
}
