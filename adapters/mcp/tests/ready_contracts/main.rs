//! The ready contracts of each server, by its file in `cases/`: daily work runs unasked, and poisoned work asks.
//!
//! The cases run on a mock that has the contracts' `[arguments]` as its tools, and again with the real server.

#[cfg(test)]
mod case;
#[cfg(test)]
mod desk;
#[cfg(test)]
mod mock;
#[cfg(test)]
mod mocked;
#[cfg(test)]
mod real;
