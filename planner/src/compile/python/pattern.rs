//! `match`, as a row of tests.

use bactrian_graph::{Function, Literal, Mutation, Op, StepId, Var};
use ruff_python_ast::{self as ast, Pattern, Singleton};
use ruff_text_size::Ranged;

use super::{Compiler, Static};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

/// What a pattern asks of a value, and what it binds if all of that holds.
#[derive(Default)]
struct Tests<'a> {
    /// Each runs only if those before it were true.
    tests: Vec<StepId>,
    captures: Vec<(&'a str, Var)>,
}

impl<'a> Compiler<'a> {
    pub(super) fn match_statement(&mut self, statement: &'a ast::StmtMatch) -> Result<StepId> {
        let (subject, mut steps, mut arms) = (self.value(&statement.subject)?, vec![], vec![]);
        let subject = self.draft.hold(subject, &mut steps);
        for case in &statement.cases {
            arms.push(self.guarded(|c| {
                let mut test = c.matches(&case.pattern, subject)?;
                if let Some(guard) = &case.guard {
                    let guard = c.condition(guard)?;
                    test = c.draft.branch(test, guard, Literal::Bool(false));
                }
                Ok((case.range, test, c.suite(&case.body)?))
            })?);
        }
        let last = self.draft.step(Literal::None);
        let first = (arms.into_iter())
            .try_rfold(last, |rest, (span, test, then)| self.at(span, |c| Ok(c.draft.branch(test, then, rest))))?;
        Ok(self.draft.after(steps, first))
    }

    /// Gives whether the value fits the pattern, and if so binds the pattern's names.
    fn matches(&mut self, pattern: &'a Pattern, value: Var) -> Result<StepId> {
        let mut all = Tests::default();
        self.pattern(pattern, value, &mut all)?;
        let bind = all.captures.into_iter().map(|(name, part)| self.store_name(name, part.into(), None));
        let bind = bind.collect::<Result<_>>()?;
        let fits = self.draft.after(bind, Literal::Bool(true));
        Ok(all.tests.into_iter().rfold(fits, |rest, test| self.draft.branch(test, rest, Literal::Bool(false))))
    }

    /// Holds a part of the value, once the tests so far have passed.
    fn take_part(&mut self, part: StepId, all: &mut Tests<'a>) -> Var {
        let var = self.draft.variable("case");
        let assign = self.draft.assign(var, part);
        all.tests.push(self.draft.after(vec![assign], Literal::Bool(true)));
        var
    }

    fn pattern_of_part(&mut self, pattern: &'a Pattern, part: StepId, all: &mut Tests<'a>) -> Result<()> {
        let part = self.take_part(part, all);
        self.pattern(pattern, part, all)
    }

    fn pattern(&mut self, pattern: &'a Pattern, value: Var, all: &mut Tests<'a>) -> Result<()> {
        self.at(pattern.range(), |c| {
            match pattern {
                Pattern::MatchValue(wanted) => {
                    let wanted = c.value(&wanted.value)?;
                    all.tests.push(c.draft.compute(Function::Equal, [Operand::Var(value), wanted.into()]));
                }
                Pattern::MatchSingleton(wanted) => all.tests.push(match wanted.value {
                    Singleton::None => c.draft.apply(Op::IsNone, [value]),
                    truth => c.draft.compute(
                        Function::IsBool,
                        [Operand::Var(value), Literal::Bool(truth == Singleton::True).into()],
                    ),
                }),
                Pattern::MatchAs(named) => {
                    named.pattern.iter().try_for_each(|inner| c.pattern(inner, value, all))?;
                    all.captures.extend(named.name.as_ref().map(|name| (name.as_str(), value)));
                }
                Pattern::MatchStar(rest) => all.captures.extend(rest.name.as_ref().map(|name| (name.as_str(), value))),
                Pattern::MatchOr(choice) => {
                    let each =
                        choice.patterns.iter().map(|pattern| c.matches(pattern, value)).collect::<Result<Vec<_>>>()?;
                    let none = c.draft.step(Literal::Bool(false));
                    all.tests.push(
                        each.into_iter().rfold(none, |rest, fits| c.draft.branch(fits, Literal::Bool(true), rest)),
                    );
                }
                Pattern::MatchSequence(sequence) => c.sequence_pattern(&sequence.patterns, value, all)?,
                Pattern::MatchMapping(mapping) => c.mapping_pattern(mapping, value, all)?,
                Pattern::MatchClass(class) => c.class_pattern(class, value, all)?,
            }
            Ok(())
        })
    }

    fn sequence_pattern(&mut self, patterns: &'a [Pattern], value: Var, all: &mut Tests<'a>) -> Result<()> {
        let star = patterns.iter().position(Pattern::is_match_star);
        all.tests.push(self.draft.is_instance(value, &["#list", "#tuple"]));
        let (length, least) = (self.draft.apply(Op::Len, [value]), patterns.len() - usize::from(star.is_some()));
        let compare = if star.is_some() { Function::GreaterOrEqual } else { Function::Equal };
        all.tests.push(self.draft.compute(compare, [Operand::Step(length), Literal::Int(least as i64).into()]));
        let parts = self.draft.apply(Op::Unpack { count: patterns.len(), star }, [value]);
        let parts = self.take_part(parts, all);
        for (position, pattern) in (0..).zip(patterns) {
            let part = self.draft.apply(Op::Index, [Operand::Var(parts), Literal::Int(position).into()]);
            self.pattern_of_part(pattern, part, all)?;
        }
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        mapping: &'a ast::PatternMatchMapping,
        value: Var,
        all: &mut Tests<'a>,
    ) -> Result<()> {
        all.tests.push(self.draft.is_instance(value, &["dict"]));
        let mut keys = vec![];
        for (key, pattern) in mapping.keys.iter().zip(&mapping.patterns) {
            let [tested, taken, dropped] = [self.value(key)?, self.value(key)?, self.value(key)?];
            all.tests.push(self.draft.apply(Op::In, [Operand::Step(tested), value.into()]));
            let part = self.draft.apply(Op::Index, [Operand::Var(value), taken.into()]);
            self.pattern_of_part(pattern, part, all)?;
            keys.push(dropped);
        }
        if let Some(name) = &mapping.rest {
            let (copy, mut steps) = (self.draft.apply(Op::ToDict, [value]), vec![]);
            let rest = self.draft.hold(copy, &mut steps);
            steps.extend(keys.into_iter().map(|key| self.draft.update(rest, Mutation::Pop, [key])));
            let rest = self.draft.after(steps, rest);
            let rest = self.take_part(rest, all);
            all.captures.push((name, rest));
        }
        Ok(())
    }

    fn class_pattern(&mut self, pattern: &'a ast::PatternMatchClass, value: Var, all: &mut Tests<'a>) -> Result<()> {
        let mut operands = vec![self.draft.step(value)];
        self.class_names(&pattern.cls, &mut operands)?;
        all.tests.push(self.draft.compute(Function::IsInstance, operands));
        let mut named: Vec<_> = pattern.arguments.keywords.iter().map(|it| (it.attr.as_str(), &it.pattern)).collect();
        match (self.resolve(&pattern.cls)?, &*pattern.arguments.patterns) {
            (_, []) => {}
            (Some(Static::NamedType(class)), given) if given.len() <= class.positional_fields().len() => {
                named.splice(..0, class.positional_fields().into_iter().zip(given));
            }
            (Some(Static::Named(_)), [whole]) => self.pattern(whole, value, all)?,
            _ => {
                return self
                    .refuse("this class does not take these patterns by position", "Name each, as in `Point(x=0)`.");
            }
        }
        for (name, inner) in named {
            let whole = self.draft.step(value);
            let part = self.attribute_of(&*pattern.cls, whole, name)?;
            self.pattern_of_part(inner, part, all)?;
        }
        Ok(())
    }
}
