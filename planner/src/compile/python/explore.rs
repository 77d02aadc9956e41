//! `explore`, which is a loop that a plan could write by hand:
//!
//! ```python
//! rounds, outcomes = [], []
//! while True:
//!     calls, result = next_round(goal, data, steps, rounds, outcomes)    # Step::Explore
//!     if not calls: break
//!     for call in calls:
//!         outcome = ValueError(call.fault)
//!         if call.entry == 0:                                            # and so for each entry of the menu
//!             try: outcome = files.read(path=call.args.get("path"))
//!             except Exception as error: outcome = error
//!         outcomes.append((call.number, outcome))
//!     rounds.append(calls)
//! ```

use std::sync::Arc;

use bactrian_graph::{
    Class, ClassField, Exception, FieldType, Function, Handler, Literal, Op, Site, Step, StepId, Traits, Var,
};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;
use serde_json::{Map, Value as Json, json};

use super::arguments::{Arg, Arguments};
use super::definition::{MenuParameter, State};
use super::{Compiler, Proxy, Static};
use crate::compile::draft::{Operand, text};
use crate::compile::error::Result;

const DEFAULT_STEPS: i64 = 20;
const MENU_HELP: &str = "List tools and the plan's own functions by name, as in `using=[files.read_text_file, save]`.";

/// One thing that the quarantine may ask for.
struct MenuEntry {
    /// What the quarantine is shown of it: its name, its description and the schema of its arguments.
    shown: Json,
    /// Makes the call, and gives its result or its exception.
    step: StepId,
}

impl<'a> Compiler<'a> {
    pub(super) fn explore(&mut self, args: &Arguments<'a>) -> Result<StepId> {
        let [goal, using, data, returns, steps] = self.take("explore", "goal, using, data=, returns=, steps=", args)?;
        let (schema, optional) = match returns {
            // The loop is run for what it does, and its last words are dropped.
            Arg::Written(Expr::NoneLiteral(_)) => self.extraction_schema(Arg::Absent)?,
            _ => self.extraction_schema(returns)?,
        };
        let mut goal = self.argument(goal)?;
        let mut data = self.argument_or_proxy(data, |proxy| matches!(proxy, Proxy::View | Proxy::Collection(_)))?;
        let mut steps = self.argument_or(steps, Literal::Int(DEFAULT_STEPS))?;
        let mut prelude = self.draft.as_written([&mut goal, &mut data, &mut steps]);
        let lists = [(); 2].map(|()| self.draft.empty(Op::List));
        let [goal, data, steps] = [goal, data, steps].map(|value| self.draft.hold(value, &mut prelude));
        let [rounds, outcomes] = lists.map(|list| self.draft.hold(list, &mut prelude));

        let call = self.draft.temporary();
        let (menu, make_call) = self.make_call(using, call, outcomes)?;
        let operands = [goal, data, steps, rounds, outcomes].map(|var| self.draft.step(var));
        let round = self.draft.add(Step::Explore { site: args.site, operands, menu: menu.into(), schema, optional });
        let mut body = vec![];
        let reply = self.draft.hold(round, &mut body);
        let [calls, found] =
            [0, 1].map(|at| self.draft.apply(Op::Index, [reply.into(), Operand::from(Literal::Int(at))]));
        let (calls, result) = (self.draft.hold(calls, &mut body), self.draft.temporary());
        let finish = vec![self.draft.assign(result, found), self.draft.add(Step::Break)];
        let finish = self.draft.block(finish);
        body.push(self.draft.branch(calls, Literal::None, finish));
        let [items, made] = [calls, calls].map(|var| self.draft.step(var));
        body.push(self.draft.add(Step::For { var: call, items, body: make_call }));
        body.push(self.draft.append(rounds, made));
        let body = self.draft.block(body);
        prelude.push(self.draft.add(Step::Loop { body }));
        let is_dropped = matches!(returns, Arg::Written(Expr::NoneLiteral(_)));
        let result = self.draft.step(if is_dropped { Operand::from(Literal::None) } else { result.into() });
        let result = self.as_instances(returns, result)?;
        Ok(self.draft.after(prelude, result))
    }

    /// The menu, and the step that makes one `call` on it and adds to `outcomes`.
    fn make_call(&mut self, using: Arg<'a>, call: Var, outcomes: Var) -> Result<(Json, StepId)> {
        let Arg::Written(Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) = using
        else {
            return self.refuse("`using` must be a list that is written in the call", MENU_HELP);
        };
        if elts.is_empty() {
            return self.refuse("the menu is empty", "Use `extract` to read data with no tools.");
        }
        let [fault, chosen, args, number] = ["fault", "entry", "args", "number"].map(|name| self.entry_of(call, name));
        let (mut body, mut menu) = (vec![], Vec::<Json>::new());
        let fault = self.draft.apply(Op::Exception(Exception::ValueError), [fault]);
        let [outcome, chosen, args] = [fault, chosen, args].map(|value| self.draft.hold(value, &mut body));
        for (position, written) in (0..).zip(elts) {
            let MenuEntry { shown, step } = self.at(written.range(), |c| c.menu_entry(written, args))?;
            if menu.iter().any(|earlier| earlier.get("name") == shown.get("name")) {
                return self.at(written.range(), |c| c.refuse("this is on the menu twice", "Leave one out."));
            }
            self.draft.spend(menu.len());
            menu.push(shown);
            let is_chosen = self.draft.compute(Function::Equal, [chosen.into(), Operand::from(Literal::Int(position))]);
            let keep = self.draft.assign(outcome, step);
            body.push(self.draft.branch(is_chosen, keep, Literal::None));
        }
        let pair = self.draft.apply(Op::Tuple, [number.into(), Operand::Var(outcome)]);
        body.push(self.draft.append(outcomes, pair));
        Ok((menu.into(), self.draft.block(body)))
    }

    fn entry_of(&mut self, record: Var, name: &str) -> StepId {
        self.draft.apply(Op::Get, [record.into(), text(name).into(), Operand::from(Literal::None)])
    }

    /// `args` holds the arguments that the quarantine gave.
    fn menu_entry(&mut self, written: &'a Expr, args: Var) -> Result<MenuEntry> {
        // An entry is no call expression, so it is numbered after all of those, by its place in the source.
        let site = Site(self.call_ends.len() as u32 + written.start().to_u32());
        match (self.resolve(written)?, written) {
            (Some(Static::Named(name)), _) if self.is_tool(&name) => Ok(self.tool_entry(name, site, args)),
            (Some(Static::Function(index)), Expr::Name(name)) => self.function_entry(&name.id, index, site, args),
            _ => self.refuse("this is neither a tool nor a function of the plan", MENU_HELP),
        }
    }

    fn tool_entry(&mut self, tool: String, site: Site, given: Var) -> MenuEntry {
        let (mut prelude, mut args, mut optional) = (vec![], vec![], vec![]);
        for (name, field) in self.tools.arguments(&tool).iter().flat_map(|record| &record.fields) {
            let value = self.entry_of(given, name);
            let value = self.draft.hold(value, &mut prelude);
            args.push((name.clone(), self.draft.step(value)));
            if !field.required {
                optional.push(name.clone());
            }
        }
        let spec = self.tools.catalogue.get(&tool);
        let required: Vec<_> = args.iter().map(|(name, _)| name).filter(|name| !optional.contains(name)).collect();
        let shown = json!({
            "name": tool,
            "description": spec.map(|spec| spec.description()),
            "arguments": spec.map(|spec| spec.arguments()),
            "required": required,
            "optional": optional,
        });
        let call = self.draft.add(Step::Call { site, tool, args, optional, on_menu: true, spelled_out: false });
        let step = self.caught(call);
        MenuEntry { shown, step: self.draft.after(prelude, step) }
    }

    /// The arguments are converted and checked as those of a `BaseModel` with the same annotations would be.
    fn function_entry(&mut self, name: &str, index: usize, site: Site, given: Var) -> Result<MenuEntry> {
        let definition = self.definitions.get(index).and_then(|it| Some((it.docstring(), it.menu_parameters()?)));
        let Some((description, parameters)) = definition else {
            return self.refuse(
                "a function on a menu takes and gives only plain values",
                "Name each parameter, and return a list.",
            );
        };
        let (mut properties, mut fields, mut entries) = (Map::new(), vec![], vec![]);
        for MenuParameter { name, annotation, default } in &parameters {
            let schema = annotation.and_then(|annotation| self.schema(annotation).ok()?.ok());
            properties.insert((*name).into(), schema.unwrap_or_else(|| json!({})));
            let mut ty = annotation.and_then(|annotation| self.field_type(annotation).ok()).unwrap_or(FieldType::Any);
            if default.is_some() {
                ty = FieldType::Optional(ty.into());
            }
            fields.push(ClassField { name: Arc::new((*name).into()), ty, default: None });
            entries.extend([self.draft.step(text(name)), self.entry_of(given, name)]);
        }
        let mut body = vec![];
        let checked = self
            .draft
            .apply(Op::Construct(Arc::new(Class { name: name.into(), fields, traits: Traits::default() })), entries);
        let checked = self.draft.hold(checked, &mut body);
        let (mut args, mut required, mut optional) = (vec![], vec![], vec![]);
        for MenuParameter { name, default, .. } in parameters {
            let mut value = self.draft.apply(Op::Field(Arc::new(name.into())), [checked]);
            if let Some(default) = default {
                let held = self.draft.hold(value, &mut body);
                let is_absent = self.draft.apply(Op::IsNone, [held]);
                value = self.draft.branch(is_absent, default, held);
                optional.push(name);
            } else {
                required.push(name);
            }
            args.push(value);
        }
        if self.definitions.get(index).is_some_and(|it| it.instances.iter().any(|it| it.state == State::Lowering)) {
            return self.refuse(format!("`{name}` calls itself through this menu"), "Take it off the menu.");
        }
        let scope = self.scope(index)?;
        let invoke = self.draft.add(Step::Invoke { site, scope, args });
        let body = self.draft.after(body, invoke);
        let shown = json!({
            "name": name,
            "description": description,
            "arguments": { "type": "object", "properties": properties, "required": required },
            "required": required,
            "optional": optional,
        });
        Ok(MenuEntry { shown, step: self.caught(body) })
    }

    /// Gives the step's value, or the exception that it raises.
    fn caught(&mut self, body: StepId) -> StepId {
        let var = self.draft.temporary();
        let handler = Handler { kinds: vec![Exception::Exception], var, body: self.draft.step(var) };
        self.draft.add(Step::Try { body, handlers: vec![handler] })
    }
}
