//! What an endpoint takes, as far as its refusals have shown.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::failure::Cause;
use super::schema::SchemaSupport;
use crate::{Format, Request};

/// A schema over this size, or with references, may be refused by an endpoint that takes others.
const PLAIN_SCHEMA_BYTES: usize = 600;
const MOST_SCHEMAS: usize = 64;

/// One way to write a request.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub schema: SchemaSupport,
    /// OpenAI's reasoning models refuse `max_tokens`, and many other servers know no other name.
    pub says_max_completion_tokens: bool,
    /// Some chat templates have no system role.
    pub has_system_role: bool,
}

impl Dialect {
    /// The dialect to try after a refusal, if another one could help.
    pub(super) fn after(self, cause: Cause, request: &Request) -> Option<Self> {
        match cause {
            Cause::TokenLimitName if !self.says_max_completion_tokens => {
                Some(Self { says_max_completion_tokens: true, ..self })
            }
            Cause::SystemRole if self.has_system_role => Some(Self { has_system_role: false, ..self }),
            // Every server has its own words for a schema that it does not take, and a refusal is not billed.
            Cause::Schema | Cause::Unknown if matches!(request.format, Format::Json(_)) => {
                Some(Self { schema: self.schema.less()?, ..self })
            }
            _ => None,
        }
    }
}

/// The dialects that have worked. Clones share them.
#[derive(Clone)]
pub(super) struct Dialects(Arc<Mutex<Known>>);

struct Known {
    usual: Dialect,
    /// The large or recursive schemas that needed less than the usual, by their text.
    hard_schemas: HashMap<String, SchemaSupport>,
}

impl Dialects {
    pub(super) fn new(usual: Dialect) -> Self {
        Self(Arc::new(Mutex::new(Known { usual, hard_schemas: HashMap::new() })))
    }

    pub(super) fn of(&self, request: &Request) -> Dialect {
        let known = self.known();
        let own = hard_schema(request).and_then(|schema| known.hard_schemas.get(&schema).copied());
        Dialect { schema: own.unwrap_or(known.usual.schema).max(known.usual.schema), ..known.usual }
    }

    /// Notes that the endpoint took `request` in this dialect, after it had refused another.
    pub(super) fn learn(&self, request: &Request, dialect: Dialect) {
        let mut known = self.known();
        known.usual.says_max_completion_tokens |= dialect.says_max_completion_tokens;
        known.usual.has_system_role &= dialect.has_system_role;
        if let Some(schema) = hard_schema(request) {
            if known.hard_schemas.len() == MOST_SCHEMAS {
                known.hard_schemas.clear();
            }
            known.hard_schemas.insert(schema, dialect.schema);
        } else {
            known.usual.schema = known.usual.schema.max(dialect.schema);
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hard_schema(request: &Request) -> Option<String> {
    let Format::Json(schema) = &request.format else { return None };
    Some(schema.to_string()).filter(|text| text.len() > PLAIN_SCHEMA_BYTES || text.contains("\"$ref\""))
}
