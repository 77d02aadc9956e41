//! Tests of the plan compiler, through its public API.
#![cfg(test)]

mod bounds;
mod graph;
mod language;
mod office;
