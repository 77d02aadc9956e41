//! Turns a run's entries into a [`Story`].

use std::collections::HashMap;

use bactrian_check::{Port, Role};
use bactrian_policy::{Inert, Provenance, Reason, Witness, visible};
use jiff::Timestamp;
use serde_json::{Map, Value as Json};

use super::number;
use super::story::{Argument, Clue, Kind, Lineage, Plan, Row, Steps, Story, clipped};
use crate::Status;
use crate::journal::{Addition, Choice, Cost, Ending, Entry, Question, Recorded, Stamped, StoredPlan};
use crate::report::audit::in_words;
use crate::report::{Annotated, Annotation, Trail};

/// The characters that are shown of one argument or error, and of a request or an answer.
const LONGEST_VALUE: usize = 2000;
const LONGEST_TEXT: usize = 20_000;
/// How many rows are listed, and how many notable ones after those.
const MOST_ROWS: usize = 30_000;
const MOST_LATE_ROWS: usize = 2000;

pub(super) fn read(entries: &[Annotated]) -> Story {
    let mut reader = Reader::default();
    entries.iter().for_each(|stamped| reader.read(stamped));
    let mut room = 0..MOST_LATE_ROWS;
    for row in reader.story.rows.iter_mut().skip(MOST_ROWS).rev() {
        row.is_listed = (row.is_notable || row.kind == Kind::End) && room.next().is_some();
    }
    reader.story
}

#[derive(Default)]
struct Reader<'a> {
    story: Story,
    turns: usize,
    /// The request that has no plan yet.
    request: Option<Inert>,
    fingerprint: Option<&'a str>,
    /// Each plan, by its key.
    plans: HashMap<String, usize>,
    /// The row of the latest call at each place, and of each question by its id.
    calls: HashMap<&'a str, usize>,
    questions: HashMap<&'a str, usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, Stamped { at, entry, annotation }: &'a Annotated) {
        let (at, annotation) = (*at, annotation.as_ref());
        match entry {
            Entry::Turn { request, plan, inputs, cost, .. } => {
                self.request = request.as_deref().map(|text| clipped(text, LONGEST_TEXT));
                if let Some(text) = self.request.clone() {
                    self.add(Kind::Request, "", at).notes.push(("Text", text));
                }
                if let Some(draft) = plan {
                    self.plan(format!("{}/0", self.turns), draft, cost.as_ref(), annotation, at);
                }
                for (name, text) in inputs {
                    self.add(Kind::Input, name, at).notes.push(("Text", clipped(text, LONGEST_TEXT)));
                }
                self.turns += 1;
            }
            Entry::Checked { fingerprint, .. } => {
                if self.fingerprint.replace(fingerprint).is_some_and(|before| before != fingerprint) {
                    self.add(Kind::Note, "The tools or policies had changed, so the run was checked again", at);
                }
            }
            Entry::Sent { key, line, tool, args, effect, audience, approved, grant } => {
                let trail = if let Some(Annotation::Sent(trail)) = annotation { Some(trail) } else { None };
                let index = self.story.rows.len();
                let row = self.call(if *effect { Kind::Effect } else { Kind::Read }, key, tool, args, trail, at);
                (row.line, row.verdict, row.is_notable) = (Some(*line), Some("no result"), *effect);
                let leave = if grant.is_some() { "On a grant, despite" } else { "Approved despite" };
                let lists = [("Seen by", audience), (leave, approved)];
                let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
                row.notes.extend(lists.map(|(name, list)| (name, clipped(&list.join(", "), LONGEST_VALUE))));
                self.calls.insert(place(key), index);
            }
            Entry::Answered { key, result, cost } => self.answered(key, result, cost.as_ref(), annotation, at),
            Entry::Spent { cost } => self.model("planner", "no plan", Some(cost), None, at).is_notable = true,
            Entry::Withheld { layer, line, tool, parts, .. } => {
                let row = self.add(Kind::Withheld, tool, at);
                row.line = Some(*line);
                row.notes =
                    vec![("By", visible(&layer.to_string())), ("Parts", clipped(&parts.join(", "), LONGEST_VALUE))];
            }
            Entry::Encoded { .. } | Entry::Limited(_) => {}
            Entry::Paused { questions, .. } => {
                let trails = if let Some(Annotation::Asked(trails)) = annotation { trails.as_slice() } else { &[] };
                questions.iter().enumerate().for_each(|(rank, question)| self.ask(question, trails.get(rank), at));
            }
            Entry::Decided { id, choice, with } => self.decide(id, *choice, with.as_ref(), at),
            Entry::Ended(ending) => self.end(ending, annotation, at),
        }
    }

    fn add(&mut self, kind: Kind, title: &str, at: Timestamp) -> &mut Row {
        self.story.rows.push_mut(Row::new(kind, visible(title), at))
    }

    fn plan(
        &mut self,
        key: String,
        draft: &StoredPlan,
        cost: Option<&Cost>,
        annotation: Option<&Annotation>,
        at: Timestamp,
    ) {
        let (sketch, began, seen) = match annotation {
            Some(Annotation::Plan { diagram: sketch, began, seen }) => (Some(sketch.clone()), *began, seen.as_slice()),
            _ => (None, None, [].as_slice()),
        };
        let source = visible(&draft.source.replace("\r\n", "\n").replace('\r', "\n"));
        let index = self.story.plans.len();
        self.story.plans.push(Plan { request: self.request.take(), source, sketch, behind: HashMap::new() });
        self.plans.insert(key, index);
        let row = self.add(Kind::Plan, if cost.is_some() { "planner" } else { "a saved plan" }, at);
        (row.plan, row.began) = (Some(index), began.unwrap_or(at));
        row.notes.extend(seen.iter().map(|value| ("Looked at", clipped(value, LONGEST_VALUE))));
        row.notes.extend(cost.map(tokens));
    }

    fn answered(
        &mut self,
        key: &str,
        result: &Recorded,
        cost: Option<&Cost>,
        annotation: Option<&Annotation>,
        at: Timestamp,
    ) {
        let (role, verdict, said) = match result {
            Recorded::Plan(draft) => return self.plan(key.into(), draft, cost, annotation, at),
            Recorded::Tool { output, .. } => return self.settle(key, output.as_ref().err(), at),
            Recorded::Fatal(error) | Recorded::Unsent(error) => return self.settle(key, Some(error), at),
            Recorded::Now(_) => return,
            Recorded::NoPlan => ("planner", "no plan", None),
            Recorded::Found(_) => ("quarantine", "found a value", None),
            Recorded::NotFound => ("quarantine", "found nothing", None),
            Recorded::Garbled(why) => ("quarantine", "no valid reply", Some(why.clone())),
            Recorded::Finding(finding) => ("detector", if finding.is_hit() { "hit" } else { "passed" }, None),
            Recorded::Opinion(None) => ("critic", "no valid reply", None),
            Recorded::Opinion(Some(opinion)) => match opinion.objections().collect::<Vec<_>>().join("; ") {
                objections if objections.is_empty() => ("critic", "passed", None),
                objections => ("critic", "objected", Some(objections)),
            },
        };
        let row = self.model(role, verdict, cost, annotation, at);
        row.notes.extend(said.map(|said| ("Why", clipped(&said, LONGEST_VALUE))));
    }

    fn model(
        &mut self,
        role: &str,
        verdict: &'static str,
        cost: Option<&Cost>,
        annotation: Option<&Annotation>,
        at: Timestamp,
    ) -> &mut Row {
        let row = self.add(Kind::Model, role, at);
        if let Some(Annotation::Model { began, line }) = annotation {
            (row.began, row.line) = (*began, *line);
        }
        row.verdict = Some(verdict);
        row.notes.extend(cost.map(tokens));
        row
    }

    fn settle(&mut self, key: &str, error: Option<&String>, at: Timestamp) {
        let Some(row) = self.calls.get(place(key)).and_then(|index| self.story.rows.get_mut(*index)) else { return };
        (row.ended, row.verdict, row.is_notable) = (at, error.map(|_| "failed"), error.is_some());
        row.notes.extend(error.map(|error| ("Error", clipped(error, LONGEST_VALUE))));
    }

    /// A later pause can list a question again, so only a new one makes a row.
    fn ask(
        &mut self,
        Question { id, key, tool, args, reasons, .. }: &'a Question,
        trail: Option<&Trail>,
        at: Timestamp,
    ) {
        if !self.questions.contains_key(id.as_str()) {
            self.questions.insert(id, self.story.rows.len());
            let row = self.call(Kind::Question, key, tool, args, trail, at);
            row.verdict = Some("not answered");
            row.notes.extend(reasons.iter().map(because).chain([("Id", visible(id))]));
        }
    }

    fn decide(&mut self, id: &str, choice: Choice, with: Option<&Addition>, at: Timestamp) {
        let verdict = Some(match choice {
            Choice::Approve => "approved",
            Choice::Skip => "skipped",
            Choice::Reject | Choice::Instead => "rejected",
            Choice::Edit => "edited",
            Choice::Happened => "it happened",
        });
        let answers = self.questions.get(id).copied();
        let Some(question) = answers.and_then(|index| self.story.rows.get_mut(index)) else { return };
        question.verdict = verdict;
        let notes = Vec::from_iter(with.map(|with| ("With", clipped(&in_words(with), LONGEST_VALUE))));
        let answer = Row { verdict, answers, notes, ..Row::new(Kind::Answer, question.title.clone(), at) };
        self.story.rows.push(answer);
    }

    fn end(
        &mut self,
        Ending { status, answer, error, result, .. }: &Ending,
        annotation: Option<&Annotation>,
        at: Timestamp,
    ) {
        if let Some(Annotation::Denied(denial)) = annotation {
            let row = self.call(Kind::Denied, &denial.key, &denial.tool, &denial.args, Some(&denial.trail), at);
            row.notes.extend(denial.reasons.iter().map(because));
        }
        let row = self.add(Kind::End, &status.to_string(), at);
        row.is_notable = *status != Status::Done && annotation.is_none();
        row.notes.extend(error.as_deref().map(|error| ("Error", clipped(error, LONGEST_TEXT))));
        row.notes
            .extend((!answer.exact().is_empty()).then(|| ("Answer", clipped(answer.exact().trim_end(), LONGEST_TEXT))));
        row.notes.extend(result.as_ref().map(|result| ("Result", clipped(&result.exact.to_string(), LONGEST_TEXT))));
    }

    fn call(
        &mut self,
        kind: Kind,
        key: &str,
        tool: &str,
        args: &Map<String, Json>,
        trail: Option<&Trail>,
        at: Timestamp,
    ) -> &mut Row {
        let (plan, shape) = self.locate(key);
        let mut lineage = |provenance, port| self.lineage(provenance, plan.zip(shape), port);
        let port = |name: &String| if tool == "follow" { Port::Data } else { Port::Argument(name.clone()) };
        let known: HashMap<_, _> = trail.iter().flat_map(|trail| &trail.args).map(|(name, it)| (name, it)).collect();
        let arguments = args.iter().map(|(name, value)| Argument {
            name: clipped(name, LONGEST_VALUE),
            value: match value {
                Json::String(text) => clipped(text, LONGEST_VALUE),
                other => clipped(&other.to_string(), LONGEST_VALUE),
            },
            lineage: known.get(name).map(|provenance| lineage(provenance, port(name))),
        });
        let arguments = arguments.collect();
        let control = trail.map(|trail| lineage(&trail.control, Port::Control));
        let line = trail.map(|trail| trail.line);
        self.story.rows.push_mut(Row { plan, shape, line, arguments, control, ..Row::new(kind, visible(tool), at) })
    }

    /// The plan and the shape that a call's key names. The last number of its address is its site.
    fn locate(&self, key: &str) -> (Option<usize>, Option<usize>) {
        let (plan, address) = place(key).rsplit_once('/').unwrap_or_default();
        let plan = self.plans.get(plan).copied();
        let role = address.rsplit('.').next().and_then(|site| site.parse().ok()).map(Role::Call);
        let sketch = plan.and_then(|plan| self.story.plans.get(plan)?.sketch.as_ref());
        (plan, sketch.and_then(|sketch| sketch.shapes.iter().position(|shape| Some(shape.role) == role)))
    }

    fn lineage(&mut self, provenance: &Provenance, step: Option<(usize, usize)>, port: Port) -> Lineage {
        let Provenance { authors, influencers, has_others, private } = provenance;
        let clue = |lead, Witness { who, origin, call }: &Witness, unnamed: Option<&str>| Clue {
            lead,
            who: who.as_deref().or(unnamed).map(visible),
            origin: clipped(origin, LONGEST_VALUE),
            row: call.as_deref().and_then(|call| self.calls.get(call)).copied(),
        };
        let someone = Some("someone untrusted");
        let authors = authors.iter().map(|witness| clue("Written by", witness, someone));
        let influencers = influencers.iter().map(|witness| clue("Influenced by", witness, someone));
        let private = private.iter().map(|witness| clue("Private, like", witness, None));
        let clues = authors.chain(influencers).chain(private).collect();
        let plan = step.and_then(|(plan, shape)| Some((self.story.plans.get_mut(plan)?, shape)));
        let through = plan.map_or_else(Steps::default, |(plan, shape)| plan.steps_behind(shape, port));
        Lineage { trust: provenance.trust(), clues, has_others: *has_others, through }
    }
}

/// A call's key without its digest. Witnesses name a call by this.
fn place(key: &str) -> &str {
    key.split_once('#').map_or(key, |(place, _)| place)
}

fn because(Reason { rule, why, .. }: &Reason) -> (&'static str, Inert) {
    ("Why", clipped(&format!("[{rule}] {}", why.for_terminal()), LONGEST_TEXT))
}

fn tokens(Cost { model, usage }: &Cost) -> (&'static str, Inert) {
    ("Model", visible(&format!("{model}: {} tokens in, {} out", number(usage.input), number(usage.output))))
}
