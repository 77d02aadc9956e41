//! The objects that a run has read, by id, and what it has done to them since.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use crate::call::audience::Audience;
use crate::call::object::{Object, Viewers};
use crate::contract::compiled::IdKind;
use crate::contract::path::{ArgPath, scalar_text, scalars};
use crate::{Call, Label, Tool};

/// A run's table for `readers(id)` and `discloses`. [`Call::read`](crate::Call::read) fills it.
///
/// An entry only ever gets stricter: its labels are joined, and its audiences are united.
#[derive(Clone, Default)]
pub struct Objects {
    /// One entry for each kind that has the id.
    entries: HashMap<Id, Vec<Entry>>,
    /// The reads that can be sent again to bring their objects up to date.
    reads: Vec<Read>,
    /// By server, the text of the writes that named no object, and so may have gone into any.
    unplaced: HashMap<String, Label>,
    /// The ids that earlier requests read. Nothing is known of their objects.
    earlier_ids: Arc<HashSet<Id>>,
    /// How often [`expire`](Self::expire) was called.
    epoch: u64,
}

/// A server's name, and the text of an id.
type Id = (String, String);

#[derive(Clone)]
struct Entry {
    kind: IdKind,
    object: Object,
    /// The epoch in which it was last read. `None` if the run has only changed it.
    read_in: Option<u64>,
    /// An index of [`Objects::reads`].
    source: Option<usize>,
    /// Whether reading it again showed that someone else had shared it.
    has_new_readers: bool,
}

#[derive(Clone)]
struct Read {
    call: Call,
    repeated_in: Option<u64>,
}

impl Objects {
    /// Adds the objects in a result of `call`, which may be sent again to bring them up to date if it `is_repeatable`.
    pub(crate) fn add(&mut self, call: &Call, found: Vec<(IdKind, String, Object)>, is_repeatable: bool) {
        let mut source = None;
        if is_repeatable {
            source = Some(self.reads.len());
            self.reads.push(Read { call: call.clone(), repeated_in: None });
        }
        let epoch = self.epoch;
        for (kind, id, object) in found {
            let entry = self.entry_or_new((call.tool.server_name().to_owned(), id), kind);
            entry.object.merge(&object);
            (entry.read_in, entry.source) = (Some(epoch), source.or(entry.source));
        }
    }

    /// The object that `id`, found at `path` in the arguments of `call`, stands for.
    pub(crate) fn get(&self, call: &Call, path: &ArgPath, id: &Value) -> Object {
        let Some(entry) = self.find(call, path, id).filter(|entry| entry.read_in.is_some()) else {
            return Object::unknown();
        };
        // While the run waited for an approval, someone may have rewritten the file or shared it.
        if entry.read_in != Some(self.epoch) {
            let label = entry.object.label.join(&Label::untrusted("an object that may have changed since it was read"));
            return Object { label, audience: Viewers { public: true, ..entry.object.audience.clone() } };
        }
        let mut object = entry.object.clone();
        // After `save(name="report", text=mail.body)`, the file with the id `f1` may hold that mail.
        if (!object.label.has_untrusted_author() || object.label.is_public())
            && let Some(text) = self.unplaced.get(call.tool.server_name())
        {
            object.label.absorb(text);
        }
        object
    }

    /// Whether the server of `tool` has given this value as an id, of any kind.
    pub(crate) fn has_id(&self, tool: &Tool, id: &Value) -> bool {
        key(tool, id)
            .is_some_and(|id| self.earlier_ids.contains(&id) || self.entries.get(&id).is_some_and(|it| was_read(it)))
    }

    /// The table that the next request of a chat starts with. It knows no object, and only that these ids are ids.
    #[must_use]
    pub fn for_next_request(mut self) -> Self {
        let ids = self.entries.into_iter().filter(|(_, entries)| was_read(entries)).map(|(id, _)| id);
        Arc::make_mut(&mut self.earlier_ids).extend(ids);
        Self { earlier_ids: self.earlier_ids, ..Self::default() }
    }

    /// Takes account of an effect that was sent, whatever came of it.
    ///
    /// ```python
    /// append_file(id="f1", text=mail.body)   # attaching f1 now discloses that mail
    /// share_file(id="f2", to=eve)            # appending to f2 now writes to Eve
    /// ```
    pub fn note_effect(&mut self, call: &Call) {
        let (mut text, mut audience) = (call.label(), Audience::by_name(call));
        if let Some(store) = &call.disclosed_store {
            text.absorb(store);
        }
        for (path, id) in ids_at(call, call.compiled.disclosed_ids()) {
            text.absorb(&self.last_known(call, path, id).label);
        }
        let touched = self.touched_by(call);
        if touched.is_empty()
            && !call.compiled.is_message()
            && let Some(text) = call.text_label(self)
        {
            self.unplaced.entry(call.tool.server_name().to_owned()).or_insert(Label::LITERAL).absorb(&text);
        }
        for (path, id) in ids_at(call, call.compiled.audience_ids()) {
            // In `move(id, folder)` the file gains the folder's readers. No object gains any from itself.
            if touched.iter().any(|other| Some(&other.id) != key(&call.tool, id).as_ref()) {
                audience.widen(&self.last_known(call, path, id).audience);
            }
        }
        for Touched { id, kind, is_disclosed, is_written } in touched {
            let object = &mut self.entry_or_new(id, kind).object;
            if is_written {
                object.label.absorb(&text);
            }
            // A critical call may change who has access, and only `discloses` says how.
            let mut gained = audience.clone();
            gained.public |= call.is_critical() && !is_disclosed;
            // After `share_file(id="f2", to=page.address)`, the page's author has chosen who sees what goes into f2.
            if object.audience.widen(&gained) {
                object.label.absorb(&call.label().steering());
            }
        }
    }

    /// Marks every object as stale. Until it is read again, it counts as one that was never read.
    pub fn expire(&mut self) {
        self.epoch += 1;
    }

    /// Whether every object that the decision on `call` depends on has been read, and is not stale.
    pub fn are_fresh_for(&self, call: &Call) -> bool {
        looked_up(call).all(|(path, id)| self.find(call, path, id).is_some_and(|it| it.read_in == Some(self.epoch)))
    }

    /// The reads that would bring the stale objects of `call` up to date. Each is given once. Send it, read its result
    /// into an empty table, and hand that to [`refresh`](Self::refresh).
    pub fn take_rereads(&mut self, call: &Call) -> Vec<Call> {
        let entries = looked_up(call).filter_map(|(path, id)| self.find(call, path, id));
        let stale = entries.filter(|entry| entry.read_in != Some(self.epoch));
        let sources: Vec<_> = stale.filter_map(|entry| entry.source).collect();
        let mut calls = Vec::new();
        for source in sources {
            if let Some(read) = self.reads.get_mut(source).filter(|read| read.repeated_in != Some(self.epoch)) {
                read.repeated_in = Some(self.epoch);
                calls.push(read.call.clone());
            }
        }
        calls
    }

    /// Brings objects up to date. It adds none, so that a replay, which reads nothing again, knows the same ones.
    pub fn refresh(&mut self, again: Self) {
        for (id, entries) in again.entries {
            for new in entries {
                let mut known = self.entries.get_mut(&id).into_iter().flatten();
                if let Some(entry) = known.find(|entry| entry.kind == new.kind && entry.read_in.is_some()) {
                    entry.has_new_readers |= entry.object.merge(&new.object);
                    entry.read_in = Some(self.epoch);
                }
            }
        }
    }

    /// Whether reading again showed that more people would see `call` than the run first knew.
    pub fn have_new_readers(&self, call: &Call) -> bool {
        let mut entries = ids_at(call, call.compiled.audience_ids()).filter_map(|(path, id)| self.find(call, path, id));
        entries.any(|entry| entry.has_new_readers)
    }

    /// The table as it will be after a pause in which nothing changes: only what can be read again is still known.
    #[must_use]
    pub fn after_pause(&self) -> Self {
        let mut later = self.clone();
        later.expire();
        for entry in later.entries.values_mut().flatten() {
            let Some(read) = entry.source.and_then(|source| self.reads.get(source)) else { continue };
            let is_gone = entry.read_in != Some(self.epoch) && read.repeated_in == Some(self.epoch);
            if !is_gone {
                entry.read_in = Some(later.epoch);
            }
        }
        later
    }

    fn find(&self, call: &Call, path: &ArgPath, id: &Value) -> Option<&Entry> {
        let kind = call.policy.ids(&call.tool).kind_at(&call.tool, path)?;
        self.entries.get(&key(&call.tool, id)?)?.iter().find(|entry| entry.kind == kind)
    }

    /// The object, stale or not. A replay finds every object stale, and must note the same changes as the first run.
    fn last_known(&self, call: &Call, path: &ArgPath, id: &Value) -> Object {
        let entry = self.find(call, path, id).filter(|entry| entry.read_in.is_some());
        entry.map_or_else(Object::unknown, |entry| entry.object.clone())
    }

    #[expect(clippy::indexing_slicing, reason = "the entry was just found or added")]
    fn entry_or_new(&mut self, id: Id, kind: IdKind) -> &mut Entry {
        let entries = self.entries.entry(id).or_default();
        let index = entries.iter().position(|entry| entry.kind == kind).unwrap_or(entries.len());
        if index == entries.len() {
            let object = Object { label: Label::LITERAL, audience: Viewers::default() };
            // Nearly every id has one kind, and a result can have a hundred thousand ids.
            entries.reserve_exact(1);
            entries.push(Entry { kind, object, read_in: None, source: None, has_new_readers: false });
        }
        &mut entries[index]
    }

    /// The objects that an effect names. Where the contract gives no kind, any sensitive value may be an id of any.
    fn touched_by(&self, call: &Call) -> Vec<Touched> {
        let (tool, compiled) = (&call.tool, &call.compiled);
        let mut touched = Vec::new();
        let mut declared: Vec<&ArgPath> = Vec::new();
        for path in
            compiled.audience_ids().chain(compiled.disclosed_ids()).chain(tool.0.ids.iter().map(|(path, _)| path))
        {
            let Some(kind) = call.policy.ids(tool).kind_at(tool, path).filter(|_| !declared.contains(&path)) else {
                continue;
            };
            declared.push(path);
            let is_disclosed = compiled.disclosed_ids().any(|other| other == path);
            let is_written = !is_disclosed || compiled.audience_ids().any(|other| other == path);
            for id in path.select(&call.args).values.into_iter().filter_map(|id| key(tool, id)) {
                touched.push(Touched { id, kind: kind.clone(), is_disclosed, is_written });
            }
        }
        for (name, value) in call.args() {
            if compiled.is_all_content(name) || declared.iter().any(|path| path.name == *name) {
                continue;
            }
            for id in scalars(value).into_iter().filter_map(|id| key(tool, id)) {
                for Entry { kind, .. } in self.entries.get(&id).into_iter().flatten() {
                    touched.push(Touched { id: id.clone(), kind: kind.clone(), is_disclosed: false, is_written: true });
                }
            }
        }
        touched
    }
}

impl Call {
    /// The label of the text that the call gives its server, if it gives any. Flags and the server's own ids are no
    /// text, so `archive(id=mail.id)` leaves nothing behind.
    pub(super) fn text_label(&self, objects: &Objects) -> Option<Label> {
        if self.tool.is_isolated() {
            return None;
        }
        let mut text = None;
        for (name, value) in self.labelled.iter().filter(|(name, _)| !self.tool.takes_no_text_in(name)) {
            let label = value.deep();
            let is_no_text = |value: &Value| value.is_boolean() || value.is_null() || objects.has_id(&self.tool, value);
            let is_spared = self.compiled.content_of(name).is_empty()
                && !label.has_untrusted_author()
                && self
                    .args
                    .get(name)
                    .is_some_and(|value| !value.is_object() && scalars(value).into_iter().all(is_no_text));
            if !is_spared {
                text.get_or_insert_with(|| Label::from(self.control.clone())).absorb(&label);
            }
        }
        text
    }
}

struct Touched {
    id: Id,
    kind: IdKind,
    is_disclosed: bool,
    is_written: bool,
}

fn was_read(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.read_in.is_some())
}

fn looked_up(call: &Call) -> impl Iterator<Item = (&ArgPath, &Value)> {
    ids_at(call, call.compiled.audience_ids().chain(call.compiled.disclosed_ids()))
}

fn ids_at<'a>(
    call: &'a Call,
    paths: impl Iterator<Item = &'a ArgPath>,
) -> impl Iterator<Item = (&'a ArgPath, &'a Value)> {
    paths.flat_map(|path| path.select(&call.args).values.into_iter().map(move |id| (path, id)))
}

fn key(tool: &Tool, id: &Value) -> Option<Id> {
    Some((tool.server_name().to_owned(), scalar_text(id)?))
}
