//! The current time, and the user's zone, which comes with it.

use std::sync::Arc;

use bactrian_graph::{Function, Literal, Op, Site, Step, StepId};

use super::Compiler;
use super::arguments::Arguments;
use crate::compile::draft::Operand;
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    pub(super) fn now(&mut self, name: &str, args: &Arguments<'a>) -> Result<StepId> {
        let [zone] = self.take(name, if name == "datetime.now" { "tz=" } else { "" }, args)?;
        let mut now = self.draft.add(Step::Now { site: args.site });
        if name == "datetime.utcnow" {
            let utc = self.draft.empty(Op::Compute(Function::Utc));
            now = self.draft.compute(Function::NowIn, [now, utc]);
        }
        let zone = self.argument(zone)?;
        let now = self.draft.compute(Function::NowIn, [now, zone]);
        Ok(if name == "date.today" { self.draft.compute(Function::DateOf, [now]) } else { now })
    }

    /// Adds the operand of a function that may need the user's zone. Each reading of the clock is recorded, so it is
    /// read only if a zone is missing.
    pub(super) fn offer_zone(
        &mut self,
        function: Function,
        site: Site,
        operands: &mut Vec<StepId>,
        prelude: &mut Vec<StepId>,
    ) {
        if !matches!(function, Function::FromTimestamp | Function::Timestamp | Function::AsTimezone) {
            return;
        }
        let held: Vec<_> = operands.drain(..).map(|operand| self.draft.hold(operand, prelude)).collect();
        let mut zones: Vec<Operand> = held.iter().skip(1).map(|&zone| zone.into()).collect();
        if function != Function::FromTimestamp {
            zones.push(self.draft.apply(Op::Field(Arc::new("tzinfo".into())), held.first().copied()).into());
        }
        let zones = self.draft.apply(Op::List, zones);
        let missing = self.draft.apply(Op::In, [Operand::Literal(Literal::None), zones.into()]);
        let now = self.draft.add(Step::Now { site });
        *operands = self.draft.steps(held);
        operands.push(self.draft.branch(missing, now, Literal::None));
    }
}
