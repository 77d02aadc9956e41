//! What a question shows besides its call. The gate never reads it.

use bactrian_policy::{Effect, Grant};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct About {
    /// `None` for a tool with no contract.
    pub effect: Option<Effect>,
    /// Who would see the call, apart from the user.
    pub audience: Vec<String>,
    pub has_paths: bool,
    /// The arguments that are not sensitive.
    pub content: Vec<String>,
    /// The grant that the question offers.
    pub grant: Option<Grant>,
    /// It is worked out at each pause, and never journalled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    /// The path of the file that the diff was made against, and a digest of its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_file: Option<(String, String)>,
}

/// What a call would change in a file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Diff {
    /// The argument that it stands for.
    pub argument: String,
    /// Each starts with a mark or a space, and has no line feed.
    pub lines: Vec<String>,
}
