//! Standard input, when it is a terminal. Nothing here reads ahead, so a question and the chat's editor can take turns.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use rustix::termios::{LocalModes, OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr};

/// Keys that follow Enter within this time were pasted with it. A terminal counts it in tenths of a second.
pub const PASTE_GAP_TENTHS: u8 = 1;
const PASTE_GAP: Duration = Duration::from_millis(100 * PASTE_GAP_TENTHS as u64);

const LOOK_EVERY: Duration = Duration::from_millis(10);

/// The most bytes that a terminal holds of one line.
const LINE_BYTES: usize = 4096;

/// Changes the terminal's settings.
pub fn change(edit: impl FnOnce(&mut Termios)) -> io::Result<()> {
    let mut settings = tcgetattr(io::stdin())?;
    edit(&mut settings);
    Ok(tcsetattr(io::stdin(), OptionalActions::Now, &settings)?)
}

/// Waits for the next line, and gives it with its line end. It is empty after Ctrl-D.
pub async fn read() -> io::Result<Vec<u8>> {
    readable().await?;
    let mut bytes = vec![0; LINE_BYTES];
    let count = rustix::io::read(io::stdin(), bytes.as_mut_slice())?;
    bytes.truncate(count);
    Ok(bytes)
}

/// Whether more input is there or follows at once, if only part of a line.
pub async fn is_more_coming() -> io::Result<bool> {
    let _keys = KeyByKey::begin()?;
    match tokio::time::timeout(PASTE_GAP, readable()).await {
        Ok(ready) => ready.map(|()| true),
        Err(_) => Ok(false),
    }
}

/// Throws input away until it stops coming. One flush would leave the rest of a paste that is still on its way.
pub async fn discard_input() -> io::Result<()> {
    loop {
        tcflush(io::stdin(), QueueSelector::IFlush)?;
        // A terminal that has hung up is always readable, and then the next flush fails.
        if !is_more_coming().await? {
            return Ok(());
        }
    }
}

/// It never blocks, so that a question which is given up leaves the next line unread.
async fn readable() -> io::Result<()> {
    loop {
        let ready = poll(&mut [PollFd::new(io::stdin().as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO);
        match ready {
            Ok(0) | Err(Errno::EINTR) => tokio::time::sleep(LOOK_EVERY).await,
            Ok(_) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

/// While there is one, the terminal does not hold input back until its line ends.
struct KeyByKey(Termios);

impl KeyByKey {
    fn begin() -> io::Result<Self> {
        let before = Self(tcgetattr(io::stdin())?);
        change(|settings| settings.local_modes.remove(LocalModes::ICANON))?;
        Ok(before)
    }
}

impl Drop for KeyByKey {
    fn drop(&mut self) {
        // This fails only for a terminal that has gone.
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
