//! `name = Output(T, …)`, which declares a saved plan's result.

use bactrian_graph::{Literal, StepId};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;
use serde_json::Value as Json;

use super::Compiler;
use super::input::declaration;
use crate::compile::error::{CompileError, Result, refuse};

const OUTPUT: &str = "Output";
const OPTIONS: &str = "Write `name = Output(Type)`. It also takes `private=True` and `untrusted=True`.";
const TYPES: &str = "Use a type that `extract` takes, such as str, int, `Literal[...]`, `list[T]` or a class.";

/// A plan's result: what one variable holds when the plan ends.
#[derive(Clone, Debug)]
pub struct Output {
    /// The variable.
    pub name: String,
    /// The JSON Schema that its value must fit.
    pub schema: Json,
    /// Whether a caller that is a model may be given private data.
    pub private: bool,
    /// Whether such a caller may be given text that a stranger affected.
    pub untrusted: bool,
}

/// What a plan tells its caller about itself, apart from its inputs.
#[derive(Default)]
pub(crate) struct Declared {
    pub output: Option<Output>,
    pub description: Option<String>,
}

impl Declared {
    pub(super) fn of(body: &[Stmt]) -> Self {
        let docstring = body.first().and_then(|first| first.as_expr_stmt()?.value.as_string_literal_expr());
        Self { output: None, description: docstring.map(|text| text.value.to_str().trim().to_owned()) }
    }

    /// The result's variable must be among those that the plan leaves, which one that is out of date is not.
    pub fn check_left<'n>(&self, mut left: impl Iterator<Item = &'n str>) -> Result<()> {
        match &self.output {
            Some(Output { name, .. }) if !left.any(|other| other == name) => {
                let message = format!("the result `{name}` is deleted, or is changed through another name");
                refuse(Default::default(), message, "Assign it last, or assign it a copy.")
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Compiler<'a> {
    /// Lowers the statements at the top level, of which one may declare the result.
    pub(super) fn top_statements(&mut self, body: &'a [Stmt]) -> Result<Vec<StepId>> {
        let is_own_name = body.iter().any(defines_output) || self.look_up(OUTPUT).is_ok();
        let mut declarations =
            body.iter().enumerate().filter_map(|(at, line)| Some((at, line.range(), declaration(line, OUTPUT)?)));
        let Some((at, span, (name, options))) = declarations.next().filter(|_| !is_own_name) else {
            return self.statements(body);
        };
        let mut steps = self.statements(body.split_at(at).0)?;
        steps.push(self.at(span, |c| c.output(name, options))?);
        steps.extend(self.statements(body.split_at(at + 1).1)?);
        Ok(steps)
    }

    /// The variable starts as `None`, so that a branch which does not assign it has a value to label.
    fn output(&mut self, name: &'a str, options: &'a ast::Arguments) -> Result<StepId> {
        let [ty] = &*options.args else { return self.refuse("a result has exactly one type", OPTIONS) };
        let unfit = |_| CompileError::new(ty.range(), "a result cannot have this type", TYPES);
        let schema = self.schema(ty)?.map_err(unfit)?;
        let mut output = Output { name: name.into(), schema, private: false, untrusted: false };
        for option in &options.keywords {
            match (option.arg.as_deref(), &option.value) {
                (Some("private"), Expr::BooleanLiteral(flag)) => output.private = flag.value,
                (Some("untrusted"), Expr::BooleanLiteral(flag)) => output.untrusted = flag.value,
                _ => return refuse(option.range, "a result cannot have this option", OPTIONS),
            }
        }
        self.declared.output = Some(output);
        self.store_name(name, Literal::None.into(), None)
    }
}

fn defines_output(statement: &Stmt) -> bool {
    match statement {
        Stmt::ClassDef(class) => class.name.as_str() == OUTPUT,
        Stmt::FunctionDef(function) => function.name.as_str() == OUTPUT,
        _ => false,
    }
}
