//! Mock tools that work on the files of a temporary folder, beside those of the desk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bactrian::{AgentBuilder, Contract, Handler, Output, Permit, Tool, ToolError, ToolSpec, async_trait};
use serde_json::{Map, json};
use tempfile::TempDir;

use crate::desk::Desk;

pub struct Shelf {
    pub desk: Desk,
    /// The project's folder. It has a folder of the test's own above it.
    pub root: PathBuf,
    _folder: TempDir,
}

impl Shelf {
    pub fn with(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        for (name, text) in files {
            fs::create_dir_all(root.join(&name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text.as_ref()).unwrap();
        }
        Self { desk: Desk::default(), root, _folder: folder }
    }

    pub fn builder(&self) -> AgentBuilder {
        let contracts: BTreeMap<String, Contract> = toml::from_str(include_str!("shelf.toml")).unwrap();
        let tools = contracts.into_iter().map(|(name, contract)| {
            let arguments: &[&str] = match name.as_str() {
                "write_file" => &["path", "content"],
                "edit_file" => &["path", "edits"],
                "move_file" => &["source", "destination"],
                _ => &["path"],
            };
            let schema = |name: &str| json!({ "type": if name == "edits" { "array" } else { "string" } });
            let properties: Map<_, _> = arguments.iter().map(|name| (name.to_string(), schema(name))).collect();
            let schema = json!({ "type": "object", "properties": properties, "required": arguments });
            Tool::from_spec(ToolSpec::new(name, "A tool.", schema), Files).contract(contract).relative_to(&self.root)
        });
        self.desk.builder().tools(tools)
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        names(&self.root.join(folder))
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// A text with `/project` in place of the project's folder.
    pub fn plain(&self, text: impl ToString) -> String {
        text.to_string().replace(self.root.to_str().unwrap(), "/project")
    }
}

fn names(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

struct Files;

#[async_trait]
impl Handler for Files {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let text = |name: &str| permit.args()[name].as_str().unwrap();
        Ok(Output::Json(match permit.tool() {
            "names_in" => json!(names(Path::new(text("path")))),
            "read_text_file" => json!(fs::read_to_string(text("path"))?),
            "write_file" => json!(fs::write(text("path"), text("content"))?),
            "move_file" => {
                fs::create_dir_all(Path::new(text("destination")).parent().unwrap())?;
                json!(fs::rename(text("source"), text("destination"))?)
            }
            _ => json!("ok"),
        }))
    }
}
