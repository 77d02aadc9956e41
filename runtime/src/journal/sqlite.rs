//! Logs in one SQLite file, which several processes can share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use super::Storage;
use super::claims::{Claims, private_file};
use crate::digest::digest;

/// The version of the table. Each record has a version of its own.
const VERSION: u32 = 1;

pub(super) struct Sqlite {
    connection: Mutex<Connection>,
    path: PathBuf,
    claims: Claims,
}

impl Sqlite {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::connect(path).map_err(|error| at(path, &error))
    }

    fn connect(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        // SQLite does not wait for another process that is switching a new file to its write-ahead log.
        let (claims, _setting_up) = Claims::open(path.with_added_extension("locks"))?;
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
        // A checkpoint syncs the disk twice. At the default of 1,000 pages, that takes half of a run of quick calls.
        connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 8000;")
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

    /// All of the records or none, in one commit.
    fn insert(&self, log: &str, position: u64, records: &[impl AsRef<str>], durable: bool) -> io::Result<()> {
        let position = i64::try_from(position).map_err(io::Error::other)?;
        self.with(|connection| {
            let execute = |statement| connection.prepare_cached(statement)?.execute([]).map(drop);
            let insert = || {
                let mut insert = connection.prepare_cached("INSERT INTO records VALUES (?1, ?2, ?3)")?;
                (position..)
                    .zip(records)
                    .try_for_each(|(at, record)| insert.execute((log, at, record.as_ref())).map(drop))
            };
            let commit = || {
                execute("BEGIN IMMEDIATE")?;
                // Some errors have rolled back already, so that doing so again may fail.
                insert().and_then(|()| execute("COMMIT")).inspect_err(|_| drop(execute("ROLLBACK")))
            };
            if !durable {
                return commit();
            }
            connection.pragma_update(None, "synchronous", "FULL")?;
            commit().and(connection.pragma_update(None, "synchronous", "NORMAL"))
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
        self.insert(log, position, &[record], durable)
    }

    fn append_all(&self, log: &str, position: u64, records: &[String], durable: bool) -> io::Result<()> {
        self.insert(log, position, records, durable)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.column("SELECT DISTINCT log FROM records WHERE substr(log, 1, length(?1)) = ?1 ORDER BY log", prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.with(|connection| connection.execute("DELETE FROM records WHERE log = ?1", [log]).map(drop))
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let claim = self.claims.try_claim(&digest(&log)).map_err(|error| at(&self.path, &error))?;
        Ok(claim.map(|claim| Box::new(claim) as _))
    }
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
