//! The frozen plan, and its one checked constructor.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use bactrian_policy::Catalogue;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use ruff_text_size::TextRange;
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::source::{Source, SourceLimits};
use crate::types::{ToolTypes, Type};
use crate::{CompileError, Footprint, Input, Literal, Step, StepId, Var, alias, infer, python, uses};

/// How many variables may change a part of another. The plan is lowered again for each.
const MOST_REROUTED: usize = 12;

/// A variable that one turn of a conversation hands to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// What the plan calls it.
    pub name: String,
    /// What it holds.
    pub ty: Type,
}

impl Variable {
    /// A variable that holds a string.
    pub fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), ty: Type::plain("str") }
    }
}

/// A checked plan: an immutable graph of steps, cheap to clone. `Display` gives its canonical text.
#[derive(Clone)]
pub struct Plan(Arc<Checked>);

struct Checked {
    graph: DiGraph<Node, Edge>,
    step_count: usize,
    root: StepId,
    names: Vec<Option<String>>,
    types: infer::Types,
    imports: Vec<(String, Var)>,
    inputs: Vec<Input>,
    exports: Vec<(Variable, Var)>,
    source: String,
    canonical: String,
    hash: String,
    catalogue_hash: String,
}

enum Node {
    Step {
        step: Step,
        footprint: Footprint,
        line: u32,
        span: TextRange,
    },
    /// Where definitions meet. Without these, the edges could be quadratic in number.
    Merge,
}

#[derive(PartialEq)]
enum Edge {
    /// From a step to its child of this rank.
    Nests(u32),
    /// From a definition towards a use.
    Defines,
}

impl Plan {
    /// Compiles a plan and checks it against the catalogue. `earlier` are the variables of earlier turns.
    pub fn compile(
        source: &str,
        catalogue: &Catalogue,
        earlier: &[Variable],
        limits: &SourceLimits,
    ) -> std::result::Result<Self, CompileError> {
        let source = Source::new(source, limits)?;
        // Every pass recurses on the plan's nesting, so none relies on how much stack the caller has left.
        stacker::grow(limits.stack_bytes(), || Self::check(&source, catalogue, earlier, limits))
            .map_err(|error| error.placed(|span| source.place(span)))
    }

    fn check(source: &Source, catalogue: &Catalogue, earlier: &[Variable], limits: &SourceLimits) -> Result<Self> {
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
        let python::Lowered { mut draft, root, imports, inputs, globals, canonical } = lowered;
        draft.mark_spelled_out(root);

        let exports = globals.into_iter().filter(|var| !outdated.contains(var)).filter_map(|var| {
            Some((Variable { name: draft.name(var)?.to_owned(), ty: types.variable(var).clone() }, var))
        });
        let exports = exports.collect();
        let uses = uses::find(&draft, root);

        let (mut graph, step_count) = (DiGraph::new(), draft.nodes.len());
        for node in draft.nodes {
            let children = node.step.children();
            let line = source.line(node.span);
            let parent =
                graph.add_node(Node::Step { step: node.step, footprint: node.footprint, line, span: node.span });
            for (rank, child) in (0..).zip(children) {
                graph.add_edge(parent, NodeIndex::new(child.index()), Edge::Nests(rank));
            }
        }
        for _ in step_count..uses.node_count {
            graph.add_node(Node::Merge);
        }
        for (from, to) in uses.edges {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), Edge::Defines);
        }

        let catalogue_hash = catalogue.hash().to_owned();
        let hash = hash_of(&catalogue_hash, &canonical);
        let (names, source) = (draft.names, source.given().to_owned());
        let checked = Checked {
            graph,
            step_count,
            root,
            names,
            types,
            imports,
            inputs,
            exports,
            source,
            canonical,
            hash,
            catalogue_hash,
        };
        Ok(Self(Arc::new(checked)))
    }

    #[inline]
    fn node(&self, id: StepId) -> (&Step, &Footprint, u32) {
        static NOTHING: LazyLock<(Step, Footprint)> =
            LazyLock::new(|| (Step::Literal(Literal::None), Footprint::default()));
        match self.0.graph.node_weight(NodeIndex::new(id.index())) {
            Some(Node::Step { step, footprint, line, .. }) => (step, footprint, *line),
            // Only another plan's id gets here.
            Some(Node::Merge) | None => (&NOTHING.0, &NOTHING.1, 0),
        }
    }

    /// The step that holds the whole plan.
    pub fn root(&self) -> StepId {
        self.0.root
    }

    /// One of this plan's steps.
    #[inline]
    pub fn step(&self, id: StepId) -> &Step {
        self.node(id).0
    }

    /// What the step could do.
    #[inline]
    pub fn footprint(&self, id: StepId) -> &Footprint {
        self.node(id).1
    }

    /// The line that the step comes from, from 1.
    pub fn line(&self, id: StepId) -> u32 {
        self.node(id).2
    }

    /// Every string that the plan writes as a literal.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.0.graph.node_weights().filter_map(|node| match node {
            Node::Step { step: Step::Literal(Literal::Str(text)), .. } => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether the step could give a value of this Python class.
    pub fn could_be(&self, id: StepId, class: &str) -> bool {
        id.index() < self.step_count() && self.type_of(id).could_be(class)
    }

    pub(crate) fn type_of(&self, id: StepId) -> &Type {
        self.0.types.of(id)
    }

    /// An error that points at a step, for a check that is made outside the compiler.
    pub fn refusal(&self, id: StepId, message: impl Into<String>, help: impl Into<String>) -> CompileError {
        let span = match self.0.graph.node_weight(NodeIndex::new(id.index())) {
            Some(Node::Step { span, .. }) => *span,
            Some(Node::Merge) | None => TextRange::default(),
        };
        match Source::new(self.source(), &SourceLimits { bytes: usize::MAX, ..SourceLimits::default() }) {
            Ok(source) => CompileError::new(span, message, help).placed(|span| source.place(span)),
            Err(error) => error,
        }
    }

    /// How many steps there are.
    pub fn step_count(&self) -> usize {
        self.0.step_count
    }

    /// How many variables there are, the compiler's own included.
    pub fn variable_count(&self) -> usize {
        self.0.names.len()
    }

    /// The variable's name in the source, or `_` for one of the compiler's own.
    pub fn variable_name(&self, var: Var) -> &str {
        self.0.names.get(var.index()).and_then(Option::as_deref).unwrap_or("_")
    }

    /// The steps that could have bound the variable that a `Load` or an `Update` reads: each is an `Assign`, an
    /// `Update`, a `For`, a `Try` or, for a parameter, the `Scope`. An earlier turn's variable has no step.
    pub fn definitions(&self, id: StepId) -> Vec<StepId> {
        let graph = &self.0.graph;
        let (mut found, mut seen, mut pending) = (vec![], HashSet::new(), vec![NodeIndex::new(id.index())]);
        while let Some(node) = pending.pop() {
            for edge in graph.edges_directed(node, Direction::Incoming) {
                if *edge.weight() == Edge::Defines && seen.insert(edge.source()) {
                    match graph.node_weight(edge.source()) {
                        Some(Node::Merge) => pending.push(edge.source()),
                        _ => found.push(StepId(edge.source().index() as u32)),
                    }
                }
            }
        }
        found.sort();
        found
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

    /// The variables of earlier turns, to be bound before the plan runs.
    pub fn imports(&self) -> &[(String, Var)] {
        &self.0.imports
    }

    /// The inputs that the plan declares, to be bound before it runs.
    pub fn inputs(&self) -> &[Input] {
        &self.0.inputs
    }

    /// The top-level variables, imports included, for the next turn. A run may leave some of them unbound.
    pub fn exports(&self) -> &[(Variable, Var)] {
        &self.0.exports
    }
}

pub(crate) fn hash_of(catalogue_hash: &str, canonical: &str) -> String {
    hex::encode(Sha256::new().chain_update(catalogue_hash).chain_update(canonical).finalize())
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.canonical)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("hash", &self.0.hash).finish_non_exhaustive()
    }
}
