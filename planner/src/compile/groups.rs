//! Groups of values that could be the same object, found by unification (Steensgaard's analysis).
//!
//! It ignores order, keys and positions: all that lies directly inside the values of a group is one group.

use std::collections::{BTreeSet, HashMap, HashSet};

use bactrian_graph::{Class, Family, FieldType, Function, Literal, Mutation, Op, Step, StepId, Var};

use super::draft::Draft;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Group(usize);

pub(crate) struct Groups {
    /// A forest, over the steps, then the variables, then the insides that have neither.
    parent: Vec<usize>,
    inside: Vec<Option<usize>>,
    step_count: usize,
    /// The classes of the instances in each group, by [`class_id`].
    classes: HashMap<Group, BTreeSet<String>>,
}

/// Two `defaultdict`s with different factories have one name, so such a class has an id as its first ancestor.
pub(crate) fn class_id(class: &Class) -> &str {
    class.traits.ancestors.first().filter(|id| id.starts_with('#')).unwrap_or(&class.name)
}

#[expect(clippy::indexing_slicing, reason = "every member has a parent and an inside")]
impl Groups {
    pub fn new(draft: &Draft) -> Self {
        let (step_count, count) = (draft.nodes.len(), draft.nodes.len() + draft.names.len());
        let mut groups =
            Self { parent: (0..count).collect(), inside: vec![None; count], step_count, classes: HashMap::new() };
        let (mut scopes, mut made) = (vec![None; step_count], vec![]);
        for (at, node) in draft.nodes.iter().enumerate().rev() {
            let scope = if matches!(node.step, Step::Scope { .. }) { Some(at) } else { scopes[at] };
            for child in node.step.children() {
                scopes[child.index()] = scope;
            }
            match (&node.step, scope) {
                (Step::Return(value), Some(scope)) => groups.unite(scope, value.index()),
                (Step::Apply(op, operands), _) => {
                    groups.operation(draft, at, op, operands);
                    groups.note_classes(draft, at, op, operands, &mut made);
                }
                (step, _) => groups.step(draft, at, step),
            }
        }
        for member in 0..groups.parent.len() {
            groups.parent[member] = groups.find(member);
        }
        for (member, class) in made {
            groups.classes.entry(Group(groups.parent[member])).or_default().insert(class);
        }
        groups
    }

    pub fn of(&self, id: StepId) -> Group {
        Group(self.parent[id.index()])
    }

    pub fn of_variable(&self, var: Var) -> Group {
        Group(self.parent[self.variable(var)])
    }

    pub fn inside(&self, group: Group) -> Option<Group> {
        self.inside[group.0].map(|member| Group(self.parent[member]))
    }

    /// The group of `var[_][_]…`, this many keys down.
    pub fn target(&self, var: Var, depth: usize) -> Option<Group> {
        (0..depth).try_fold(self.of_variable(var), |outer, _| self.inside(outer))
    }

    /// The group, and those of all that its values could hold.
    pub fn within(&self, group: Group) -> impl Iterator<Item = Group> {
        let mut seen = HashSet::new();
        std::iter::successors(Some(group), |&outer| self.inside(outer)).take_while(move |&group| seen.insert(group))
    }

    pub fn classes(&self, group: Group) -> impl Iterator<Item = &String> {
        self.classes.get(&group).into_iter().flatten()
    }

    pub fn has_classes(&self) -> bool {
        !self.classes.is_empty()
    }

    fn variable(&self, var: Var) -> usize {
        self.step_count + var.index()
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.parent[member] != member {
            self.parent[member] = self.parent[self.parent[member]];
            member = self.parent[member];
        }
        member
    }

    fn down(&mut self, mut member: usize, depth: usize) -> usize {
        for _ in 0..depth {
            let (outer, new) = (self.find(member), self.parent.len());
            member = *self.inside[outer].get_or_insert(new);
            if member == new {
                self.parent.push(new);
                self.inside.push(None);
            }
        }
        member
    }

    fn unite(&mut self, one: usize, other: usize) {
        let mut pending = Some((one, other));
        while let Some((one, other)) = pending.take() {
            let (one, other) = (self.find(one), self.find(other));
            if one != other {
                self.parent[other] = one;
                pending = self.inside[one].zip(self.inside[other]);
                self.inside[one] = self.inside[one].or(self.inside[other]);
            }
        }
    }

    /// What lies this deep in a step's value comes to lie that deep in another value.
    fn flow(&mut self, source: StepId, from: usize, target: usize, to: usize) {
        let (source, target) = (self.down(source.index(), from), self.down(target, to));
        self.unite(source, target);
    }

    fn step(&mut self, draft: &Draft, at: usize, step: &Step) {
        match step {
            Step::Load(var) => self.unite(at, self.variable(*var)),
            Step::Assign(var, value) => self.unite(self.variable(*var), value.index()),
            Step::Block(steps) if let Some(last) = steps.last() => self.unite(at, last.index()),
            Step::If { then, otherwise, .. } => [then, otherwise].iter().for_each(|arm| self.unite(at, arm.index())),
            Step::Scope { .. } | Step::Try { .. } => step.children().iter().for_each(|arm| self.unite(at, arm.index())),
            Step::For { var, items, .. } => self.flow(*items, 1, self.variable(*var), 0),
            Step::Choose { options, .. } => self.flow(*options, 1, at, 0),
            Step::Invoke { scope, args, .. } => {
                self.unite(at, scope.index());
                if let Step::Scope { parameters, .. } = &draft[*scope].step {
                    for (parameter, arg) in parameters.iter().zip(args) {
                        self.unite(self.variable(*parameter), arg.index());
                    }
                }
            }
            Step::Update { var, path, mutation, args } => {
                let target = self.down(self.variable(*var), path.len());
                self.mutation(draft, at, target, *mutation, args);
            }
            _ => {}
        }
    }

    fn mutation(&mut self, draft: &Draft, at: usize, target: usize, mutation: Mutation, args: &[StepId]) {
        for (position, &arg) in args.iter().enumerate() {
            match (mutation, position) {
                (Mutation::Append | Mutation::Add | Mutation::SetItem | Mutation::SetDefault, _)
                | (Mutation::Insert | Mutation::Pop, 1) => self.flow(arg, 0, target, 1),
                (Mutation::Extend | Mutation::AddAssign { .. } | Mutation::Reorder, _) => self.flow(arg, 1, target, 1),
                (Mutation::Update, _) => {
                    self.flow(arg, 1, target, 1);
                    self.entries(draft, arg, target);
                }
                _ => {}
            }
        }
        if matches!(mutation, Mutation::Pop | Mutation::SetDefault) {
            let item = self.down(target, 1);
            self.unite(at, item);
        }
    }

    /// A dict takes the entries of another dict, or of pairs.
    fn entries(&mut self, draft: &Draft, source: StepId, dict: usize) {
        let depths: &[usize] = match &draft[source].step {
            Step::Apply(Op::Dict | Op::ToDict, _) => &[1],
            Step::Apply(Op::Items | Op::Zip | Op::Enumerate | Op::Sorted { .. }, _) => &[2],
            // A comprehension.
            Step::Scope { body, .. } if !draft[*body].footprint.returns => &[2],
            _ => &[1, 2],
        };
        depths.iter().for_each(|&depth| self.flow(source, depth, dict, 1));
    }

    fn operation(&mut self, draft: &Draft, at: usize, op: &Op, operands: &[StepId]) {
        for (position, &operand) in operands.iter().enumerate() {
            let moves: &[(usize, usize)] = match (op, position) {
                (Op::List | Op::Tuple | Op::Dict | Op::Construct(_), _) | (Op::Compute(Function::FromKeys), 1) => {
                    &[(0, 1)]
                }
                (Op::Chain | Op::ToTuple | Op::ToSet | Op::Mark(_) | Op::Unpack { star: None, .. }, _)
                | (Op::Add | Op::Subtract | Op::Multiply | Op::Or | Op::And | Op::Xor, _)
                | (Op::Slice | Op::Keys | Op::Values | Op::Reversed | Op::Sorted { keyed: false }, 0)
                | (Op::Compute(Function::FromKeys), 0) => &[(1, 1)],
                (Op::Unpack { .. }, _) => &[(1, 1), (1, 2)],
                (Op::Index | Op::Field(_) | Op::Get | Op::Extreme { keyed: false, .. }, 0) => &[(1, 0)],
                // A copy is another object, but it is of the same class.
                (Op::Copy, _) | (Op::Get, 2) | (Op::Extreme { .. } | Op::Compute(Function::Sum), 1) => &[(0, 0)],
                (Op::Extreme { .. }, _) => &[(2, 0)],
                (Op::Sorted { .. } | Op::Compute(Function::Sum), 0) => &[(2, 1)],
                (Op::Items | Op::Zip, _) | (Op::Enumerate, 0) => &[(1, 2)],
                (Op::ToDict, _) => {
                    self.entries(draft, operand, at);
                    &[]
                }
                _ => &[],
            };
            moves.iter().for_each(|&(from, to)| self.flow(operand, from, at, to));
        }
    }

    fn note_classes(&mut self, draft: &Draft, at: usize, op: &Op, args: &[StepId], made: &mut Vec<(usize, String)>) {
        match (op, args) {
            (Op::Mark(class), _) => made.push((at, class_id(class).to_owned())),
            (Op::Construct(class), _) => self.note_field(&FieldType::Class(class.clone()), at, made),
            (Op::Compute(Function::Member), [class, ..]) if let Some(Literal::Str(name)) = draft.literal(*class) => {
                made.push((at, name.to_string()));
            }
            _ => {}
        }
    }

    /// A constructor also makes the instances that its fields' types name.
    fn note_field(&mut self, ty: &FieldType, member: usize, made: &mut Vec<(usize, String)>) {
        match ty {
            FieldType::Class(class) if class.traits.family != Family::Dict => made.push((member, class.name.clone())),
            FieldType::Member(class) => made.push((member, class.name.to_string())),
            _ => {}
        }
        let is_choice = matches!(ty, FieldType::Optional(_) | FieldType::Union(_) | FieldType::Constrained(..));
        for part in ty.parts() {
            let member = self.down(member, usize::from(!is_choice));
            self.note_field(part, member, made);
        }
    }
}
