//! What a mutation gives, and what it makes of its variable's type.

use bactrian_graph::{Literal, Mutation, Op, StepId, Var};

use super::operation::{as_dict, index};
use super::{Inference, describe};
use crate::compile::error::{CompileError, Result};
use crate::compile::types::{Kind, Type};

impl Inference<'_> {
    pub(super) fn mutation(
        &mut self,
        id: StepId,
        var: Var,
        path: &[StepId],
        mutation: Mutation,
        args: &[StepId],
    ) -> Result<Type> {
        let whole = self.read(var);
        let target = path.iter().try_fold(whole.clone(), |outer, &key| {
            let (literal, key) = (self.draft.literal(key), self.types.of(key));
            outer.map(|kind| index(kind, literal, key)).ok_or_else(|| match literal {
                Some(Literal::Str(name)) => self.no_field(id, &outer, name),
                _ => self.no_index(id, &outer, key),
            })
        })?;
        let given = |n: usize| args.get(n).map_or_else(Type::never, |&arg| self.types.of(arg).clone());
        let (first, second) = (given(0), given(1));
        let changed = match mutation {
            Mutation::AddAssign { .. } => {
                let extended = |kind: &Kind| Some(kind.items()?.or(&first.items()?).list());
                let added = |kind: &Kind| self.binary(id, &Op::Add, &kind.clone().into(), &first).ok();
                let sum = target.map(|kind| match kind {
                    Kind::Any => Some(Type::any()),
                    Kind::List(_) => extended(kind),
                    _ => added(kind),
                });
                sum.map_or_else(|| self.binary(id, &Op::Add, &target, &first), Ok)?
            }
            _ => target
                .map(|kind| change(kind, mutation, &first, &second))
                .ok_or_else(|| self.unchangeable(id, &target, mutation))?,
        };
        self.give(var, &replace(&whole, path.len(), &changed));
        let inside = |kind: &Kind| kind.entries().map(|(_, value)| value).or_else(|| kind.items());
        Ok(match mutation {
            Mutation::Pop | Mutation::SetDefault => target.map(inside).unwrap_or_else(Type::any).or(&second),
            _ => Type::plain("None"),
        })
    }

    fn unchangeable(&self, id: StepId, target: &Type, mutation: Mutation) -> CompileError {
        let (method, classes): (_, &[_]) = match mutation {
            Mutation::Append => ("append", &["list"]),
            Mutation::Extend => ("extend", &["list"]),
            Mutation::Insert => ("insert", &["list"]),
            Mutation::Reorder => ("sort", &["list"]),
            Mutation::SetDefault => ("setdefault", &["dict"]),
            Mutation::Pop => ("pop", &["list", "dict"]),
            Mutation::Remove => ("remove", &["list", "set"]),
            Mutation::Discard => ("discard", &["set"]),
            Mutation::Add => ("add", &["set"]),
            Mutation::Update => ("update", &["dict", "set"]),
            Mutation::Clear => ("clear", &["list", "dict", "set"]),
            Mutation::SetItem | Mutation::AddAssign { .. } => {
                let message = format!("an item of {} cannot be assigned", describe(target));
                return CompileError::new(self.draft[id].span, message, "Build a new value, or use a list or a dict.");
            }
        };
        self.no_method(id, target, method, classes)
    }
}

/// What the target holds afterwards, beside what it held.
fn change(kind: &Kind, mutation: Mutation, first: &Type, second: &Type) -> Option<Type> {
    use Mutation as M;
    let items = || first.items().unwrap_or_else(Type::never);
    let dict = || as_dict(&kind.clone().into());
    Some(match (kind.class(), mutation) {
        ("Any", _) => Type::any(),
        ("list", M::Append) => first.clone().list(),
        ("list", M::Extend) => items().list(),
        ("list", M::Insert | M::SetItem) => second.clone().list(),
        ("set", M::Add) => Kind::Set(first.clone()).into(),
        ("set", M::Update) => Kind::Set(items()).into(),
        ("dict", M::SetItem | M::SetDefault) => dict().or(&Kind::Dict(first.clone(), second.clone()).into()),
        ("dict", M::Update) => dict().or(&as_dict(first)),
        ("list", M::Reorder | M::Pop | M::Remove | M::Clear)
        | ("set", M::Remove | M::Discard | M::Clear)
        | ("dict", M::Pop | M::Clear) => Type::never(),
        _ => return None,
    })
}

/// The type of a value like `whole` that has `changed` this many keys down.
fn replace(whole: &Type, depth: usize, changed: &Type) -> Type {
    let Some(below) = depth.checked_sub(1) else { return changed.clone() };
    let each = whole.map(|kind| {
        Some(match kind {
            Kind::List(item) => replace(item, below, changed).list(),
            Kind::Dict(key, value) => Kind::Dict(key.clone(), replace(value, below, changed)).into(),
            Kind::Record(_) => Kind::Dict(Type::plain("str"), Type::any()).into(),
            Kind::Tuple(items) => Type::tuple(items.iter().map(|item| replace(item, below, changed)).collect()),
            Kind::Row(item) => Kind::Row(replace(item, below, changed)).into(),
            _ => return None,
        })
    });
    each.unwrap_or_else(Type::never)
}
