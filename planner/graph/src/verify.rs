//! Everything about a plan's form that the engine and the gate rely on.
//!
//! Each check takes time linear in the plan's size, and none recurses. The examples are written in Python, but show
//! graphs that only a faulty compiler would make.
#![expect(clippy::indexing_slicing, reason = "`check_ranges` runs first, so every step and variable exists")]

use std::collections::{HashMap, HashSet};

use crate::{Author, Exception, Footprint, Function, Op, Step, UnverifiedPlan, Var};

/// How deep steps may nest, counted through the scopes that they invoke.
const DEEPEST: usize = 2000;

/// Why a plan is not fit to run. Each number is that of a step, unless it is said to be a variable's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum VerifyError {
    #[error("there is no step {0}")]
    NoSuchStep(usize),
    #[error("there is no variable {0}")]
    NoSuchVariable(usize),
    #[error("step {0} contains or invokes a step that does not come before it")]
    OutOfOrder(usize),
    #[error("step {0} stands in two places")]
    Shared(usize),
    #[error("step {0} nests too deeply")]
    TooDeep(usize),
    #[error("the footprints are too large")]
    TooIntricate,
    #[error("step {0} enters something that is not a scope with one parameter for each argument")]
    BadEntry(usize),
    #[error("a `break`, `continue` or `return` could leave step {0}, and has nowhere to go")]
    StrayJump(usize),
    #[error("variable {0} is used outside the one scope that may have it")]
    EscapedLocal(usize),
    #[error("step {0} has a parameter that is not among its locals")]
    ParameterNotLocal(usize),
    #[error("step {0} has the call site of another")]
    SharedSite(usize),
    #[error("step {0} declares a class that is not its operand's")]
    WrongClass(usize),
    #[error("step {0} holds or catches what `give_up` raises")]
    HeldGiveUp(usize),
    #[error("step {0} prints something that may not be a string")]
    PrintsNoText(usize),
    #[error("step {0} gives an argument twice")]
    RepeatedArgument(usize),
    #[error("the input `{0}` could have a value or a label other than the declared one")]
    BadInput(String),
}

type Result<T> = std::result::Result<T, VerifyError>;

/// Checks the plan, sets `spelled_out` on each of its calls, and gives each step's footprint.
pub(crate) fn verify(plan: &mut UnverifiedPlan, allowance: usize) -> Result<Vec<Footprint>> {
    check_ranges(plan)?;
    check_tree(plan)?;
    let footprints = footprints(plan, allowance)?;
    check_jumps(plan, &footprints)?;
    check_locals(plan)?;
    check_inputs(plan, &footprints[plan.root.index()])?;
    check_sites(plan)?;
    check_exceptions(plan)?;
    check_operands(plan)?;
    mark_spelled_out(plan);
    Ok(footprints)
}

/// The variables that a step itself names.
fn variables(step: &Step) -> Vec<Var> {
    match step {
        Step::Load(var) | Step::Assign(var, _) | Step::Update { var, .. } | Step::For { var, .. } => vec![*var],
        Step::Scope { parameters, locals, .. } => [parameters.as_slice(), locals].concat(),
        Step::Try { handlers, .. } => handlers.iter().map(|handler| handler.var).collect(),
        _ => vec![],
    }
}

/// The variables that are bound before the plan runs, or read after it.
fn outer_variables(plan: &UnverifiedPlan) -> Vec<Var> {
    let imports = plan.imports.iter().map(|(_, var)| *var);
    let inputs = plan.inputs.iter().map(|input| input.var);
    imports.chain(inputs).chain(plan.exports.iter().copied()).collect()
}

/// Every id is in range, and points backwards. So nothing recurses, and one place for each variable is enough.
fn check_ranges(plan: &UnverifiedPlan) -> Result<()> {
    if plan.root.index() >= plan.steps.len() {
        return Err(VerifyError::NoSuchStep(plan.root.index()));
    }
    let mut named = outer_variables(plan);
    for (at, step) in plan.numbered() {
        if step.children().iter().chain(&step.invoked()).any(|inner| inner.index() >= at) {
            return Err(VerifyError::OutOfOrder(at));
        }
        named.extend(variables(step));
    }
    match named.into_iter().find(|var| var.index() >= plan.variables.len()) {
        Some(var) => Err(VerifyError::NoSuchVariable(var.index())),
        None => Ok(()),
    }
}

/// A step has one parent, and a function none. So a step's place says which loops and scopes are around it.
///
/// A step that nothing holds never runs, and does no harm.
fn check_tree(plan: &UnverifiedPlan) -> Result<()> {
    let mut is_placed = vec![false; plan.steps.len()];
    let held = plan.numbered().flat_map(|(_, step)| step.children());
    for id in held.chain([plan.root]) {
        if is_placed[id.index()] {
            return Err(VerifyError::Shared(id.index()));
        }
        is_placed[id.index()] = true;
    }

    let mut heights = Vec::<usize>::new();
    for (at, step) in plan.numbered() {
        let below = step.children().iter().chain(&step.invoked()).map(|inner| heights[inner.index()]).max();
        heights.push(below.unwrap_or(0) + 1);
        if heights[at] > DEEPEST {
            return Err(VerifyError::TooDeep(at));
        }
        match step {
            Step::Invoke { scope, .. } if is_placed[scope.index()] => return Err(VerifyError::Shared(scope.index())),
            Step::Invoke { scope, args, .. } => match plan.step(scope.index()) {
                Some(Step::Scope { parameters, .. }) if parameters.len() == args.len() => {}
                _ => return Err(VerifyError::BadEntry(at)),
            },
            Step::Scope { parameters, .. } if is_placed[at] && !parameters.is_empty() => {
                return Err(VerifyError::BadEntry(at));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Footprints are computed here and never taken from the compiler. One that left out `n` would leak the secret:
///
/// ```python
/// n = 0
/// if secret: n = 1
/// post(n)
/// ```
fn footprints(plan: &UnverifiedPlan, mut allowance: usize) -> Result<Vec<Footprint>> {
    let mut footprints = Vec::<Footprint>::with_capacity(plan.steps.len());
    for (_, step) in plan.numbered() {
        let footprint = Footprint::of(step, |inner| &footprints[inner.index()]);
        allowance = allowance.checked_sub(footprint.size()).ok_or(VerifyError::TooIntricate)?;
        footprints.push(footprint);
    }
    Ok(footprints)
}

/// No jump leaves the plan, and no `break` or `continue` leaves a scope. The engine forgets at a scope's end what
/// could have broken a loop within it, so here nothing would say that the secret decides the `post`:
///
/// ```python
/// def check():
///     if secret: break
/// for x in xs: check(); post(x)
/// ```
fn check_jumps(plan: &UnverifiedPlan, footprints: &[Footprint]) -> Result<()> {
    for ((at, step), footprint) in plan.numbered().zip(footprints) {
        let is_boundary = at == plan.root.index() || matches!(step, Step::Scope { .. });
        if is_boundary && (footprint.breaks || footprint.continues || footprint.returns) {
            return Err(VerifyError::StrayJump(at));
        }
    }
    Ok(())
}

/// A scope's locals are used only while it runs, and it has its parameters among them. Its footprint leaves its
/// locals out. So if `n` were a local of `f`, which unbinds it, the secret would change `n` with no label to say so:
///
/// ```python
/// n = 0
/// if secret: f()
/// post(n)
/// ```
fn check_locals(plan: &UnverifiedPlan) -> Result<()> {
    let mut owners = vec![None; plan.variables.len()];
    for (at, step) in plan.numbered() {
        let Step::Scope { parameters, locals, .. } = step else { continue };
        for local in locals {
            if owners[local.index()].replace(at).is_some_and(|other| other != at) {
                return Err(VerifyError::EscapedLocal(local.index()));
            }
        }
        if parameters.iter().any(|parameter| owners[parameter.index()] != Some(at)) {
            return Err(VerifyError::ParameterNotLocal(at));
        }
    }
    if let Some(var) = outer_variables(plan).into_iter().find(|var| owners[var.index()].is_some()) {
        return Err(VerifyError::EscapedLocal(var.index()));
    }

    let around = enclosing_scopes(plan);
    for (at, step) in plan.numbered() {
        if around[at].is_none() {
            continue;
        }
        for var in variables(step) {
            let Some(owner) = owners[var.index()] else { continue };
            // A scope comes after what it encloses, so this goes outwards until it meets the owner or passes it.
            let mut reached = at;
            while reached < owner {
                reached = around[reached].unwrap_or(NO_SCOPE);
            }
            if reached != owner {
                return Err(VerifyError::EscapedLocal(var.index()));
            }
        }
    }
    Ok(())
}

/// Stands for the plan's top level, and so comes after every step.
const NO_SCOPE: usize = usize::MAX;

/// For each step that can run, the innermost scope that is running whenever it does: its dominator among the scopes.
fn enclosing_scopes(plan: &UnverifiedPlan) -> Vec<Option<usize>> {
    let mut around = vec![None; plan.steps.len()];
    around[plan.root.index()] = Some(NO_SCOPE);
    for (at, step) in plan.numbered().rev() {
        let Some(outer) = around[at] else { continue };
        for child in step.children() {
            around[child.index()] = Some(if matches!(step, Step::Scope { .. }) { at } else { outer });
        }
        if let Some(function) = step.invoked() {
            // A function is inside only those scopes that are around all of its callers.
            let (mut one, mut other) = (outer, around[function.index()].unwrap_or(outer));
            while one != other {
                (one, other) = (around[one.min(other)].unwrap_or(NO_SCOPE), one.max(other));
            }
            around[function.index()] = Some(one);
        }
    }
    around
}

/// An input's variable holds the given text under the declared label, and nothing else. Only a trusted input can
/// name an author, or else a stranger would sign their text with the user's address:
///
/// ```python
/// sender = Input()
/// text = Input(by=sender)
/// ```
fn check_inputs(plan: &UnverifiedPlan, whole: &Footprint) -> Result<()> {
    let mut bound: HashSet<_> = plan.imports.iter().map(|(_, var)| *var).collect();
    let mut authors = HashMap::new();
    for input in &plan.inputs {
        let is_vouched_for = match &input.author {
            Author::NamedBy(other) => authors.get(other) == Some(&&Author::Trusted),
            Author::Unknown | Author::Trusted => true,
        };
        let is_declared_once = authors.insert(&input.name, &input.author).is_none();
        let has_own_variable = bound.insert(input.var) && !whole.changes(input.var);
        let is_loaded = plan.step(input.step.index()) == Some(&Step::Load(input.var));
        if !(is_vouched_for && is_declared_once && has_own_variable && is_loaded) {
            return Err(VerifyError::BadInput(input.name.clone()));
        }
    }
    Ok(())
}

/// No two requests of a run have one address. If they did, a resumed run would take the record of one for the other:
///
/// ```python
/// pay(iban=a)   # site 0, sent before a crash
/// pay(iban=b)   # site 0 as well
/// ```
///
/// An address ends in the request's site, which names its step, and so says how many loop turns come before it. Before
/// those is the site of an `Invoke`, which does the same. So an address can be read, from its end, in only one way.
fn check_sites(plan: &UnverifiedPlan) -> Result<()> {
    let (mut requests, mut invocations) = (HashSet::new(), HashSet::new());
    for (at, step) in plan.numbered() {
        let is_new = match step {
            Step::Invoke { site, .. } => invocations.insert(site),
            Step::Call { site, .. }
            | Step::Extract { site, .. }
            | Step::Choose { site, .. }
            | Step::Explore { site, .. }
            | Step::Follow { site, .. }
            | Step::Now { site } => requests.insert(site),
            _ => true,
        };
        if !is_new {
            return Err(VerifyError::SharedSite(at));
        }
    }
    Ok(())
}

/// A footprint's `raises` is true. If this `raise` were declared a `KeyError`, it would count as caught, and nothing
/// would say that the secret decides the `post`:
///
/// ```python
/// try: (raise ValueError()) if secret else None
/// except KeyError: pass
/// post("reached")
/// ```
///
/// An undeclared class counts as caught by `except Exception`. That is so for all but `GiveUp`, which therefore may
/// stand only right under its `Raise`, and in no handler.
fn check_exceptions(plan: &UnverifiedPlan) -> Result<()> {
    let class_of = |at: usize| match plan.step(at) {
        Some(Step::Apply(Op::Exception(class), _)) => Some(*class),
        _ => None,
    };
    let mut raised = HashSet::new();
    for (at, step) in plan.numbered().rev() {
        match step {
            Step::Raise { kind, value } if *kind != class_of(value.index()) => return Err(VerifyError::WrongClass(at)),
            Step::Raise { value, .. } => _ = raised.insert(value.index()),
            Step::Apply(Op::Fail(Exception::GiveUp), _) => return Err(VerifyError::HeldGiveUp(at)),
            Step::Apply(Op::Exception(Exception::GiveUp), _) if !raised.contains(&at) => {
                return Err(VerifyError::HeldGiveUp(at));
            }
            Step::Try { handlers, .. } if handlers.iter().any(|handler| handler.catches(Exception::GiveUp)) => {
                return Err(VerifyError::HeldGiveUp(at));
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_operands(plan: &UnverifiedPlan) -> Result<()> {
    for (at, step) in plan.numbered() {
        match step {
            // In `send(to=boss, to=stranger)`, the policy could judge one address and the tool be given the other.
            Step::Call { args, .. } => {
                let names: HashSet<_> = args.iter().map(|(name, _)| name).collect();
                if names.len() < args.len() {
                    return Err(VerifyError::RepeatedArgument(at));
                }
            }
            // The engine passes over a print of anything but a string, with no label to say what decided that.
            Step::Print(text) => {
                let mut last = plan.step(text.index());
                while let Some(Step::Block(steps)) = last {
                    last = steps.last().and_then(|step| plan.step(step.index()));
                }
                if !matches!(last, Some(Step::Apply(Op::Compute(Function::Line), _))) {
                    return Err(VerifyError::PrintsNoText(at));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// A call is spelled out if its arguments are all literals and it can run only once. The policy lets such a call
/// leak the one bit of whether it was made. In a loop, it would leak a whole secret:
///
/// ```python
/// for bit in secret:
///     if bit: post("1")
/// ```
fn mark_spelled_out(plan: &mut UnverifiedPlan) {
    let mut is_constant = Vec::<bool>::new();
    let mut callers = vec![0_usize; plan.steps.len()];
    for (_, step) in plan.numbered() {
        is_constant.push(match step {
            Step::Literal(_) => true,
            Step::Apply(Op::List | Op::Tuple | Op::Dict | Op::Construct(_), items) => {
                items.iter().all(|item| is_constant[item.index()])
            }
            _ => false,
        });
        if let Some(function) = step.invoked() {
            callers[function.index()] += 1;
        }
    }

    let mut runs_once = vec![false; plan.steps.len()];
    runs_once[plan.root.index()] = true;
    for (at, (step, _)) in plan.steps.iter_mut().enumerate().rev() {
        let mut inner = match step {
            Step::Loop { .. } => vec![],
            Step::For { items, .. } => vec![*items],
            _ => step.children(),
        };
        match step {
            Step::Invoke { scope, .. } if callers[scope.index()] == 1 => inner.push(*scope),
            Step::Call { args, spelled_out, .. } => {
                *spelled_out = runs_once[at] && args.iter().all(|(_, arg)| is_constant[arg.index()]);
            }
            _ => {}
        }
        for id in inner {
            runs_once[id.index()] = runs_once[at];
        }
    }
}
