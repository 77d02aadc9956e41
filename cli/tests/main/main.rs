//! The `bactrian` binary, run as a user runs it, against a mock office and scripted models on loopback.
#![expect(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod approvals;
mod chat;
mod chat_terminal;
mod check;
mod config;
mod consent;
mod crashes;
mod demo;
mod describe;
mod init;
mod inputs;
mod journal;
mod layers;
mod monitoring;
mod office;
mod pages;
mod pin;
mod plan;
mod progress;
mod project;
mod providers;
mod pty;
mod run;
mod sample;
mod serve;
mod sign_in;
mod stdio;
mod stored;
#[cfg(feature = "temporal")]
mod temporal;
mod terminal;
mod text;
mod usage;
mod user_config;
