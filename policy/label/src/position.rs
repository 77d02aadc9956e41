//! Paths into a value.

/// One step of a path into a value.
#[derive(Clone, Debug, PartialEq)]
pub enum PathStep {
    /// `.name`
    Field(String),
    /// `[0]`
    Index(usize),
    /// `[*]`
    Each,
}

/// Where a child stands in its container.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    /// In a record.
    Key(&'a str),
    /// In a list.
    Index(usize),
}

impl Position<'_> {
    /// The rest of `path`, if its first step leads here.
    pub fn follow(self, path: &[PathStep]) -> Option<&[PathStep]> {
        let (first, rest) = path.split_first()?;
        let leads_here = match (first, self) {
            (PathStep::Each, _) => true,
            (PathStep::Field(name), Self::Key(key)) => name == key,
            (PathStep::Index(wanted), Self::Index(index)) => *wanted == index,
            _ => false,
        };
        leads_here.then_some(rest)
    }

    /// Like `follow`, but a path that has arrived covers everything below it.
    pub fn descend(self, path: &[PathStep]) -> Option<&[PathStep]> {
        if path.is_empty() { Some(path) } else { self.follow(path) }
    }
}
