//! What can go wrong, sorted by who must act.

/// A fault in the operator's contracts, settings or policies.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool's name or schema cannot be used.
    #[error("tool `{tool}`: {problem}")]
    Tool {
        /// The name that plans write.
        tool: String,
        /// The cause and the cure.
        problem: String,
    },
    /// A contract does not fit its tool.
    #[error("the contract of `{tool}`, key `{key}`: {problem}")]
    Contract {
        /// The name that plans write.
        tool: String,
        /// The contract's key.
        key: String,
        /// The cause and the cure.
        problem: String,
    },
    /// A setting cannot be read.
    #[error("`{key}`: {problem}")]
    Setting {
        /// The setting's name.
        key: String,
        /// The cause and the cure.
        problem: String,
    },
    /// A Cedar policy does not parse, or does not fit the catalogue.
    #[error("{file}:{line}: {problem}\nhelp: {help}")]
    Policy {
        /// The file's name, as given in the settings.
        file: String,
        /// The line, from 1.
        line: usize,
        /// The cause.
        problem: String,
        /// The cure.
        help: String,
    },
}

/// A call that does not fit its tool. The message may quote the arguments, so it has their label.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidCall(pub(crate) String);

/// A result that cannot be read. The message may quote the result's keys, so it is untrusted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadResult {
    /// What is wrong with it.
    #[error("{0}")]
    Unfit(String),
    /// Reading it would take more memory than it may.
    #[error("the result is too large")]
    TooLarge,
}

/// The end of a message about a misspelt name.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match bactrian_schema::nearest(name, known) {
        Some(known) => format!("did you mean `{known}`?"),
        None => "there are none".to_owned(),
    }
}

pub(crate) use bactrian_label::clip;
