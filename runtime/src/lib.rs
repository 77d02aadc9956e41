//! An agent runtime that prompt injection cannot take over.
