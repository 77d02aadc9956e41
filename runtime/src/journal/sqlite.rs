//! Logs in one SQLite file, which several processes can share.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Params, Row};

use super::Storage;
use crate::claims::{Claims, private_file};
use crate::digest::digest;
use crate::sqlite_upkeep::{at, checkpoint_if_due, damaged, explain, shrink};

/// The version of the table. Each record has a version of its own.
const VERSION: u32 = 1;
/// How long to wait for another process's commit.
const PATIENCE: Duration = Duration::from_secs(30);
/// The most bytes in a commit that counts as quick.
const QUICK_BYTES: usize = 64 << 10;
/// After this many quick commits, the next one takes the time to see whether a checkpoint is due.
const QUICK_COMMITS: u32 = 250;

pub(super) struct Sqlite {
    connection: Mutex<Connection>,
    path: PathBuf,
    claims: Claims,
    /// How many commits may still be quick. The first is not, since starting a write-ahead log syncs the disk.
    quick_commits: AtomicU32,
}

impl Sqlite {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::connect(path).map_err(|error| at(path, &error))
    }

    fn connect(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let locks = path.with_added_extension("locks");
        let claims = Claims::open(locks.clone())?;
        // One process at a time gets past this, so only one creates the file.
        let setting_up = private_file(&locks.join("open"))?;
        setting_up.lock()?;
        // SQLite keeps its side files beside the target of a link.
        let file = fs::read_link(&path).map_or_else(|_| path.clone(), |target| path.with_file_name(target));
        if !file.try_exists()? {
            create(&file)?;
        }
        // Closing a file drops the process's locks on it, so only SQLite may open this one.
        let (size, has_log) =
            (file.metadata()?.len(), side_file(&file, "-wal").metadata().is_ok_and(|it| it.len() > 0));
        // SQLite would take it for a new file, and delete its write-ahead log.
        if size == 0 {
            return Err(damaged("the file is empty"));
        }
        #[cfg(unix)]
        if path.is_file() {
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }

        let connection = Connection::open(&path).map_err(explain)?;
        connection.busy_timeout(PATIENCE).map_err(explain)?;
        let version = pragma(&connection, "user_version").map_err(explain)?;
        if version > VERSION {
            return Err(super::record::too_new(version));
        }
        // SQLite notices whole pages that are missing, but fills up half a page with zeros. The log may hold the rest.
        let page = pragma(&connection, "page_size").map_err(explain)?;
        if version == 0 || (!has_log && !size.is_multiple_of(page.into())) {
            return Err(damaged("the file is cut short, or is no journal"));
        }
        // SQLite would make a checkpoint, and so sync the disk, in whichever commit fills the log.
        connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 0;")
            .map_err(explain)?;
        Ok(Self { connection: Mutex::new(connection), path, claims, quick_commits: AtomicU32::new(0) })
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        work(&self.connection.lock().unwrap_or_else(PoisonError::into_inner))
            .map_err(|error| at(&self.path, &explain(error)))
    }

    /// A commit that may wait.
    fn insert(&self, log: &str, position: u64, records: &[impl AsRef<str>], durable: bool) -> io::Result<()> {
        self.with(|connection| {
            checkpoint_if_due(connection);
            self.quick_commits.store(QUICK_COMMITS, Ordering::Relaxed);
            if !durable {
                return commit(connection, log, position, records);
            }
            connection.pragma_update(None, "synchronous", "FULL")?;
            commit(connection, log, position, records).and(connection.pragma_update(None, "synchronous", "NORMAL"))
        })
    }

    fn column(&self, query: &str, parameters: impl Params) -> io::Result<Vec<String>> {
        // Damage can leave bytes that are no text. The record's checksum then fails, as for any other damage.
        let text = |row: &Row<'_>| Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default()).into());
        self.with(|connection| connection.prepare_cached(query)?.query_map(parameters, text)?.collect())
    }
}

impl Storage for Sqlite {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.read_from(log, 0)
    }

    fn read_from(&self, log: &str, position: u64) -> io::Result<Vec<String>> {
        let position = i64::try_from(position).map_err(io::Error::other)?;
        self.column("SELECT record FROM records WHERE log = ?1 AND position >= ?2 ORDER BY position", (log, position))
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        self.insert(log, position, &[record], durable)
    }

    fn append_all(&self, log: &str, position: u64, records: &[String], durable: bool) -> io::Result<()> {
        self.insert(log, position, records, durable)
    }

    /// With the lock free and no sync, a small commit only copies a few pages to the system's cache.
    fn try_append_all(&self, log: &str, position: u64, records: &[String]) -> io::Result<bool> {
        let Ok(connection) = self.connection.try_lock() else { return Ok(false) };
        let left = self.quick_commits.load(Ordering::Relaxed);
        if left == 0 || records.iter().map(String::len).sum::<usize>() > QUICK_BYTES {
            return Ok(false);
        }
        self.quick_commits.store(left - 1, Ordering::Relaxed);
        let result = connection.busy_timeout(Duration::ZERO).and_then(|()| commit(&connection, log, position, records));
        match connection.busy_timeout(PATIENCE).and(result) {
            Ok(()) => Ok(true),
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Ok(false),
            Err(error) => Err(at(&self.path, &explain(error))),
        }
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.column("SELECT DISTINCT log FROM records WHERE substr(log, 1, length(?1)) = ?1 ORDER BY log", [prefix])
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.with(|connection| connection.execute("DELETE FROM records WHERE log = ?1", [log]).map(drop))
    }

    fn reclaim(&self) -> io::Result<()> {
        self.with(shrink)
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let claim = self.claims.try_claim(&digest(&log)).map_err(|error| at(&self.path, &error))?;
        Ok(claim.map(|claim| Box::new(claim) as _))
    }
}

/// Adds all of the records or none.
fn commit(connection: &Connection, log: &str, position: u64, records: &[impl AsRef<str>]) -> rusqlite::Result<()> {
    let execute = |statement| connection.prepare_cached(statement)?.execute([]).map(drop);
    let insert = || {
        let mut insert = connection.prepare_cached("INSERT INTO records VALUES (?1, ?2, ?3)")?;
        for (at, record) in (position.cast_signed()..).zip(records) {
            insert.execute((log, at, record.as_ref()))?;
        }
        execute("COMMIT")
    };
    execute("BEGIN IMMEDIATE")?;
    // Some errors have rolled back already, so that doing so again may fail.
    insert().inspect_err(|_| drop(execute("ROLLBACK")))
}

/// Makes a journal under another name, and then moves it to `path`. So a crash leaves a whole journal or none, and an
/// empty file at `path` is always damage.
fn create(path: &Path) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    // The log of a deleted journal must not be applied to this one.
    for stale in [side_file(path, "-wal"), side_file(path, "-shm"), draft.clone()] {
        if stale.try_exists()? {
            fs::remove_file(stale)?;
        }
    }
    // SQLite gives its side files the mode of this one.
    private_file(&draft)?;
    let connection = Connection::open(&draft).map_err(explain)?;
    let tables = format!(
        "PRAGMA auto_vacuum = INCREMENTAL;
         PRAGMA journal_mode = MEMORY;
         PRAGMA synchronous = OFF;
         CREATE TABLE records (log TEXT, position INTEGER, record TEXT NOT NULL, PRIMARY KEY (log, position)) STRICT;
         PRAGMA user_version = {VERSION};
         PRAGMA journal_mode = WAL;"
    );
    connection.execute_batch(&tables).map_err(explain)?;
    connection.close().map_err(|(_, error)| explain(error))?;
    private_file(&draft)?.sync_all()?;
    fs::rename(&draft, path)?;
    #[cfg(unix)]
    if let Some(folder) = path.parent() {
        fs::File::open(folder)?.sync_all()?;
    }
    Ok(())
}

fn side_file(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}
