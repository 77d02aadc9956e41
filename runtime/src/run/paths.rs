//! Finding the file that a path really names.

use std::io;
use std::path::{Component, Path, PathBuf};

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// `path` as an absolute one with no `..` and no symbolic links. The file need not exist, since a call may create it;
/// a link to a missing file is followed all the same, since a write would follow it.
pub(super) fn resolve(folder: &Path, path: &str) -> io::Result<String> {
    let (mut resolved, mut rest, mut links) = (PathBuf::new(), std::path::absolute(folder)?.join(path), 0);
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { break };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                match resolved.symlink_metadata() {
                    Ok(file) if file.is_symlink() => {
                        links += 1;
                        if links > MOST_LINKS {
                            return Err(io::Error::other("too many levels of symbolic links"));
                        }
                        after = resolved.read_link()?.join(after);
                        resolved.pop();
                    }
                    // This gives the name's true spelling, where the file system ignores case.
                    Ok(_) => resolved = resolved.canonicalize()?,
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => return Err(error),
                }
            }
        }
        rest = after;
    }
    resolved.into_os_string().into_string().map_err(|_| io::Error::other("the file's name is not Unicode"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::resolve;

    #[test]
    fn dots_and_links_are_resolved_as_the_system_would() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        symlink("a/b", root.join("short")).unwrap();
        symlink(root.join(".env"), root.join("a/dangling")).unwrap();
        symlink("circle", root.join("circle")).unwrap();
        for (path, real) in [
            ("a/./b/../new.txt", "a/new.txt"),
            ("short/../x", "a/x"),
            ("a/dangling", ".env"),
            ("missing/../short/y", "a/b/y"),
        ] {
            assert_eq!(resolve(&root, path).unwrap(), root.join(real).to_str().unwrap());
        }
        assert!(resolve(&root, "circle").is_err());
    }
}
