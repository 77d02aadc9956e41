//! A small embedded chat model for Bactrian, with constrained decoding.
