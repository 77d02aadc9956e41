//! Reusing the plan that a request got before.

pub(crate) mod kept;

use std::io;

use bactrian_planner::{Planner, Task, Variable};

use crate::digest::digest;
use crate::journal::StoredPlan;
use crate::parts::Parts;
use crate::precheck::precheck;
use crate::terms::Terms;

pub(crate) const NOTICE: &str = "The plan that was kept for this request was reused, so the planner was not asked.";

/// Where the plan for one request is kept. It takes no task but the request and the names of its inputs, so nothing
/// that a run has read or done can be part of its key.
pub(crate) struct Slot<'a> {
    agent: &'a Parts,
    request: &'a str,
    inputs: &'a [Variable],
    setting: String,
    small: bool,
}

impl<'a> Slot<'a> {
    /// `None` unless the agent reuses plans.
    pub fn new(
        agent: &'a Parts,
        planner: &Planner,
        request: &'a str,
        terms: &Terms,
        inputs: &'a [Variable],
    ) -> Option<Self> {
        agent.reuses_plans.then(|| {
            // The prompt has the request, the tools, the user and the instructions. The hash adds the contracts.
            let brief = terms.brief(request);
            let task = Task { variables: inputs, ..Task::new(&brief) };
            let shown = (planner.model_name(), planner.prompt(&task), agent.policy.catalogue().hash());
            Self { agent, request, inputs, setting: digest(&shown), small: planner.is_small() }
        })
    }

    /// The kept plan, compiled and checked again, and its draft. One that is now refused counts as none.
    pub async fn recall(&self) -> io::Result<Option<(bactrian_planner::CompiledPlan, StoredPlan)>> {
        let Parts { journal, policy, limits, .. } = self.agent;
        let (request, user, setting) = (self.request.to_owned(), self.agent.user.clone(), self.setting.clone());
        let kept = journal.off_thread(move |journal| journal.kept_plan(&request, user.as_deref(), &setting)).await?;
        Ok(kept.and_then(|draft| {
            let plan = bactrian_planner::CompiledPlan::compile(
                &draft.source,
                policy.catalogue(),
                self.inputs,
                &limits.source(),
            );
            Some((plan.ok().filter(|plan| precheck(plan).is_ok())?, StoredPlan::first(&draft.source, draft.small)))
        }))
    }

    pub async fn keep(self, plan: &bactrian_planner::CompiledPlan) -> io::Result<()> {
        let draft = StoredPlan::first(plan.source(), self.small);
        let (request, user, setting) = (self.request.to_owned(), self.agent.user.clone(), self.setting);
        self.agent.journal.off_thread(move |journal| journal.keep_plan(&request, user.as_deref(), setting, draft)).await
    }
}
