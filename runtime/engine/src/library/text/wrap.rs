//! The module `textwrap`. The crate of that name measures columns on a screen, and breaks lines elsewhere.

use std::collections::VecDeque;

use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::Buffer;
use crate::library::operand::{int, items, optional, string};
use crate::library::scan::span;
use crate::library::string::{expand_tabs, lines};
use crate::library::unicode::{is_decimal, is_space, is_word};

pub(super) struct Wrapper<'a> {
    width: i64,
    first_indent: &'a str,
    later_indent: &'a str,
    expands_tabs: bool,
    replaces_whitespace: bool,
    breaks_long_words: bool,
    drops_whitespace: bool,
    breaks_on_hyphens: bool,
    tab_size: &'a Data,
    max_lines: Option<i64>,
    placeholder: &'a str,
}

/// A word, a part of one up to a hyphen, or the space between two.
type Chunk<'t> = &'t [char];

fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

fn is_blank(chunk: &Chunk) -> bool {
    chunk.iter().all(|&c| is_space(c))
}

fn width_of(text: &str) -> i64 {
    text.chars().count() as i64
}

impl<'a> Wrapper<'a> {
    pub fn new(options: [&'a Data; 11]) -> Result<Self, Fault> {
        let [width, first, later, tabs, whitespace, long_words, drops, hyphens, tab_size, max_lines, placeholder] =
            options;
        Ok(Self {
            width: int(width)?,
            first_indent: string(first)?,
            later_indent: string(later)?,
            expands_tabs: tabs.is_true(),
            replaces_whitespace: whitespace.is_true(),
            breaks_long_words: long_words.is_true(),
            drops_whitespace: drops.is_true(),
            breaks_on_hyphens: hyphens.is_true(),
            tab_size,
            max_lines: optional(max_lines, int)?,
            placeholder: string(placeholder)?,
        })
    }

    pub fn on_one_line(self) -> Self {
        Self { max_lines: Some(1), ..self }
    }

    pub fn lines(&self, text: &str, room: Room) -> Result<Vec<Data>, Fault> {
        self.check()?;
        let mut expanded = Buffer::new(room);
        if self.expands_tabs { expand_tabs(text, self.tab_size, &mut expanded) } else { expanded.push(text) }?;
        let spaced = |c| if self.replaces_whitespace && is_gap(c) { ' ' } else { c };
        let text = Vec::from_iter(expanded.finish().chars().map(spaced));
        let (mut chunks, mut lines, mut used) = (self.chunks(&text, room)?, Vec::<String>::new(), Buffer::new(room));
        while !chunks.is_empty() {
            let indent = if lines.is_empty() { self.first_indent } else { self.later_indent };
            let width = self.width - width_of(indent);
            if self.drops_whitespace && !lines.is_empty() {
                chunks.pop_front_if(|chunk| is_blank(chunk));
            }
            // Empty turns count too: with an indent past the width, CPython can go round for ever.
            used.spend(crate::fault::CELL + indent.len())?;
            let (line, length) = self.take_line(&mut chunks, width);
            if line.is_empty() {
                continue;
            }
            let is_last = chunks.len() <= usize::from(self.drops_whitespace) && chunks.iter().all(is_blank);
            if self.max_lines.is_some_and(|most| lines.len() as i64 + 1 >= most) && !(is_last && length <= width) {
                self.cut_short(&mut lines, line, indent);
                break;
            }
            lines.push(indent.chars().chain(line.concat()).collect());
        }
        Ok(lines.into_iter().map(Data::text).collect())
    }

    fn check(&self) -> Result<(), Fault> {
        if self.width <= 0 {
            return Err(Fault::value_error(format!("invalid width {} (must be > 0)", self.width)));
        }
        let indent = if self.max_lines > Some(1) { self.later_indent } else { self.first_indent };
        if self.max_lines.is_some() && width_of(indent) + width_of(self.placeholder.trim_start()) > self.width {
            return Err(Fault::value_error("placeholder too large for max width"));
        }
        Ok(())
    }

    fn chunks<'t>(&self, text: &'t [char], room: Room) -> Result<VecDeque<Chunk<'t>>, Fault> {
        let (mut chunks, mut start) = (VecDeque::new(), 0);
        while let Some(&first) = text.get(start) {
            let ends_at = |&end: &usize| match text.get(end) {
                Some(&c) if is_gap(c) == is_gap(first) => self.breaks_on_hyphens && breaks_before(text, start, end),
                _ => true,
            };
            let end = (start + 1..).find(ends_at).unwrap_or(text.len());
            room.for_bytes(chunks.len() * size_of::<Chunk>())?;
            chunks.extend(text.get(start..end));
            start = end;
        }
        Ok(chunks)
    }

    /// The chunks that fit in a width, and their length.
    fn take_line<'t>(&self, chunks: &mut VecDeque<Chunk<'t>>, width: i64) -> (Vec<Chunk<'t>>, i64) {
        let (mut line, mut length) = (vec![], 0);
        while let Some(chunk) = chunks.pop_front_if(|chunk| length + chunk.len() as i64 <= width) {
            length += chunk.len() as i64;
            line.push(chunk);
        }
        if self.breaks_long_words
            && let Some(long) = chunks.front_mut().filter(|chunk| chunk.len() as i64 > width)
        {
            let fitting = long.get(..if width < 1 { 1 } else { (width - length) as usize }).unwrap_or(long);
            let hyphen = fitting.iter().rposition(|&c| c == '-').filter(|&at| {
                self.breaks_on_hyphens && fitting.len() < long.len() && fitting.iter().take(at).any(|&c| c != '-')
            });
            let (start, rest) = long.split_at(hyphen.map_or(fitting.len(), |at| at + 1));
            line.push(start);
            *long = rest;
        } else if line.is_empty() {
            line.extend(chunks.pop_front());
        }
        if self.drops_whitespace {
            line.pop_if(|chunk| is_blank(chunk));
        }
        let length = line.iter().map(|chunk| chunk.len() as i64).sum();
        (line, length)
    }

    /// Ends the text with the placeholder, after as much of the last line as leaves room for it.
    fn cut_short(&self, lines: &mut Vec<String>, mut line: Vec<Chunk>, indent: &str) {
        let spare = self.width - width_of(self.placeholder);
        let mut length = width_of(indent) + line.iter().map(|chunk| chunk.len() as i64).sum::<i64>();
        while let Some(dropped) = line.pop_if(|last| is_blank(last) || length > spare) {
            length -= dropped.len() as i64;
        }
        if !line.is_empty() {
            lines.push(indent.chars().chain(line.concat()).chain(self.placeholder.chars()).collect());
        } else if let Some(previous) = lines.last_mut().filter(|previous| width_of(previous.trim_end()) <= spare) {
            *previous = [previous.trim_end(), self.placeholder].concat();
        } else {
            lines.push([indent, self.placeholder.trim_start()].concat());
        }
    }
}

/// Whether a word that began at `start` may break before `end`: around a dash of two hyphens or more, or after a hyphen
/// that has two letters on each side.
fn breaks_before(text: &[char], start: usize, end: usize) -> bool {
    let near = |offset: isize| end.checked_add_signed(offset).and_then(|at| text.get(at)).copied().unwrap_or(' ');
    let is_letter = |offset| is_word(near(offset)) && !is_decimal(near(offset));
    // Where a dash that begins at this place ends.
    let dash_end = |at: usize| {
        let before = *text.get(at.checked_sub(1)?)?;
        let hyphens = (is_word(before) || "!\"'&.,?".contains(before))
            .then(|| text.get(at..))??
            .iter()
            .take_while(|&&c| c == '-');
        Some(at + hyphens.count()).filter(|&after| after >= at + 2 && text.get(after).is_some_and(|&c| is_word(c)))
    };
    let has_two_letters = |way: isize, first: isize| {
        is_letter(first) && (is_letter(first + way) || (near(first + way) == '-' && is_letter(first + 2 * way)))
    };
    let is_after_hyphen = near(-1) == '-' && near(0) != '-';
    dash_end(end).is_some()
        || (is_after_hyphen && near(-2) == '-' && dash_end(start) == Some(end))
        || (is_after_hyphen && end >= start + 2 && has_two_letters(-1, -2) && has_two_letters(1, 0))
}

pub(super) fn dedent(text: &str) -> String {
    let lines = || text.split('\n').map(|line| span(line, |c| matches!(c, ' ' | '\t')));
    let indents = lines().filter(|(_, rest)| !rest.is_empty()).map(|(indent, _)| indent);
    let shared = |a: &'_ str, b: &'_ str| a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let margin = indents.reduce(|a, b| a.get(..shared(a, b)).unwrap_or_default()).unwrap_or_default();
    let dedented = |(indent, rest): (&str, &str)| {
        if rest.is_empty() { String::new() } else { [indent.strip_prefix(margin).unwrap_or(indent), rest].concat() }
    };
    Vec::from_iter(lines().map(dedented)).join("\n")
}

pub(super) fn indent(text: &str, prefix: &str, out: &mut Buffer) -> Result<(), Fault> {
    for line in items(&lines(text, true, out.room)?)? {
        let line = string(&line)?;
        out.push(if line.chars().all(is_space) { "" } else { prefix })?;
        out.push(line)?;
    }
    Ok(())
}
