//! Bactrian's runs on Temporal.
