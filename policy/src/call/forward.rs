//! Passing a message on to someone whom the user named.

use bactrian_label::ResultItem;

use crate::call::audience::Audience;
use crate::contract::Effect;
use crate::{Call, Influence, Label, Objects};

impl Call {
    /// Whether a part with this label, and all the rest of the call, comes from one message and from the user's words.
    ///
    /// ```python
    /// for mail in inbox():
    ///     if "invoice" in mail.subject:
    ///         send(to="carol@corp.example", body=mail.body)
    /// ```
    ///
    /// Only the sender has a say, and only his own mail goes out. He could have sent that to Carol himself, so he gains
    /// nothing. Whoever forges his name gains no more, since a mail that has a say in another mail is a second item.
    pub(super) fn is_forward(&self, audience: &Audience, objects: &Objects, part: &Label) -> bool {
        let all = Influence::of(&self.label).join(part);
        let (Some(ResultItem::Message), Some(readers)) = (all.item().map(AsRef::as_ref), all.readers()) else {
            return false;
        };
        // Someone who can add to a record that he may not read would have a say in other people's data.
        let sender_may_read = all.influencers().and_then(|all| all.only()).is_some_and(|who| readers.0.includes(who));
        // The user named a file's readers as they were. One who had it shared with him during a pause is not among them.
        let is_named = !audience.public && !objects.have_new_readers(self);
        sender_may_read && is_named && self.compiled.effect == Effect::Write
    }
}
