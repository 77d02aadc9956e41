//! Runs on a real Temporal server. `BACTRIAN_TEMPORAL` names its program, unless `temporal` is on the path.

mod cluster;
mod crashes;
mod parity;
mod privacy;
mod setup;
mod storage;
mod tls;
