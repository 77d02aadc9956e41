//! A frozen plan.

use bactrian_check::{Drawing, Report};
use bactrian_graph::Author;
use bactrian_policy::Policy;

use crate::journal::Cost;

/// A plan that is compiled, checked against an agent's tools, and frozen.
///
/// It displays as a stable text that ignores spacing and comments, which suits snapshot tests.
#[derive(Clone, derive_more::Display, derive_more::Debug)]
#[display("{}", self.graph)]
#[debug("Plan {{ hash: {:?}, .. }}", self.hash())]
pub struct Plan {
    pub(crate) graph: bactrian_planner::CompiledPlan,
    pub(crate) policy: Policy,
    /// Whether the planner was too small to be trusted.
    pub(crate) small: bool,
    /// `None` for a plan that no planner wrote.
    pub(crate) origin: Option<Planned>,
    /// The names and texts of its inputs, not yet checked.
    pub(crate) given: Vec<(String, String)>,
}

/// What a planner wrote a plan for.
#[derive(Clone)]
pub(crate) struct Planned {
    pub request: String,
    /// `None` for a plan that is reused.
    pub cost: Option<Cost>,
}

impl Plan {
    pub(crate) fn new(
        graph: bactrian_planner::CompiledPlan,
        policy: &Policy,
        small: bool,
        origin: Option<Planned>,
    ) -> Self {
        Self { graph, policy: policy.clone(), small, origin, given: Vec::new() }
    }

    /// The names of the inputs that it declares, as in `message = Input()`.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.graph.inputs().iter().map(|input| input.name.as_str())
    }

    /// Whether it takes some input's word for who wrote it, as `Input(trusted=True)` does. A model must not call such a plan.
    pub fn has_trusted_input(&self) -> bool {
        self.graph.inputs().iter().any(|input| input.author != Author::Unknown)
    }

    /// The JSON Schema of the result that it declares, as in `total = Output(float)`.
    pub fn result_schema(&self) -> Option<&serde_json::Value> {
        self.graph.output().map(|output| &output.schema)
    }

    /// Its docstring.
    pub fn description(&self) -> Option<&str> {
        self.graph.description()
    }

    /// The same plan with these names and texts as its inputs, ready to [execute](crate::Agent::execute).
    ///
    /// The plan's declarations label them. They are no part of its text, its hash or its frozen form.
    #[must_use]
    pub fn with_inputs(&self, inputs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self { given: inputs.into_iter().map(|(name, text)| (name.into(), text.into())).collect(), ..self.clone() }
    }

    /// Whether it was [kept](crate::AgentBuilder::reuse_plans) from before, so that the planner was not asked.
    pub fn is_reused(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.cost.is_none())
    }

    /// The plan as it was written.
    pub fn source(&self) -> &str {
        self.graph.source()
    }

    /// A hash of the plan and of the tools that it was checked against.
    pub fn hash(&self) -> &str {
        self.graph.hash()
    }

    /// The plan as a versioned file, which [`Agent::load`](crate::Agent::load) refuses once the tools have changed.
    pub fn freeze(&self) -> String {
        self.graph.freeze()
    }

    /// Whether it could `extract` or `choose`, and so needs the quarantine.
    pub fn extracts(&self) -> bool {
        self.graph.footprint(self.graph.root()).extracts
    }

    /// Whether it could `follow` a text, and so needs the planner.
    pub fn follows(&self) -> bool {
        self.graph.footprint(self.graph.root()).follows
    }

    /// Whether it could stop to `look`, after which the planner writes the next plan.
    pub fn looks(&self) -> bool {
        self.graph.footprint(self.graph.root()).looks
    }

    /// Says which calls may ask or be denied, and why, under the policy of the agent that made or loaded the plan.
    ///
    /// A call that never asks here is allowed in every run. Only what follows a failure or a skip is outside the check: the rules
    /// `unknown-outcome`, `repeated-effect`, `skipped-call` and `after-skip`, and a new plan.
    /// So is the rule `symbolic-link`, which depends on the disk.
    pub fn check(&self) -> Report {
        let mut report = bactrian_check::check(&self.graph, &self.policy);
        if self.small {
            bactrian_check::distrust_planner(&mut report, &self.policy);
        }
        report
    }

    /// A Mermaid flowchart of the calls, extractions, conditions and answer. Untrusted data flows along red arrows.
    pub fn to_mermaid(&self) -> String {
        self.draw().to_mermaid()
    }

    /// The same picture as [`to_mermaid`](Self::to_mermaid), for Graphviz.
    pub fn to_dot(&self) -> String {
        self.draw().to_dot()
    }

    fn draw(&self) -> Drawing {
        Drawing::new(&self.graph, &self.policy, self.check())
    }
}

#[cfg(test)]
mod tests {
    use bactrian_model::{Error, Model, Reply, Request, Usage};

    use crate::{Agent, Contract, Journal, Tool, async_trait};

    struct Small;

    #[async_trait]
    impl Model for Small {
        fn name(&self) -> &str {
            "small"
        }

        fn is_small(&self) -> bool {
            true
        }

        async fn complete(&self, _: &Request) -> Result<Reply, Error> {
            Ok(Reply::new("```python\nring()\n```", Usage::default()))
        }
    }

    #[tokio::test]
    async fn the_check_knows_who_wrote_the_plan() {
        let ring = Tool::new("ring", "Rings.", |(): ()| async { Ok(true) }).contract(Contract::write());
        let agent = Agent::builder().planner(Small).tools([ring]).journal(Journal::in_memory()).build().unwrap();
        let plan = agent.plan("Ring").await.unwrap();
        assert_eq!(plan.check().calls[0].risks[0].rule, "small-planner");
        assert!(plan.to_mermaid().contains("small-planner") && plan.to_dot().contains("small-planner"));
        assert_eq!(agent.execute(&plan).await.unwrap().approvals()[0].rules(), ["small-planner"]);
        assert!(!agent.load(plan.source()).unwrap().check().calls[0].may_ask);
    }
}
