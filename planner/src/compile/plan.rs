//! A compiled plan: the verified graph, with its source, its types and its hash.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bactrian_graph::{Plan, UnverifiedPlan, VerifyError};
use bactrian_graph::{StepId, Var};
use bactrian_policy::Catalogue;
use ruff_text_size::TextRange;
use sha2::{Digest, Sha256};

use super::definitions::Definitions;
use super::error::Result;
use super::source::{PlanText, SourceLimits};
use super::types::{ToolTypes, Type};
use super::{CompileError, Variable, alias, draft, heap, infer, python};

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
        let (tools, syntax) = (ToolTypes::new(catalogue), python::parse(source.text(), limits.nesting())?);
        let mut lowering = python::Lowering::new(source.text(), &syntax, &tools, earlier, limits.nesting());
        let checked = with_one_name(&mut lowering, &tools, earlier)
            .and_then(|checked| checked.or_else(|refusal| with_heaps(&mut lowering, &tools, earlier)?.ok_or(refusal)));
        let (mut lowered, types, outdated) = checked.map_err(|error| python::with_fitting_help(error, &syntax.body))?;
        lowered.draft.number_copies()?;
        let lowered_closures = lowering.has_closures();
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
            if lowered_closures && matches!(fault, VerifyError::EscapedLocal(_)) {
                let message = "a function is used outside the function whose variables it needs";
                return CompileError::new(TextRange::default(), message, python::OUTLIVES);
            }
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
        self.0.definitions.get_or_init(|| Definitions::new(self.graph(), self.root())).of(id)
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

/// A plan's steps, their types, and the variables that the next plan cannot have.
type Checked = (python::Lowered, infer::Types, BTreeSet<Var>);

/// The types of the variables that are bound before the plan runs.
fn given(lowered: &python::Lowered, earlier: &[Variable]) -> Vec<(Var, Type)> {
    let imports = lowered.imports.iter().zip(earlier).map(|((_, var), earlier)| (*var, earlier.ty.clone()));
    imports.chain(lowered.inputs.iter().map(|input| (input.var, Type::plain("str")))).collect()
}

/// Compiles a plan in which each change can go through one name. The inner error is one that a heap could mend.
fn with_one_name(lowering: &mut python::Lowering, tools: &ToolTypes, earlier: &[Variable]) -> Result<Result<Checked>> {
    let (mut rerouted, mut first_refusal) = (python::Rerouted::default(), None);
    let mut lowered = lowering.lower(&rerouted)?;
    for round in 0.. {
        let (refusal, has_learnt) = match infer::check(&lowered.draft, lowered.root, tools, &given(&lowered, earlier)) {
            Ok(types) => match alias::check(&mut lowered.draft, lowered.root, &types) {
                Ok(outdated) => return Ok(Ok((lowered, types, outdated))),
                Err(refusal) => (refusal.clone(), rerouted.learn(&lowered.draft, &refusal)),
            },
            // A field that is added to a part is in the whole's type only once the change goes through the whole.
            Err(refusal) => (refusal, round == 0 && rerouted.learn_fields(&lowered.draft)),
        };
        first_refusal.get_or_insert(refusal);
        match (has_learnt && round <= MOST_REROUTED).then(|| lowering.lower(&rerouted)) {
            Some(Ok(again)) => lowered = again,
            _ => break,
        }
    }
    Ok(Err(first_refusal.unwrap_or_else(|| CompileError::too_intricate(TextRange::default()))))
}

/// Compiles a plan whose objects are shared, if any are.
fn with_heaps(lowering: &mut python::Lowering, tools: &ToolTypes, earlier: &[Variable]) -> Result<Option<Checked>> {
    let mut lowered = lowering.lower(&python::Rerouted::default())?;
    let given = given(&lowered, earlier);
    let Some(referring) = heap::share(&mut lowered, tools, &given)? else { return Ok(None) };
    let (types, _) = infer::infer(&lowered.draft, lowered.root, tools, &given);
    Ok(Some((lowered, types, referring)))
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
