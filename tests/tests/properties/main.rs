//! Properties of generated plans, checked from outside the engine. `docs/evidence.md` states each.
#![cfg(test)]

mod dice;
mod differential;
mod grammar;
mod interference;
mod layers;
mod office;
mod property;
mod timing;
mod world;
