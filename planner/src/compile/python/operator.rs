//! Operators.

use bactrian_graph::{Function, Literal, Op, StepId};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Operator, UnaryOp};
use ruff_text_size::Ranged;

use super::arguments::Arg;
use super::{Compiler, Proxy, Static, Term};
use crate::compile::draft::Operand;
use crate::compile::error::Result;

impl<'a> Compiler<'a> {
    /// One side of a binary operator. For the operators of sets, a dict's keys are a set.
    pub(super) fn operand(&mut self, expr: &'a Expr, operator: Operator) -> Result<StepId> {
        let term = self.term(expr)?;
        self.operand_of(expr, term, operator)
    }

    pub(super) fn operand_of(&mut self, expr: &'a Expr, term: Term<'a>, operator: Operator) -> Result<StepId> {
        let on_sets = matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor | Operator::Sub);
        match term {
            Term::Proxy(view, Proxy::View) if on_sets => Ok(self.draft.apply(Op::ToSet, [view])),
            term => self.at(expr.range(), |c| c.expect_value(term)),
        }
    }

    /// A binary operator, whose left operand is written at `at`.
    pub(super) fn operator(
        &mut self,
        at: impl Ranged,
        operator: Operator,
        left: StepId,
        right: StepId,
    ) -> Result<StepId> {
        let operation =
            Self::counter_operator(operator).filter(|_| self.learnt.has_classes && self.could_be_counter(at, left));
        let Some(operation) = operation else { return self.arithmetic(operator, left, right) };
        let mut steps = vec![];
        let held = [left, right].map(|operand| self.draft.hold(operand, &mut steps));
        let either = self.guarded(|c| {
            let (counts, [left, right]) =
                (c.helper(operation, &held.map(Arg::Held))?, held.map(|var| c.draft.step(var)));
            c.arithmetic(operator, left, right).map(|other| c.if_counters(&held, counts, other))
        })?;
        Ok(self.draft.after(steps, either))
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: StepId, right: StepId) -> Result<StepId> {
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Sub => Op::Subtract,
            Operator::Mult => Op::Multiply,
            Operator::BitOr => Op::Or,
            Operator::BitXor => Op::Xor,
            Operator::BitAnd => Op::And,
            Operator::Div => Op::Compute(Function::Divide),
            Operator::FloorDiv => Op::Compute(Function::FloorDivide),
            Operator::Mod => Op::Compute(Function::Modulo),
            Operator::Pow => Op::Compute(Function::Power),
            Operator::LShift => Op::Compute(Function::ShiftLeft),
            Operator::RShift => Op::Compute(Function::ShiftRight),
            Operator::MatMult => return self.unsupported("`@`", "Use `sum` over `zip`."),
        };
        Ok(self.draft.apply(op, [left, right]))
    }

    /// A value of which only the truth matters.
    pub(super) fn condition(&mut self, expr: &'a Expr) -> Result<StepId> {
        self.sized(expr.into())
    }

    pub(super) fn unary(&mut self, unary: &'a ast::ExprUnaryOp) -> Result<StepId> {
        let op = match (unary.op, &*unary.operand) {
            (UnaryOp::USub, Expr::NumberLiteral(number)) => return self.number(&number.value, true),
            (UnaryOp::USub, _) => Op::Compute(Function::Negate),
            (UnaryOp::UAdd, _) => Op::Compute(Function::Positive),
            (UnaryOp::Not, _) => Op::Not,
            (UnaryOp::Invert, _) => Op::Compute(Function::Invert),
        };
        let operand = if op == Op::Not { self.condition(&unary.operand)? } else { self.value(&unary.operand)? };
        if matches!(unary.op, UnaryOp::USub | UnaryOp::UAdd)
            && self.classes_of(&*unary.operand, operand).iter().any(|id| id == "Counter")
        {
            return self.signed_counter(unary.op, op, operand);
        }
        Ok(self.draft.apply(op, [operand]))
    }

    /// `+counter` keeps the counts above zero, and `-counter` those below. The operand may also be a number.
    fn signed_counter(&mut self, sign: UnaryOp, op: Op, operand: StepId) -> Result<StepId> {
        let mut steps = vec![];
        let operand = self.draft.hold(operand, &mut steps);
        let either = self.guarded(|c| {
            let function = if sign == UnaryOp::USub { "_counter_negative" } else { "_counter_positive" };
            let (of_counter, of_number) = (c.helper(function, &[Arg::Held(operand)])?, c.draft.apply(op, [operand]));
            Ok(c.if_counters(&[operand], of_counter, of_number))
        })?;
        Ok(self.draft.after(steps, either))
    }

    /// `and` and `or` are associative, so a long run of them is split in the middle and stays shallow.
    pub(super) fn logic(&mut self, op: BoolOp, values: &'a [Expr]) -> Result<StepId> {
        if let [] | [_] = values {
            return self.value_or_none(values.first());
        }
        let (first, second) = values.split_at(values.len() / 2);
        let (first, mut prelude) = (self.logic(op, first)?, vec![]);
        let first = self.draft.hold(first, &mut prelude);
        let second = self.logic(op, second)?;
        let choice = match op {
            BoolOp::And => self.draft.branch(first, second, first),
            BoolOp::Or => self.draft.branch(first, first, second),
        };
        Ok(self.draft.after(prelude, choice))
    }

    pub(super) fn comparisons(&mut self, compare: &'a ast::ExprCompare) -> Result<StepId> {
        if let ([op], [right]) = (&*compare.ops, &*compare.comparators)
            && let Some(test) = self.compare_classes(&compare.left, *op, right)?
        {
            return Ok(if matches!(op, CmpOp::IsNot | CmpOp::NotEq | CmpOp::NotIn) {
                self.draft.apply(Op::Not, [test])
            } else {
                test
            });
        }
        let mut left = Operand::from(self.value(&compare.left)?);
        let mut links = vec![];
        for (position, (&op, right)) in compare.ops.iter().zip(&compare.comparators).enumerate() {
            if position + 1 == compare.ops.len() {
                links.push((vec![], self.last_comparison(op, left, right)?));
                break;
            }
            let mut prelude = vec![];
            let first = self.reusable(left, &mut prelude);
            let second = self.value(right)?;
            left = self.reusable(second.into(), &mut prelude);
            links.push((prelude, self.comparison(op, first, left.clone())?));
        }
        let chain = links.into_iter().rfold(None, |rest, (prelude, test)| {
            let link = rest.map_or(test, |rest: StepId| self.draft.branch(test, rest, Literal::Bool(false)));
            Some(self.draft.after(prelude, link))
        });
        Ok(chain.unwrap_or_else(|| self.draft.step(Literal::Bool(true))))
    }

    fn last_comparison(&mut self, op: CmpOp, left: Operand, right: &'a Expr) -> Result<StepId> {
        let test = match (op, right) {
            (CmpOp::Is | CmpOp::IsNot, Expr::NoneLiteral(_)) => self.draft.apply(Op::IsNone, [left]),
            (CmpOp::Is | CmpOp::IsNot, Expr::BooleanLiteral(flag)) => {
                self.draft.compute(Function::IsBool, [left, Literal::Bool(flag.value).into()])
            }
            (CmpOp::Is | CmpOp::IsNot, Expr::Attribute(member))
                if let Some(Static::NamedType(class)) = self.resolve(&member.value)?
                    && class.is_enumeration() =>
            {
                let (mut prelude, member) = (vec![], self.value(right)?);
                let left = self.reusable(left, &mut prelude);
                let (is_member, is_equal) =
                    (self.is_exactly(left.clone(), &class), self.draft.compute(Function::Equal, [left, member.into()]));
                let is_same = self.draft.branch(is_member, is_equal, Literal::Bool(false));
                self.draft.after(prelude, is_same)
            }
            (CmpOp::In | CmpOp::NotIn, _) if self.is_generated(right)? || self.calls_generator(right)? => {
                let mut prelude = vec![];
                let wanted = self.reusable(left, &mut prelude);
                let items = self.each(right.into())?;
                let same = self.draft.compute(Function::Equal, [items.item(), wanted]);
                let found = self.search(items, same, true);
                self.draft.after(prelude, found)
            }
            (CmpOp::In | CmpOp::NotIn, _) => {
                let container = self.items(right.into())?;
                return self.comparison(op, left, container.into());
            }
            _ => {
                let right = self.value(right)?;
                return self.comparison(op, left, right.into());
            }
        };
        Ok(if matches!(op, CmpOp::IsNot | CmpOp::NotIn) { self.draft.apply(Op::Not, [test]) } else { test })
    }

    fn comparison(&mut self, op: CmpOp, left: Operand, right: Operand) -> Result<StepId> {
        let operation = match op {
            CmpOp::Eq => Op::Compute(Function::Equal),
            CmpOp::NotEq => Op::Compute(Function::NotEqual),
            CmpOp::Lt => Op::Compute(Function::Less),
            CmpOp::LtE => Op::Compute(Function::LessOrEqual),
            CmpOp::Gt => Op::Compute(Function::Greater),
            CmpOp::GtE => Op::Compute(Function::GreaterOrEqual),
            CmpOp::In | CmpOp::NotIn => Op::In,
            CmpOp::Is | CmpOp::IsNot => {
                return self
                    .refuse("`is` compares only with `None`, `True`, `False` or a member of an `Enum`", "Use `==`.");
            }
        };
        let test = self.draft.apply(operation, [left, right]);
        Ok(if op == CmpOp::NotIn { self.draft.apply(Op::Not, [test]) } else { test })
    }
}
