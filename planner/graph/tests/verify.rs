//! The verifier refuses each kind of bad graph, and accepts its harmless twin.
#![cfg(test)]

use std::collections::BTreeSet;
use std::sync::Arc;

use bactrian_graph::{
    Author, Class, ClassField, Exception, FieldType, Function, Handler, Input, Literal, Mutation, Op, Plan, Site, Step,
    StepId, UnverifiedPlan, Var, VerifyError,
};
use serde_json::json;

const X: Var = Var(0);
const Y: Var = Var(1);
const NONE: Step = Step::Literal(Literal::None);

/// A plan with two variables, whose root is its last step.
fn graph(steps: impl IntoIterator<Item = Step>) -> UnverifiedPlan {
    let steps: Vec<_> = steps.into_iter().map(|step| (step, 1)).collect();
    let root = StepId(steps.len().saturating_sub(1) as u32);
    UnverifiedPlan { steps, root, variables: vec![None; 2], imports: vec![], inputs: vec![], exports: vec![] }
}

fn verify(plan: UnverifiedPlan) -> Result<Plan, VerifyError> {
    Plan::verify(plan, 1_000_000)
}

fn fault(steps: impl IntoIterator<Item = Step>) -> Option<VerifyError> {
    verify(graph(steps)).err()
}

fn ids(numbers: &[u32]) -> Vec<StepId> {
    numbers.iter().copied().map(StepId).collect()
}

fn block(steps: &[u32]) -> Step {
    Step::Block(ids(steps))
}

fn scope(parameters: &[Var], locals: &[Var], body: u32) -> Step {
    Step::Scope { parameters: parameters.to_vec(), locals: locals.to_vec(), body: StepId(body) }
}

fn invoke(site: u32, scope: u32, args: &[u32]) -> Step {
    Step::Invoke { site: Site(site), scope: StepId(scope), args: ids(args) }
}

/// A call that claims to be spelled out.
fn call(site: u32, args: &[(&str, u32)]) -> Step {
    let args = args.iter().map(|(name, arg)| (name.to_string(), StepId(*arg))).collect();
    Step::Call { site: Site(site), tool: "post".into(), args, optional: vec![], on_menu: false, spelled_out: true }
}

fn repeat(body: u32) -> Step {
    Step::Loop { body: StepId(body) }
}

fn exception(class: Exception) -> Step {
    Step::Apply(Op::Exception(class), vec![])
}

fn raise(kind: Option<Exception>, value: u32) -> Step {
    Step::Raise { kind, value: StepId(value) }
}

#[test]
fn ids_and_variables_are_in_range() {
    assert_eq!(fault([]), Some(VerifyError::NoSuchStep(0)));
    assert_eq!(fault([block(&[7])]), Some(VerifyError::OutOfOrder(0)));
    assert_eq!(fault([Step::Load(Var(2))]), Some(VerifyError::NoSuchVariable(2)));
    assert_eq!(fault([NONE, scope(&[], &[Var(9)], 0)]), Some(VerifyError::NoSuchVariable(9)));
    let exporting = UnverifiedPlan { exports: vec![Var(3)], ..graph([NONE]) };
    assert_eq!(verify(exporting).err(), Some(VerifyError::NoSuchVariable(3)));
    assert_eq!(fault([Step::Load(Y)]), None);
}

#[test]
fn nothing_recurses() {
    assert_eq!(fault([block(&[0])]), Some(VerifyError::OutOfOrder(0)));
    assert_eq!(fault([invoke(0, 1, &[]), scope(&[], &[], 0), invoke(1, 1, &[])]), Some(VerifyError::OutOfOrder(0)));
}

#[test]
fn steps_form_a_tree() {
    assert_eq!(fault([call(0, &[]), block(&[0, 0])]), Some(VerifyError::Shared(0)));
    assert_eq!(fault([NONE, scope(&[], &[], 0), invoke(0, 1, &[]), block(&[1, 2])]), Some(VerifyError::Shared(1)));
    let held_root = UnverifiedPlan { root: StepId(0), ..graph([NONE, repeat(0)]) };
    assert_eq!(verify(held_root).err(), Some(VerifyError::Shared(0)));
    assert_eq!(fault([NONE, scope(&[], &[], 0), invoke(0, 1, &[]), invoke(1, 1, &[]), block(&[2, 3])]), None);
}

#[test]
fn depth_and_footprints_are_bounded() {
    let nest = |depth| [NONE].into_iter().chain((0..depth).map(|inner| block(&[inner])));
    assert_eq!(fault(nest(1999)), None);
    assert_eq!(fault(nest(100_000)), Some(VerifyError::TooDeep(2000)));
    let assigning = || graph([NONE, Step::Assign(X, StepId(0)), block(&[1])]);
    assert!(Plan::verify(assigning(), 2).is_ok());
    assert_eq!(Plan::verify(assigning(), 1).err(), Some(VerifyError::TooIntricate));
}

#[test]
fn a_scope_gets_one_argument_for_each_parameter() {
    assert_eq!(fault([NONE, invoke(0, 0, &[])]), Some(VerifyError::BadEntry(1)));
    assert_eq!(fault([NONE, scope(&[X], &[X], 0), invoke(0, 1, &[])]), Some(VerifyError::BadEntry(2)));
    assert_eq!(fault([NONE, scope(&[X], &[X], 0)]), Some(VerifyError::BadEntry(1)));
    assert_eq!(fault([NONE, scope(&[X], &[], 0), NONE, invoke(0, 1, &[2])]), Some(VerifyError::ParameterNotLocal(1)));
    assert_eq!(fault([NONE, scope(&[X], &[X], 0), NONE, invoke(0, 1, &[2])]), None);
}

#[test]
fn a_jump_has_somewhere_to_go() {
    for jump in [Step::Break, Step::Continue] {
        assert_eq!(fault([jump.clone()]), Some(VerifyError::StrayJump(0)));
        assert_eq!(fault([jump.clone(), scope(&[], &[], 0), repeat(1)]), Some(VerifyError::StrayJump(1)));
        let over_jump = Step::For { var: X, items: StepId(0), body: StepId(1) };
        assert_eq!(fault([jump.clone(), NONE, over_jump]), Some(VerifyError::StrayJump(2)));
        assert_eq!(fault([jump, repeat(0), scope(&[], &[], 1)]), None);
    }
    assert_eq!(fault([NONE, Step::Return(StepId(0)), repeat(1)]), Some(VerifyError::StrayJump(2)));
    assert_eq!(fault([NONE, Step::Return(StepId(0)), repeat(1), scope(&[], &[], 2)]), None);
}

#[test]
fn a_local_is_used_only_within_its_scope() {
    let escaped = Some(VerifyError::EscapedLocal(0));
    assert_eq!(fault([NONE, scope(&[], &[X], 0), Step::Load(X), block(&[1, 2])]), escaped);
    assert_eq!(fault([Step::Load(X), NONE, scope(&[], &[X], 1), block(&[0, 2])]), escaped);
    assert_eq!(fault([NONE, scope(&[], &[X], 0), scope(&[], &[X], 1)]), escaped);
    let owning = || graph([NONE, scope(&[], &[X], 0)]);
    assert_eq!(verify(UnverifiedPlan { exports: vec![X], ..owning() }).err(), escaped);
    assert_eq!(verify(UnverifiedPlan { imports: vec![("x".into(), X)], ..owning() }).err(), escaped);

    // A nested function may read the locals around it, unless it is also called from elsewhere.
    let nested = [Step::Load(X), scope(&[], &[], 0), invoke(0, 1, &[]), invoke(1, 1, &[])];
    let within = [scope(&[], &[Y], 3), block(&[2, 4]), scope(&[], &[X], 5)];
    assert_eq!(fault([nested.as_slice(), &within].concat()), None);
    assert_eq!(fault([nested.as_slice(), &[scope(&[], &[X], 2), block(&[3, 4])]].concat()), escaped);
    assert_eq!(fault([nested.as_slice(), &[scope(&[], &[X], 3), block(&[2, 4])]].concat()), escaped);
}

#[test]
fn an_input_is_what_it_declares() {
    let input =
        |name: &str, author, var: Var| Input { name: name.into(), author, public: false, var, step: StepId(var.0) };
    let with = |inputs: &[Input], last| UnverifiedPlan {
        inputs: inputs.to_vec(),
        ..graph([Step::Load(X), Step::Load(Y), last])
    };
    let fault = |inputs: &[Input]| verify(with(inputs, block(&[0, 1]))).err();
    let bad = |name: &str| Some(VerifyError::BadInput(name.into()));
    let (who, text) = (input("who", Author::Trusted, X), input("text", Author::NamedBy("who".into()), Y));

    assert_eq!(fault(&[who.clone(), text.clone()]), None);
    assert_eq!(fault(&[input("who", Author::Unknown, X), text.clone()]), bad("text"));
    assert_eq!(fault(&[text, who.clone()]), bad("text"));
    assert_eq!(fault(&[input("who", Author::Unknown, Y), who.clone()]), bad("who"));
    assert_eq!(fault(&[who.clone(), input("other", Author::Unknown, X)]), bad("other"));
    assert_eq!(fault(&[Input { step: StepId(9), ..who.clone() }]), bad("who"));
    let only = [who];
    assert_eq!(verify(with(&only, Step::Assign(X, StepId(1)))).err(), bad("who"));
    assert_eq!(verify(UnverifiedPlan { imports: vec![("x".into(), X)], ..with(&only, NONE) }).err(), bad("who"));
}

#[test]
fn no_two_requests_share_an_address() {
    assert_eq!(fault([call(0, &[]), Step::Now { site: Site(0) }, block(&[0, 1])]), Some(VerifyError::SharedSite(1)));
    let twice = |site| [call(0, &[]), scope(&[], &[], 0), invoke(1, 1, &[]), invoke(site, 1, &[]), block(&[2, 3])];
    assert_eq!(fault(twice(1)), Some(VerifyError::SharedSite(3)));
    assert_eq!(fault(twice(2)), None);
}

#[test]
fn a_raise_declares_the_class_of_its_operand() {
    use Exception::{KeyError, ValueError};
    assert_eq!(fault([exception(ValueError), raise(Some(KeyError), 0)]), Some(VerifyError::WrongClass(1)));
    assert_eq!(fault([Step::Load(X), raise(Some(KeyError), 0)]), Some(VerifyError::WrongClass(1)));
    assert_eq!(fault([exception(KeyError), raise(Some(KeyError), 0)]), None);
    assert_eq!(fault([Step::Load(X), raise(None, 0)]), None);
}

#[test]
fn giving_up_is_neither_held_nor_caught() {
    use Exception::GiveUp;
    let catching =
        |class| Step::Try { body: StepId(0), handlers: vec![Handler { kinds: vec![class], var: X, body: StepId(1) }] };
    assert_eq!(fault([exception(GiveUp), Step::Assign(X, StepId(0))]), Some(VerifyError::HeldGiveUp(0)));
    assert_eq!(fault([exception(GiveUp), raise(None, 0)]), Some(VerifyError::WrongClass(1)));
    assert_eq!(fault([Step::Apply(Op::Fail(GiveUp), vec![]), raise(None, 0)]), Some(VerifyError::HeldGiveUp(0)));
    assert_eq!(fault([NONE, NONE, catching(GiveUp)]), Some(VerifyError::HeldGiveUp(2)));
    assert_eq!(fault([NONE, NONE, catching(Exception::Exception)]), None);
    assert_eq!(fault([exception(GiveUp), raise(Some(GiveUp), 0)]), None);
}

#[test]
fn a_call_has_each_argument_once() {
    assert_eq!(fault([NONE, NONE, call(0, &[("to", 0), ("to", 1)])]), Some(VerifyError::RepeatedArgument(2)));
    assert_eq!(fault([NONE, NONE, call(0, &[("to", 0), ("cc", 1)])]), None);
}

#[test]
fn only_text_is_printed() {
    let print = |operand| [operand, block(&[0]), Step::Print(StepId(1))];
    assert_eq!(fault(print(Step::Load(X))), Some(VerifyError::PrintsNoText(2)));
    assert_eq!(fault(print(Step::Apply(Op::Compute(Function::Line), vec![]))), None);
}

#[test]
fn spelled_out_is_recomputed() {
    let is_spelled_out = |steps: &[Step]| {
        let plan = verify(graph(steps.to_vec())).unwrap();
        matches!(plan.step(StepId(1)), Step::Call { spelled_out: true, .. })
    };
    let post = || call(0, &[("text", 0)]);
    assert!(is_spelled_out(&[NONE, post()]));
    assert!(is_spelled_out(&[NONE, post(), scope(&[], &[], 1), invoke(1, 2, &[])]));
    assert!(!is_spelled_out(&[Step::Load(X), post()]));
    assert!(!is_spelled_out(&[NONE, post(), repeat(1)]));
    assert!(!is_spelled_out(&[NONE, post(), scope(&[], &[], 1), invoke(1, 2, &[]), repeat(3)]));
    assert!(!is_spelled_out(&[NONE, post(), scope(&[], &[], 1), invoke(1, 2, &[]), invoke(2, 2, &[]), block(&[3, 4])]));
}

#[test]
fn a_footprint_covers_what_a_function_does_outside_itself() {
    let append = Step::Update { var: Y, path: vec![], mutation: Mutation::Append, args: ids(&[2]) };
    let body = [NONE, Step::Assign(X, StepId(0)), call(0, &[]), append, block(&[1, 3])];
    let plan = verify(graph([body.as_slice(), &[scope(&[], &[X], 4), invoke(1, 5, &[])]].concat())).unwrap();
    let whole = plan.footprint(plan.root());
    assert_eq!((&whole.assigns, &whole.appends), (&BTreeSet::new(), &BTreeSet::from([Y])));
    assert_eq!(whole.tools, BTreeSet::from(["post".to_owned()]));
}

#[test]
fn awkward_values_survive_json() {
    let field = |default| ClassField { name: Arc::new("due".into()), ty: FieldType::Plain("date"), default };
    let class =
        Class { name: "Bill".into(), fields: vec![field(None), field(Some(json!(null)))], traits: Default::default() };
    let floats = [f64::INFINITY, 0.1, 5e-324].map(|number| Step::Literal(Literal::Float(number)));
    let plan = graph(floats.into_iter().chain([Step::Apply(Op::Construct(Arc::new(class)), ids(&[0, 1, 2]))]));
    let json = serde_json::to_string(&plan).unwrap();
    assert_eq!(serde_json::from_str::<UnverifiedPlan>(&json).unwrap(), plan);
    let error = serde_json::from_str::<UnverifiedPlan>(&json.replace("date", "file")).unwrap_err();
    assert!(error.to_string().starts_with("a field cannot have the class `file`"), "{error}");
}
