//! End-to-end tests and plan snapshots.
