//! Which process works on which run of a SQLite journal.
//!
//! A claim only has a second process wait its turn. Without it that process would fail, since the journal takes each
//! position of a log once.
//!
//! Each open journal locks a file of its own, and a claim is a hard link to that file. So the system frees all of a
//! process's claims when it dies, and a thousand runs at once need one file descriptor, not a thousand.
//! A plain lock for each run would be simpler, but would reach the usual limit of 1,024 open files.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

const OWNER: &str = "owner";

pub(crate) struct Claims {
    folder: PathBuf,
    owner: Arc<Owner>,
}

struct Owner {
    name: Name,
    _lock: File,
}

/// It lasts until it is dropped.
pub(crate) struct Claim {
    _name: Name,
    _owner: Arc<Owner>,
}

/// A file's name, which goes before its lock does.
struct Name(PathBuf);

impl Drop for Name {
    fn drop(&mut self) {
        // A file that stays behind is harmless: it is cleared once its lock is free.
        let _ = fs::remove_file(&self.0);
    }
}

impl Claims {
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        let opening = private_file(&folder.join("open"))?;
        opening.lock()?;
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == OWNER) {
                clear_if_abandoned(&path)?;
            }
        }
        let name = Name(folder.join(format!("{:032x}.{OWNER}", rand::random::<u128>())));
        let lock = private_file(&name.0)?;
        lock.lock()?;
        Ok(Self { folder, owner: Arc::new(Owner { name, _lock: lock }) })
    }

    /// Gives `None` if `name` is claimed already.
    pub fn try_claim(&self, name: &str) -> io::Result<Option<Claim>> {
        let path = self.folder.join(name);
        loop {
            match fs::hard_link(&self.owner.name.0, &path) {
                Ok(()) => return Ok(Some(Claim { _name: Name(path), _owner: self.owner.clone() })),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if clear_if_abandoned(&path)? => {}
                Err(_) => return Ok(None),
            }
        }
    }
}

/// Deletes a name if nobody holds its file's lock. Gives `false` if somebody does.
fn clear_if_abandoned(path: &Path) -> io::Result<bool> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(!path.is_symlink()),
        file => file?,
    };
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(false),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    // Someone else may have cleared the name, and claimed it, since it was opened here.
    let locked = Handle::from_file(file)?;
    if Handle::from_path(path).is_ok_and(|current| current == locked) {
        fs::remove_file(path)?;
    }
    Ok(true)
}

pub(crate) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

#[cfg(test)]
mod tests;
