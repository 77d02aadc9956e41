//! Writing back to a file that the user's own search found.

use std::sync::Arc;

use bactrian_label::ResultItem;

use crate::{Call, Influence};

impl Call {
    /// The found file that the call's path leads to, if nothing else that is untrusted or private had a say in the call.
    ///
    /// ```python
    /// for path in search_files(path="docs", pattern="*.md"):
    ///     write_file(path=path, content=read_file(path=path).replace("2026", "2027"))
    /// ```
    ///
    /// The user ordered this write for every file that matches. Whoever named or wrote one of them has a say in that
    /// file alone, which he had before. `path + ".sh"` leads to another file, and another file's text is a second item.
    pub(crate) fn found_file(&self) -> Option<Arc<ResultItem>> {
        let item = Influence::of(&self.label).item()?.clone();
        matches!(&*item, ResultItem::FoundFile(found) if Some(found.as_str()) == self.only_path()).then_some(item)
    }

    /// The call's resolved path, if it has just one, and that is an ordinary file's or folder's own name. Whoever made
    /// a link chose where it leads, and a file that `when` singles out, such as a secret, is no ordinary one.
    pub(crate) fn only_path(&self) -> Option<&str> {
        let [path] = self.paths.as_slice() else { return None };
        let is_ordinary = path.links.is_empty() && Arc::ptr_eq(&self.compiled, &self.tool.0.compiled);
        is_ordinary.then_some(&path.real.path)
    }

    /// Whether the argument `name` is the path of a [found file](Self::found_file).
    pub(super) fn names_found_file(&self, name: &str) -> bool {
        self.tool.0.paths.iter().any(|path| path.name == name && path.is_whole_argument())
            && self.args.get(name).is_some_and(|path| path.is_string())
            && self.found_file().is_some()
    }
}
