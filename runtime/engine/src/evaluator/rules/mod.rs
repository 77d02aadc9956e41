//! The label rules: what each step of a plan does to the labels of values, and to the control.
//!
//! The *control* is what decided that the current step runs. A *decider* is what decided between two courses of a plan.
//! Neither has authors, so both are an `Influence`. In the examples, `secret` is private, `mail` and `page` are a
//! stranger's, `post` is a tool that anyone can read, and "asks" means that the policy asks the user.

mod arrange;
mod control;
mod convert;
mod emptiness;
mod ending;
mod exchange;
mod explore;
mod failure;
mod look;
mod mutate;
mod operate;
mod own_words;
mod position;
mod region;

pub use self::arrange::items;
pub use self::control::{Control, Decided, Outer, leaves_loop};
pub use self::convert::Around;
pub use self::ending::Remains;
pub use self::exchange::{argument, is_left_out, omissions};
pub use self::failure::Raised;
pub use self::look::Looked;
pub use self::operate::{apply, can_grow, grow};
pub use self::own_words::own_words;
