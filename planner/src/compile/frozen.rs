//! The file that holds a frozen plan.
//!
//! It holds the source rather than the graph, so that loading goes through the one checked constructor.

use bactrian_policy::Catalogue;
use ruff_text_size::TextRange;
use serde::{Deserialize, Serialize};

use super::error::refuse;
use super::plan::hash_of;
use super::{CompileError, CompiledPlan, SourceLimits, Type, Variable};

const VERSION: u64 = 2;
const MARK: &str = "\"bactrian_plan\"";

#[derive(Serialize, Deserialize)]
struct Header {
    bactrian_plan: u64,
}

#[derive(Serialize, Deserialize)]
struct Frozen {
    #[serde(flatten)]
    header: Header,
    hash: String,
    catalogue: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<String>,
    source: String,
}

impl CompiledPlan {
    /// The plan as a file that [`CompiledPlan::load`] reads.
    pub fn freeze(&self) -> String {
        let frozen = Frozen {
            header: Header { bactrian_plan: VERSION },
            hash: self.hash().to_owned(),
            catalogue: self.catalogue_hash().to_owned(),
            earlier: self.imports().iter().map(|(name, _)| name.clone()).collect(),
            source: self.source().to_owned(),
        };
        format!("{:#}\n", serde_json::json!(frozen))
    }

    /// Compiles a plan's source, or checks a frozen plan again.
    pub fn load(text: &str, catalogue: &Catalogue, limits: &SourceLimits) -> Result<Self, CompileError> {
        let Some(json) = frozen_form(text) else { return Self::compile(text, catalogue, &[], limits) };
        let start = TextRange::default();
        let again = "Make the plan again, or run its source.";
        let damaged =
            |why: &dyn std::fmt::Display| CompileError::new(start, format!("the frozen plan is damaged: {why}"), again);
        let version = serde_json::from_str::<Header>(json).map_err(|error| damaged(&error))?.bactrian_plan;
        if !(1..=VERSION).contains(&version) {
            let message =
                format!("the frozen plan has version {version}, and this Bactrian reads up to version {VERSION}");
            return refuse(start, message, "Upgrade Bactrian, or run the plan's source.");
        }
        let frozen: Frozen = serde_json::from_str(json).map_err(|error| damaged(&error))?;
        // Version 1 hashed the ready contracts of its own release, so no later catalogue that has any can match it.
        let is_comparable = version > 1 || !catalogue.has_ready_contracts();
        if is_comparable && frozen.catalogue != catalogue.hash() {
            return refuse(start, "the tool catalogue has changed since the plan was frozen", again);
        }
        let earlier: Vec<_> = frozen.earlier.into_iter().map(|name| Variable { name, ty: Type::any() }).collect();
        // An error's line would point into the embedded source, not into the file.
        let plan = Self::compile(&frozen.source, catalogue, &earlier, limits).map_err(|error| {
            damaged(&format_args!("line {} of its source is refused: {}", error.line(), error.message()))
        })?;
        if hash_of(&frozen.catalogue, &plan.to_string()) != frozen.hash {
            return Err(damaged(&"its source does not match its hash"));
        }
        Ok(plan)
    }

    /// Whether a file's text is a saved plan: a frozen one, or source that compiles and needs a tool, a model or an
    /// input. Source that needs none of these is plain Python.
    pub fn is_saved_in(text: &str, catalogue: &Catalogue, limits: &SourceLimits) -> bool {
        if frozen_form(text).is_some() {
            return true;
        }
        let Ok(plan) = Self::compile(text, catalogue, &[], limits) else { return false };
        let does = plan.footprint(plan.root());
        !does.tools.is_empty() || does.extracts || does.follows || !plan.inputs().is_empty()
    }
}

fn frozen_form(text: &str) -> Option<&str> {
    let json = text.trim_start_matches('\u{feff}').trim_start();
    (json.starts_with('{') && json.contains(MARK)).then_some(json)
}
