//! The models as their users meet them. Every endpoint is a mock on loopback.
#![cfg(test)]

mod failures;
mod mock;
mod offline;
mod pace;
mod providers;
mod replies;
mod requests;
