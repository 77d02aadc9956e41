//! A folder of saved plans, each as a tool.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use bactrian::{Agent, Plan, inert};
use bactrian_config::{Error, Project};
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use crate::reply::{self, GET_RESULT};

const MOST_PLANS: usize = 500;
/// What the model providers allow in a tool's name.
const MOST_NAME_BYTES: usize = 64;

/// The plans of one folder, compiled, by the names of their tools.
pub struct Plans {
    pub(crate) folder: PathBuf,
    plans: BTreeMap<String, Plan>,
}

impl Plans {
    /// Compiles each `.py` and `.json` file in `folder`. It is an error if another agent could not be offered one of them.
    pub fn read(folder: &Path, project: &Project, agent: &Agent) -> Result<Self, Error> {
        let unreadable = |error| Error::invalid(format!("cannot read the folder {}: {error}", folder.display()));
        let files = plan_files(folder).map_err(unreadable)?;
        if !(1..=MOST_PLANS).contains(&files.len()) {
            return Err(Error::invalid(format!("{} has {} saved plans", folder.display(), files.len()))
                .help(format!("Put 1 to {MOST_PLANS} there, each a `.py` file or a frozen plan in a `.json` file.")));
        }
        let mut plans = BTreeMap::new();
        for path in files {
            let plan = project.read_plan(&path)?.compile(agent).map_err(|error| project.blame_unpinned(error))?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if let Some((problem, cure)) = objection(&name, &plan, &plans) {
                return Err(Error::invalid(format!("{} cannot be a tool: {problem}", path.display())).help(cure));
            }
            project.models().need_for_plan(&plan)?;
            plans.insert(name, plan);
        }
        Ok(Self { folder: folder.canonicalize().map_err(unreadable)?, plans })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Plan> {
        self.plans.get(name)
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = Tool> {
        self.plans.iter().map(|(name, plan)| {
            let description = plan.description().map_or_else(|| format!("Runs the saved plan `{name}`."), Into::into);
            Tool::new(name.clone(), description, input_schema(plan.inputs()))
                .with_raw_output_schema(reply::schema(plan.result_schema().cloned()).into())
        })
    }
}

/// Editors and file managers leave hidden files beside the plans.
fn plan_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        let is_plan = path.extension().is_some_and(|end| ["py", "json"].iter().any(|it| end.eq_ignore_ascii_case(it)));
        if is_plan && !is_hidden {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Why a plan cannot be offered, and the cure.
fn objection(name: &str, plan: &Plan, others: &BTreeMap<String, Plan>) -> Option<(&'static str, String)> {
    if plan.has_trusted_input() {
        let cure = "Take `trusted=True` out, or write the value into the plan.";
        Some(("it declares a trusted input, and nothing that another agent sends is trusted", cure.into()))
    } else if plan.looks() {
        Some((
            "it has a `look`, and the plan after that is written from a request",
            "Use `extract` or `explore`.".into(),
        ))
    } else if !is_tool_name(name) {
        Some((
            "its name is no tool's name",
            format!("Name it with up to {MOST_NAME_BYTES} letters, digits, `_` and `-`."),
        ))
    } else if name == GET_RESULT || others.contains_key(name) {
        Some(("another tool has its name", "Rename the file.".into()))
    } else {
        None
    }
}

pub fn is_tool_name(name: &str) -> bool {
    (1..=MOST_NAME_BYTES).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// The schema of arguments that are all strings, and all required.
pub fn input_schema<'a>(names: impl Iterator<Item = &'a str>) -> JsonObject {
    let properties: JsonObject = names.map(|name| (name.into(), json!({"type": "string"}))).collect();
    let required: Vec<_> = properties.keys().collect();
    rmcp::model::object(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

/// The arguments in the order of `names`, if they fit [`input_schema`].
pub fn texts<'a>(names: impl Iterator<Item = &'a str>, mut given: JsonObject) -> Result<Vec<(String, String)>, String> {
    let mut texts = Vec::new();
    for name in names {
        match given.remove(name) {
            Some(Value::String(text)) => texts.push((name.to_owned(), text)),
            Some(_) => return Err(format!("The argument `{name}` must be a string.")),
            None => return Err(format!("The argument `{name}` is missing.")),
        }
    }
    match given.keys().next() {
        Some(name) => Err(format!("There is no argument `{}`.", shorten(name))),
        None => Ok(texts),
    }
}

/// A name that the caller gave, to put into a message.
pub fn shorten(name: &str) -> String {
    inert(&name.chars().take(MOST_NAME_BYTES).collect::<String>()).into()
}
