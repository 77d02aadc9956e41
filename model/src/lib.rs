//! Chat models for Bactrian: one trait, an OpenAI-compatible client, scripts and recordings.
