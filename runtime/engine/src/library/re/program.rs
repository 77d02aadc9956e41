//! A compiled pattern, and its search of one text by whichever engine suits.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::backtrack::{Backtracker, Machine};
use super::linear::Linear;
use super::parse::parse;
use super::tree::{Spans, Tree};
use super::{Anchor, Pattern};
use crate::fault::{Fault, Room};

const CACHED_PROGRAMS: usize = 32;

/// Each linear search may read far past its match, as that of `a.*x|b` does. Once one call could have read this much
/// again, its searches go on by backtracking, which counts what it reads.
const MAX_REREAD_BYTES: u64 = 4_000_000_000;

thread_local! {
    static CACHE: RefCell<VecDeque<Rc<Program>>> = RefCell::default();
}

pub(super) struct Program {
    pattern: Pattern,
    anchor: Anchor,
    ascii_text: bool,
    pub tree: Tree,
    linear: OnceCell<Option<Linear>>,
    backtracker: OnceCell<Backtracker>,
}

impl Program {
    pub fn get(pattern: &Pattern, anchor: Anchor, ascii_text: bool) -> Result<Rc<Self>, Fault> {
        let is_wanted = |it: &&Rc<Self>| (it.anchor, it.ascii_text, &it.pattern) == (anchor, ascii_text, pattern);
        if let Some(program) = CACHE.with_borrow(|cache| cache.iter().find(is_wanted).cloned()) {
            return Ok(program);
        }
        let (tree, pattern) = (parse(pattern, ascii_text)?, pattern.clone());
        let program =
            Rc::new(Self { pattern, anchor, ascii_text, tree, linear: OnceCell::new(), backtracker: OnceCell::new() });
        CACHE.with_borrow_mut(|cache| {
            cache.push_front(program.clone());
            cache.truncate(CACHED_PROGRAMS);
        });
        Ok(program)
    }

    fn linear(&self) -> Option<&Linear> {
        self.linear.get_or_init(|| Linear::new(&self.tree, self.anchor)).as_ref()
    }
}

/// The matches in a text, one after another. As in CPython, an empty one may touch the one before it.
pub(super) struct Search<'a> {
    pub program: Rc<Program>,
    pub text: &'a str,
    machine: Machine<'a>,
    is_linear: bool,
    start: usize,
    was_empty: bool,
    /// No linear search so far can have read past this.
    horizon: usize,
    reread: u64,
}

impl<'a> Search<'a> {
    /// `start` counts bytes.
    pub fn new(pattern: &Pattern, anchor: Anchor, text: &'a str, start: usize, room: Room) -> Result<Self, Fault> {
        let program = Program::get(pattern, anchor, text.is_ascii())?;
        let is_linear = (start == 0 || anchor == Anchor::Nowhere) && program.linear().is_some_and(|it| it.suits(text));
        let machine = Machine::new(text, room);
        Ok(Self { program, text, machine, is_linear, start, was_empty: false, horizon: 0, reread: 0 })
    }

    fn find(&mut self) -> Result<Option<Spans>, Fault> {
        let linear = self.is_linear.then(|| self.program.linear()).flatten();
        // After an empty match, CPython looks for a longer one in the same place.
        let Some(linear) =
            linear.filter(|it| !(self.was_empty && it.may_prefer_empty()) && self.reread < MAX_REREAD_BYTES)
        else {
            let backtracker = self.program.backtracker.get_or_init(|| Backtracker::new(&self.program.tree));
            return self.machine.find(backtracker, self.start, self.program.anchor, self.was_empty);
        };
        let rest = self.text.get(self.start..).unwrap_or_default();
        if self.start > 0 {
            if self.horizon <= self.start {
                self.horizon = self.start + linear.reach(rest.as_bytes());
            }
            self.reread += (self.horizon - self.start) as u64;
        }
        Ok(match rest.chars().next() {
            _ if !self.was_empty => linear.find(self.text, self.start),
            Some(passed) => linear.find(self.text, self.start + passed.len_utf8()),
            None => None,
        })
    }
}

impl Iterator for Search<'_> {
    type Item = Result<Spans, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = self.find().transpose()?;
        if let Ok(spans) = &found {
            (self.start, self.was_empty) = (spans.whole.end, spans.whole.is_empty());
        }
        Some(found)
    }
}
