//! What a critic may see of a call.

use serde_json::{Map, Value};

use crate::{Call, Labelled, Node, Policy, Tool};

/// The rule under which a critic asks.
pub const CRITIC: &str = "critic";

/// A call, with a placeholder for each value that someone untrusted wrote or chose. Only [`Call::outline`] makes one.
///
/// ```compile_fail,E0451
/// fn forge(outline: bactrian_policy::Outline) -> bactrian_policy::Outline {
///     bactrian_policy::Outline { args: Default::default(), ..outline }
/// }
/// ```
#[derive(Clone)]
pub struct Outline {
    tool: Tool,
    args: Map<String, Value>,
}

impl Outline {
    /// The tool, whose description the planner trusts too.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The arguments that the plan gave. Those that the operator has fixed may be secrets, and are left out.
    pub fn args(&self) -> &Map<String, Value> {
        &self.args
    }
}

impl Policy {
    pub(crate) fn has_critic_for(&self, tool: &Tool) -> bool {
        self.0.critic && (tool.may_have_effect() || tool.is_way_out())
    }
}

impl Call {
    /// What the critic may see, if there is one and the tool can have an effect or be seen by others.
    pub fn outline(&self) -> Option<Outline> {
        let tool = &self.tool;
        // A resolved path keeps the label of the one that was written, though anyone may have named a link's target.
        let is_resolved = |name: &String| self.resolved && tool.0.paths.iter().any(|path| path.name == *name);
        let args = self.labelled.iter().filter(|(name, _)| !tool.is_fixed(name));
        let args =
            args.map(|(name, value)| (name.clone(), if is_resolved(name) { hidden(value) } else { shown(value) }));
        self.policy.has_critic_for(tool).then(|| Outline { tool: tool.clone(), args: args.collect() })
    }
}

/// Influence is enough to hide a value: whoever picks and orders trusted words can make them say anything.
fn shown(value: &Labelled) -> Value {
    match &value.node {
        _ if value.label.has_untrusted_influencer() => hidden(value),
        Node::Scalar(scalar) => scalar.clone(),
        Node::List(items) if !items.iter().any(|(presence, _)| presence.influencers().is_some()) => {
            items.iter().map(|(_, item)| shown(item)).collect()
        }
        Node::Record(fields) if !fields.iter().any(|(_, key, _)| key.has_untrusted_influencer()) => {
            fields.iter().map(|(name, _, field)| (name.clone(), shown(field))).collect()
        }
        Node::List(_) | Node::Record(_) | Node::Packed(_) => hidden(value),
    }
}

fn hidden(value: &Labelled) -> Value {
    if value.deep().is_public() { "<hidden: public data>" } else { "<hidden: private data>" }.into()
}
