//! The lookahead: a copy of a machine that runs ahead, with an unknown value for each result that is missing.
//!
//! It only shows which requests are likely to come. No value of its is ever sent or printed, so its labels decide nothing.

use bactrian_graph::{Plan, Step, StepId};

use super::message::EngineReply;
use super::rules::leaves_loop;
use super::value::Value;
use super::{Jump, Machine, Next};
use crate::Data;

impl Value {
    #[inline]
    pub(super) fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown)
    }
}

impl Machine {
    /// A copy that runs ahead, with nothing known of the reply that this machine waits for.
    pub fn lookahead(&self) -> Self {
        let mut copy = self.clone();
        copy.memory.be_frugal();
        copy.reply(EngineReply::Unknown);
        copy
    }

    /// The steps that the lookahead has passed over since it was last asked.
    pub fn take_passed_over(&mut self) -> Vec<StepId> {
        std::mem::take(&mut self.passed_over)
    }

    /// Forgets what a step could have changed, since it may or may not have run.
    pub(super) fn forget(&mut self, plan: &Plan, step: StepId) {
        let code = plan.footprint(step);
        for &var in code.assigns.iter().chain(&code.appends) {
            self.memory.set(var, Some(Value::literal(Data::Unknown)));
        }
        self.passed_over.push(step);
    }

    /// Passes over steps that may or may not run. The lookahead is lost if one of them could jump.
    pub(super) fn pass_over(&mut self, plan: &Plan, steps: &[StepId]) -> Next {
        let mut could_jump = false;
        for &step in steps {
            self.forget(plan, step);
            could_jump |= plan.footprint(step).continues || leaves_loop(plan.footprint(step));
        }
        if could_jump { Next::Give(Err(Jump::Lost)) } else { self.unknown() }
    }

    /// Passes over a `try` whose body met something unknown. A body that is one call with its arguments at hand has
    /// been seen whole, so it does not keep the lookahead from starting further reads.
    pub(super) fn pass_over_try(&mut self, plan: &Plan, step: StepId) -> Next {
        let is_at_hand = |(_, arg): &(String, StepId)| matches!(plan.step(*arg), Step::Load(_) | Step::Literal(_));
        if let Step::Try { body, handlers } = plan.step(step)
            && matches!(plan.step(*body), Step::Call { args, .. } if args.iter().all(is_at_hand))
        {
            for handler in handlers {
                self.memory.set(handler.var, Some(Value::literal(Data::Unknown)));
            }
            return self.pass_over(plan, &Vec::from_iter(handlers.iter().map(|handler| handler.body)));
        }
        self.pass_over(plan, &[step])
    }

    /// The result of an operation on something unknown, which inside `try` is a branch.
    pub(super) fn unknown(&self) -> Next {
        Next::Give(if self.control.in_try { Err(Jump::Lost) } else { Ok(Value::literal(Data::Unknown)) })
    }
}
