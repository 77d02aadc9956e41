//! What the operator says of tools and people, checked at load and ready to apply. Nothing here knows a call or a run.

pub(crate) mod catalogue;
pub(crate) mod code;
pub(crate) mod compiled;
pub(crate) mod file;
pub(crate) mod ids;
pub(crate) mod json_shape;
pub(crate) mod party_spec;
pub(crate) mod path;
pub(crate) mod people;
pub(crate) mod site;
pub(crate) mod stores;
pub(crate) mod tool;
pub(crate) mod when;

pub(crate) use crate::effect::Effect;
