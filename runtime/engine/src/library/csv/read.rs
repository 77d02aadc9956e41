//! Reading CSV. The `csv` crate skips blank lines and mends stray quotes in its own way, so it would give other rows.

use super::dialect::{Dialect, Quoting};
use super::error;
use crate::Data;
use crate::fault::{CELL, Fault, Room};
use crate::library::buffer::gather;
use crate::library::number::to_float;
use crate::library::operand::{items, string};

/// Where in a record the next character falls.
#[derive(Clone, Copy, PartialEq)]
enum State {
    RecordStart,
    FieldStart,
    Plain,
    /// After the escape character in a plain field.
    Escaped,
    /// In a plain field that goes on past an escaped line end.
    Continued,
    Quoted,
    QuotedEscaped,
    /// After a quote in a quoted field, which ends the field unless another follows.
    AfterQuote,
    RecordEnd,
}

pub(super) struct Records<'a> {
    lines: Box<dyn Iterator<Item = Data> + 'a>,
    dialect: Dialect,
    lines_read: usize,
    fields: Vec<Data>,
    field: String,
    was_quoted: bool,
}

impl<'a> Records<'a> {
    pub fn new(lines: &'a Data, dialect: &Data) -> Result<Self, Fault> {
        let (lines, dialect) = (items(lines)?, Dialect::of(dialect)?);
        Ok(Self { lines, dialect, lines_read: 0, fields: vec![], field: String::new(), was_quoted: false })
    }

    pub fn next_record(&mut self, room: Room) -> Result<Option<Vec<Data>>, Fault> {
        let mut state = State::RecordStart;
        while let Some(line) = self.lines.next() {
            self.lines_read += 1;
            let not_text = |_| error(format!("iterator should return strings, not {}", line.class()));
            for c in string(&line).map_err(not_text)?.chars().map(Some).chain([None]) {
                state = self.advance(state, c, room)?;
            }
            if state == State::RecordStart {
                return Ok(Some(self.take_fields()));
            }
        }
        if self.field.is_empty() && state != State::Quoted {
            return Ok(None);
        }
        if self.dialect.is_strict {
            return Err(error("unexpected end of data"));
        }
        self.end_field(room).map(|()| Some(self.take_fields()))
    }

    fn take_fields(&mut self) -> Vec<Data> {
        let width = self.fields.len();
        std::mem::replace(&mut self.fields, Vec::with_capacity(width))
    }

    fn end_field(&mut self, room: Room) -> Result<(), Fault> {
        room.for_items(self.fields.len())?;
        let text = Data::text(self.field.as_str());
        let is_number = self.dialect.quoting == Quoting::NonNumeric && !self.was_quoted && !self.field.is_empty();
        self.fields.push(if is_number { to_float(&text)? } else { text });
        self.field.clear();
        self.was_quoted = false;
        Ok(())
    }

    /// Takes a character, or `None` at the end of each line.
    #[inline]
    fn advance(&mut self, state: State, next: Option<char>, room: Room) -> Result<State, Fault> {
        use State::{AfterQuote, Continued, Escaped, FieldStart, Plain, Quoted, QuotedEscaped, RecordEnd, RecordStart};

        let Dialect { delimiter, quote, escape, quoting, .. } = self.dialect;
        let Some(c) = next else {
            return Ok(match state {
                RecordStart | RecordEnd => RecordStart,
                Quoted | Continued => state,
                Escaped => self.keep('\n', Plain),
                QuotedEscaped => self.keep('\n', Quoted),
                FieldStart | Plain | AfterQuote => self.end_field(room).map(|()| RecordStart)?,
            });
        };
        let (is_quote, is_line_end) = (next == quote && quoting != Quoting::None, matches!(c, '\r' | '\n'));
        Ok(match state {
            RecordStart | RecordEnd if is_line_end => RecordEnd,
            RecordEnd => {
                return Err(error("new-line character seen in unquoted field; give `io.StringIO` `newline=\"\"`"));
            }
            Escaped => self.keep(c, if is_line_end { Continued } else { Plain }),
            QuotedEscaped => self.keep(c, Quoted),
            Quoted if next == escape => QuotedEscaped,
            Quoted if is_quote && self.dialect.doubles_quotes => AfterQuote,
            Quoted if is_quote => Plain,
            Quoted => self.keep(c, Quoted),
            AfterQuote if is_quote => self.keep(c, Quoted),
            _ if is_line_end => self.end_field(room).map(|()| RecordEnd)?,
            RecordStart | FieldStart if is_quote => {
                self.was_quoted = true;
                Quoted
            }
            RecordStart | FieldStart | Plain | Continued if next == escape => Escaped,
            RecordStart | FieldStart if c == ' ' && self.dialect.skips_spaces => FieldStart,
            _ if c == delimiter => self.end_field(room).map(|()| FieldStart)?,
            AfterQuote if self.dialect.is_strict => {
                return Err(error(format!("'{delimiter}' expected after '{}'", quote.unwrap_or_default())));
            }
            Continued => self.keep(c, Continued),
            _ => self.keep(c, Plain),
        })
    }

    fn keep(&mut self, c: char, next: State) -> State {
        self.field.push(c);
        next
    }
}

/// `csv.reader`
pub(super) fn rows(mut records: Records, room: Room) -> Result<Data, Fault> {
    let rows = std::iter::from_fn(|| records.next_record(room).transpose());
    gather(rows.map(|row| row.map(Data::list)), room).map(Data::list)
}

/// `csv.DictReader`. Cells beyond the names go under `rest`, and names beyond the cells get `missing`.
pub(super) fn dicts(
    mut records: Records,
    names: Option<Vec<Data>>,
    rest: &Data,
    missing: &Data,
    room: Room,
) -> Result<Data, Fault> {
    let names = match names {
        Some(names) => names,
        None => records.next_record(room)?.unwrap_or_default(),
    };
    room.for_bytes(names.len().saturating_mul(CELL + missing.size()))?;
    let rows = std::iter::from_fn(|| records.next_record(room).transpose());
    let mut previous = None;
    let dicts = rows.filter(|row| !row.as_ref().is_ok_and(Vec::is_empty)).map(|row| {
        let mut row = row?;
        let extra = (row.len() > names.len()).then(|| (rest.clone(), Data::list(row.split_off(names.len()))));
        let cells = row.into_iter().chain(std::iter::repeat_with(|| missing.clone()));
        let dict = Data::dict_beside(previous.as_ref(), names.iter().cloned().zip(cells).chain(extra))?;
        Ok(previous.insert(dict).clone())
    });
    gather(dicts, room).map(Data::list)
}

/// A reader's `line_num` before any row has been taken, and after each. A `DictReader` has `names`, which may be `None`.
pub(super) fn line_numbers(mut records: Records, names: Option<&Data>, room: Room) -> Result<Data, Fault> {
    let (mut numbers, mut is_header) = (vec![Data::Int(0)], matches!(names, Some(Data::None)));
    while let Some(row) = records.next_record(room)? {
        if !(std::mem::take(&mut is_header) || names.is_some() && row.is_empty()) {
            room.for_items(numbers.len())?;
            numbers.push(Data::count(records.lines_read));
        }
    }
    Ok(Data::list(numbers))
}
