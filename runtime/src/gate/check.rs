//! Deciding about a call: by the policy, by what the run alone knows, and by the user's answer.

use std::borrow::Cow;
use std::io;

use bactrian_engine::{EngineReply, FollowedText, Invocation};
use bactrian_policy::{
    CRITIC, Call, Decision, Influence, Label, Objects, Outline, Permit, Reason, StoreAddress, inert, visible,
};
use serde_json::{Map, Value as Json};

use super::Gate;
use crate::digest::{SortedArguments, digest};
use crate::halt::{Asked, Halt};
use crate::journal::repeats::Repeat;
use crate::journal::{CHANGED_FILE, Choice, Key, Question, REPEATED_EFFECT, Stores, UNKNOWN_OUTCOME, rules};
use crate::paths;
use crate::report::{Denial, Trail};

const AFTER_SKIP: &str = "after-skip";
const SKIPPED_CALL: &str = "skipped-call";
const FOLLOW: &str = "follow";
const ID_LENGTH: usize = 16;

/// A call that fits its tool's schema.
pub(crate) struct Prepared {
    pub key: Key,
    /// A digest of the tool and the arguments that the plan gave.
    pub digest: String,
    pub line: u32,
    pub call: Call,
    /// What the critic sees of the call as the plan made it, if it has a say.
    pub outline: Option<Outline>,
}

/// What is known of a call outside the gate. None of it can let a call through.
pub(crate) struct Doubts<'a> {
    /// Whether the plan's author is too small to be trusted.
    pub small_planner: bool,
    /// Why an earlier send of this call got no result.
    pub trouble: Option<&'a str>,
    /// The critic's reasons to ask. `None` if it has yet to be consulted.
    pub objections: Option<Vec<String>>,
    /// A digest of the file that the call replaces, if that has changed since the user was first shown the diff.
    pub changed_file: Option<String>,
}

/// What may be done with a call now.
pub(crate) enum Ruling {
    Send(Cleared),
    Ask(Asked),
    /// The critic has yet to be consulted. The other rules have this question.
    Unreviewed(Option<Asked>),
    Deny(Box<Denial>),
}

/// A permit that only the gate can take out again.
pub(crate) struct Cleared {
    pub(super) permit: Permit,
    /// The rules that asked, and that the user has answered.
    pub(super) approved: Vec<String>,
    /// The id of the grant that has answered them, if one has.
    pub(super) grant: Option<String>,
}

impl Gate<'_> {
    /// Checks the arguments against the schema. If they do not fit, gives what the plan then sees.
    pub fn prepare(
        &self,
        place: &str,
        line: u32,
        invocation: Invocation,
        control: Influence,
    ) -> Result<Prepared, EngineReply> {
        let Invocation { tool, mut args, spelled_out, on_menu, own_words } = invocation;
        let digest = digest(&(&tool, SortedArguments(&args)));
        let key = [place, "#", &digest].concat();
        self.retype(&key, &mut args);
        let call = self.parts.policy.prepare(&tool, args, control, spelled_out);
        let call = call.map_err(|invalid| EngineReply::ToolError(invalid.to_string(), Label::LITERAL))?;
        let call = call.with_own_words(own_words).on_menu(on_menu).named(place);
        Ok(Prepared { key, digest, line, outline: call.outline(), call })
    }

    /// Adds what only the world knows: where the call's paths lead, and the labels of the stores that it discloses or runs.
    pub async fn complete<'c>(&self, call: &'c Call) -> io::Result<Result<Cow<'c, Call>, String>> {
        let call = match self.resolve(call)? {
            Ok(call) if call.store().is_some() || call.discloses_store().is_some() || call.runs_unconfined_code() => {
                call.into_owned()
            }
            whole => return Ok(whole),
        };
        let look_up = move |stores: &Stores| {
            if let Some(refusal) = stores.refusal(&call)? {
                return Ok(Err(refusal));
            }
            let call = call.with_code(|place| stores.label_of(place))?;
            io::Result::Ok(Ok(match call.discloses_store() {
                Some(store) => call.with_disclosed(stores.label_of(&StoreAddress { store, key: None })?),
                None => call,
            }))
        };
        Ok(self.parts.stores().off_thread(look_up).await?.map(Cow::Owned))
    }

    /// The paths alone. To the policy, a store that was not looked up is untrusted and private.
    pub fn resolve<'c>(&self, call: &'c Call) -> io::Result<Result<Cow<'c, Call>, String>> {
        if call.resolved_paths().is_empty() {
            return Ok(Ok(Cow::Borrowed(call)));
        }
        let paths = paths::resolve_all(self.parts, call, &self.parts.tool(call)?.folder);
        Ok(paths.map(|paths| Cow::Owned(call.clone().with_paths(paths))))
    }

    /// The ruling on the call that the evaluator waits for. `call` is the [completed](Self::complete) one.
    pub fn check(&mut self, prepared: &Prepared, call: &Call, doubts: &Doubts<'_>) -> Ruling {
        let mut ruling = self.rule(prepared, call, doubts, &self.now.objects);
        // The answer comes after a pause. It fits only if the question is the one that will be asked then.
        if matches!(ruling, Ruling::Ask(_)) && !Objects::default().are_fresh_for(call) {
            ruling = self.rule(prepared, call, doubts, &self.now.objects.after_pause());
        }
        // The pause's later questions suppose that this call is approved.
        if matches!(ruling, Ruling::Ask(_)) && call.is_effect() {
            self.now.objects.note_effect(call);
        }
        ruling
    }

    /// Clears a read that the evaluator has not come to, if it would surely go unasked. `objects_lie_between` says
    /// that a call which can give objects comes first.
    pub fn check_ahead(
        &self,
        prepared: &Prepared,
        call: &Call,
        doubts: &Doubts<'_>,
        objects_lie_between: bool,
    ) -> Option<Cleared> {
        // In `list_files(); view(id="f1")`, who sees the second call depends on the first result. An operator's rule can
        // forbid a known audience and allow an unknown one, so a read that looks up an id waits until that is settled.
        let knows_objects = !objects_lie_between && self.now.awaited_objects.is_empty();
        let objects = if knows_objects { &self.now.objects } else { &Objects::default() };
        let is_settled = self.ledger().decision(&prepared.key).is_some() || self.has_stand_in(prepared);
        if is_settled || call.is_effect() || !objects.are_fresh_for(call) {
            return None;
        }
        match self.rule(prepared, call, doubts, objects) {
            // A grant goes by the sources that the evaluator has read, and the lookahead may have read more.
            Ruling::Send(cleared) if cleared.grant.is_none() => Some(cleared),
            _ => None,
        }
    }

    /// The objects as they will be after a pause, for [`predict`](Self::predict).
    pub fn objects_after_pause(&self) -> Objects {
        self.now.objects.after_pause()
    }

    /// The question that a later call will ask among such objects, or else its denial. It clears nothing.
    pub fn predict(
        &self,
        prepared: &Prepared,
        call: &Call,
        doubts: &Doubts<'_>,
        objects: &Objects,
    ) -> Result<Option<Asked>, Box<Denial>> {
        match self.rule(prepared, call, doubts, objects) {
            Ruling::Send(_) => Ok(None),
            Ruling::Ask(asked) => Ok(Some(asked)),
            Ruling::Unreviewed(asked) => Ok(asked),
            Ruling::Deny(denial) => Err(denial),
        }
    }

    fn rule(
        &self,
        Prepared { key, line, .. }: &Prepared,
        call: &Call,
        doubts: &Doubts<'_>,
        objects: &Objects,
    ) -> Ruling {
        let decision = self.parts.policy.decide_with_links(call, objects, &self.past.links);
        let pending = match self.tighten(decision, key, *line, call, doubts) {
            Decision::Deny(reasons) => return Ruling::Deny(Denial::of(key, call, *line, reasons)),
            Decision::Allow(_) if doubts.objections.is_none() => return Ruling::Unreviewed(None),
            Decision::Allow(permit) => return Ruling::Send(Cleared { permit, approved: Vec::new(), grant: None }),
            Decision::Ask(pending) => pending,
        };
        let (args, reasons) = (pending.args().clone(), pending.reasons().to_vec());
        let mut asked = self.ask(key.clone(), call.tool(), args, reasons, Trail::of(call, *line));
        // An approval to write to Bob's file is none to write to it once Eve can read it too.
        let has_new_readers = objects.have_new_readers(call);
        if has_new_readers {
            asked.question.id = digest(&(&asked.question.id, pending.audience()));
            asked.question.id.truncate(ID_LENGTH);
        }
        // The user approves `-b +c`, and adds a line to the file before the call is sent. The write would drop that line.
        // So each new state of the file is a question of its own, which no edit or grant answers.
        if let Some(text) = &doubts.changed_file {
            asked.question.id = digest(&(&asked.question.id, text));
            asked.question.id.truncate(ID_LENGTH);
        }
        asked.call = Some(Box::new((call.clone(), pending.audience())));
        if doubts.objections.is_none() {
            return Ruling::Unreviewed(Some(asked));
        }
        if doubts.changed_file.is_some() && !self.ledger().approved.contains_key(&asked.question.id) {
            return Ruling::Ask(asked);
        }
        match self.answered(&asked.question, call, pending, has_new_readers) {
            Some((permit, grant)) => {
                let approved = rules(&asked.question.reasons).into_iter().map(Into::into).collect();
                Ruling::Send(Cleared { permit, approved, grant })
            }
            None => Ruling::Ask(asked),
        }
    }

    /// Adds the run's own rules to the policy's. None can be switched off.
    fn tighten(&self, decision: Decision, key: &Key, line: u32, call: &Call, doubts: &Doubts<'_>) -> Decision {
        let mut reasons = Vec::new();
        let mut ask = |rule: &str, why: &str| reasons.push(Reason::new(rule, inert(why)));
        if self.ledger().attempts(key) > 0 {
            let trouble = doubts.trouble.unwrap_or("the run was cut short");
            let why = format!("this call was sent, and may have happened: {trouble}");
            // A resume has not seen what went wrong, but the question that it finds open says.
            ask(UNKNOWN_OUTCOME, self.ledger().why_unknown(key).unwrap_or(&why));
        }
        if doubts.changed_file.is_some() {
            ask(CHANGED_FILE, "the file has changed since you were first asked, and this call replaces all of it");
        }
        if call.is_effect() {
            match self.now.repeats.find(key, call, &decision) {
                Some(Repeat::Same) => ask(REPEATED_EFFECT, "an earlier plan has sent this very call already"),
                Some(Repeat::Retry) => ask(REPEATED_EFFECT, "an earlier plan's try got an error or no answer"),
                Some(Repeat::Similar) => ask(REPEATED_EFFECT, "an earlier plan has sent a call like this one already"),
                None => {}
            }
            if doubts.small_planner {
                ask("small-planner", "a small model wrote the plan, and may have misread the request");
            }
        }
        // The user skips `copy(file)`, and the plan goes on to `delete(file)` as if there were a copy. To
        // overwrite the file is as bad. The skipped line's other turns are other items of one batch, and go on.
        let could_lose_a_file = || self.now.skipped_line != Some(line) && paths::changes_a_file(call);
        if self.now.has_skipped && (call.is_critical() || could_lose_a_file()) {
            ask(AFTER_SKIP, "you skipped an earlier call, which this one may count on");
        }
        // A later plan could write in literals what the user turned down, and no label would then ask.
        if self.ledger().was_refused(key, call) {
            ask(SKIPPED_CALL, "you skipped or rejected this very call before");
        }
        for why in doubts.objections.iter().flatten() {
            ask(CRITIC, why);
        }
        reasons.into_iter().fold(decision, Decision::tighten)
    }

    /// The id covers the run, the call's place in it, how often it was sent, its arguments and its rules. So an
    /// approval fits no other call, and no longer fits this one once any of those has changed.
    fn ask(&self, key: Key, tool: &str, args: Map<String, Json>, reasons: Vec<Reason>, trail: Trail) -> Asked {
        let (attempts, mut rules) = (self.ledger().attempts(&key), rules(&reasons));
        // These two follow from the user's own answers, so one call can be skipped and the next approved at once.
        rules.retain(|rule| ![AFTER_SKIP, SKIPPED_CALL].contains(rule));
        let mut id = digest(&(self.run, &self.ledger().began, &key, attempts, &args, rules));
        id.truncate(ID_LENGTH);
        let server = self.parts.policy.catalogue().get(tool).and_then(|tool| tool.server()).map(Into::into);
        let question = Question {
            id,
            key,
            attempts,
            line: Some(trail.line),
            tool: tool.into(),
            server,
            args,
            reasons,
            about: None,
        };
        Asked { question, trail, call: None }
    }

    /// The question whether to follow a text.
    pub fn endorsement(&self, place: &str, line: u32, text: &FollowedText, control: &Influence) -> Asked {
        let why = self.parts.policy.explain_endorsement(&text.label);
        let (key, args) = (format!("{place}#{}", digest(&text.words)), [("text".into(), text.words.as_str().into())]);
        let trail = Trail::of_text(&text.label, control, line);
        self.ask(key, FOLLOW, Map::from_iter(args), vec![Reason::new("untrusted-request", why)], trail)
    }

    /// The text as a request for the planner, if the user has endorsed it, or `None` if they skipped it. The planner
    /// reads what the user saw, with nothing hidden in it.
    pub fn endorsed(&self, asked: Asked, text: &FollowedText) -> Result<Option<String>, Halt> {
        match self.ledger().decision(&asked.question.key) {
            Some((Choice::Approve, id)) if id == asked.question.id => Ok(Some(visible(&text.words).into())),
            Some((Choice::Skip, _)) => Ok(None),
            Some((Choice::Reject, _)) => Err(Halt::rejected(FOLLOW)),
            Some((Choice::Instead, _)) => Err(Halt::Instead(asked.question.key)),
            _ => Err(Halt::Ask(vec![asked])),
        }
    }
}
