//! What the file system says of a path, and the patterns that a contract tests it with.

pub(crate) mod sql;

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

use self::sql::Engine;

/// How well a call's arguments match an override.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// Only some items of a list match, the match ignores case, or only a link's name matches. The stricter of the two
    /// readings applies.
    Partly,
    Fully,
}

/// What a file is, where no glob could tell. In a contract's `when`, these are `is:hidden` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileKind {
    /// A part of its path starts with a dot. For a file in the project, the project's own path does not count.
    Hidden,
    /// It has permission to be run.
    Executable,
    /// It holds a saved plan.
    Plan,
}

/// One name of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileName {
    /// An absolute path.
    pub path: String,
    /// What it is under that name.
    pub kinds: Vec<FileKind>,
}

/// Where a path in an argument leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct ResolvedPath {
    /// The name with no `..` and no symbolic link, which is the one that is sent.
    pub real: FileName,
    /// The name at each symbolic link on the way. The first is the one that the plan gave.
    pub links: Vec<FileName>,
}

/// Most paths have nothing to add to their text.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Plain(String),
    Full { real: FileName, links: Vec<FileName> },
}

impl From<String> for ResolvedPath {
    fn from(path: String) -> Self {
        Self { real: FileName { path, kinds: Vec::new() }, links: Vec::new() }
    }
}

impl From<Stored> for ResolvedPath {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Plain(path) => path.into(),
            Stored::Full { real, links } => Self { real, links },
        }
    }
}

impl From<ResolvedPath> for Stored {
    fn from(ResolvedPath { real, links }: ResolvedPath) -> Self {
        if real.kinds.is_empty() && links.is_empty() { Self::Plain(real.path) } else { Self::Full { real, links } }
    }
}

/// The patterns that one argument is tested with.
#[derive(Clone, Debug)]
pub struct Patterns {
    exact: LazyGlobs,
    /// Globs that ignore case would each become a regular expression, where most of these are looked up by hash.
    lower_case: LazyGlobs,
    pub(crate) kinds: Vec<FileKind>,
    /// SQL matches if it only reads in one of these.
    engines: Vec<Engine>,
}

/// Globs that are compiled at their first use, since a ready contract has hundreds and most tools are never called.
#[derive(Clone, Debug)]
struct LazyGlobs {
    globs: Vec<Glob>,
    set: OnceLock<Option<GlobSet>>,
}

impl LazyGlobs {
    fn new(globs: impl Iterator<Item = String>, is_path: bool) -> Result<Self, String> {
        let globs: Result<_, _> =
            globs.map(|glob| GlobBuilder::new(&glob).literal_separator(is_path).build()).collect();
        Ok(Self { globs: globs.map_err(|error| error.to_string())?, set: OnceLock::new() })
    }

    /// `None` if the globs are too large to compile.
    fn is_match(&self, text: &str) -> Option<bool> {
        Some(self.set.get_or_init(|| GlobSet::new(&self.globs).ok()).as_ref()?.is_match(text))
    }
}

impl Patterns {
    /// Patterns for a path, read much as in `.gitignore`: a relative glob matches in any folder, and `*` stops at a
    /// slash. One that starts with `is:` names a [`FileKind`].
    pub fn for_path(patterns: &[String]) -> Result<Self, String> {
        let (mut globs, mut kinds) = (Vec::new(), Vec::new());
        for pattern in patterns {
            if let Some(kind) = pattern.strip_prefix("is:") {
                let unknown = |_| format!("`{pattern}` is not `is:hidden`, `is:executable` or `is:plan`");
                kinds.push(serde_json::from_value(kind.into()).map_err(unknown)?);
                continue;
            }
            let glob = if pattern.starts_with('/') { pattern.clone() } else { format!("**/{pattern}") };
            if let Some(folder) = glob.strip_suffix("/**") {
                globs.push(folder.to_owned());
            }
            globs.push(glob);
        }
        Ok(Self { kinds, ..Self::new(&globs, true)? })
    }

    /// Globs for any other text, in which `*` matches anything. One such as `is:sqlite-read` names an [`Engine`].
    pub(crate) fn for_text(patterns: &[String]) -> Result<Self, String> {
        let (mut globs, mut engines) = (Vec::new(), Vec::new());
        for pattern in patterns {
            match Engine::of_pattern(pattern) {
                Some(engine) => engines.push(engine),
                None => globs.push(pattern.clone()),
            }
        }
        Ok(Self { engines, ..Self::new(&globs, false)? })
    }

    fn new(globs: &[String], is_path: bool) -> Result<Self, String> {
        let exact = LazyGlobs::new(globs.iter().cloned(), is_path)?;
        let lower_case = LazyGlobs::new(globs.iter().map(|glob| glob.to_ascii_lowercase()), is_path)?;
        Ok(Self { exact, lower_case, kinds: Vec::new(), engines: Vec::new() })
    }

    /// Whether any name of the file matches, in any case.
    pub fn may_match(&self, path: &ResolvedPath) -> bool {
        self.match_path(path) != Match::No
    }

    pub(crate) fn match_text(&self, text: &str) -> Match {
        if self.exact.is_match(text) == Some(true) || self.engines.iter().any(|engine| engine.only_reads(text)) {
            Match::Fully
        } else if self.lower_case.is_match(&text.to_ascii_lowercase()) != Some(false) {
            Match::Partly
        } else {
            Match::No
        }
    }

    pub(crate) fn match_name(&self, name: &FileName) -> Match {
        if name.kinds.iter().any(|kind| self.kinds.contains(kind)) { Match::Fully } else { self.match_text(&name.path) }
    }

    /// A link's name counts too: with `.bashrc -> shell.txt`, what is written to `shell.txt` still runs at login. It
    /// matches only partly, so that a link from `public/a` to a secret cannot loosen a rule.
    pub(crate) fn match_path(&self, path: &ResolvedPath) -> Match {
        match self.match_name(&path.real) {
            Match::No if path.links.iter().any(|link| self.match_name(link) != Match::No) => Match::Partly,
            real => real,
        }
    }
}
