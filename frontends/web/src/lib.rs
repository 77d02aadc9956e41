//! Serves an agent as a web page and an HTTP API.
