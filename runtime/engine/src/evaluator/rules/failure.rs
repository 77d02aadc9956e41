//! The labels of an exception, and of an operation that could have raised one.

use bactrian_graph::{StepId, Var};
use bactrian_label::{Influence, Label};

use crate::evaluator::{Jump, Machine, Next, PlanFailure, Stop, Value};
use crate::{Data, Fault};

/// A failure on its way to a handler.
#[derive(Clone)]
pub struct Raised {
    pub failure: PlanFailure,
    /// What its message was made from.
    pub(super) label: Label,
    /// What decided that it happened.
    cause: Influence,
}

impl Machine {
    /// Ends an operation. `risk` says what decided whether it failed, and `quoted` are the values that its message
    /// could also quote. Inside `try`, an operation that did *not* fail is a branch too:
    ///
    /// ```python
    /// try: 1 / secret; post("not zero")    # runs under the secret
    /// except ZeroDivisionError: pass
    /// ```
    #[inline]
    pub(crate) fn conclude(
        &mut self,
        id: StepId,
        result: Result<Value, Fault>,
        risk: impl FnOnce() -> Label,
        quoted: &[&Value],
    ) -> Next {
        match self.admit(result) {
            Ok(value) => {
                if self.control.in_try {
                    self.control.raised.absorb(&risk());
                }
                Next::Give(Ok(value))
            }
            Err(fault) => self.fail(id, fault, &risk().join(&Value::deep_of(quoted.iter().copied()))),
        }
    }

    #[inline]
    fn admit(&self, result: Result<Value, Fault>) -> Result<Value, Fault> {
        if let Ok(value) = &result {
            self.memory.room().admit(&value.data)?;
        }
        result
    }

    /// Fails because of what `label` covers. The message is computed from that, since `int(mail)` quotes the mail.
    #[cold]
    pub(crate) fn fail(&mut self, id: StepId, fault: Fault, label: &Label) -> Next {
        self.throw(PlanFailure::new(self.plan.line(id), fault), label.computed())
    }

    /// Fails for a reason that is in no value.
    pub(crate) fn stop(&mut self, id: StepId, fault: Fault) -> Next {
        self.fail(id, fault, &Label::LITERAL)
    }

    /// `raise value`
    pub(crate) fn raise(&mut self, id: StepId, value: Value) -> Next {
        match value.data {
            Data::Error(kind, message) => {
                self.throw(PlanFailure::raised(self.plan.line(id), kind, message), value.label)
            }
            Data::Unknown => Next::Give(Err(Jump::Lost)),
            _ => self.fail(id, Fault::type_error("exceptions must derive from BaseException"), &value.kind()),
        }
    }

    fn throw(&mut self, failure: PlanFailure, label: Label) -> Next {
        if self.control.in_try {
            self.control.raised.absorb(&label);
        }
        let cause = self.control.all().join(&label);
        Next::Give(Err(Jump::Raise(Box::new(Raised { failure, label, cause }))))
    }

    /// After `if secret: x = 1`, an unbound `x` has no label that says why it is unbound. So no plan may catch this, and
    /// anyone may have caused it.
    #[cold]
    pub(crate) fn unbound(&mut self, id: StepId, var: Var) -> Next {
        let name = self.plan.variable_name(var);
        let cause = Influence::of(&Label::untrusted(&format!("whatever left `{name}` with no value")));
        let failure = PlanFailure::unbound(self.plan.line(id), name);
        Next::Give(Err(Jump::Raise(Box::new(Raised { failure, label: Label::LITERAL, cause }))))
    }

    /// Stops at a failure that nothing catches. In `n = int(page)`, whoever wrote the page decides that the plan ends there.
    pub(crate) fn stop_by(&mut self, raised: Raised) -> Stop {
        self.decided.ending.absorb(&raised.cause);
        Stop::Failed(Box::new(raised.failure))
    }
}
