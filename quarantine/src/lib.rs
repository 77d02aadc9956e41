//! Typed extraction from untrusted text by a model that has no tools.
