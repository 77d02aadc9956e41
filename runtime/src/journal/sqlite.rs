//! Logs in one SQLite file, which several processes can share.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use super::Storage;
use crate::digest::digest;

/// The version of the table. Each record has a version of its own.
const VERSION: u32 = 1;

pub(super) struct Sqlite {
    connection: Mutex<Connection>,
    path: PathBuf,
    /// The folder of the files whose locks are the claims. The system frees a lock when its process dies.
    claims: PathBuf,
}

impl Sqlite {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::connect(path).map_err(|error| at(path, &error))
    }

    fn connect(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let claims = path.with_added_extension("locks");
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&claims)?;
        // SQLite does not wait for another process that is switching a new file to its write-ahead log.
        let setting_up = private_file(&claims.join("open"))?;
        setting_up.lock()?;
        // SQLite gives its side files the mode of this one. Closing a file drops the process's locks on it, so an
        // existing one is never opened here.
        if !path.try_exists()? {
            private_file(&path)?;
        }
        #[cfg(unix)]
        if path.is_file() {
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }

        let connection = Connection::open(&path).map_err(io::Error::other)?;
        connection.busy_timeout(Duration::from_secs(30)).map_err(io::Error::other)?;
        let version: u32 =
            connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(io::Error::other)?;
        if version > VERSION {
            return Err(super::record::too_new(version));
        }
        let table = format!(
            "PRAGMA journal_mode = WAL;
             BEGIN;
             CREATE TABLE records (log TEXT, position INTEGER, record TEXT NOT NULL, PRIMARY KEY (log, position)) STRICT;
             PRAGMA user_version = {VERSION};
             COMMIT;"
        );
        if version == 0 {
            connection.execute_batch(&table).map_err(io::Error::other)?;
        }
        connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
            .map_err(io::Error::other)?;
        Ok(Self { connection: Mutex::new(connection), path, claims })
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        work(&self.connection.lock().unwrap_or_else(PoisonError::into_inner)).map_err(|error| {
            let taken = error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation);
            at(
                &self.path,
                &io::Error::new(if taken { io::ErrorKind::AlreadyExists } else { io::ErrorKind::Other }, error),
            )
        })
    }

    fn column(&self, query: &str, parameter: &str) -> io::Result<Vec<String>> {
        self.with(|connection| connection.prepare_cached(query)?.query_map([parameter], |row| row.get(0))?.collect())
    }
}

impl Storage for Sqlite {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.column("SELECT record FROM records WHERE log = ?1 ORDER BY position", log)
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        let position = i64::try_from(position).map_err(io::Error::other)?;
        self.with(|connection| {
            let insert = || {
                connection.prepare_cached("INSERT INTO records VALUES (?1, ?2, ?3)")?.execute((log, position, record))
            };
            if !durable {
                return insert().map(drop);
            }
            connection.pragma_update(None, "synchronous", "FULL")?;
            insert().and(connection.pragma_update(None, "synchronous", "NORMAL"))
        })
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.column("SELECT DISTINCT log FROM records WHERE substr(log, 1, length(?1)) = ?1 ORDER BY log", prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.with(|connection| connection.execute("DELETE FROM records WHERE log = ?1", [log]).map(drop))
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let path = self.claims.join(digest(&log));
        let file = private_file(&path).map_err(|error| at(&path, &error))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(at(&path, &error)),
        }
        // The last holder may have deleted the file since it was opened here.
        let file = same_file::Handle::from_file(file)?;
        let is_current = same_file::Handle::from_path(&path).is_ok_and(|current| current == file);
        Ok(is_current.then(|| Box::new(Claim { path, _file: file }) as _))
    }
}

struct Claim {
    path: PathBuf,
    _file: same_file::Handle,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file that stays behind is harmless: the next claim takes it over.
        let _ = std::fs::remove_file(&self.path);
    }
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
