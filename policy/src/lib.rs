//! Labels, tool contracts and Cedar decisions for Bactrian.
