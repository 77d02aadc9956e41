//! Reads Python's syntax for patterns. No character passes through as it is, so the syntax of the `regex` crate can never
//! give a pattern a meaning that CPython would not.

use std::collections::HashMap;

use super::tree::{Assertion, Count, Groups, Node, Scope, Tree};
use super::{ASCII, DOTALL, FLAGS, IGNORECASE, MULTILINE, Pattern, VERBOSE, control, error, octal};
use crate::fault::Fault;
use crate::library::error::unsupported;
use crate::library::quote::quoted;
use crate::library::scan::{cut, span};
use crate::library::unicode::from_code;

const MAX_NESTING: usize = 20;
const MAX_GROUPS: usize = 100;

/// The classes of a pattern for ASCII text alone are much smaller.
pub(super) fn parse(pattern: &Pattern, ascii_text: bool) -> Result<Tree, Fault> {
    let (source, flags) = (pattern.source.as_str(), pattern.flags);
    let mut parser = Parser {
        source,
        rest: source,
        flags,
        ascii_text,
        opened: 0,
        groups: Groups::default(),
        widths: HashMap::new(),
    };
    while let Some((letters, rest)) = parser.rest.strip_prefix("(?").and_then(|rest| rest.split_once(')'))
        && let Some(flags) = flags_of(letters).filter(|_| !letters.is_empty())
    {
        (parser.rest, parser.flags) = (rest, parser.flags | flags);
        parser.skip_comments();
    }
    let root = Node::Alternatives(parser.alternatives(0)?);
    if !parser.rest.is_empty() {
        return Err(parser.error("unbalanced parenthesis", parser.rest));
    }
    Ok(Tree { root, flags: parser.flags, groups: parser.groups.into() })
}

fn flags_of(letters: &str) -> Option<i64> {
    let flag = |letter| FLAGS.iter().find(|flag| flag.1 == letter).map(|flag| flag.0);
    letters.chars().filter(|&letter| letter != 'u').try_fold(0, |flags, letter| Some(flags | flag(letter)?))
}

/// What an escape or a member of a class stands for.
enum Member {
    One(char),
    /// A class, in the syntax of the `regex` crate.
    Class(String),
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    flags: i64,
    ascii_text: bool,
    /// How many groups have begun.
    opened: usize,
    groups: Groups,
    /// The width of each group that has ended.
    widths: HashMap<usize, (usize, usize)>,
}

impl<'a> Parser<'a> {
    /// An error at the place where `from` was still to be read.
    fn error(&self, message: &str, from: &str) -> Fault {
        let position = self.source.chars().count() - from.chars().count();
        error(format!("{message} at position {position}"))
    }

    /// What has been read since then.
    fn since(&self, from: &'a str) -> &'a str {
        from.strip_suffix(self.rest).unwrap_or_default()
    }

    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut rest = self.rest.chars();
        rest.next().inspect(|_| self.rest = rest.as_str())
    }

    fn skip_comments(&mut self) {
        loop {
            if let Some((_, rest)) = self.rest.strip_prefix("(?#").and_then(|rest| rest.split_once(')')) {
                self.rest = rest;
            } else if self.has(VERBOSE) && self.take("#") {
                self.rest = span(self.rest, |c| c != '\n').1;
            } else if self.has(VERBOSE) && self.rest.starts_with(|c| matches!(c, ' ' | '\t'..='\r')) {
                self.rest = cut(self.rest, 1).1;
            } else {
                return;
            }
        }
    }

    fn alternatives(&mut self, depth: usize) -> Result<Vec<Node>, Fault> {
        let mut all = vec![self.sequence(depth)?];
        while self.take("|") {
            all.push(self.sequence(depth)?);
        }
        Ok(all)
    }

    fn sequence(&mut self, depth: usize) -> Result<Node, Fault> {
        let mut nodes = vec![];
        self.skip_comments();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let from = self.rest;
            if self.count().is_some() {
                return Err(self.error(if nodes.is_empty() { "nothing to repeat" } else { "multiple repeat" }, from));
            }
            let atom = self.atom(depth)?;
            nodes.push(self.repeated(atom)?);
        }
        Ok(Node::Sequence(nodes))
    }

    /// Takes a quantifier, as the least and the most turns. Braces that make no quantifier are plain text.
    fn count(&mut self) -> Option<(usize, usize)> {
        let simple = [("*", (0, usize::MAX)), ("+", (1, usize::MAX)), ("?", (0, 1))];
        if let Some((_, count)) = simple.into_iter().find(|(mark, _)| self.take(mark)) {
            return Some(count);
        }
        let (inside, rest) = self.rest.strip_prefix('{')?.split_once('}').filter(|(inside, _)| !inside.is_empty())?;
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        if !least.chars().chain(most.chars()).all(|c| c.is_ascii_digit()) {
            return None;
        }
        self.rest = rest;
        let number = |digits: &str| (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
        Some((number(least).unwrap_or(0), number(most).unwrap_or(usize::MAX)))
    }

    fn repeated(&mut self, atom: Node) -> Result<Node, Fault> {
        self.skip_comments();
        let from = self.rest;
        let Some((least, most)) = self.count() else { return Ok(atom) };
        if most < least {
            return Err(self.error("min repeat greater than max repeat", cut(from, 1).1));
        }
        if matches!(atom, Node::Assert(_)) {
            return Err(self.error("nothing to repeat", from));
        }
        let is_lazy = self.take("?");
        let repeat = Node::Repeat(Count { least, most, is_lazy }, atom.into());
        let is_possessive = !is_lazy && self.take("+");
        self.skip_comments();
        Ok(if is_possessive { Node::Inner(Scope::Atomic, repeat.into()) } else { repeat })
    }

    fn atom(&mut self, depth: usize) -> Result<Node, Fault> {
        let (from, is_ascii) = (self.rest, self.ascii_text || self.has(ASCII));
        let member = match self.next().unwrap_or_default() {
            '(' => return self.group(depth + 1, from),
            '[' => return self.class(from).map(Node::Class),
            '.' => return Ok(Node::Class(if self.has(DOTALL) { "(?s:.)" } else { "." }.into())),
            '^' => return Ok(Node::Assert(if self.has(MULTILINE) { Assertion::LineStart } else { Assertion::Start })),
            '$' => {
                return Ok(Node::Assert(if self.has(MULTILINE) { Assertion::LineEnd } else { Assertion::LastLineEnd }));
            }
            '\\' if self.take("A") => return Ok(Node::Assert(Assertion::Start)),
            '\\' if self.take("Z") => return Ok(Node::Assert(Assertion::End)),
            '\\' if self.take("b") => return Ok(Node::Assert(Assertion::Boundary { is_ascii, is_negated: false })),
            '\\' if self.take("B") => return Ok(Node::Assert(Assertion::Boundary { is_ascii, is_negated: true })),
            '\\' if self.rest.starts_with(|c| matches!(c, '1'..='9')) && octal(self.rest)?.is_none() => {
                let digits = span(cut(self.rest, 2).0, |c| c.is_ascii_digit()).0;
                let group = self.earlier_group(digits, self.rest)?;
                self.take(digits);
                return self.reference(group, from);
            }
            '\\' => self.escape(from)?,
            c => Member::One(c),
        };
        Ok(Node::Class(match member {
            Member::Class(class) => class,
            Member::One(c) => self.bracket("", &self.range(c, c)),
        }))
    }

    /// A group that has begun, by its name or number.
    fn earlier_group(&self, name: &str, from: &str) -> Result<usize, Fault> {
        match (name.parse(), self.groups.names.iter().find(|named| named.0 == name)) {
            (Ok(number), _) if number == 0 || number > self.opened => {
                Err(self.error(&format!("invalid group reference {number}"), from))
            }
            (Ok(number), _) | (_, Some(&(_, number))) => Ok(number),
            _ => Err(self.error(&format!("unknown group name {}", quoted(name)), from)),
        }
    }

    fn reference(&self, group: usize, from: &str) -> Result<Node, Fault> {
        if !self.widths.contains_key(&group) {
            return Err(self.error("cannot refer to an open group", from));
        }
        Ok(Node::Reference(group, self.flags))
    }

    fn width(&self, node: &Node) -> (usize, usize) {
        node.width(&|group| self.widths.get(&group).copied().unwrap_or_default())
    }

    /// A name, up to this mark.
    fn name(&mut self, end: char) -> Result<&'a str, Fault> {
        let unended = || self.error(&format!("missing {end}, unterminated name"), self.rest);
        let (name, rest) = self.rest.split_once(end).ok_or_else(unended)?;
        self.rest = rest;
        Ok(name)
    }

    fn group(&mut self, depth: usize, from: &'a str) -> Result<Node, Fault> {
        if depth > MAX_NESTING || self.opened == MAX_GROUPS {
            let what = format!("more than {MAX_GROUPS} groups, or groups more than {MAX_NESTING} deep");
            return Err(unsupported(&what, "use several patterns"));
        }
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|mark| self.take(mark));
        if let Some(mark) = look {
            let inside = Node::Alternatives(self.inside(depth, from)?);
            let (least, most) = if mark.contains('<') { self.width(&inside) } else { (0, 0) };
            if least != most {
                return Err(error("look-behind requires fixed-width pattern"));
            }
            Ok(Node::Inner(Scope::Look { behind: least, is_negated: mark.ends_with('!') }, inside.into()))
        } else if self.take("?>") {
            Ok(Node::Inner(Scope::Atomic, Node::Alternatives(self.inside(depth, from)?).into()))
        } else if self.take("?P=") {
            let (at, name) = (self.rest, self.name(')')?);
            self.reference(self.earlier_group(name, at)?, at)
        } else if self.take("?(") {
            self.conditional(depth, from)
        } else if self.take("?P<") {
            self.name_next_group()?;
            self.capture(depth, from)
        } else if self.take("?") {
            let outer = self.flags;
            self.set_flags(from)?;
            let inside = self.inside(depth, from)?;
            self.flags = outer;
            Ok(Node::Alternatives(inside))
        } else {
            self.capture(depth, from)
        }
    }

    /// The alternatives up to a closing bracket.
    fn inside(&mut self, depth: usize, from: &str) -> Result<Vec<Node>, Fault> {
        let inside = self.alternatives(depth)?;
        if self.take(")") { Ok(inside) } else { Err(self.error("missing ), unterminated subpattern", from)) }
    }

    fn capture(&mut self, depth: usize, from: &str) -> Result<Node, Fault> {
        self.opened += 1;
        let (number, inside) = (self.opened, Node::Alternatives(self.inside(depth, from)?));
        self.widths.insert(number, self.width(&inside));
        self.groups.closed.push(number);
        Ok(Node::Capture(number, inside.into()))
    }

    fn conditional(&mut self, depth: usize, from: &str) -> Result<Node, Fault> {
        let (at, name) = (self.rest, self.name(')')?);
        if name.parse().is_ok_and(|number: usize| number > 0 && !self.widths.contains_key(&number)) {
            return Err(unsupported("a condition on a group that has not ended", "put the group first"));
        }
        let (group, mut arms) = (self.earlier_group(name, at)?, self.inside(depth, from)?);
        arms.resize_with(arms.len().max(2), || Node::Sequence(vec![]));
        let arms = arms.try_into().map_err(|_| error("conditional backref with more than two branches"))?;
        Ok(Node::Conditional(group, arms))
    }

    fn name_next_group(&mut self) -> Result<(), Fault> {
        let (from, name) = (self.rest, self.name('>')?);
        if !name.starts_with(|c: char| !c.is_numeric()) || name.contains(|c: char| !c.is_alphanumeric() && c != '_') {
            return Err(self.error(&format!("bad character in group name {}", quoted(name)), from));
        }
        if let Some((_, old)) = self.groups.names.iter().find(|named| named.0 == name) {
            let message = format!("redefinition of group name '{name}' as group {}; was group {old}", self.opened + 1);
            return Err(self.error(&message, from));
        }
        self.groups.names.push((name.into(), self.opened + 1));
        Ok(())
    }

    /// What else may follow `(?`: flags and a colon.
    fn set_flags(&mut self, from: &str) -> Result<(), Fault> {
        let (letters, rest) = span(self.rest, |c| c.is_ascii_alphabetic() || c == '-');
        if rest.starts_with(')') && !letters.is_empty() && flags_of(letters).is_some() {
            return Err(self.error("global flags not at the start of the expression", from));
        }
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        let flags = flags_of(on).zip(flags_of(off)).filter(|(on, off)| on & off == 0 && !letters.ends_with('-'));
        let unknown = || self.error(&format!("unknown extension ?{}", cut(self.rest, 1).0), cut(from, 1).1);
        let ((on, off), rest) = flags.zip(rest.strip_prefix(':')).ok_or_else(unknown)?;
        let off = if letters.contains('u') { off | ASCII } else { off };
        (self.rest, self.flags) = (rest, (self.flags | on) & !off);
        Ok(())
    }

    /// What follows a backslash, other than an anchor or a reference.
    fn escape(&mut self, from: &'a str) -> Result<Member, Fault> {
        if let Some((c, rest)) = octal(self.rest)? {
            self.rest = rest;
            return Ok(Member::One(c));
        }
        let letter = self.next().ok_or_else(|| self.error("bad escape (end of pattern)", from))?;
        let is_ascii = self.ascii_text || self.has(ASCII);
        let members = match letter {
            'd' | 'D' if is_ascii => "0-9",
            'd' | 'D' => r"\d",
            'w' | 'W' if is_ascii => "0-9A-Za-z_",
            'w' | 'W' => r"\p{L}\p{N}_",
            's' | 'S' if self.has(ASCII) => r"\t-\r ",
            's' | 'S' => r"\s\x1c-\x1f",
            'x' => return self.code_point(2, 16, from),
            'u' => return self.code_point(4, 16, from),
            'U' => return self.code_point(8, 16, from),
            'N' if self.take("{") => {
                let named = unicode_names2::character(self.name('}')?);
                return named.map(Member::One).ok_or_else(|| self.error("undefined character name", from));
            }
            // In a class, a short run of digits is octal too.
            '1'..='7' => {
                self.rest = cut(from, 1).1;
                return self.code_point(span(cut(self.rest, 2).0, |c| c.is_digit(8)).0.len(), 8, from);
            }
            _ if !letter.is_ascii_alphanumeric() => return Ok(Member::One(letter)),
            _ => {
                return control(letter)
                    .map(Member::One)
                    .ok_or_else(|| self.error(&format!("bad escape \\{letter}"), from));
            }
        };
        Ok(Member::Class(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn code_point(&mut self, count: usize, radix: u32, from: &'a str) -> Result<Member, Fault> {
        let digits = span(cut(self.rest, count).0, |c| c.is_digit(radix)).0;
        let code = i64::from_str_radix(digits, radix).ok().filter(|&code| digits.len() == count && code <= 0x10_FFFF);
        self.take(digits);
        from_code(code.ok_or_else(|| self.error(&format!("incomplete escape {}", self.since(from)), from))?)
            .map(Member::One)
    }

    fn member(&mut self, class_from: &str) -> Result<Member, Fault> {
        let from = self.rest;
        match self.next().ok_or_else(|| self.error("unterminated character set", class_from))? {
            '\\' => self.escape(from),
            c => Ok(Member::One(c)),
        }
    }

    fn class(&mut self, from: &str) -> Result<String, Fault> {
        let negation = if self.take("^") { "^" } else { "" };
        let mut members = String::new();
        while members.is_empty() || !self.take("]") {
            let (at, first) = (self.rest, self.member(from)?);
            let last = (!self.rest.starts_with("-]") && self.take("-")).then(|| self.member(from)).transpose()?;
            members.push_str(&match (first, last) {
                (Member::Class(class), None) => class,
                (Member::One(c), None) => self.range(c, c),
                (Member::One(first), Some(Member::One(last))) if first <= last => self.range(first, last),
                _ => return Err(self.error(&format!("bad character range {}", self.since(at)), at)),
            });
        }
        Ok(self.bracket(negation, &members))
    }

    /// A range as members of a class, with the other cases that the crate would not add itself.
    fn range(&self, first: char, last: char) -> String {
        let range = first..=last;
        let mut members = format!(r"\x{{{:x}}}-\x{{{:x}}}", u32::from(first), u32::from(last));
        if self.has(IGNORECASE) && self.has(ASCII) {
            let pairs = ('a'..='z').zip('A'..='Z').filter(|(small, big)| range.contains(small) || range.contains(big));
            members.extend(pairs.flat_map(<[char; 2]>::from));
        } else if self.has(IGNORECASE) && "iIıİ".contains(|c| range.contains(&c)) {
            members.push_str("iIıİ");
        }
        members
    }

    fn bracket(&self, negation: &str, members: &str) -> String {
        let class = format!("[{negation}{members}]");
        if self.has(IGNORECASE) && !self.has(ASCII) { format!("(?i:{class})") } else { class }
    }
}
