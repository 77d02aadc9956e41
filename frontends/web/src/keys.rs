//! Tokens, and the sign-in links that are traded for them.
//!
//! A key is stored only as two hashes: its *id* names a file, and that file holds its *secret*. So a tool that reads these
//! files learns nothing that would sign it in, and each of the user's processes can add a key that a running server takes.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

/// The keys of one user, for all of their servers.
#[derive(Clone)]
pub struct Keys {
    folder: PathBuf,
}

/// A link that signs one tab in.
pub struct Link {
    url: String,
    /// Where a page that leads to it may be written.
    page: PathBuf,
}

#[derive(Clone, Copy)]
enum Kind {
    Link,
    Tab,
    Program,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Link, Self::Tab, Self::Program];

    fn folder(self) -> &'static str {
        match self {
            Self::Link => "links",
            Self::Tab => "tabs",
            Self::Program => "tokens",
        }
    }

    fn lifetime(self) -> Duration {
        match self {
            Self::Link => Duration::from_mins(10),
            Self::Tab => Duration::from_hours(30 * 24),
            Self::Program => Duration::MAX,
        }
    }

    fn is_live(self, file: &Path) -> bool {
        let made = file.metadata().and_then(|file| file.modified());
        made.is_ok_and(|made| made.elapsed().unwrap_or_default() < self.lifetime())
    }
}

impl Keys {
    /// Opens the keys under Bactrian's data folder, and deletes those that have expired.
    pub fn open(home: &Path) -> io::Result<Self> {
        let keys = Self { folder: std::path::absolute(home)?.join("web") };
        for kind in Kind::ALL {
            private_folder(&keys.folder.join(kind.folder()))?;
        }
        keys.remove(|kind, file| !kind.is_live(file))?;
        Ok(keys)
    }

    /// A link to the server on this port. It works once, within ten minutes.
    pub fn new_link(&self, port: u16) -> io::Result<Link> {
        let code = self.add(Kind::Link)?;
        // A browser sends no fragment, to the server or in `Referer`.
        let url = format!("http://127.0.0.1:{port}/#code={code}");
        Ok(Link { url, page: self.path(Kind::Link, &id_of(&code)).with_extension("html") })
    }

    /// A token for a program. It lasts until it is revoked.
    pub fn new_token(&self) -> io::Result<String> {
        self.add(Kind::Program)
    }

    /// Ends every link, every tab's token and every program's.
    pub fn revoke_all(&self) -> io::Result<()> {
        self.remove(|_, _| true)
    }

    /// Trades a link's code for a tab's token, if the code is still good.
    pub(crate) fn redeem(&self, code: &str) -> io::Result<Option<String>> {
        let path = self.path(Kind::Link, &id_of(code));
        // Of two requests with one code, only one deletes the file.
        if self.secret(Kind::Link, &id_of(code)) != Some(secret_of(code)) || fs::remove_file(&path).is_err() {
            return Ok(None);
        }
        remove_if_there(&path.with_extension("html"))?;
        self.add(Kind::Tab).map(Some)
    }

    /// Only hashes are compared, so the time that it takes tells nothing of a token.
    pub(crate) fn accepts(&self, token: &str) -> bool {
        self.token_secret(&id_of(token)) == Some(secret_of(token))
    }

    /// Shows a tab that the server at `host` can read the user's keys. With the host in it, a program on another port cannot
    /// fetch a proof from here and pass it off as its own.
    pub(crate) fn proof(&self, id: &str, host: &str, nonce: &str) -> Option<String> {
        let is_id = id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let secret = if is_id { self.token_secret(id)? } else { return None };
        Some(sha256(&format!("{secret} {host} {nonce}")))
    }

    fn token_secret(&self, id: &str) -> Option<String> {
        self.secret(Kind::Tab, id).or_else(|| self.secret(Kind::Program, id))
    }

    fn secret(&self, kind: Kind, id: &str) -> Option<String> {
        let path = self.path(kind, id);
        fs::read_to_string(&path).ok().filter(|_| kind.is_live(&path))
    }

    fn add(&self, kind: Kind) -> io::Result<String> {
        let key = hex::encode(rand::random::<[u8; 32]>());
        write_private(&self.path(kind, &id_of(&key)), &secret_of(&key))?;
        Ok(key)
    }

    fn remove(&self, is_doomed: impl Fn(Kind, &Path) -> bool) -> io::Result<()> {
        for kind in Kind::ALL {
            for entry in fs::read_dir(self.folder.join(kind.folder()))? {
                let path = entry?.path();
                if is_doomed(kind, &path) {
                    remove_if_there(&path)?;
                }
            }
        }
        Ok(())
    }

    fn path(&self, kind: Kind, id: &str) -> PathBuf {
        self.folder.join(kind.folder()).join(id)
    }
}

impl Link {
    /// The link itself. Whoever uses it first is signed in.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Opens it in the user's browser. Other users can read a process's arguments, so the browser is given a private file
    /// that leads to the link. Using the link deletes that file.
    pub fn open(&self) -> io::Result<()> {
        let url = &self.url;
        let page =
            format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Bactrian</a>"#);
        write_private(&self.page, &page)?;
        open::that_detached(&self.page).inspect_err(|_| drop(fs::remove_file(&self.page)))
    }
}

pub(crate) fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub(crate) fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn id_of(key: &str) -> String {
    sha256(&format!("id {key}"))
}

fn secret_of(key: &str) -> String {
    sha256(&format!("secret {key}"))
}

fn write_private(path: &Path, text: &str) -> io::Result<()> {
    OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(text.as_bytes())
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
