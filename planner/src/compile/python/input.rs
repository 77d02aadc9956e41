//! `name = Input(…)`, at the top of a plan.

use bactrian_graph::{Author, Input, StepId};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::Compiler;
use crate::compile::error::{Result, refuse};

const MOST_INPUTS: usize = 255;
const OPTIONS: &str = "`Input` takes `trusted=True` or `by=` an earlier input that is trusted, and `public=True`.";

impl<'a> Compiler<'a> {
    /// Lowers a whole plan's statements. Only imports and a docstring may stand before an input.
    pub(super) fn module_body(&mut self, mut body: &'a [Stmt]) -> Result<(Vec<StepId>, Vec<Input>)> {
        let (mut steps, mut inputs) = (vec![], vec![]);
        while let Some((first, rest)) = body.split_first() {
            match first {
                Stmt::Import(_) | Stmt::ImportFrom(_) => steps.extend(self.statements(std::slice::from_ref(first))?),
                Stmt::Expr(line) if line.value.is_string_literal_expr() => {
                    steps.extend(self.statements(std::slice::from_ref(first))?);
                }
                _ if let Some((name, options)) =
                    declaration(first, "Input").filter(|_| self.look_up("Input").is_err()) =>
                {
                    self.at(first.range(), |c| {
                        let input = c.input(name, options, &inputs)?;
                        steps.push(c.store_name(name, input.step.into(), None)?);
                        inputs.push(input);
                        Ok(())
                    })?;
                }
                _ => break,
            }
            body = rest;
        }
        steps.extend(self.top_statements(body)?);
        Ok((steps, inputs))
    }

    fn input(&mut self, name: &str, options: &ast::Arguments, earlier: &[Input]) -> Result<Input> {
        if earlier.iter().any(|input| input.name == name) {
            return self.refuse(format!("the input `{name}` is declared twice"), "Give each input its own name.");
        }
        if earlier.len() >= MOST_INPUTS {
            return self.refuse(format!("a plan has at most {MOST_INPUTS} inputs"), "Pass several as one JSON text.");
        }
        if let Some(positional) = options.args.first() {
            return refuse(positional.range(), "an input has no positional argument", OPTIONS);
        }
        let is_trusted = |name: &str| earlier.iter().any(|input| input.name == name && input.author == Author::Trusted);
        let (mut author, mut public) = (None, None);
        for option in &options.keywords {
            match (option.arg.as_deref(), &option.value) {
                (Some("public"), Expr::BooleanLiteral(flag)) if public.is_none() => public = Some(flag.value),
                (Some("trusted"), Expr::BooleanLiteral(flag)) if author.is_none() => {
                    author = Some(if flag.value { Author::Trusted } else { Author::Unknown });
                }
                (Some("by"), Expr::Name(by)) if author.is_none() && is_trusted(&by.id) => {
                    author = Some(Author::NamedBy(by.id.to_string()));
                }
                _ => return refuse(option.range, "an input cannot have this option", OPTIONS),
            }
        }
        let (author, public, var) = (author.unwrap_or(Author::Unknown), public == Some(true), self.draft.temporary());
        Ok(Input { name: name.into(), author, public, var, step: self.draft.step(var) })
    }
}

/// The name and the arguments in `name = Kind(…)`.
pub(super) fn declaration<'a>(statement: &'a Stmt, kind: &str) -> Option<(&'a str, &'a ast::Arguments)> {
    let assignment = statement.as_assign_stmt()?;
    let ([Expr::Name(name)], Expr::Call(call)) = (&*assignment.targets, &*assignment.value) else { return None };
    (call.func.as_name_expr()?.id == kind).then_some((&name.id, &call.arguments))
}
