//! The web page and the HTTP API of `bactrian serve`. It is not public API.

mod agents;
mod assets;
mod error;
mod events;
mod guard;
mod keys;
mod limits;
mod port;
mod routes;
mod server;
mod state;
mod view;
mod work;

pub use self::agents::Agents;
pub use self::keys::{Keys, Link};
pub use self::port::{Listener, Port};
pub use self::routes::api_paths;
pub use self::server::serve;
pub use self::state::{About, Example};
