//! A plan as a compiler hands it over.

use serde::{Deserialize, Serialize};

use crate::{Input, Step, StepId, Var};

/// A plan as plain data, which anything may have built. It has no footprints, and nothing can run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnverifiedPlan {
    /// Each step, with its line in the source. A step comes after all those that it contains or invokes.
    pub steps: Vec<(Step, u32)>,
    /// The step that holds the whole plan.
    pub root: StepId,
    /// Each variable's name. One that the compiler made up has none.
    pub variables: Vec<Option<String>>,
    /// The variables that earlier plans have left, by name.
    pub imports: Vec<(String, Var)>,
    /// The inputs that the plan declares.
    pub inputs: Vec<Input>,
    /// The variables that the next plan may use.
    pub exports: Vec<Var>,
}

impl UnverifiedPlan {
    /// The step with this number.
    pub(crate) fn step(&self, index: usize) -> Option<&Step> {
        self.steps.get(index).map(|(step, _)| step)
    }

    /// Each step, with its number.
    pub(crate) fn numbered(&self) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        self.steps.iter().map(|(step, _)| step).enumerate()
    }
}
