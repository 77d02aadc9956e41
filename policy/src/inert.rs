//! Text that is safe to show.

use std::fmt;

use serde::Serialize;

use crate::characters::{spell_all, spell_needless};
use crate::links::Links;

/// Text in which nothing hides or controls a terminal. Only [`inert`], [`visible`] and
/// [`Policy::inert`](crate::Policy::inert) make one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Inert(String);

/// Makes text readable but harmless: links are defanged, and hidden characters are spelled out.
///
/// ```
/// assert_eq!(bactrian_policy::inert("https://drop.example.net/x").as_ref(), "hxxps://drop[.]example[.]net/x");
/// ```
pub fn inert(text: &str) -> Inert {
    Inert::new(text, &Links::default())
}

/// Spells out every invisible or control character but the line feed and the tab, and leaves links as they are.
///
/// For text that the user must judge exactly as it is, such as a command to consent to.
pub fn visible(text: &str) -> Inert {
    Inert(spell_all(text))
}

impl Inert {
    pub(crate) fn new(text: &str, links: &Links) -> Self {
        Self(links.defang(&spell_needless(text)))
    }
}

impl fmt::Display for Inert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl AsRef<str> for Inert {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<Inert> for String {
    fn from(text: Inert) -> Self {
        text.0
    }
}
