//! A call's arguments, and how they meet the callee's parameters.

use bactrian_graph::{Literal, Site, StepId, Var};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::{Compiler, Proxy};
use crate::compile::draft::Operand;
use crate::compile::error::{Result, choices};

/// The most parameters of a function, and fields of a class.
pub(super) const MOST_PARAMETERS: usize = 255;

#[derive(Clone, Copy)]
pub(super) enum Arg<'a> {
    Written(&'a Expr),
    /// The item that `key=`, `map` or `filter` passes.
    Held(Var),
    /// The items of a `*` argument.
    Starred(Var),
    /// What a `*` or a `**` argument may give. If it does not, the value is `None`.
    Maybe {
        is_given: Var,
        value: Var,
    },
    /// What a class method gets first, as an index into `classes`.
    Class(usize),
    /// Left out. As a value it is `None`.
    Absent,
}

impl<'a> From<&'a Expr> for Arg<'a> {
    fn from(expr: &'a Expr) -> Self {
        Self::Written(expr)
    }
}

impl<'a> Arg<'a> {
    pub fn written(self) -> Option<&'a Expr> {
        if let Self::Written(expr) = self { Some(expr) } else { None }
    }

    pub fn is_starred(self) -> bool {
        matches!(self, Self::Starred(_) | Self::Written(Expr::Starred(_)))
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_none(self) -> bool {
        matches!(self, Self::Absent | Self::Written(Expr::NoneLiteral(_)))
    }
}

#[derive(Clone)]
pub(super) struct Arguments<'a> {
    pub positional: Vec<Arg<'a>>,
    pub named: Vec<(&'a str, Arg<'a>)>,
    /// The `**` arguments.
    pub mappings: Vec<Arg<'a>>,
    /// What has been taken out of `*` and `**` arguments, each with its parameter's position.
    pub taken: Vec<(usize, Arg<'a>)>,
    pub site: Site,
}

impl<'a> Arguments<'a> {
    pub fn of(positional: Vec<Arg<'a>>, site: Site) -> Self {
        Self { positional, named: vec![], mappings: vec![], taken: vec![], site }
    }

    /// The same, with one more in front.
    pub fn after(&self, first: Arg<'a>) -> Self {
        Self { positional: [&[first], &*self.positional].concat(), ..self.clone() }
    }
}

pub(super) struct Parameter<'p> {
    pub name: &'p str,
    pub required: bool,
    pub positional: bool,
}

impl<'a> Compiler<'a> {
    pub(super) fn argument(&mut self, arg: Arg<'a>) -> Result<StepId> {
        self.argument_or_proxy(arg, |_| false)
    }

    pub(super) fn argument_or(&mut self, arg: Arg<'a>, default: impl Into<Operand>) -> Result<StepId> {
        match arg {
            Arg::Absent => Ok(self.draft.step(default)),
            Arg::Maybe { is_given, value } => Ok(self.draft.branch(is_given, value, default)),
            _ => self.argument(arg),
        }
    }

    pub(super) fn argument_or_proxy(&mut self, arg: Arg<'a>, allowed: fn(Proxy) -> bool) -> Result<StepId> {
        match arg {
            Arg::Written(expr) => self.value_or_proxy(expr, allowed),
            Arg::Held(var) | Arg::Maybe { value: var, .. } => Ok(self.draft.step(var)),
            Arg::Starred(_) | Arg::Class(_) => {
                self.refuse("this argument cannot be given here", "Write the value out.")
            }
            Arg::Absent => Ok(self.draft.step(Literal::None)),
        }
    }

    pub(super) fn arguments(&self, call: &'a ast::ExprCall) -> Result<Arguments<'a>> {
        let (mut named, mut mappings) = (vec![], vec![]);
        for keyword in &call.arguments.keywords {
            if let Some(name) = &keyword.arg {
                named.push((name.as_str(), Arg::Written(&keyword.value)));
                continue;
            }
            let entry = |item: &'a ast::DictItem| {
                Some((item.key.as_ref()?.as_string_literal_expr()?.value.to_str(), Arg::Written(&item.value)))
            };
            match keyword.value.as_dict_expr().and_then(|dict| dict.iter().map(entry).collect::<Option<Vec<_>>>()) {
                Some(entries) => named.extend(entries),
                None => mappings.push(Arg::Written(&keyword.value)),
            }
        }
        let rank = self.call_ends.partition_point(|&end| end < call.end()) as u32;
        let site = Site(if self.draft.origin.is_prelude { self.draft.spare_site } else { rank });
        Ok(Arguments { named, mappings, ..Arguments::of(call.arguments.args.iter().map(Arg::Written).collect(), site) })
    }

    /// The arguments of a call that the source does not have.
    pub(super) fn no_arguments(&self) -> Arguments<'a> {
        Arguments::of(vec![], Site(self.draft.spare_site))
    }

    /// One argument for each parameter.
    pub(super) fn bind_arguments(
        &mut self,
        callee: &str,
        parameters: &[Parameter],
        args: &Arguments<'a>,
    ) -> Result<Vec<Arg<'a>>> {
        self.draft.spend(parameters.len());
        let usage = || {
            let each =
                parameters.iter().map(|p| if p.required { p.name.to_owned() } else { format!("{}=...", p.name) });
            format!("Write `{callee}({})`.", each.collect::<Vec<_>>().join(", "))
        };
        if args.positional.iter().any(|arg| arg.is_starred()) || !args.mappings.is_empty() {
            return self.refuse(format!("`{callee}` cannot be given `*` or `**` arguments"), usage());
        }
        let most = parameters.iter().filter(|parameter| parameter.positional).count();
        if args.positional.len() > most {
            let given = args.positional.len();
            return self.refuse(format!("too many positional arguments for `{callee}`: {given}, not {most}"), usage());
        }
        let mut bound = args.positional.clone();
        bound.resize(parameters.len(), Arg::Absent);
        for &(position, arg) in &args.taken {
            bound.get_mut(position).into_iter().for_each(|slot| *slot = arg);
        }
        for &(name, arg) in &args.named {
            match parameters.iter().zip(&mut bound).find(|(parameter, _)| parameter.name == name) {
                Some((_, slot @ Arg::Absent)) => *slot = arg,
                Some(_) => return self.refuse(format!("`{callee}` is given `{name}` twice"), usage()),
                None => {
                    let help = choices(name, "Its arguments", parameters.iter().map(|parameter| parameter.name));
                    return self.refuse(format!("`{callee}` has no argument `{name}`"), help);
                }
            }
        }
        match parameters.iter().zip(&bound).find(|(parameter, arg)| parameter.required && arg.is_absent()) {
            Some((missing, _)) => self.refuse(format!("`{callee}` needs the argument `{}`", missing.name), usage()),
            None => Ok(bound),
        }
    }

    /// Binds to parameters written as in `iterable, *, key=`, where `=` marks an optional one.
    pub(super) fn take<const N: usize>(
        &mut self,
        callee: &str,
        list: &str,
        args: &Arguments<'a>,
    ) -> Result<[Arg<'a>; N]> {
        let (positional, named) = list.split_once('*').unwrap_or((list, ""));
        let parameters = [(positional, true), (named, false)].into_iter().flat_map(|(list, positional)| {
            list.split([',', ' ']).filter(|word| !word.is_empty()).map(move |word| Parameter {
                name: word.trim_end_matches('='),
                required: !word.ends_with('='),
                positional,
            })
        });
        let mut bound = self.bind_arguments(callee, &parameters.collect::<Vec<_>>(), args)?.into_iter();
        Ok(std::array::from_fn(|_| bound.next().unwrap_or(Arg::Absent)))
    }
}
