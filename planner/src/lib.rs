//! Bactrian's planner prompt, plan compiler and plan graph.
