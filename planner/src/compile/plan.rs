//! A compiled plan: the verified graph, with its source, its types and its hash.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bactrian_graph::{Plan, UnverifiedPlan};
use bactrian_graph::{StepId, Var};
use bactrian_policy::Catalogue;
use ruff_text_size::TextRange;
use sha2::{Digest, Sha256};

use super::definitions::Definitions;
use super::error::Result;
use super::source::{PlanText, SourceLimits};
use super::types::{ToolTypes, Type};
use super::{CompileError, Variable, alias, draft, infer, python};

/// How many variables may change a part of another. The plan is lowered again for each.
const MOST_REROUTED: usize = 12;

/// A verified [`Plan`], with what only the compiler knows of it. It is cheap to clone. `Display` gives its canonical text.
#[derive(Clone, derive_more::Display, derive_more::Debug)]
#[display("{}", self.0.canonical)]
#[debug("Plan {{ hash: {:?}, .. }}", self.0.hash)]
pub struct CompiledPlan(Arc<Compiled>);

struct Compiled {
    graph: Plan,
    /// Each step's place in the source.
    spans: Vec<TextRange>,
    types: infer::Types,
    /// Most plans are never asked for these.
    definitions: OnceLock<Definitions>,
    exports: Vec<(Variable, Var)>,
    declared: python::Declared,
    source: String,
    canonical: String,
    hash: String,
    catalogue_hash: String,
}

impl CompiledPlan {
    /// Compiles a plan and checks it against the catalogue. `earlier` are the variables of earlier turns.
    pub fn compile(
        source: &str,
        catalogue: &Catalogue,
        earlier: &[Variable],
        limits: &SourceLimits,
    ) -> std::result::Result<Self, CompileError> {
        let source = PlanText::new(source, limits)?;
        // Every pass recurses on the plan's nesting, so none relies on how much stack the caller has left.
        stacker::grow(limits.stack_bytes(), || Self::check(&source, catalogue, earlier, limits))
            .map_err(|error| error.placed(|span| source.place(span)))
    }

    fn check(source: &PlanText, catalogue: &Catalogue, earlier: &[Variable], limits: &SourceLimits) -> Result<Self> {
        let tools = ToolTypes::new(catalogue);
        let lower = |rerouted: &_| python::lower(source.text(), &tools, earlier, limits.nesting(), rerouted);
        let typed = |rerouted: &python::Rerouted| {
            let lowered = lower(rerouted)?;
            let given = lowered.imports.iter().zip(earlier).map(|((_, var), earlier)| (*var, earlier.ty.clone()));
            let given = given.chain(lowered.inputs.iter().map(|input| (input.var, Type::plain("str"))));
            infer::check(&lowered.draft, lowered.root, &tools, &Vec::from_iter(given)).map(|types| (lowered, types))
        };
        let (mut rerouted, mut retries) = (python::Rerouted::default(), 0..MOST_REROUTED);
        let (mut lowered, mut types) = typed(&rerouted).or_else(|refusal| {
            // A field that is added to a part is in the whole's type only once the change goes through the whole.
            let draft = lower(&rerouted)?.draft;
            if rerouted.learn_fields(&draft) { typed(&rerouted).map_err(|_| refusal) } else { Err(refusal) }
        })?;
        let outdated = loop {
            match alias::check(&mut lowered.draft, lowered.root, &types) {
                Err(refusal) if retries.next().is_some() && rerouted.learn(&lowered.draft, &refusal) => {
                    (lowered, types) = typed(&rerouted).map_err(|_| refusal)?;
                }
                verdict => break verdict?,
            }
        };
        let python::Lowered { draft, root, imports, inputs, declared, globals, canonical } = lowered;

        let exports = globals.into_iter().filter(|var| !outdated.contains(var)).filter_map(|var| {
            Some((Variable { name: draft.name(var)?.to_owned(), ty: types.variable(var).clone() }, var))
        });
        let exports: Vec<_> = exports.collect();
        declared.check_left(exports.iter().map(|(variable, _)| variable.name.as_str()))?;
        let spans = draft.nodes.iter().map(|node| node.span).collect();
        let unverified = UnverifiedPlan {
            steps: draft.nodes.into_iter().map(|node| (node.step, source.line(node.span))).collect(),
            root,
            variables: draft.names,
            imports,
            inputs,
            exports: exports.iter().map(|(_, var)| *var).collect(),
        };
        let graph = Plan::verify(unverified, draft::allowance(source.text().len())).map_err(|fault| {
            let help = "This is a bug in Bactrian. Write the plan in another way.";
            CompileError::new(TextRange::default(), format!("the compiled plan is not fit to run: {fault}"), help)
        })?;

        let (source, catalogue_hash) = (source.given().to_owned(), catalogue.hash().to_owned());
        let hash = hash_of(&catalogue_hash, &canonical);
        let definitions = OnceLock::new();
        let compiled =
            Compiled { graph, spans, types, definitions, exports, declared, source, canonical, hash, catalogue_hash };
        Ok(Self(Arc::new(compiled)))
    }

    /// What the engine runs.
    pub fn graph(&self) -> &Plan {
        &self.0.graph
    }

    /// Whether the step could give a value of this Python class.
    pub fn could_be(&self, id: StepId, class: &str) -> bool {
        id.index() < self.step_count() && self.type_of(id).could_be(class)
    }

    /// The type of what one of this plan's steps gives.
    pub fn type_of(&self, id: StepId) -> &Type {
        self.0.types.of(id)
    }

    /// An error that points at a step, for a check that is made outside the compiler.
    pub fn refusal(&self, id: StepId, message: impl Into<String>, help: impl Into<String>) -> CompileError {
        let span = self.0.spans.get(id.index()).copied().unwrap_or_default();
        match PlanText::new(self.source(), &SourceLimits { bytes: usize::MAX, ..SourceLimits::default() }) {
            Ok(source) => CompileError::new(span, message, help).placed(|span| source.place(span)),
            Err(error) => error,
        }
    }

    /// The steps that could have bound the variable that a `Load` or an `Update` reads: each is an `Assign`, an
    /// `Update`, a `For`, a `Try` or, for a parameter, the `Scope`. An earlier turn's variable has no step.
    pub fn definitions(&self, id: StepId) -> Vec<StepId> {
        self.0.definitions.get_or_init(|| Definitions::new(self.graph())).of(id)
    }

    /// The result that it declares, as in `total = Output(float)`.
    pub fn output(&self) -> Option<&python::Output> {
        self.0.declared.output.as_ref()
    }

    /// Its docstring.
    pub fn description(&self) -> Option<&str> {
        self.0.declared.description.as_deref()
    }

    /// The text that was compiled.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// SHA-256, in hex, of the catalogue's hash and the canonical text.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }

    pub(crate) fn catalogue_hash(&self) -> &str {
        &self.0.catalogue_hash
    }

    /// The graph's [exports](Plan::exports), each with its name and type.
    pub fn exports(&self) -> &[(Variable, Var)] {
        &self.0.exports
    }
}

pub(crate) fn hash_of(catalogue_hash: &str, canonical: &str) -> String {
    hex::encode(Sha256::new().chain_update(catalogue_hash).chain_update(canonical).finalize())
}

impl Deref for CompiledPlan {
    type Target = Plan;

    #[inline]
    fn deref(&self) -> &Plan {
        &self.0.graph
    }
}
