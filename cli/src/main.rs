//! The `bactrian` command.

fn main() {}
