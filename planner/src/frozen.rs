//! The file that holds a frozen plan.
//!
//! It holds the source rather than the graph, so that loading goes through the one checked constructor.

use bactrian_policy::Catalogue;
use ruff_text_size::TextRange;
use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::{CompileError, Plan, SourceLimits, Type, Variable};

const VERSION: u64 = 1;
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

impl Plan {
    /// The plan as a file that [`Plan::load`] reads.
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
        let json = text.trim_start_matches('\u{feff}').trim_start();
        if !(json.starts_with('{') && json.contains(MARK)) {
            return Self::compile(text, catalogue, &[], limits);
        }
        let start = TextRange::default();
        let again = "Make the plan again, or run its source.";
        let damaged =
            |why: &dyn std::fmt::Display| CompileError::new(start, format!("the frozen plan is damaged: {why}"), again);
        let version = serde_json::from_str::<Header>(json).map_err(|error| damaged(&error))?.bactrian_plan;
        if version != VERSION {
            let message = format!("the frozen plan has version {version}, and this Bactrian reads version {VERSION}");
            return refuse(start, message, "Upgrade Bactrian, or run the plan's source.");
        }
        let frozen: Frozen = serde_json::from_str(json).map_err(|error| damaged(&error))?;
        if frozen.catalogue != catalogue.hash() {
            return refuse(start, "the tool catalogue has changed since the plan was frozen", again);
        }
        let earlier: Vec<_> = frozen.earlier.into_iter().map(|name| Variable { name, ty: Type::any() }).collect();
        // An error's line would point into the embedded source, not into the file.
        let plan = Self::compile(&frozen.source, catalogue, &earlier, limits).map_err(|error| {
            damaged(&format_args!("line {} of its source is refused: {}", error.line(), error.message()))
        })?;
        if plan.hash() != frozen.hash {
            return Err(damaged(&"its source does not match its hash"));
        }
        Ok(plan)
    }
}
