//! `str.format`

use bactrian_graph::Exception;

use super::{convert, take};
use crate::Data;
use crate::fault::Fault;
use crate::library::buffer::Buffer;
use crate::library::error::{raise, unsupported};
use crate::library::repr::repr;
use crate::library::scan::{cut, span};
use crate::library::sequence::index;

/// `positional` is a list, and `named` a dict.
pub(in crate::library) fn template(text: &str, positional: &Data, named: &Data, out: &mut Buffer) -> Result<(), Fault> {
    Fields { positional, named, automatic: 0, manual: false }.fill(text, 0, out)
}

struct Fields<'a> {
    positional: &'a Data,
    named: &'a Data,
    /// How many `{}` have been filled.
    automatic: usize,
    /// Whether a `{0}` has been filled.
    manual: bool,
}

impl Fields<'_> {
    /// `depth` is 1 inside a format spec, which may have fields of its own.
    fn fill(&mut self, mut rest: &str, depth: usize, out: &mut Buffer) -> Result<(), Fault> {
        loop {
            let (plain, after) = span(rest, |c| c != '{' && c != '}');
            out.push(plain)?;
            rest = after;
            let Some(brace) = take(&mut rest, "{}") else { return Ok(()) };
            if let Some(after) = rest.strip_prefix(brace) {
                out.push_char(brace)?;
                rest = after;
            } else if brace == '}' || rest.is_empty() {
                return Err(Fault::value_error(format!("Single '{brace}' encountered in format string")));
            } else {
                rest = self.field(rest, depth, out)?;
            }
        }
    }

    /// Fills the field at the start of `text`, and gives what follows it.
    fn field<'t>(&mut self, text: &'t str, depth: usize, out: &mut Buffer) -> Result<&'t str, Fault> {
        let mut open = 1_usize;
        let closes = |c: char| {
            open = open + usize::from(c == '{') - usize::from(c == '}');
            open == 0
        };
        let (field, after) =
            text.split_once(closes).ok_or_else(|| Fault::value_error("expected '}' before end of string"))?;
        let (head, spec) = field.split_once(':').unwrap_or((field, ""));
        let (name, conversion) = head.split_once('!').map_or((head, None), |(name, how)| (name, Some(how)));
        if name.contains('{') {
            return Err(Fault::value_error("unexpected '{' in field name"));
        }
        let conversion = conversion.map(str::parse).transpose();
        let conversion = conversion.map_err(|_| Fault::value_error("expected ':' after conversion specifier"))?;
        let mut value = self.look_up(name, out)?;
        if let Some(conversion) = conversion {
            value = Data::text(convert(&value, conversion, out)?);
        }
        if depth > 0 && spec.contains('{') {
            return Err(Fault::value_error("Max string recursion exceeded"));
        }
        let mut filled = Buffer::new(out.room);
        self.fill(spec, depth + 1, &mut filled)?;
        let spec = filled.finish();
        out.spend(spec.len())?;
        super::value(&value, &spec, out).map(|()| after)
    }

    fn look_up(&mut self, name: &str, out: &mut Buffer) -> Result<Data, Fault> {
        let (first, mut path) = span(name, |c| c != '.' && c != '[');
        let key = if first.is_empty() { Data::count(self.automatic) } else { key_of(first) };
        self.automatic += usize::from(first.is_empty());
        self.manual |= !first.is_empty() && matches!(key, Data::Int(_));
        if self.manual && self.automatic > 0 {
            return Err(Fault::value_error("cannot switch between automatic and manual field numbering"));
        }
        let mut value = item(if matches!(key, Data::Int(_)) { self.positional } else { self.named }, &key, out)?;
        while !path.is_empty() {
            let (mark, rest) = cut(path, 1);
            if mark == "." {
                let (name, after) = span(rest, |c| c != '.' && c != '[');
                (value, path) = (field_of(&value, name, out)?, after);
                continue;
            }
            let inside = rest.split_once(']').filter(|(key, _)| mark == "[" && !key.is_empty());
            let (key, after) = inside.ok_or_else(|| Fault::value_error("Missing ']' in format string"))?;
            (value, path) = (item(&value, &key_of(key), out)?, after);
        }
        Ok(value)
    }
}

fn key_of(text: &str) -> Data {
    text.parse().ok().filter(|_| !text.starts_with(['+', '-'])).map_or_else(|| Data::text(text), Data::Int)
}

/// `{0.name}`. An instance of a plan's class is a dict.
fn field_of(value: &Data, name: &str, out: &Buffer) -> Result<Data, Fault> {
    let found = match value {
        Data::Dict(record) => record.find(&Data::text(name)).cloned(),
        _ => value.as_object().map(|object| object.attribute(name, out.room)).transpose()?.flatten(),
    };
    found.ok_or_else(|| unsupported("this attribute in `str.format`", "use an f-string"))
}

fn item(container: &Data, key: &Data, out: &mut Buffer) -> Result<Data, Fault> {
    match (container, key) {
        (Data::Dict(dict), _) => match dict.find(key) {
            Some(value) => Ok(value.clone()),
            None => Err(raise(Exception::KeyError, repr(key, out.room)?)),
        },
        (Data::List(list) | Data::Tuple(list), Data::Int(position)) => usize::try_from(*position)
            .ok()
            .and_then(|position| list.at(position).cloned())
            .ok_or_else(|| raise(Exception::IndexError, format!("Replacement index {position} out of range"))),
        _ => out.spend(container.size()).and_then(|()| index(container, key)),
    }
}
