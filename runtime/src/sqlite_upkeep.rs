//! The words for SQLite's errors, checkpoints, and giving free space back. No record passes through here.

use std::io::{self, ErrorKind};
use std::path::Path;

use rusqlite::{Connection, ErrorCode};

/// The `auto_vacuum` under which SQLite can shrink a file without copying it.
const INCREMENTAL: u32 = 2;

/// A checkpoint syncs the disk twice. At SQLite's default of 1,000 pages, that takes half of a run of quick calls.
const CHECKPOINT_PAGES: i64 = 8000;

/// Copies the write-ahead log into the file, if it has grown long. Should that fail, the log is whole and grows on.
pub(crate) fn checkpoint_if_due(connection: &Connection) {
    let pages = |row: &rusqlite::Row<'_>| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?);
    let checkpoint = |pragma| connection.query_row(pragma, [], pages);
    if checkpoint("PRAGMA wal_checkpoint(NOOP)").is_ok_and(|pages| pages >= CHECKPOINT_PAGES)
        && let Err(error) = checkpoint("PRAGMA wal_checkpoint(PASSIVE)")
    {
        tracing::debug!(%error, "the journal's checkpoint failed");
    }
}

/// Gives the space of deleted records back to the system.
pub(crate) fn shrink(connection: &Connection) -> rusqlite::Result<()> {
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    if number("freelist_count")? == 0 {
        return Ok(());
    }
    if number("auto_vacuum")? == INCREMENTAL {
        // It frees one page for each row that is read.
        connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    } else {
        // A file that was made without the setting gets it by being copied, once.
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM;")?;
    }
    connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE);")
}

pub(crate) fn explain(error: rusqlite::Error) -> io::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::ConstraintViolation) => io::Error::new(ErrorKind::AlreadyExists, error),
        Some(ErrorCode::DatabaseCorrupt) => damaged("the file is cut short or damaged"),
        Some(ErrorCode::NotADatabase) => damaged("the file is damaged, or is no journal"),
        _ => io::Error::other(error),
    }
}

pub(crate) fn damaged(cause: &str) -> io::Error {
    let cure = "restore it from a backup, or move it and its `-wal` file away to start a new journal, which will not know \
                which effects were sent or who wrote to a store";
    io::Error::new(ErrorKind::InvalidData, format!("{cause}; {cure}"))
}

pub(crate) fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
