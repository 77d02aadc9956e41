//! Properties of generated plans, checked from outside the engine. `docs/audit/evidence.md` states each.
#![cfg(test)]

mod chats;
mod code;
mod dice;
mod differential;
mod drive;
mod explorer;
mod faults;
mod files;
mod grammar;
mod grants;
mod inputs;
mod interference;
mod layers;
mod lean;
mod links;
mod lowered;
mod objects;
mod office;
mod open_ended;
mod operator;
mod pictures;
mod planner;
mod property;
mod results;
mod timing;
mod world;
