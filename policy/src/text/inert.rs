//! Text that is safe to show.

use serde::{Serialize, Serializer};

use super::characters::{spell_all, spell_needless};
use super::names::AllowedHosts;

/// Text in which nothing hides or controls a terminal. Only [`inert`], [`visible`] and
/// [`Policy::inert`](crate::Policy::inert) make one.
#[derive(Clone, Debug, Eq, derive_more::Display)]
#[display("{}", self.text)]
pub struct Inert {
    text: String,
    /// The text with its links whole, if that differs.
    with_links: Option<Box<str>>,
}

/// Makes text readable but harmless: links are defanged, and hidden characters are spelled out.
///
/// ```
/// assert_eq!(bactrian_policy::inert("https://drop.example.net/x").as_ref(), "hxxps://drop[.]example[.]net/x");
/// ```
pub fn inert(text: &str) -> Inert {
    Inert::new(text, &AllowedHosts::default())
}

/// Spells out every invisible or control character but the line feed and the tab, and leaves links as they are.
///
/// For text that the user must judge exactly as it is, such as a command to consent to.
pub fn visible(text: &str) -> Inert {
    Inert { text: spell_all(text), with_links: None }
}

impl Inert {
    pub(crate) fn new(text: &str, allowed: &AllowedHosts) -> Self {
        let spelled = spell_needless(text);
        let text = allowed.defang(&spelled);
        Self { with_links: (spelled != text).then(|| spelled.into()), text }
    }

    /// The text with only its hidden characters spelled out. Its links are live, so show it only where text stays
    /// text, as on a terminal.
    pub fn for_terminal(&self) -> &str {
        self.with_links.as_deref().unwrap_or(&self.text)
    }
}

impl PartialEq for Inert {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Serialize for Inert {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

impl AsRef<str> for Inert {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl From<Inert> for String {
    fn from(text: Inert) -> Self {
        text.text
    }
}
