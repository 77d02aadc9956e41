//! The types of pure operations.

use bactrian_graph::{Function, Literal, Op, Step, StepId};

use super::{Inference, describe};
use crate::compile::error::{CompileError, Result, choices};
use crate::compile::signature::classes;
use crate::compile::types::{Kind, Record, Type};

impl Inference<'_> {
    pub(super) fn operation(&self, id: StepId, op: &Op, operands: &[StepId]) -> Result<Type> {
        let (span, any) = (self.draft[id].span, Type::any());
        let nth = |n: usize| operands.get(n).map_or(&any, |&operand| self.types.of(operand));
        let each = || operands.iter().map(|&operand| self.types.of(operand).clone());
        let items = || operands.iter().map(|&operand| self.items(operand)).collect::<Result<Vec<_>>>();
        let first_items = || operands.first().map_or(Ok(Type::any()), |&first| self.items(first));
        let first = nth(0);
        let entries = |method: &str, part: &dyn Fn((Type, Type)) -> Type| {
            first.map(|kind| kind.entries().map(part)).ok_or_else(|| self.no_method(id, first, method, &["dict"]))
        };
        let unkeyed = |keyed: bool| first_items().map(|item| if keyed { part(&item, 1) } else { item });
        Ok(match op {
            Op::Compute(function) => self.computation(id, *function, first, nth(1))?,
            Op::List => Type::all(each()).list(),
            Op::Tuple => Type::tuple(each().collect()),
            Op::Dict => Kind::Dict(Type::all(each().step_by(2)), Type::all(each().skip(1).step_by(2))).into(),
            Op::Construct(class) => {
                let values = class.fields.iter().zip(each().skip(1).step_by(2));
                Kind::Dict(
                    Type::plain("str"),
                    Type::all(values.map(|(field, given)| Type::of_field(&field.ty, &given))),
                )
                .into()
            }
            Op::Chain | Op::Reversed => Type::all(items()?).list(),
            Op::ToTuple => Kind::Row(first_items()?).into(),
            Op::ToSet => Kind::Set(first_items()?).into(),
            Op::ToDict => items().map(|_| Type::all(each().map(|from| as_dict(&from))))?,
            Op::Copy => first
                .map(|kind| matches!(kind.class(), "Any" | "list" | "set" | "dict").then(|| kind.clone().into()))
                .ok_or_else(|| self.no_method(id, first, "copy", &["list", "set", "dict"]))?,
            Op::Mark(_) => first.clone(),
            Op::Index => {
                let key = operands.get(1).and_then(|&key| self.draft.literal(key));
                first.map(|kind| index(kind, key, nth(1))).ok_or_else(|| match key {
                    Some(Literal::Str(name)) => self.no_field(id, first, name),
                    _ => self.no_index(id, first, nth(1)),
                })?
            }
            Op::Slice => first
                .map(|kind| match classes::family(kind.class()) {
                    "Any" | "list" | "bytes" => Some(kind.clone().into()),
                    "str" => kind.items(),
                    "Element" => kind.items().map(Type::list),
                    "tuple" => Some(Kind::Row(kind.items()?).into()),
                    _ => None,
                })
                .ok_or_else(|| {
                    CompileError::new(span, format!("{} cannot be sliced", describe(first)), list_help(first))
                })?,
            Op::Field(name) => first.map(|kind| field(kind, name)).ok_or_else(|| self.no_field(id, first, name))?,
            Op::Get => {
                let key = operands.get(1).and_then(|&key| self.draft.literal(key));
                let found = first.map(|kind| match (kind, key) {
                    (Kind::Record(_), Some(Literal::Str(name))) => field(kind, name).or_else(|| Some(Type::never())),
                    _ => kind.entries().map(|(_, value)| value),
                });
                found.ok_or_else(|| self.no_method(id, first, "get", &["dict"]))?.or(nth(2))
            }
            Op::Keys => entries("keys", &|(key, _)| key)?.list(),
            Op::Values => entries("values", &|(_, value)| value)?.list(),
            Op::Items => entries("items", &|(key, value)| Type::tuple(vec![key, value]))?.list(),
            Op::Enumerate => Type::tuple(vec![Type::plain("int"), first_items()?]).list(),
            Op::Zip => Type::tuple(items()?).list(),
            Op::Sorted { keyed } => unkeyed(*keyed)?.list(),
            Op::Extreme { keyed, .. } => Type::all([unkeyed(*keyed)?].into_iter().chain(each().skip(1))),
            Op::Unpack { count, star } => first.map(|kind| unpack(kind, *count, *star)).ok_or_else(|| {
                let message = format!("{} cannot be unpacked into {count} names", describe(first));
                CompileError::new(span, message, "Write one name for each item.")
            })?,
            Op::Len => items().map(|_| Type::plain("int"))?,
            Op::In => {
                operands.get(1).map_or(Ok(any), |&container| self.items(container)).map(|_| Type::plain("bool"))?
            }
            Op::Truth | Op::Not | Op::IsNone => Type::plain("bool"),
            Op::Add | Op::Subtract | Op::Multiply | Op::Or | Op::And | Op::Xor => self.binary(id, op, first, nth(1))?,
            Op::Exception(_) => Type::plain("Exception"),
            Op::Fail(_) => Type::never(),
        })
    }

    fn computation(&self, id: StepId, function: Function, first: &Type, second: &Type) -> Result<Type> {
        let number = || Type::plain("int").or(&Type::plain("float"));
        let numeric = |ty: &Type| ty.kinds().iter().all(is_number);
        if let Some(signature) = self.draft[id].signature {
            let has = |owner: &&str| first.kinds().iter().any(|kind| classes::may_have_method_of(kind.class(), owner));
            let is_unknown = first.kinds() == [Kind::Any];
            if !signature.receivers.is_empty()
                && !first.kinds().is_empty()
                && !is_unknown
                && !signature.receivers.iter().any(has)
            {
                return Err(self.no_method(id, first, signature.name.trim_start_matches('.'), signature.receivers));
            }
            return Ok(match function {
                Function::Replace if is_unknown => Type::parse("str | date | time | datetime"),
                _ if signature.lazy => Type::parse(signature.returns).list(),
                _ if !signature.receivers.is_empty() && !is_unknown && !first.kinds().is_empty() => {
                    let owners = signature.receivers.iter().copied().filter(has);
                    Type::all(
                        owners.map(|owner| Type::parse(classes::method_result(function, owner, signature.returns))),
                    )
                }
                Function::Round | Function::Pow | Function::Prod => number(),
                Function::Abs if numeric(first) => number(),
                Function::Sum if numeric(second) => number(),
                _ => Type::parse(signature.returns),
            });
        }
        Ok(match function {
            Function::FormatTemplate if !first.kinds().is_empty() && !first.could_be("str") => {
                return Err(self.no_method(id, first, "format", &["str"]));
            }
            Function::Str | Function::Repr | Function::Format | Function::FormatTemplate => Type::plain("str"),
            Function::ClassName | Function::SubEach => Type::plain("str"),
            Function::FirstMatches => first.clone(),
            Function::Stop | Function::Raise => Type::never(),
            Function::Range => Type::plain("int").list(),
            Function::Concatenate | Function::Line | Function::Join => Type::plain("str"),
            Function::Equal | Function::NotEqual | Function::IsBool | Function::IsInstance => Type::plain("bool"),
            Function::Less | Function::LessOrEqual | Function::Greater | Function::GreaterOrEqual => {
                let ordered = |a: &Kind, b: &Kind| {
                    let same = classes::family(a.class()) == classes::family(b.class())
                        && !matches!(a.class(), "dict" | "None");
                    same || [a, b].contains(&&Kind::Any)
                };
                first.map(|a| second.map(|b| ordered(a, b).then(|| Type::plain("bool")))).ok_or_else(|| {
                    let message = format!("{} and {} cannot be compared", describe(first), describe(second));
                    CompileError::new(self.draft[id].span, message, CONVERT)
                })?
            }
            Function::Negate | Function::Positive if numeric(first) => number(),
            Function::Divide | Function::FloorDivide | Function::Modulo | Function::Power => {
                self.binary(id, &Op::Compute(function), first, second)?
            }
            Function::ShiftLeft | Function::ShiftRight | Function::Invert => Type::plain("int"),
            Function::NowIn => Type::plain("datetime"),
            Function::DateOf => Type::plain("date"),
            _ => Type::any(),
        })
    }

    pub(super) fn binary(&self, id: StepId, op: &Op, left: &Type, right: &Type) -> Result<Type> {
        let could_join_paths =
            *op == Op::Compute(Function::Divide) && [left, right].iter().all(|side| side.could_be("str"));
        if left.kinds() == [Kind::Any] && (right.kinds() == [Kind::Any] || could_join_paths) {
            return Ok(Type::any());
        }
        let (lefts, rights) = (spelled_out(left), spelled_out(right));
        lefts.map(|a| rights.map(|b| arithmetic(op, a, b))).ok_or_else(|| {
            let symbol = match op {
                Op::Add => "+",
                Op::Subtract => "-",
                Op::Multiply => "*",
                Op::Or => "|",
                Op::And => "&",
                Op::Xor => "^",
                Op::Compute(Function::Divide) => "/",
                Op::Compute(Function::FloorDivide) => "//",
                Op::Compute(Function::Modulo) => "%",
                _ => "**",
            };
            let text = *op == Op::Add && (left.is("str") || right.is("str"));
            let help = if text { "To put a value in a text, use an f-string." } else { CONVERT };
            let message = format!("`{symbol}` does not work on {} and {}", describe(left), describe(right));
            CompileError::new(self.draft[id].span, message, help)
        })
    }

    pub(super) fn no_method(&self, id: StepId, ty: &Type, method: &str, classes: &[&str]) -> CompileError {
        let fields = record(ty).map(|record| format!(" {}", fields_help("", record))).unwrap_or_default();
        let help = format!("`{method}` is a method of {}.{fields}", classes.join(", "));
        CompileError::new(self.draft[id].span, format!("{} has no method `{method}`", describe(ty)), help)
    }

    pub(super) fn no_index(&self, id: StepId, ty: &Type, key: &Type) -> CompileError {
        let message = format!("{} cannot be indexed by this {}", describe(ty), describe(key));
        CompileError::new(self.draft[id].span, message, list_help(ty))
    }

    pub(super) fn no_field(&self, id: StepId, ty: &Type, name: &str) -> CompileError {
        let span = self.draft[id].span;
        if let Some(record) = record(ty) {
            return CompileError::new(span, format!("this record has no field `{name}`"), fields_help(name, record));
        }
        let keys_of = match self.draft[id].step.children().first().map(|&operand| &self.draft[operand].step) {
            Some(Step::Load(var)) => self.round.keys_of.get(var),
            _ => None,
        };
        let attributes: Vec<_> =
            ty.kinds().iter().flat_map(|kind| classes::attributes(kind.class())).map(|(name, _)| name).collect();
        let help = if let Some(record) = keys_of {
            format!("Looping over a record gives its keys: loop over one of its fields. {}", fields_help("", record))
        } else if ty.could_be("list") {
            "This is a list: loop over it, or take one item with `[0]`.".to_owned()
        } else if !attributes.is_empty() {
            choices(name, "A method needs parentheses. Its attributes", attributes)
        } else {
            "Use the value itself. A method needs parentheses.".to_owned()
        };
        CompileError::new(span, format!("{} has no field `{name}`", describe(ty)), help)
    }
}

const CONVERT: &str = "Convert one of them, as with `int(x)`, `float(x)` or `date.fromisoformat(x)`.";

fn record(ty: &Type) -> Option<&Record> {
    ty.kinds().iter().find_map(|kind| if let Kind::Record(record) = kind { Some(&**record) } else { None })
}

fn fields_help(name: &str, record: &Record) -> String {
    choices(name, "Its fields", record.fields.keys().map(String::as_str))
}

fn list_help(ty: &Type) -> String {
    match record(ty) {
        Some(record) => format!("This is a record, not a list. {}", fields_help("", record)),
        None => "A list, a tuple or a string takes a position within it, and a dict takes a key.".to_owned(),
    }
}

fn is_number(kind: &Kind) -> bool {
    matches!(kind, Kind::Plain("bool" | "int" | "float"))
}

pub(super) fn field(kind: &Kind, name: &str) -> Option<Type> {
    match kind {
        Kind::Record(record) => record.fields.get(name).map(|field| field.ty.clone()).or_else(|| record.others.clone()),
        Kind::Plain(class) => {
            classes::attributes(class).find(|(known, _)| *known == name).map(|(_, ty)| Type::parse(ty))
        }
        _ => kind.entries().map(|(_, value)| value),
    }
}

pub(super) fn index(kind: &Kind, literal: Option<&Literal>, key: &Type) -> Option<Type> {
    let could_be = |class| key.kinds().is_empty() || key.could_be(class);
    match (kind, literal) {
        (Kind::Any | Kind::Plain("Match"), _) => Some(Type::any()),
        (Kind::Plain("Message"), _) => Some(Type::parse("str | None")),
        (Kind::Dict(_, value), _) => Some(value.clone()),
        (Kind::Record(_), Some(Literal::Str(name))) => field(kind, name),
        (Kind::Record(record), _) => could_be("str").then(|| record.values.clone()),
        (Kind::Tuple(items), Some(Literal::Int(at))) => {
            let at = usize::try_from(if *at < 0 { at + items.len() as i64 } else { *at });
            // Past the end is an `IndexError`, which a plan may mean to catch.
            Some(at.ok().and_then(|at| items.get(at).cloned()).unwrap_or_else(Type::never))
        }
        (Kind::Set(_), _) => None,
        _ => kind.items().filter(|_| could_be("int") || could_be("bool")),
    }
}

/// The type at one position of a pair.
fn part(pair: &Type, position: i64) -> Type {
    pair.map(|kind| index(kind, Some(&Literal::Int(position)), &Type::any())).unwrap_or_else(Type::any)
}

/// The dict that `dict(value)` gives.
pub(super) fn as_dict(from: &Type) -> Type {
    let pairs = |kind: &Kind| kind.items().map(|pair| (part(&pair, 0), part(&pair, 1)));
    let dict = |kind: &Kind| kind.entries().or_else(|| pairs(kind)).map(|(key, value)| Kind::Dict(key, value).into());
    from.map(dict).unwrap_or_else(Type::never)
}

fn unpack(kind: &Kind, count: usize, star: Option<usize>) -> Option<Type> {
    match kind {
        Kind::Tuple(items) if star.is_none() => (items.len() == count).then(|| kind.clone().into()),
        _ => {
            let item = kind.items()?;
            Some(Type::tuple(
                (0..count).map(|at| if star == Some(at) { item.clone().list() } else { item.clone() }).collect(),
            ))
        }
    }
}

/// `Any` as each kind that an operator takes, so that the other operand can narrow the result.
fn spelled_out(ty: &Type) -> Type {
    match ty.kinds() {
        [Kind::Any] => {
            Type::parse("int | bool | float | str | list | tuple | set | dict | date | datetime | timedelta")
        }
        _ => ty.clone(),
    }
}

fn arithmetic(op: &Op, a: &Kind, b: &Kind) -> Option<Type> {
    use Function::{Divide, FloorDivide, Modulo, Power};
    let plain = |class| Some(Type::plain(class));
    let items = || Some(a.items()?.or(&b.items()?));
    let whole = |kind: &Kind| matches!(kind.class(), "int" | "bool");
    let repeated = |kind: &Kind| match kind.class() {
        "str" => plain("str"),
        "list" => Some(kind.clone().into()),
        "tuple" => Some(Kind::Row(kind.items()?).into()),
        _ => None,
    };
    match (op, a.class(), b.class()) {
        (_, a, b) if let Some(result) = classes::operator_result(op, a, b) => Some(Type::parse(result)),
        (Op::Or | Op::And | Op::Xor, "bool", "bool") => plain("bool"),
        (Op::Or | Op::And | Op::Xor, ..) if is_number(a) => (whole(a) && whole(b)).then(|| Type::plain("int")),
        (Op::Compute(Power), ..) if whole(a) && whole(b) => Some(Type::parse("int | float")),
        _ if is_number(a) && is_number(b) => {
            plain(if whole(a) && whole(b) && *op != Op::Compute(Divide) { "int" } else { "float" })
        }
        (Op::Add, "str", "str") | (Op::Compute(Modulo), "str", _) => plain("str"),
        (Op::Add, "list", "list") => Some(items()?.list()),
        (Op::Add, "tuple", "tuple") => Some(Kind::Row(items()?).into()),
        (Op::Or | Op::And | Op::Xor | Op::Subtract, "set", "set") => Some(Kind::Set(items()?).into()),
        (Op::Or, "dict", "dict") => Some(as_dict(&a.clone().into()).or(&as_dict(&b.clone().into()))),
        (Op::Add | Op::Subtract, class @ ("date" | "datetime" | "timedelta"), "timedelta")
        | (Op::Add, "timedelta", class @ ("date" | "datetime")) => plain(class),
        (Op::Subtract, "date", "date") | (Op::Subtract, "datetime", "datetime") => plain("timedelta"),
        (Op::Compute(Modulo), "timedelta", "timedelta") => plain("timedelta"),
        (Op::Compute(Divide), "timedelta", "timedelta") => plain("float"),
        (Op::Compute(FloorDivide), "timedelta", "timedelta") => plain("int"),
        (Op::Multiply | Op::Compute(Divide | FloorDivide), "timedelta", _) if is_number(b) => plain("timedelta"),
        (Op::Multiply, _, "timedelta") if is_number(a) => plain("timedelta"),
        (Op::Multiply, ..) if whole(b) => repeated(a),
        (Op::Multiply, ..) if whole(a) => repeated(b),
        _ => None,
    }
}
