//! Links, markup and hidden characters in text: finding them, and making them harmless where text is shown.
//!
//! Nothing here ever changes an argument.

mod answer;
mod characters;
mod defang;
pub(crate) mod hosts;
mod html;
mod inert;
mod links;
mod markdown;
mod names;
mod own;
mod seen;

pub use answer::{Passage, Shown};
pub use inert::{Inert, inert, visible};
pub(crate) use names::AllowedHosts;
pub use seen::SeenLinks;

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests run each of them")]
fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a valid pattern")
}
