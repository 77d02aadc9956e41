//! `bactrian serve`, through its HTTP API. Every reply is checked against the OpenAPI description.

mod client;
mod guards;
mod inbox;
mod runs;
