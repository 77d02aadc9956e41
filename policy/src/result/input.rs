//! The label of a text that a saved plan is given.

use crate::{Label, Policy};
use bactrian_label::DataOrigin;
use bactrian_label::Identity;

impl Policy {
    /// The label of the input `name`.
    ///
    /// `author` is read like a mail's sender: they wrote the text and may read it. If there is none, or it does not
    /// parse, anyone could have written the text and only the user may read it. `trusted` and `public` lift those.
    pub fn label_input(&self, name: &str, author: Option<&str>, trusted: bool, public: bool) -> Label {
        let (origin, people) = (DataOrigin::from(format!("the input `{name}`")), self.people());
        let on_server = |all: Vec<Identity>| all.into_iter().map(|who| who.on(people.default_server())).collect();
        let named: Option<Vec<_>> = author.and_then(Identity::read).map(on_server);
        let readers = people.others(named.as_deref().unwrap_or_default());
        let authors = named.unwrap_or_else(|| vec![Identity::Unknown]);
        let label = Label::written_by(authors.into_iter().filter(|who| !trusted && !people.trusts(who)), &origin);
        if public { label } else { label.join(&Label::read_by(readers, &origin)) }
    }
}
