//! Lists of addresses, read as leniently as CPython 3.11 reads them.

use super::header::encode_word;
use crate::fault::{CELL, Fault, Room};
use crate::library::binary::codec;
use crate::library::scan::{cut, span};

const SPECIALS: &str = "()<>@,:;.\"[]";
const SPACES: &str = " \t\r\n";

/// A name and an address.
type Mailbox = (String, String);

pub(super) fn parse(text: &str, room: Room) -> Result<Vec<Mailbox>, Fault> {
    let (mut reader, mut all) = (Reader { rest: text, comments: vec![] }, vec![]);
    while !reader.rest.is_empty() {
        let before = all.len();
        reader.address(&mut all, 0, room)?;
        if all.len() == before {
            all.push(Mailbox::default());
        }
    }
    Ok(all)
}

/// `formataddr`
pub(super) fn format(name: &str, address: &str) -> Result<String, Fault> {
    codec::encode(address, "ascii", "strict")?;
    Ok(match name {
        "" => address.into(),
        _ if !name.is_ascii() => format!("{} <{address}>", encode_word(name)),
        _ if name.contains(|c| c == '\\' || SPECIALS.contains(c)) => format!("{} <{address}>", in_quotes(name)),
        _ => format!("{name} <{address}>"),
    })
}

fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn ends_atom(c: char) -> bool {
    SPECIALS.contains(c) || SPACES.contains(c)
}

struct Reader<'a> {
    rest: &'a str,
    /// Those of the current address. They stand in for a name.
    comments: Vec<String>,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn advance(&mut self) {
        self.rest = cut(self.rest, 1).1;
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = span(self.rest, test);
        taken
    }

    /// The text up to a closing mark, from after the opening one. Only comments nest.
    fn enclosed(&mut self, close: char) -> String {
        let (mut text, mut rest, mut depth) = (String::new(), self.rest.chars(), 1_usize);
        while depth > 0
            && let Some(c) = rest.next()
        {
            match c {
                '\\' => text.extend(rest.next()),
                '(' if close == ')' => depth += 1,
                _ if c == close || c == '\r' => depth -= 1,
                _ => text.push(c),
            }
        }
        self.rest = rest.as_str();
        text
    }

    fn take_comment(&mut self) -> bool {
        let comment = self.take('(').then(|| self.enclosed(')'));
        comment.map(|comment| self.comments.push(comment)).is_some()
    }

    /// Passes over comments and spaces, and gives the spaces without line ends.
    fn gap(&mut self) -> String {
        let mut spaces = String::new();
        loop {
            spaces += &self.take_while(|c| SPACES.contains(c)).replace(['\r', '\n'], "");
            if !self.take_comment() {
                return spaces;
            }
        }
    }

    /// One mailbox, or a group of them.
    fn address(&mut self, found: &mut Vec<Mailbox>, depth: usize, room: Room) -> Result<(), Fault> {
        room.for_depth(depth).and(room.for_bytes(found.len() * 3 * CELL))?;
        self.comments.clear();
        self.gap();
        let (start, words) = (self.rest, self.words());
        match (self.peek(), words.first()) {
            (Some('.' | '@'), _) => {
                self.rest = start;
                let address = self.bare_address();
                found.push((self.comments.join(" "), address));
            }
            (Some(':'), _) => {
                self.advance();
                while !self.rest.is_empty() {
                    self.gap();
                    if self.take(';') {
                        break;
                    }
                    self.address(found, depth + 1, room)?;
                }
            }
            (Some('<'), _) => {
                let address = self.bracketed_address();
                let comments =
                    if self.comments.is_empty() { String::new() } else { format!(" ({})", self.comments.join(" ")) };
                found.push((words.join(" ") + &comments, address));
            }
            (_, Some(word)) => found.push((self.comments.join(" "), word.clone())),
            (_, None) => self.advance(),
        }
        self.gap();
        self.take(',');
        Ok(())
    }

    fn words(&mut self) -> Vec<String> {
        let mut words = vec![];
        loop {
            self.gap();
            if self.take('"') {
                words.push(self.enclosed('"'));
                continue;
            }
            match self.take_while(|c| c == '.' || !ends_atom(c)) {
                "" => return words,
                word => words.push(word.into()),
            }
        }
    }

    /// `<address>`, without any route before the address.
    fn bracketed_address(&mut self) -> String {
        self.advance();
        loop {
            self.gap();
            if self.rest.is_empty() || self.take('>') {
                return String::new();
            } else if self.take('@') {
                self.gap();
                self.domain();
            } else if !self.take(':') {
                let address = self.bare_address();
                self.advance();
                return address;
            }
        }
    }

    fn bare_address(&mut self) -> String {
        let mut parts = Vec::<String>::new();
        self.gap();
        while let Some(c) = self.peek() {
            if self.take('"') {
                parts.push(in_quotes(&self.enclosed('"')));
            } else if !ends_atom(c) {
                parts.push(self.take_while(|c| !ends_atom(c)).into());
            } else {
                parts.pop_if(|last| last.trim().is_empty());
                if !self.take('.') {
                    break;
                }
                parts.push(".".into());
            }
            parts.extend(Some(self.gap()).filter(|spaces| c != '.' && !spaces.is_empty()));
        }
        if !self.take('@') {
            return parts.concat();
        }
        self.gap();
        Some(self.domain())
            .filter(|domain| !domain.is_empty())
            .map(|domain| format!("{}@{domain}", parts.concat()))
            .unwrap_or_default()
    }

    /// It is empty if a second `@` follows.
    fn domain(&mut self) -> String {
        let mut domain = String::new();
        loop {
            match self.peek() {
                Some(' ' | '\t') => self.advance(),
                Some('(') => _ = self.take_comment(),
                Some('[') => {
                    self.advance();
                    domain += &format!("[{}]", self.enclosed(']'));
                }
                Some('@') => return String::new(),
                Some(c) if c == '.' || !ends_atom(c) => domain += self.take_while(|c| c == '.' || !ends_atom(c)),
                _ => return domain,
            }
        }
    }
}
