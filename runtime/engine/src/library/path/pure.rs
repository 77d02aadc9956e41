//! The module `pathlib`.

use bactrian_graph::module::Path as F;

use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::{Buffer, gather};
use crate::library::error::no_method;
use crate::library::operand::{operands, string};
use crate::library::quote::{quote, quoted};
use crate::library::re::matches_glob;
use crate::library::{Inner, inner};

#[derive(Clone)]
pub(in crate::library) struct PurePath {
    /// `PosixPath` or `PurePosixPath`, which differ only in how they print.
    pub class: &'static str,
    /// The root, then the names with one slash between them. It is empty for `.`.
    text: String,
}

pub(in crate::library) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b] = operands(args, 0);
    let this = || if let Some(Inner::Path(path)) = inner(a) { Ok(path) } else { Err(no_method(a, function)) };
    let other = || PurePath::new("", args.get(1..).unwrap_or_default(), room);
    Ok(match function {
        F::New => PurePath::new("PosixPath", args, room)?.into(),
        F::NewPure => PurePath::new("PurePosixPath", args, room)?.into(),
        F::Joinpath => PurePath::new(this()?.class, args, room)?.into(),
        F::AsPosix => Data::text(this()?.text()),
        F::IsAbsolute => Data::Bool(!this()?.root().is_empty()),
        F::IsRelativeTo => Data::Bool(this()?.relative_to(&other()?).is_ok()),
        F::RelativeTo => this()?.relative_to(&other()?)?.into(),
        F::WithName => this()?.with_name(string(b)?)?.into(),
        F::WithStem => this()?.with_name(&[string(b)?, this()?.stem_and_suffix().1].concat())?.into(),
        F::WithSuffix => match string(b)? {
            suffix if suffix.contains('/') || suffix == "." || !(suffix.is_empty() || suffix.starts_with('.')) => {
                return Err(Fault::value_error(format!("Invalid suffix {}", quoted(suffix))));
            }
            suffix => this()?.with_name(&[this()?.stem_and_suffix().0, suffix].concat())?.into(),
        },
    })
}

/// The slashes at the start of a path that count. POSIX keeps exactly two apart from one.
pub(super) fn root_of(text: &str) -> &'static str {
    match text.len() - text.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    }
}

pub(super) fn names_of(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split('/').filter(|name| !matches!(*name, "" | "."))
}

impl PurePath {
    /// A string, or a path as one.
    pub fn text_of(part: &Data) -> Result<&str, Fault> {
        match inner(part) {
            Some(Inner::Path(path)) => Ok(path.text()),
            _ => string(part).map_err(|_| {
                Fault::type_error(format!("expected str, bytes or os.PathLike object, not {}", part.class()))
            }),
        }
    }

    pub fn new(class: &'static str, parts: &[&Data], room: Room) -> Result<Self, Fault> {
        let parts = parts.iter().map(|part| Self::text_of(part)).collect::<Result<Vec<_>, _>>()?;
        let parts = parts.iter().skip(parts.iter().rposition(|part| part.starts_with('/')).unwrap_or(0));
        let mut text = Buffer::new(room);
        text.push(parts.clone().next().map_or("", |first| root_of(first)))?;
        for (position, name) in parts.flat_map(|part| names_of(part)).enumerate() {
            text.push(if position == 0 { "" } else { "/" })?;
            text.push(name)?;
        }
        Ok(Self { class, text: text.finish() })
    }

    pub fn text(&self) -> &str {
        if self.text.is_empty() { "." } else { &self.text }
    }

    pub fn repr(&self) -> String {
        format!("{}({})", self.class, String::from_iter(quote(self.text())))
    }

    fn root(&self) -> &'static str {
        root_of(&self.text)
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        Some(self.root()).filter(|root| !root.is_empty()).into_iter().chain(names_of(&self.text))
    }

    fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    fn stem_and_suffix(&self) -> (&str, &str) {
        let name = self.name();
        let dot = name.rfind('.').filter(|&dot| dot > 0 && dot + 1 < name.len());
        dot.and_then(|dot| name.split_at_checked(dot)).unwrap_or((name, ""))
    }

    /// What stands before its name.
    fn folder(&self) -> &str {
        self.text.strip_suffix(self.name()).unwrap_or_default()
    }

    fn parent(&self) -> Self {
        let folder = self.folder();
        Self { text: if folder == self.root() { folder } else { folder.trim_end_matches('/') }.into(), ..*self }
    }

    fn with_name(&self, name: &str) -> Result<Self, Fault> {
        if self.name().is_empty() {
            Err(Fault::value_error(format!("{} has an empty name", self.repr())))
        } else if name.contains('/') || matches!(name, "" | ".") {
            Err(Fault::value_error(format!("Invalid name {}", quoted(name))))
        } else {
            Ok(Self { text: [self.folder(), name].concat(), ..*self })
        }
    }

    fn relative_to(&self, other: &Self) -> Result<Self, Fault> {
        let mut names = names_of(&self.text);
        if self.root() == other.root() && names_of(&other.text).all(|name| names.next() == Some(name)) {
            return Ok(Self { text: Vec::from_iter(names).join("/"), ..*self });
        }
        let (path, other) = (quoted(self.text()), quoted(&other.text));
        Err(Fault::value_error(format!(
            "{path} is not in the subpath of {other} OR one path is relative and the other is absolute."
        )))
    }

    /// `path.match(pattern)`, which compares from the end.
    pub fn matches(&self, pattern: &Data, room: Room) -> Result<bool, Fault> {
        let pattern = Self::new("", &[pattern], room)?;
        if pattern.text.is_empty() {
            return Err(Fault::value_error("empty pattern"));
        }
        let (ours, theirs) = (self.parts().count(), pattern.parts().count());
        let mut fits = if pattern.root().is_empty() { theirs <= ours } else { theirs == ours };
        for (part, pattern) in self.parts().rev().zip(pattern.parts().rev()) {
            fits = fits && matches_glob(part, pattern, room)?;
        }
        Ok(fits)
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        Some(match name {
            "name" => Data::text(self.name()),
            "stem" => Data::text(self.stem_and_suffix().0),
            "suffix" => Data::text(self.stem_and_suffix().1),
            "suffixes" if self.name().ends_with('.') => Data::list([]),
            "suffixes" => Data::list(
                self.name().trim_start_matches('.').split('.').skip(1).map(|part| Data::text(format!(".{part}"))),
            ),
            "parent" => self.parent().into(),
            "parts" => Data::tuple(self.parts().map(Data::text)),
            "root" | "anchor" => Data::text(self.root()),
            "drive" => Data::text(""),
            _ => return None,
        })
    }

    /// Together they can be much longer than the path.
    pub fn parents(&self, room: Room) -> Result<Data, Fault> {
        let up = |path: &Self| (!path.name().is_empty()).then(|| path.parent());
        gather(std::iter::successors(up(self), up).map(|path| Ok(path.into())), room).map(Data::tuple)
    }
}

impl From<PurePath> for Data {
    fn from(path: PurePath) -> Self {
        Inner::Path(path).into()
    }
}
