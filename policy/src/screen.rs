//! What a result could be labelled with, once a detector has screened it.

use crate::{Key, Policy, Taint, Tool};

impl Policy {
    /// What the part of a result at `path` could be labelled with, counting everything inside it and the way to it.
    /// With a detector, anything in an item may decide that it is there.
    ///
    /// A call adds to this: join the [`influence`](Taint::influence) of its arguments and control. An error is always
    /// [`Taint::ALL`].
    pub fn may_return(&self, tool: &Tool, path: &[Key]) -> Taint {
        let item = path.iter().position(|key| *key == Key::Item).and_then(|end| path.get(..=end));
        let Some(stores) = self.server_stores(tool) else { return Taint::ALL };
        let presence = item.filter(|_| self.0.detector).map(|item| tool.may_return(item, stores).influence());
        tool.may_return(path, stores).join(presence.unwrap_or_default())
    }
}
