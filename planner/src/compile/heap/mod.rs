//! Gives CPython's meaning to a plan that changes one object through several names.
//!
//! Each group of objects that could be changed so moves into one hidden list, its *heap*. In an object's place the plan
//! holds a *reference*, which is its position there. So this plan,
//!
//! ```python
//! rows = [{"n": 1}]
//! top = rows[0]
//! top["n"] = 2
//! ```
//!
//! runs as `heap = [{"n": 1}]; rows = [0]; top = rows[0]; heap[top]["n"] = 2`. Those are ordinary steps, so sharing
//! needs no label rule. The price is that the objects of one heap influence each other's labels.

mod change;
mod operation;
mod reference;
mod rewrite;

use std::collections::{BTreeSet, HashSet};

use bactrian_graph::{Mutation, Step, StepId, Var};

use super::alias;
use super::draft::Draft;
use super::error::{CompileError, Result};
use super::groups::{Group, Groups};
use super::infer::{self, Types};
use super::python::Lowered;
use super::types::{ToolTypes, Type};

/// Each round finds at least one more group to move.
const MOST_ROUNDS: usize = 32;

/// Moves the shared objects, and gives the variables that could then hold a reference. With none shared, it gives `None`.
pub(crate) fn share(lowered: &mut Lowered, tools: &ToolTypes, given: &[(Var, Type)]) -> Result<Option<BTreeSet<Var>>> {
    let (draft, root) = (&lowered.draft, lowered.root);
    let groups = Groups::new(draft);
    let (mut shared, mut referring, mut assumed) = (BTreeSet::new(), BTreeSet::new(), given.to_vec());
    for _ in 0..MOST_ROUNDS {
        let (types, error) = infer::infer(draft, root, tools, &assumed);
        let changes: Vec<_> = draft.ids().map(|id| (id, targets(draft, &types, &groups, id))).collect();
        let settled = changes.iter().filter(|(_, all)| !all.is_empty() && all.iter().all(|it| shared.contains(it)));
        let conflicts = alias::conflicts(draft, root, &types, &settled.map(|(id, _)| *id).collect())?;
        let before = (shared.len(), referring.len());

        // The check of sharing follows a recursion only so far, so each copy of a change counts.
        let spans: HashSet<_> = conflicts.iter().map(|&id| (draft[id].span, changed_name(draft, id))).collect();
        for (id, all) in &changes {
            if spans.contains(&(draft[*id].span, changed_name(draft, *id))) {
                shared.extend(all);
            }
        }
        // Nor does it follow what is put into a shared object by one name and taken out by another.
        let inside: HashSet<_> = shared.iter().flat_map(|&group| groups.within(group)).collect();
        shared.extend(changes.iter().flat_map(|(_, all)| all).filter(|group| inside.contains(group)));

        // A change through another name can put anything into these.
        for var in (0..draft.names.len() as u32).map(Var) {
            let could_refer = || groups.within(groups.of_variable(var)).any(|group| shared.contains(&group));
            if types.variable(var).height() > 0 && could_refer() && referring.insert(var) {
                assumed.push((var, Type::any()));
            }
        }
        if before == (shared.len(), referring.len()) {
            if shared.is_empty() {
                return Ok(None);
            }
            error.map_or(Ok(()), Err)?;
            rewrite::rewrite(lowered, &types, &groups, &shared)?;
            return Ok(Some(referring));
        }
    }
    Err(CompileError::too_intricate(draft[root].span))
}

fn changed_name(draft: &Draft, id: StepId) -> Option<&str> {
    match draft[id].step {
        Step::Update { var, .. } | Step::Assign(var, _) => draft.name(var),
        _ => None,
    }
}

/// The groups of the objects that the step could change.
fn targets(draft: &Draft, types: &Types, groups: &Groups, id: StepId) -> Vec<Group> {
    let (var, depths) = match &draft[id].step {
        Step::Assign(var, value) if alias::changes_in_place(draft, types, id, *value) => (var, [Some(0), None]),
        Step::Update { var, path, mutation: Mutation::AddAssign { .. }, args } => {
            let is_list = types.target(*var, path.len()).could_be("list");
            let extends = is_list && args.iter().any(|&added| types.of(added).items().is_some());
            (var, [path.len().checked_sub(1), extends.then_some(path.len())])
        }
        Step::Update { var, path, args, .. } => {
            let in_place = args.last().is_some_and(|&value| alias::changes_in_place(draft, types, id, value));
            (var, [Some(path.len()), in_place.then_some(path.len() + 1)])
        }
        _ => return vec![],
    };
    depths.into_iter().flatten().filter_map(|depth| groups.target(*var, depth)).collect()
}
