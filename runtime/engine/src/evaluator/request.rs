//! Stopping with a request, and going on with its reply.

use std::fmt::Write;
use std::sync::Arc;

use bactrian_graph::{Exception, Plan, Site, Step, StepId};

use super::message::{EngineReply, EngineRequest, FollowedText, Invocation, Query, Wanted};
use super::value::Value;
use super::{Continuation, Machine, Next, cost, rules, transcript};
use crate::fault::Fault;
use crate::{Data, library};

impl Machine {
    pub(super) fn request(&mut self, plan: &Plan, id: StepId, site: Site, operands: Vec<Value>) -> Next {
        let step = plan.step(id);
        if operands.iter().any(Value::is_unknown) {
            if matches!(step, Step::Call { .. } | Step::Follow { .. }) {
                self.passed_over.push(id);
            }
            return self.unknown();
        }
        self.charge(cost::bytes(&operands));
        match self.describe(plan, step, &operands) {
            Ok(request) => {
                let mut address = String::with_capacity(24);
                self.path.iter().for_each(|turn| _ = write!(address, "{turn}."));
                let _ = write!(address, "{}", site.0);
                let control = self.control.all().join(&rules::omissions(step, &operands));
                self.continuations.push(Continuation::Reply(id, operands));
                Next::Request(Box::new(Wanted { address, line: plan.line(id), control, request }))
            }
            Err(fault) => self.fail(id, fault, &Value::deep_of(&operands)),
        }
    }

    /// Answers the request that the machine stopped with.
    pub fn reply(&mut self, reply: EngineReply) {
        let waiting = self.continuations.pop_if(|waiting| matches!(waiting, Continuation::Reply(..)));
        if let Some(Continuation::Reply(id, operands)) = waiting {
            self.memory.allow_copies();
            self.next = Some(self.receive(id, &operands, reply));
        }
    }

    fn describe(&self, plan: &Plan, step: &Step, operands: &[Value]) -> Result<EngineRequest, Fault> {
        let room = self.memory.room();
        let shown = |data: &Data| match data {
            Data::Str(text) => Ok(Arc::new(text.to_string())),
            other => library::text(other, room).map(Arc::new),
        };
        Ok(match (step, operands) {
            (Step::Call { tool, args, on_menu, spelled_out, .. }, _) => {
                let args = args.iter().zip(operands).filter(|((name, _), arg)| !rules::is_left_out(step, name, arg));
                let args = args.map(|((name, _), arg)| Ok((name.clone(), rules::argument(arg)?)));
                let args = args.collect::<Result<_, Fault>>()?;
                let is_wordless =
                    |it: &Value| matches!(it.data, Data::None | Data::Bool(_) | Data::Int(_) | Data::Float(_));
                let has_others_words =
                    !operands.iter().all(is_wordless) && Value::deep_of(operands).has_untrusted_author();
                let own_words = if has_others_words { rules::own_words(plan, step) } else { Vec::new() };
                // A planner that has seen a private value can spell it in which calls it writes, and not just tell one bit.
                let spelled_out = *spelled_out && self.literals.is_public();
                EngineRequest::Call(Invocation { tool: tool.clone(), args, spelled_out, on_menu: *on_menu, own_words })
            }
            (Step::Extract { schema, .. }, [instruction, data]) => EngineRequest::Quarantine(Query::Extract {
                instruction: shown(&instruction.data)?,
                data: shown(&data.data)?,
                schema: schema.clone(),
            }),
            (Step::Choose { .. }, [instruction, options, data]) => {
                let (options, _) = rules::items(options, room)?;
                if options.len() == 0 {
                    return Err(Fault::Raise(Exception::NotFound, "there is nothing to choose from".into()));
                }
                EngineRequest::Quarantine(Query::Choose {
                    instruction: shown(&instruction.data)?,
                    options: options.data().map(|option| library::text(option, room)).collect::<Result<_, _>>()?,
                    data: (!matches!(data.data, Data::None)).then(|| shown(&data.data)).transpose()?,
                })
            }
            (Step::Explore { menu, schema, .. }, _) if let Some(operands) = operands.first_chunk() => {
                EngineRequest::Quarantine(Query::Explore(transcript::exploration(operands, menu, schema, room)?))
            }
            (Step::Follow { .. }, [text]) => {
                EngineRequest::Follow(FollowedText { words: shown(&text.data)?, label: Value::deep_of(operands) })
            }
            _ => EngineRequest::Now,
        })
    }
}
