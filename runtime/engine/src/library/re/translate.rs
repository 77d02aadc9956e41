//! From Python's syntax for patterns to the engine's. No character passes through as it is, so the engine's own
//! syntax can never give a pattern a meaning that CPython would not.

use std::ops::RangeInclusive;

use super::{ASCII, Anchor, DOTALL, FLAGS, IGNORECASE, MULTILINE, Pattern, VERBOSE, control, error, octal};
use crate::fault::Fault;
use crate::library::error::unsupported;
use crate::library::scan::{cut, span};
use crate::library::unicode::from_code;

const MAX_NESTING: usize = 20;
const MAX_GROUPS: usize = 100;

/// What a search must know about a pattern.
#[derive(Default)]
pub(super) struct PatternShape {
    /// With those that the pattern sets at its start.
    pub flags: i64,
    /// The engine's number for each of the pattern's groups, from the first.
    pub groups: Vec<usize>,
    pub names: Vec<(String, usize)>,
    /// `$` also holds before a final newline. The engine cannot look ahead, so one of these groups takes that
    /// newline, and the search gives it back.
    pub final_newlines: Vec<usize>,
    /// The empty groups at which a match really starts and ends. The engine reads what a lookbehind at the start of
    /// the pattern or a lookahead at its end asks for, and the search gives that back.
    pub true_start: Option<usize>,
    pub true_end: Option<usize>,
    /// Whether anything follows a `$`, and would miss the newline that it took.
    pub goes_on_after_end: bool,
    /// Whether an empty match can win over a longer one in the same place.
    pub may_prefer_empty: bool,
    /// Whether one search after another can read the same text. That takes an endless repeat which a match can go
    /// round, or whose turns are longer than one character.
    pub may_read_again: bool,
    pub has_unicode_boundary: bool,
    pub named_beyond_ascii: Vec<RangeInclusive<char>>,
}

pub(super) fn translate(pattern: &Pattern, anchor: Anchor, ascii_text: bool) -> Result<(String, PatternShape), Fault> {
    let (rest, flags) = (pattern.source.as_str(), pattern.flags);
    let mut translator =
        Translator { rest, flags, anchor, ascii_text, out: String::new(), shape: PatternShape::default() };
    while let Some((letters, rest)) = translator.rest.strip_prefix("(?").and_then(|rest| rest.split_once(')'))
        && let Some(flags) = flags_of(letters).filter(|_| !letters.is_empty())
    {
        (translator.rest, translator.flags) = (rest, translator.flags | flags);
    }
    translator.alternatives(0)?;
    let Translator { rest: "", flags, out, shape, .. } = translator else {
        return Err(error("unbalanced parenthesis"));
    };
    let source = match anchor {
        Anchor::Nowhere => out,
        Anchor::Start => format!(r"\A(?:{out})"),
        Anchor::Both => format!(r"\A(?:{out})\z"),
    };
    Ok((source, PatternShape { flags, ..shape }))
}

fn flags_of(letters: &str) -> Option<i64> {
    let flag = |letter| FLAGS.iter().find(|flag| flag.1 == letter).map(|flag| flag.0);
    letters.chars().filter(|&letter| letter != 'u').try_fold(0, |flags, letter| Some(flags | flag(letter)?))
}

/// What is known of a part of a pattern.
#[derive(Clone, Copy, Default)]
struct Part {
    may_be_empty: bool,
    /// Whether it may end with `$`.
    may_end: bool,
    /// Whether it is a bare anchor, which cannot be repeated.
    is_anchor: bool,
    is_group: bool,
    /// Whether it has a repeat with no upper count.
    is_endless: bool,
}

/// What an escape or a member of a class stands for.
enum Member {
    One(char),
    /// A class, in the engine's syntax.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    flags: i64,
    anchor: Anchor,
    ascii_text: bool,
    out: String,
    shape: PatternShape,
}

impl Translator<'_> {
    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self, missing: &str) -> Result<char, Fault> {
        let mut rest = self.rest.chars();
        let next = rest.next().ok_or_else(|| error(missing))?;
        self.rest = rest.as_str();
        Ok(next)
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

    fn alternatives(&mut self, depth: usize) -> Result<Part, Fault> {
        let mut all = self.sequence(depth)?;
        while self.take("|") {
            self.shape.may_prefer_empty |= all.may_be_empty;
            self.out.push('|');
            let other = self.sequence(depth)?;
            if depth == 0 && self.shape.true_start.or(self.shape.true_end).is_some() {
                return Err(no_looking());
            }
            all.may_be_empty |= other.may_be_empty;
            all.may_end |= other.may_end;
            self.shape.may_read_again |= all.is_endless || other.is_endless;
        }
        Ok(all)
    }

    fn sequence(&mut self, depth: usize) -> Result<Part, Fault> {
        let mut all = Part { may_be_empty: true, ..Part::default() };
        self.skip_comments();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if self.count().is_some() {
                return Err(error("nothing to repeat"));
            }
            let atom = self.atom(depth)?;
            let part = self.repeated(atom)?;
            self.shape.goes_on_after_end |= all.may_end;
            all.may_be_empty &= part.may_be_empty;
            all.may_end = part.may_end;
            all.is_endless |= part.is_endless;
        }
        Ok(all)
    }

    /// Takes a quantifier, as the least and the most turns. Braces that make no quantifier are plain text.
    fn count(&mut self) -> Option<(u32, Option<u32>)> {
        let simple = [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))];
        if let Some((_, count)) = simple.into_iter().find(|(mark, _)| self.take(mark)) {
            return Some(count);
        }
        let (inside, rest) = self.rest.strip_prefix('{')?.split_once('}').filter(|(inside, _)| !inside.is_empty())?;
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        if !least.chars().chain(most.chars()).all(|c| c.is_ascii_digit()) {
            return None;
        }
        self.rest = rest;
        let number = |digits: &str| (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX));
        Some((number(least).unwrap_or(0), number(most)))
    }

    fn repeated(&mut self, atom: Part) -> Result<Part, Fault> {
        self.skip_comments();
        let Some((least, most)) = self.count() else { return Ok(atom) };
        if atom.is_anchor {
            return Err(error("nothing to repeat"));
        }
        if most.is_some_and(|most| most < least) {
            return Err(error("min repeat greater than max repeat"));
        }
        if most.is_none_or(|most| most > 1) {
            if atom.may_be_empty {
                return Err(unsupported("repeating a group that can match nothing", "write `+` for `*` inside it"));
            }
            self.shape.goes_on_after_end |= atom.may_end;
        }
        self.shape.may_read_again |= atom.is_endless || (atom.is_group && most.is_none());
        self.out.push_str(&format!("{{{least},{}}}", most.map(|most| most.to_string()).unwrap_or_default()));
        if self.take("?") {
            self.shape.may_prefer_empty = true;
            self.out.push('?');
        } else if self.take("+") {
            return Err(unsupported("possessive quantifiers", "leave the second `+` out"));
        }
        self.skip_comments();
        Ok(Part { may_be_empty: atom.may_be_empty || least == 0, is_endless: most.is_none(), ..atom })
    }

    fn atom(&mut self, depth: usize) -> Result<Part, Fault> {
        let anchor = Part { may_be_empty: true, is_anchor: true, ..Part::default() };
        let (text, part) = match self.next("unexpected end of pattern")? {
            '(' if self.out.is_empty() && self.anchor == Anchor::Nowhere && self.take("?<=") => {
                return self.lookbehind().map(|()| anchor);
            }
            '(' if depth == 0 && self.anchor != Anchor::Both && self.take("?=") => {
                return self.lookahead().map(|()| anchor);
            }
            '(' => return self.group(depth + 1),
            '[' => (self.class()?, Part::default()),
            '.' => (if self.has(DOTALL) { "(?s:.)" } else { "." }.into(), Part::default()),
            '^' => (if self.has(MULTILINE) { "(?m:^)" } else { r"\A" }.into(), anchor),
            '$' if self.has(MULTILINE) => ("(?m:$)".into(), anchor),
            '$' if self.anchor == Anchor::Both => (r"\z".into(), Part { may_end: true, ..anchor }),
            '$' => {
                self.shape.final_newlines.push(self.next_group());
                (r"(\n)?\z".into(), Part { may_end: true, ..anchor })
            }
            '\\' if self.take("A") => (r"\A".into(), anchor),
            '\\' if self.take("Z") => (r"\z".into(), anchor),
            '\\' if self.take("B") => return Err(unsupported("`\\B`", "match the character beside it with `\\w`")),
            '\\' if self.take("b") => {
                let is_ascii = self.ascii_text || self.has(ASCII);
                self.shape.has_unicode_boundary |= !is_ascii;
                (if is_ascii { r"(?-u:\b)" } else { r"\b" }.into(), anchor)
            }
            c => match if c == '\\' { self.escape()? } else { Member::One(c) } {
                Member::Class(class) => (class, Part::default()),
                Member::One(c) => {
                    let members = self.range(c, c);
                    (self.bracket("", &members), Part::default())
                }
            },
        };
        self.out.push_str(&text);
        Ok(part)
    }

    fn next_group(&self) -> usize {
        let PatternShape { groups, final_newlines, true_start, true_end, .. } = &self.shape;
        groups.len() + final_newlines.len() + true_start.iter().chain(true_end).count() + 1
    }

    fn lookbehind(&mut self) -> Result<(), Fault> {
        let is_one_character = !self.rest.starts_with(['(', ')', '|', '*', '+', '?']) && !self.atom(1)?.is_anchor;
        if !is_one_character || !self.take(")") {
            return Err(no_looking());
        }
        self.shape.true_start = Some(self.next_group());
        self.out.push_str("()");
        Ok(())
    }

    fn lookahead(&mut self) -> Result<(), Fault> {
        self.shape.true_end = Some(self.next_group());
        self.out.push_str("()(?:");
        // The match ends in one place whichever way the lookahead holds.
        let may_prefer_empty = self.shape.may_prefer_empty;
        self.shape.may_read_again |= self.alternatives(1)?.is_endless;
        self.shape.may_prefer_empty = may_prefer_empty;
        self.out.push(')');
        if self.take(")") && self.rest.is_empty() { Ok(()) } else { Err(no_looking()) }
    }

    fn group(&mut self, depth: usize) -> Result<Part, Fault> {
        if depth > MAX_NESTING || self.next_group() > MAX_GROUPS {
            let what = format!("more than {MAX_GROUPS} groups, or groups more than {MAX_NESTING} deep");
            return Err(unsupported(&what, "use several patterns"));
        }
        let outer = self.flags;
        if self.take("?P<") {
            self.name()?;
        } else if self.take("?") {
            self.extension()?;
            self.out.push_str("(?:");
        } else {
            self.open_capture();
        }
        let inside = self.alternatives(depth)?;
        if !self.take(")") {
            return Err(error("missing ), unterminated subpattern"));
        }
        self.out.push(')');
        self.flags = outer;
        Ok(Part { is_group: true, ..inside })
    }

    fn open_capture(&mut self) {
        self.shape.groups.push(self.next_group());
        self.out.push('(');
    }

    fn name(&mut self) -> Result<(), Fault> {
        let (name, rest) = self.rest.split_once('>').ok_or_else(|| error("missing >, unterminated name"))?;
        if !name.starts_with(|c: char| !c.is_numeric()) || name.contains(|c: char| !c.is_alphanumeric() && c != '_') {
            return Err(error("bad character in group name"));
        }
        if self.shape.names.iter().any(|named| named.0 == name) {
            return Err(error("redefinition of group name"));
        }
        self.open_capture();
        self.shape.names.push((name.into(), self.shape.groups.len()));
        self.rest = rest;
        Ok(())
    }

    /// What follows `(?`: only flags and a colon.
    fn extension(&mut self) -> Result<(), Fault> {
        if ["=", "!", "<=", "<!"].iter().any(|mark| self.take(mark)) {
            return Err(no_looking());
        }
        if ["P=", "(", ">"].iter().any(|mark| self.take(mark)) {
            return Err(no_references());
        }
        let (letters, rest) = self.rest.split_once(':').ok_or_else(|| error("unknown extension"))?;
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        let flags = flags_of(on).zip(flags_of(off)).filter(|(on, off)| on & off == 0 && !letters.ends_with('-'));
        let (on, off) = flags.ok_or_else(|| error("unknown extension"))?;
        if letters.contains('u') {
            return Err(unsupported("the flag `u` on a group", "leave it out"));
        }
        (self.rest, self.flags) = (rest, (self.flags | on) & !off);
        Ok(())
    }

    /// What follows a backslash, other than an anchor.
    fn escape(&mut self) -> Result<Member, Fault> {
        if let Some((c, rest)) = octal(self.rest)? {
            self.rest = rest;
            return Ok(Member::One(c));
        }
        let letter = self.next("bad escape (end of pattern)")?;
        let is_ascii = self.ascii_text || self.has(ASCII);
        let members = match letter {
            'd' | 'D' if is_ascii => "0-9",
            'd' | 'D' => r"\d",
            'w' | 'W' if is_ascii => "0-9A-Za-z_",
            'w' | 'W' => r"\p{L}\p{N}_",
            's' | 'S' if self.has(ASCII) => r"\t-\r ",
            's' | 'S' => r"\s\x1c-\x1f",
            'x' => return self.code_point(2),
            'u' => return self.code_point(4),
            'U' => return self.code_point(8),
            'N' => return Err(unsupported("`\\N{…}` in a pattern", "write the character itself")),
            '1'..='9' => return Err(no_references()),
            _ if !letter.is_ascii_alphabetic() => return Ok(Member::One(letter)),
            _ => return control(letter).map(Member::One).ok_or_else(|| error(format!("bad escape \\{letter}"))),
        };
        Ok(Member::Class(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn code_point(&mut self, count: usize) -> Result<Member, Fault> {
        let (digits, rest) = cut(self.rest, count);
        let is_hex = digits.len() == count && digits.chars().all(|c| c.is_ascii_hexdigit());
        let code = i64::from_str_radix(digits, 16).ok().filter(|&code| is_hex && code <= 0x10_FFFF);
        self.rest = rest;
        from_code(code.ok_or_else(|| error("incomplete escape"))?).map(Member::One)
    }

    fn member(&mut self) -> Result<Member, Fault> {
        match self.next("unterminated character set")? {
            '\\' => self.escape(),
            c => Ok(Member::One(c)),
        }
    }

    fn class(&mut self) -> Result<String, Fault> {
        let negation = if self.take("^") { "^" } else { "" };
        let mut members = String::new();
        while members.is_empty() || !self.take("]") {
            let first = self.member()?;
            let last = (!self.rest.starts_with("-]") && self.take("-")).then(|| self.member()).transpose()?;
            members.push_str(&match (first, last) {
                (Member::Class(class), None) => class,
                (Member::One(c), None) => self.range(c, c),
                (Member::One(first), Some(Member::One(last))) if first <= last => self.range(first, last),
                _ => return Err(error("bad character range")),
            });
        }
        Ok(self.bracket(negation, &members))
    }

    /// A range as members of a class, with the other cases that the engine would not add itself.
    fn range(&mut self, first: char, last: char) -> String {
        let range = first..=last;
        let mut members = format!(r"\x{{{:x}}}-\x{{{:x}}}", u32::from(first), u32::from(last));
        if self.has(IGNORECASE) && self.has(ASCII) {
            let pairs = ('a'..='z').zip('A'..='Z').filter(|(small, big)| range.contains(small) || range.contains(big));
            members.extend(pairs.flat_map(<[char; 2]>::from));
        } else if self.has(IGNORECASE) && "iIıİ".contains(|c| range.contains(&c)) {
            members.push_str("iIıİ");
        }
        if !last.is_ascii() {
            self.shape.named_beyond_ascii.push(range);
        }
        members
    }

    fn bracket(&self, negation: &str, members: &str) -> String {
        let class = format!("[{negation}{members}]");
        if self.has(IGNORECASE) && !self.has(ASCII) { format!("(?i:{class})") } else { class }
    }
}

fn no_looking() -> Fault {
    unsupported("this lookahead or lookbehind", "match the context too, and take a group")
}

fn no_references() -> Fault {
    unsupported("backreferences, conditional groups or atomic groups", "compare the groups in the plan")
}
