//! Signing in to a server with OAuth. rmcp speaks the protocol; this module decides where it may go and what is kept.

mod account;
mod bearer;
mod callback;
mod grant;
mod guard;
mod provider;
#[cfg(test)]
mod tests;

pub(crate) use account::Account;
pub(crate) use bearer::Bearer;
