//! The crate's tests, through its public API.

#[cfg(test)]
mod contracts;
#[cfg(test)]
mod identities;
#[cfg(test)]
mod inert_text;
#[cfg(test)]
mod links;
#[cfg(test)]
mod manual;
#[cfg(test)]
mod office;
#[cfg(test)]
mod operator_rules;
#[cfg(test)]
mod parties;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod results;
#[cfg(test)]
mod sql;
#[cfg(test)]
mod standard_rules;
