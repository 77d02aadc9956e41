//! What a journal tells a person about its runs. All the text in it is inert, and serialises so.
//! [`Inert::for_terminal`] gives a text with its links whole.

use std::collections::HashMap;

use bactrian_model::Media;
use bactrian_policy::{Inert, Reason, inert, visible};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::runs::{Summary, summarise};
use super::{Annotated, Annotation, LayerUse, layers};
use crate::approval::arguments::{inert_fields, list};
use crate::journal::{Addition, Cost, Entry, Journal, Key, Layer, Question, Recorded, Stamped, StoredPlan, rules};
use crate::{Error, Status};

const INDENT: &str = "    ";

/// All that one run did.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The run in brief.
    pub summary: Summary,
    /// What happened, oldest first.
    pub records: Vec<Record>,
    /// What each model read and wrote.
    pub tokens: Vec<Tokens>,
    /// What each optional layer stopped and cost.
    pub layers: Vec<LayerUse>,
}

/// One thing that happened.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// When.
    pub at: Timestamp,
    /// What.
    #[serde(flatten)]
    pub fact: Fact,
}

/// What a [`Record`] says.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fact {
    /// The user asked for something.
    #[non_exhaustive]
    Request {
        /// Their words.
        text: Inert,
    },
    /// A plan was frozen.
    #[non_exhaustive]
    Plan {
        /// The plan as it was written.
        source: Inert,
    },
    /// A plan stopped to `look`, and the planner was told this for the next one.
    #[non_exhaustive]
    Look {
        /// A line for each value: `name = value`, or its type alone.
        seen: Vec<Inert>,
    },
    /// The run was given an input or a file.
    #[non_exhaustive]
    Input {
        /// The input's name.
        name: Inert,
        /// Its text.
        text: Inert,
    },
    /// The tools or policies had changed, so the run was checked again.
    Rechecked,
    /// A call that changes nothing went out.
    Read(Call),
    /// A call that changes or sends something went out.
    Effect(Call),
    /// A layer kept some of a call's result from the plan.
    #[non_exhaustive]
    Withheld {
        /// The layer.
        layer: Layer,
        /// The line of the plan.
        line: u32,
        /// The tool.
        tool: String,
        /// The path of each part: `$.emails[2]`, or `$` for the whole result.
        parts: Vec<Inert>,
    },
    /// The user was asked about a call.
    #[non_exhaustive]
    Question {
        /// The question's id.
        id: String,
        /// The tool.
        tool: String,
        /// The arguments.
        args: Map<String, Json>,
        /// The same, as in [`Call::args_for_terminal`].
        #[serde(skip)]
        args_for_terminal: String,
        /// Why it asked.
        reasons: Vec<Reason>,
    },
    /// The user answered a question.
    #[non_exhaustive]
    Decision {
        /// The question's id.
        id: String,
        /// `approve`, `skip`, `reject`, `edit` or `happened`.
        choice: &'static str,
        /// The grant that came with it, the arguments that were retyped, or the words for the next plan.
        detail: Option<Inert>,
        /// The rules that had asked.
        rules: Vec<String>,
    },
    /// Work on a request ended.
    #[non_exhaustive]
    End {
        /// How.
        status: Status,
        /// What was printed.
        answer: Inert,
        /// Why it ended early.
        error: Option<Inert>,
        /// The rules that denied a call.
        rules: Vec<String>,
        /// The typed result, in its inert form.
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Json>,
    },
}

/// One call to a tool.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The line of the plan.
    pub line: u32,
    /// The tool.
    pub tool: String,
    /// The arguments.
    pub args: Map<String, Json>,
    /// The arguments as they were sent, each on a new line, with only hidden characters escaped.
    #[serde(skip)]
    pub args_for_terminal: String,
    /// Who saw the call, as the tool's contract has it.
    pub audience: Vec<Inert>,
    /// The rules that asked, and that the user overrode. With none, the policy allowed the call.
    pub approved: Vec<String>,
    /// Whether a grant overrode those rules, and no answer about this very call.
    pub granted: bool,
    /// What came back.
    pub returned: Returned,
    /// The tool's words, if it failed.
    pub error: Option<Inert>,
}

/// What came back from a [`Call`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Returned {
    /// A result.
    Result,
    /// An error.
    Error,
    /// Nothing, so the call may or may not have happened.
    Unknown,
}

/// What one model read and wrote in a run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tokens {
    /// The model's name.
    pub model: String,
    /// Tokens that it read.
    pub input: u64,
    /// Tokens that it wrote.
    pub output: u64,
}

impl Journal {
    /// What a run read, what it called, what left, and why.
    pub fn audit(&self, run: &str) -> Result<Audit, Error> {
        Self::audit_of(run, self.entries(run)?)
    }

    pub(super) fn audit_of(run: &str, entries: Vec<Annotated>) -> Result<Audit, Error> {
        let summary = summarise(run, &entries).ok_or_else(|| Error::unknown_run(run))?;
        let (mut reader, layers) = (Reader::default(), layers::uses(&entries));
        entries.into_iter().for_each(|stamped| reader.read(stamped));
        Ok(Audit { summary, records: reader.records, tokens: reader.tokens.into_values().collect(), layers })
    }
}

/// What came with an answer. It holds data.
pub(super) fn in_words(addition: &Addition) -> String {
    match addition {
        Addition::Grant(grant) => format!("a grant for {grant}"),
        Addition::Edit(retyped) => Json::from(retyped.clone()).to_string(),
        Addition::Words(words) => words.clone(),
    }
}

/// Turns entries into records.
#[derive(Default)]
struct Reader {
    records: Vec<Record>,
    tokens: IndexMap<String, Tokens>,
    /// Which record each call that has no result yet is.
    waiting: HashMap<Key, usize>,
    /// The rules of each question, by its id.
    asked: HashMap<String, Vec<String>>,
    fingerprint: Option<String>,
}

impl Reader {
    fn read(&mut self, Stamped { at, entry, annotation }: Annotated) {
        let plan = |draft: &StoredPlan| Fact::Plan { source: visible(&draft.source.replace("\r\n", "\n")) };
        let mut facts = Vec::new();
        if let Some(Annotation::Plan { seen, .. }) = &annotation
            && !seen.is_empty()
        {
            facts.push(Fact::Look { seen: seen.iter().map(|value| inert(value)).collect() });
        }
        match entry {
            Entry::Turn { request, plan: draft, inputs, cost, .. } => {
                facts.extend(request.map(|text| Fact::Request { text: visible(&text) }));
                facts.extend(draft.as_ref().map(plan));
                facts.extend(inputs.iter().map(|(name, text)| Fact::Input { name: inert(name), text: inert(text) }));
                self.spend(cost);
            }
            Entry::Checked { fingerprint, .. } => {
                if self.fingerprint.replace(fingerprint.clone()).is_some_and(|before| before != fingerprint) {
                    facts.push(Fact::Rechecked);
                }
            }
            Entry::Sent { key, line, tool, args, effect, audience, approved, grant } => {
                let (args, args_for_terminal) = (inert_fields(&args), list(&args, INDENT));
                let audience = audience.iter().map(|who| inert(who)).collect();
                let call = Call {
                    line,
                    tool,
                    args,
                    args_for_terminal,
                    audience,
                    approved,
                    granted: grant.is_some(),
                    returned: Returned::Unknown,
                    error: None,
                };
                self.waiting.insert(key, self.records.len());
                facts.push(if effect { Fact::Effect(call) } else { Fact::Read(call) });
            }
            Entry::Answered { key, result, cost } => {
                match &*result {
                    Recorded::Plan(draft) => facts.push(plan(draft)),
                    Recorded::Tool { output, .. } => self.settle(&key, output.as_ref().err()),
                    Recorded::Fatal(error) | Recorded::Unsent(error) => self.settle(&key, Some(error)),
                    _ => {}
                }
                self.spend(cost);
            }
            Entry::Withheld { layer, line, tool, parts, .. } => {
                facts.push(Fact::Withheld { layer, line, tool, parts: parts.iter().map(|part| inert(part)).collect() });
            }
            Entry::Encoded { .. } | Entry::Limited(_) => {}
            Entry::Spent { cost } => self.spend(Some(cost)),
            Entry::Paused { questions, .. } => facts.extend(questions.into_iter().filter_map(|asked| self.ask(asked))),
            Entry::Decided { id, choice, with } => {
                let (choice, detail) = (choice.name(), with.map(|with| inert(&in_words(&with))));
                facts.push(Fact::Decision {
                    rules: self.asked.get(&id).cloned().unwrap_or_default(),
                    id,
                    choice,
                    detail,
                });
            }
            Entry::Ended(end) => {
                let (answer, error) = (inert(&Media::shorten_in(end.answer.exact())), end.error.as_deref().map(inert));
                let result = end.result.map(|result| result.inert.unwrap_or(result.exact));
                facts.push(Fact::End { status: end.status, answer, error, rules: end.rules, result });
            }
        }
        self.records.extend(facts.into_iter().map(|fact| Record { at, fact }));
    }

    /// A later pause can list a question again, so only a new one makes a record.
    fn ask(&mut self, Question { id, tool, args, mut reasons, .. }: Question) -> Option<Fact> {
        for reason in &mut reasons {
            reason.argument = reason.argument.take().map(|name| inert(&name).into());
        }
        let is_new = self.asked.insert(id.clone(), rules(&reasons).into_iter().map(Into::into).collect()).is_none();
        is_new.then(|| Fact::Question {
            id,
            tool,
            args: inert_fields(&args),
            args_for_terminal: list(&args, INDENT),
            reasons,
        })
    }

    fn settle(&mut self, key: &Key, error: Option<&String>) {
        let record = self.waiting.remove(key).and_then(|index| self.records.get_mut(index));
        if let Some(Record { fact: Fact::Read(call) | Fact::Effect(call), .. }) = record {
            call.returned = if error.is_some() { Returned::Error } else { Returned::Result };
            call.error = error.map(|error| inert(error));
        }
    }

    fn spend(&mut self, cost: Option<Cost>) {
        let Some(Cost { model, usage }) = cost else { return };
        let tokens = self.tokens.entry(model.clone()).or_insert(Tokens { model, input: 0, output: 0 });
        tokens.input = tokens.input.saturating_add(usage.input);
        tokens.output = tokens.output.saturating_add(usage.output);
    }
}
