//! The one item of a result that a value depends on, where there is only one.
//!
//! A label names parties, and anyone can forge a sender. So its influencers cannot tell Bob's mail from a mail that a
//! forged "Bob" has picked:
//!
//! ```text
//! mail.body                           # one item
//! choose("Which?", mails_from_bob)    # the same influencers and readers, and several items
//! ```

/// What kind of item it is. Each has an `Arc` of its own, and two are the same only if their `Arc`s are.
pub enum ResultItem {
    /// A record that names its sender, such as a mail.
    Message,
    /// The file at this path, which the user's own search found: its name, and its text.
    FoundFile(String),
}
