//! Says, before a plan runs, which of its calls may ask and why, and draws the plan.
//!
//! There is one graph, of the values that a plan could make. `walk`, `operate` and `construct` build it, and `spread`
//! carries labels along its links. The [`Report`] is read from it, and so is the [`Diagram`] that every picture shows.
//!
//! It must cover every label rule of the engine, since a call that "never asks" here must be allowed in every run. But
//! nothing that sends a call relies on it, and it must never know a runtime value. It is not public API: use the
//! `bactrian` crate.

mod analysis;
mod construct;
mod diagram;
mod drawing;
mod graph;
mod operate;
mod report;
mod spread;
#[cfg(test)]
mod tests;
mod walk;

pub use analysis::{check, distrust_planner};
pub use diagram::{Arrow, Diagram, DiagramNode, Port, Role};
pub use drawing::Drawing;
pub use report::{CallReport, Flow, Place, Report, Risk, Trifecta};
