//! What a journal tells a person about a run: its audit and its page. Nothing here decides anything.

mod annotation;
mod audit;
mod index;
mod layers;
mod origins;
mod page;
mod pauses;
mod runs;

pub(crate) use self::annotation::{Annotation, Denial, Trail};
pub use self::audit::{Audit, Call, Fact, Record, Returned, Tokens};
pub use self::index::RunIndex;
pub use self::layers::LayerUse;
pub use self::origins::{ArgumentOrigin, TextOrigin};
pub use self::pauses::Pause;
pub use self::runs::Summary;

type Annotated = crate::journal::Stamped<Annotation>;
