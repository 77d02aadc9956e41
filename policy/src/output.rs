//! Reading what a tool returned.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::clip;
use crate::labeller::Labeller;
use crate::parse::parse;
use crate::{BadResult, Call, Label, Labelled, Objects, Written};

/// How deeply a result may nest.
const MAX_DEPTH: usize = 100;

/// A tool's result, before it is read.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// A structured result.
    Json(Value),
    /// Text, to be read as the contract's `parse` and `empty` say.
    #[serde(rename = "string")]
    Text(String),
    /// Several texts, as an MCP server sends them: the items of a list, or else the lines of one text.
    Blocks(Vec<String>),
    /// Text in the journal of a run that took it for JSON wherever it parsed. A replay must get the same value.
    #[doc(hidden)]
    #[serde(rename = "text")]
    LooseText(String),
}

impl Output {
    /// Whether it nests too deeply for [`Call::read`], which is also too deeply to be stored and read back.
    pub fn is_too_deep(&self) -> bool {
        matches!(self, Self::Json(value) if is_deeper_than(MAX_DEPTH, value))
    }
}

/// The content is private data, so this shows none.
impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Json(_)) { "Json(..)" } else { "Text(..)" })
    }
}

impl Call {
    /// Parses, validates and labels this call's result, and adds the objects in it to `objects`.
    ///
    /// `stored` is the label of what was written to this call's [`store`](Self::store).
    pub fn read(&self, output: &Output, stored: &Label, objects: Option<&mut Objects>) -> Result<Labelled, BadResult> {
        self.read_with_written(output, stored, &Written::default(), objects)
    }

    /// Like [`read`](Self::read), with the labels of this call's [`server_stores`](Self::server_stores) too.
    pub fn read_with_written(
        &self,
        output: &Output,
        stored: &Label,
        written: &Written,
        objects: Option<&mut Objects>,
    ) -> Result<Labelled, BadResult> {
        let bad = |problem| BadResult(format!("the result of {} {problem}", self.tool()));
        let value = parse(&self.tool, output).map_err(bad)?;
        if is_deeper_than(MAX_DEPTH, &value) {
            return Err(bad(format!("is nested more than {MAX_DEPTH} deep")));
        }
        if let Some(error) = self.tool.0.result_validator.as_ref().and_then(|schema| schema.validate(&value).err()) {
            let (path, problem) =
                (clip(&error.instance_path().to_string(), 80), clip(&error.masked().to_string(), 300));
            return Err(bad(format!("does not fit its schema at `${path}`: {problem}")));
        }
        Ok(Labeller::new(self, stored, written).label(&value, objects))
    }

    /// The label of the tool's error text, and of whether it failed: untrusted, and for the user alone.
    pub fn error_label(&self) -> Label {
        let tool = Label::private_to_user(self.tool.author(), &self.origin_of_result());
        tool.join(&self.label().computed())
    }
}

fn is_deeper_than(limit: usize, value: &Value) -> bool {
    match value {
        Value::Array(items) => limit == 0 || items.iter().any(|item| is_deeper_than(limit - 1, item)),
        Value::Object(fields) => limit == 0 || fields.values().any(|field| is_deeper_than(limit - 1, field)),
        _ => false,
    }
}
