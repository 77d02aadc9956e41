//! Types as Python annotations.

use std::fmt;

use super::{Kind, Type};

impl Type {
    /// Reads an annotation in the table of library functions.
    pub(crate) fn parse(annotation: &'static str) -> Self {
        Self::all(split(annotation, '|').into_iter().map(|member| {
            let (class, inner) =
                member.strip_suffix(']').and_then(|open| open.split_once('[')).unwrap_or((member, "Any"));
            let inner = split(inner, ',');
            let nth = |n: usize| inner.get(n).map_or_else(Self::any, |text| Self::parse(text));
            match class {
                "Any" => Self::any(),
                "list" => nth(0).list(),
                "set" => Kind::Set(nth(0)).into(),
                "dict" => Kind::Dict(nth(0), nth(1)).into(),
                "tuple" if class == member || inner.last() == Some(&"...") => Kind::Row(nth(0)).into(),
                "tuple" => Self::tuple((0..inner.len()).map(nth).collect()),
                _ => Self::plain(class),
            }
        }))
    }

    /// The annotation, with at most `fields` fields of records spelled out.
    pub(crate) fn written(&self, fields: &mut usize) -> String {
        if self.kinds().is_empty() {
            return "Any".to_owned();
        }
        self.kinds().iter().map(|kind| kind.written(fields)).collect::<Vec<_>>().join(" | ")
    }
}

impl Kind {
    fn written(&self, fields: &mut usize) -> String {
        let quoted = |text: &String| serde_json::json!(text).to_string();
        match self {
            Self::Any | Self::Plain(_) => self.class().to_owned(),
            Self::Choice(options) => format!("Literal[{}]", options.iter().map(quoted).collect::<Vec<_>>().join(", ")),
            Self::List(item) | Self::Set(item) => format!("{}[{}]", self.class(), item.written(fields)),
            Self::Dict(key, value) => format!("dict[{}, {}]", key.written(fields), value.written(fields)),
            Self::Row(item) => format!("tuple[{}, ...]", item.written(fields)),
            Self::Tuple(items) if items.is_empty() => "tuple[()]".to_owned(),
            Self::Tuple(items) => {
                format!("tuple[{}]", items.iter().map(|item| item.written(fields)).collect::<Vec<_>>().join(", "))
            }
            Self::Record(record) if record.fields.len() > *fields => "dict".to_owned(),
            Self::Record(record) => {
                *fields -= record.fields.len();
                let each = record.fields.iter().map(|(name, field)| match field.ty.written(fields) {
                    ty if field.required => format!("{}: {ty}", quoted(name)),
                    ty => format!("{}: NotRequired[{ty}]", quoted(name)),
                });
                format!("TypedDict[{{{}}}]", each.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Splits at the separators outside brackets.
fn split(text: &'static str, separator: char) -> Vec<&'static str> {
    let mut depth = 0;
    let at_top = |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == separator && depth == 0
    };
    text.split(at_top).map(str::trim).collect()
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
