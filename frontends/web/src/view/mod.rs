//! What the API tells of runs and tools. Hidden characters are escaped in all of it, and nothing else is changed, so it is
//! for places where text stays text.

mod pause;
mod run;
mod source;
mod tools;

use bactrian::journal::Summary;
use serde_json::{Value, json};

pub use self::pause::pause;
pub use self::run::run;
pub use self::source::source;
pub use self::tools::tools;

const TITLE_CHARACTERS: usize = 120;
/// How the runtime tells the planner of a file, after the user's words.
const ATTACHED: &str = "\n\n(I attached a file. Its text is in the variable `";

pub fn summary(run: &Summary, status: &str) -> Value {
    json!({ "name": run.name, "title": title(run), "status": status, "started": run.started, "last": run.last })
}

fn title(run: &Summary) -> Option<String> {
    let request = run.request.as_ref()?.for_terminal();
    Some(one_line(request.split(ATTACHED).next()?, TITLE_CHARACTERS))
}

/// The start of a text, on one line.
fn one_line(text: &str, most: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(most).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}
