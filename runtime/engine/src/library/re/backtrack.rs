//! Searching by backtracking, as CPython does, for the patterns that need it.
//!
//! It counts every instruction and every character that it reads. `fancy-regex` counts only how often one search turns
//! back, which bounds the time of neither `(?=.*x)` nor a series of searches.

use super::tree::{Assertion, Count, Members, Node, Scope, Spans, Tree};
use super::{ASCII, Anchor, IGNORECASE};
use crate::fault::{Fault, Room};
use crate::library::error::unsupported;
use crate::library::unicode::is_word;

/// The steps that all the searches of one call may take, and how many more for each byte of the text.
const STEPS: u64 = 20_000_000;
const STEPS_PER_BYTE: u64 = 100;
/// What a slot holds before it is set.
const UNSET: usize = usize::MAX;

/// Each goes on to the next unless it fails or says otherwise. A number is a slot, or the place of another instruction.
enum Instruction {
    /// Characters of one class.
    Run(Members, Count),
    Assert(Assertion),
    /// Notes the position in a slot.
    Save(usize),
    /// Goes on, and if that fails, goes there.
    Fork(usize),
    Jump(usize),
    /// Begins a loop, which has two slots: its count of turns, and where its last turn began.
    Enter(usize),
    /// Decides between another turn and the exit.
    Loop {
        slot: usize,
        count: Count,
        exit: usize,
    },
    Turn(usize),
    /// Runs what follows up to its `Done`, and then goes there.
    Inner(Scope, usize),
    Reference(usize, i64),
    /// Goes there unless this group has matched.
    Unless(usize, usize),
    Done,
}

pub(super) struct Backtracker {
    code: Vec<Instruction>,
    groups: usize,
    /// Two for each group, from the first, and then two for each loop.
    slots: usize,
}

impl Backtracker {
    pub fn new(tree: &Tree) -> Self {
        let groups = tree.groups.closed.len();
        let mut program = Self { code: vec![], groups, slots: 2 * groups };
        program.compile(&tree.root);
        program.code.push(Instruction::Done);
        program
    }

    /// Adds an instruction whose target is not yet known, and gives its place.
    fn add(&mut self, instruction: Instruction) -> usize {
        self.code.push(instruction);
        self.code.len() - 1
    }

    /// Aims that instruction at the next one to be added.
    fn aim(&mut self, place: usize) {
        use Instruction::{Fork, Inner, Jump, Loop, Unless};
        let here = self.code.len();
        if let Some(Fork(to) | Jump(to) | Inner(_, to) | Unless(_, to) | Loop { exit: to, .. }) =
            self.code.get_mut(place)
        {
            *to = here;
        }
    }

    fn compile(&mut self, node: &Node) {
        match node {
            Node::Class(class) => {
                self.add(Instruction::Run(Members::of(class), Count { least: 1, most: 1, is_lazy: false }));
            }
            Node::Repeat(count, node) if let Node::Class(class) = &**node => {
                self.add(Instruction::Run(Members::of(class), *count));
            }
            Node::Repeat(count, node) => {
                let slot = self.slots;
                self.slots += 2;
                self.add(Instruction::Enter(slot));
                let top = self.add(Instruction::Loop { slot, count: *count, exit: 0 });
                self.add(Instruction::Turn(slot));
                self.compile(node);
                self.add(Instruction::Jump(top));
                self.aim(top);
            }
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.compile(node)),
            Node::Alternatives(nodes) => {
                let Some((last, others)) = nodes.split_last() else { return };
                let ends = Vec::from_iter(others.iter().map(|node| self.arm(Instruction::Fork(0), node)));
                self.compile(last);
                ends.into_iter().for_each(|end| self.aim(end));
            }
            Node::Conditional(group, arms) => {
                let [then, otherwise] = &**arms;
                let end = self.arm(Instruction::Unless(*group, 0), then);
                self.compile(otherwise);
                self.aim(end);
            }
            Node::Capture(group, node) => {
                self.add(Instruction::Save(2 * group - 2));
                self.compile(node);
                self.add(Instruction::Save(2 * group - 1));
            }
            Node::Inner(scope, node) => {
                let start = self.add(Instruction::Inner(*scope, 0));
                self.compile(node);
                self.add(Instruction::Done);
                self.aim(start);
            }
            Node::Assert(assertion) => self.code.push(Instruction::Assert(*assertion)),
            Node::Reference(group, flags) => self.code.push(Instruction::Reference(*group, *flags)),
        }
    }

    /// A node that `guard` can pass over. Gives the place of the jump at its end.
    fn arm(&mut self, guard: Instruction, node: &Node) -> usize {
        let guard = self.add(guard);
        self.compile(node);
        let end = self.add(Instruction::Jump(0));
        self.aim(guard);
        end
    }
}

/// A way that has not been tried yet.
struct Choice {
    place: usize,
    at: usize,
    /// How long the trail was.
    trail: usize,
    kind: Retry,
}

enum Retry {
    Resume,
    /// The run at `place` gives a character back, as far as this position.
    Shorter(usize),
    /// It takes one more, this many times at most.
    Longer(usize),
}

/// The state of the searches of one text.
pub(super) struct Machine<'a> {
    text: &'a str,
    room: Room,
    steps_left: u64,
    slots: Vec<usize>,
    /// Each slot that was set, and what it held before.
    trail: Vec<(usize, usize)>,
    choices: Vec<Choice>,
}

impl<'a> Machine<'a> {
    pub fn new(text: &'a str, room: Room) -> Self {
        let steps_left = STEPS + STEPS_PER_BYTE * text.len() as u64;
        Self { text, room, steps_left, slots: vec![], trail: vec![], choices: vec![] }
    }

    /// The first match from `start`. With `must_move`, an empty one right there does not count.
    pub fn find(
        &mut self,
        program: &Backtracker,
        start: usize,
        anchor: Anchor,
        must_move: bool,
    ) -> Result<Option<Spans>, Fault> {
        self.trail.clear();
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);
        let (length, mut from) = (self.text.len(), start);
        let is_accepted = |end: usize| (anchor != Anchor::Both || end == length) && !(must_move && end == start);
        loop {
            if let Some(end) = self.run(&program.code, 0, from, &is_accepted)? {
                let groups = (1..=program.groups).map(|group| self.group(group)).collect();
                return Ok(Some(Spans { whole: from..end, groups }));
            }
            match self.after(from) {
                Some(c) if anchor == Anchor::Nowhere => from += c.len_utf8(),
                _ => return Ok(None),
            }
        }
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.steps_left = self.steps_left.checked_sub(steps as u64).ok_or_else(|| {
            let instead = "search line by line, and do not let two repeats take the same characters";
            unsupported("a search that takes so many steps", instead)
        })?;
        Ok(())
    }

    #[inline]
    fn after(&self, at: usize) -> Option<char> {
        self.text.get(at..)?.chars().next()
    }

    #[inline]
    fn before(&self, at: usize) -> Option<char> {
        self.text.get(..at)?.chars().next_back()
    }

    fn slot(&self, slot: usize) -> usize {
        self.slots.get(slot).copied().unwrap_or(UNSET)
    }

    fn set(&mut self, slot: usize, value: usize) -> Result<(), Fault> {
        self.trail.extend(self.slots.get_mut(slot).map(|old| (slot, std::mem::replace(old, value))));
        self.room.for_bytes(size_of_val(self.trail.as_slice()))
    }

    fn undo(&mut self, length: usize) {
        while self.trail.len() > length
            && let Some((slot, old)) = self.trail.pop()
        {
            self.slots.get_mut(slot).into_iter().for_each(|slot| *slot = old);
        }
    }

    fn group(&self, group: usize) -> Option<std::ops::Range<usize>> {
        Some(self.slot(2 * group - 2)..self.slot(2 * group - 1)).filter(|span| span.end != UNSET)
    }

    fn offer(&mut self, place: usize, at: usize, kind: Retry) -> Result<(), Fault> {
        self.choices.push(Choice { place, at, trail: self.trail.len(), kind });
        self.room.for_bytes(size_of_val(self.choices.as_slice()))
    }

    /// Runs up to a `Done`, and gives the position there. The other ways are then dropped. If it fails, no slot is changed.
    fn run(
        &mut self,
        code: &[Instruction],
        mut place: usize,
        mut at: usize,
        is_accepted: &dyn Fn(usize) -> bool,
    ) -> Result<Option<usize>, Fault> {
        let (choices, trail) = (self.choices.len(), self.trail.len());
        loop {
            self.spend(1)?;
            let mut next = match code.get(place) {
                Some(Instruction::Done) if is_accepted(at) => {
                    self.choices.truncate(choices);
                    return Ok(Some(at));
                }
                Some(instruction) => self.step(code, instruction, place, at)?,
                None => None,
            };
            while next.is_none()
                && self.choices.len() > choices
                && let Some(choice) = self.choices.pop()
            {
                next = self.retry(code, choice)?;
            }
            let Some(next) = next else {
                self.undo(trail);
                return Ok(None);
            };
            (place, at) = next;
        }
    }

    /// The next place and position, unless the instruction fails.
    #[inline]
    fn step(
        &mut self,
        code: &[Instruction],
        instruction: &Instruction,
        place: usize,
        at: usize,
    ) -> Result<Option<(usize, usize)>, Fault> {
        let mut next = place + 1;
        match *instruction {
            Instruction::Run(ref members, count) => {
                return Ok(self.take_run(members, count, place, at)?.map(|end| (next, end)));
            }
            Instruction::Assert(assertion) if self.holds(assertion, at) => {}
            Instruction::Assert(_) | Instruction::Done => return Ok(None),
            Instruction::Save(slot) => self.set(slot, at)?,
            Instruction::Fork(other) => self.offer(other, at, Retry::Resume)?,
            Instruction::Jump(target) => next = target,
            Instruction::Enter(slot) => self.set(slot, 0).and(self.set(slot + 1, UNSET))?,
            Instruction::Loop { slot, count, .. } if self.slot(slot) < count.least => {
                self.set(slot, self.slot(slot) + 1)?;
                next += 1;
            }
            // A turn that took nothing is the last.
            Instruction::Loop { slot, count, exit } if self.slot(slot) >= count.most || self.slot(slot + 1) == at => {
                next = exit
            }
            Instruction::Loop { count, exit, .. } if count.is_lazy => {
                self.offer(next, at, Retry::Resume)?;
                next = exit;
            }
            Instruction::Loop { exit, .. } => self.offer(exit, at, Retry::Resume)?,
            Instruction::Turn(slot) => self.set(slot, self.slot(slot) + 1).and(self.set(slot + 1, at))?,
            Instruction::Inner(Scope::Atomic, exit) => {
                return Ok(self.run(code, next, at, &|_| true)?.map(|end| (exit, end)));
            }
            Instruction::Inner(Scope::Look { behind, is_negated }, exit) => {
                self.spend(behind.min(at))?;
                let start = (0..behind).try_fold(at, |at, _| Some(at - self.before(at)?.len_utf8()));
                let holds = start.map(|start| self.run(code, next, start, &|_| true)).transpose()?.flatten().is_some();
                return Ok((holds != is_negated).then_some((exit, at)));
            }
            Instruction::Reference(group, flags) => {
                return Ok(self.take_again(group, flags, at)?.map(|end| (next, end)));
            }
            Instruction::Unless(group, target) if self.group(group).is_none() => next = target,
            Instruction::Unless(..) => {}
        }
        Ok(Some((next, at)))
    }

    #[inline]
    fn take_run(
        &mut self,
        members: &Members,
        count: Count,
        place: usize,
        start: usize,
    ) -> Result<Option<usize>, Fault> {
        let (mut at, mut shortest, mut taken) = (start, start, 0);
        while taken < if count.is_lazy { count.least } else { count.most }
            && let Some(c) = self.after(at)
            && members.contains(c)
        {
            (at, taken) = (at + c.len_utf8(), taken + 1);
            if taken == count.least {
                shortest = at;
            }
        }
        self.spend(taken)?;
        if taken < count.least {
            return Ok(None);
        } else if count.is_lazy && taken < count.most {
            self.offer(place, at, Retry::Longer(count.most - taken))?;
        } else if at > shortest {
            self.offer(place, at, Retry::Shorter(shortest))?;
        }
        Ok(Some(at))
    }

    fn retry(
        &mut self,
        code: &[Instruction],
        Choice { place, at, trail, kind }: Choice,
    ) -> Result<Option<(usize, usize)>, Fault> {
        self.undo(trail);
        let (at, further) = match (kind, code.get(place)) {
            (Retry::Resume, _) => return Ok(Some((place, at))),
            (Retry::Shorter(shortest), _) => {
                let at = at - self.before(at).map_or(0, char::len_utf8);
                (at, (at > shortest).then_some(Retry::Shorter(shortest)))
            }
            (Retry::Longer(left), Some(Instruction::Run(members, _)))
                if let Some(c) = self.after(at)
                    && members.contains(c) =>
            {
                (at + c.len_utf8(), (left > 1).then_some(Retry::Longer(left - 1)))
            }
            (Retry::Longer(_), _) => return Ok(None),
        };
        if let Some(further) = further {
            self.offer(place, at, further)?;
        }
        Ok(Some((place + 1, at)))
    }

    /// A backreference.
    fn take_again(&mut self, group: usize, flags: i64, mut at: usize) -> Result<Option<usize>, Fault> {
        let Some(earlier) = self.group(group).and_then(|span| self.text.get(span)) else { return Ok(None) };
        let small = |c: char| match flags & (IGNORECASE | ASCII) {
            IGNORECASE => c.to_lowercase().next().unwrap_or(c),
            0 | ASCII => c,
            _ => c.to_ascii_lowercase(),
        };
        for wanted in earlier.chars() {
            self.spend(1)?;
            match self.after(at) {
                Some(c) if small(c) == small(wanted) => at += c.len_utf8(),
                _ => return Ok(None),
            }
        }
        Ok(Some(at))
    }

    fn holds(&self, assertion: Assertion, at: usize) -> bool {
        match assertion {
            Assertion::Start => at == 0,
            Assertion::End => at == self.text.len(),
            Assertion::LastLineEnd => matches!(self.text.get(at..), Some("" | "\n")),
            Assertion::LineStart => matches!(self.before(at), None | Some('\n')),
            Assertion::LineEnd => matches!(self.after(at), None | Some('\n')),
            Assertion::Boundary { is_ascii, is_negated } => {
                let is_word = |c: Option<char>| c.is_some_and(|c| (c.is_ascii() || !is_ascii) && is_word(c));
                !self.text.is_empty() && (is_word(self.before(at)) != is_word(self.after(at))) != is_negated
            }
        }
    }
}
