//! The frozen plan.

use std::sync::{Arc, LazyLock};

use serde_json::Value as Json;

use crate::verify::{VerifyError, verify};
use crate::{Footprint, Input, Literal, Step, StepId, UnverifiedPlan, Var};

/// A verified plan: an immutable tree of steps, cheap to clone.
///
/// ```
/// # use bactrian_graph::{Plan, UnverifiedPlan};
/// fn read(json: &str) -> Option<Plan> {
///     let plan: UnverifiedPlan = serde_json::from_str(json).ok()?;
///     Plan::verify(plan, 1_000_000).ok()
/// }
/// ```
///
/// It cannot be deserialised past the verifier,
///
/// ```compile_fail,E0277
/// fn read(json: &str) -> Option<bactrian_graph::Plan> {
///     serde_json::from_str(json).ok()
/// }
/// ```
///
/// nor built,
///
/// ```compile_fail,E0423
/// fn build() -> bactrian_graph::Plan {
///     bactrian_graph::Plan(todo!())
/// }
/// ```
///
/// nor changed afterwards.
///
/// ```compile_fail,E0596
/// fn forget(plan: &mut bactrian_graph::Plan) {
///     plan.footprint(plan.root()).assigns.clear();
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Plan(Arc<Verified>);

#[derive(Debug)]
struct Verified {
    plan: UnverifiedPlan,
    /// One for each step.
    footprints: Vec<Footprint>,
}

impl Plan {
    /// Checks a plan and freezes it.
    ///
    /// `allowance` is the most entries that its footprints may have in all. Without it they could be quadratic in
    /// number. With it, time and memory are linear in the plan's size plus the allowance.
    pub fn verify(mut plan: UnverifiedPlan, allowance: usize) -> Result<Self, VerifyError> {
        let footprints = verify(&mut plan, allowance)?;
        Ok(Self(Arc::new(Verified { plan, footprints })))
    }

    /// The plan as plain data, to be serialised.
    pub fn as_unverified(&self) -> &UnverifiedPlan {
        &self.0.plan
    }

    /// The step that holds the whole plan.
    pub fn root(&self) -> StepId {
        self.0.plan.root
    }

    /// One of this plan's steps. An id that is not this plan's gives `None`, the literal.
    #[inline]
    pub fn step(&self, id: StepId) -> &Step {
        self.0.plan.steps.get(id.index()).map_or(&Step::Literal(Literal::None), |(step, _)| step)
    }

    /// What the step could do.
    #[inline]
    pub fn footprint(&self, id: StepId) -> &Footprint {
        static NOTHING: LazyLock<Footprint> = LazyLock::new(Footprint::default);
        self.0.footprints.get(id.index()).unwrap_or_else(|| &NOTHING)
    }

    /// The line that the step comes from, from 1.
    pub fn line(&self, id: StepId) -> u32 {
        self.0.plan.steps.get(id.index()).map_or(0, |(_, line)| *line)
    }

    /// Every string that the plan writes as a literal, in its code or as an option of a type.
    pub fn literals(&self) -> Vec<&str> {
        let mut literals = Vec::new();
        for (step, _) in &self.0.plan.steps {
            match step {
                Step::Literal(Literal::Str(text)) => literals.push(text.as_str()),
                Step::Extract { schema, .. } | Step::Explore { schema, .. } => add_options(schema, &mut literals),
                _ => {}
            }
        }
        literals
    }

    /// How many steps there are.
    pub fn step_count(&self) -> usize {
        self.0.plan.steps.len()
    }

    /// How many variables there are, the compiler's own included.
    pub fn variable_count(&self) -> usize {
        self.0.plan.variables.len()
    }

    /// The variable's name in the source, or `_` for one of the compiler's own.
    pub fn variable_name(&self, var: Var) -> &str {
        self.0.plan.variables.get(var.index()).and_then(Option::as_deref).unwrap_or("_")
    }

    /// The variables that earlier plans have left, to be bound before this one runs.
    pub fn imports(&self) -> &[(String, Var)] {
        &self.0.plan.imports
    }

    /// The inputs that the plan declares, to be bound before it runs.
    pub fn inputs(&self) -> &[Input] {
        &self.0.plan.inputs
    }

    /// The top-level variables, imports included, for the next plan. A run may leave some of them unbound.
    pub fn exports(&self) -> &[Var] {
        &self.0.plan.exports
    }
}

fn add_options<'a>(schema: &'a Json, options: &mut Vec<&'a str>) {
    options.extend(schema.get("enum").and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str));
    match schema {
        Json::Array(members) => members.iter().for_each(|member| add_options(member, options)),
        Json::Object(keywords) => keywords.values().for_each(|inner| add_options(inner, options)),
        _ => {}
    }
}
