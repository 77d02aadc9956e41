//! The port of a config's server. It is noted, so that an open tab finds the server again after a restart.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;

use tokio::net::TcpListener;

use crate::keys::{private_folder, sha256};

/// A port on loopback, and the sole right to serve one config.
pub struct Listener {
    pub(crate) socket: TcpListener,
    pub(crate) port: u16,
    pub(crate) lock: File,
}

/// Where a config is served.
pub enum Port {
    /// Here, from now on.
    Bound(Listener),
    /// By another process of this user.
    Served(u16),
}

impl Port {
    /// Takes `wanted`, or else the port that `name` had last time, or else any that is free.
    pub async fn bind(home: &Path, name: &str, wanted: Option<u16>) -> io::Result<Self> {
        let folder = home.join("web/ports");
        private_folder(&folder)?;
        let note = folder.join(sha256(name));
        // While one process chooses its port, another must not take the last one for the present one.
        let choosing = open(&folder.join("choosing"))?;
        choosing.lock()?;
        let lock = open(&note)?;
        let noted = fs::read_to_string(&note)?.parse::<u16>().ok();
        match (lock.try_lock(), noted) {
            (Ok(()), _) => {}
            (Err(TryLockError::WouldBlock), Some(port)) => return Ok(Self::Served(port)),
            (Err(error), _) => return Err(error.into()),
        }
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let socket = match bind(wanted.or(noted).unwrap_or(0)).await {
            Err(_) if wanted.is_none() => bind(0).await?,
            socket => socket?,
        };
        let port = socket.local_addr()?.port();
        fs::write(&note, port.to_string())?;
        Ok(Self::Bound(Listener { socket, port, lock }))
    }

    /// Its number.
    pub fn number(&self) -> u16 {
        match self {
            Self::Bound(Listener { port, .. }) | Self::Served(port) => *port,
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}
