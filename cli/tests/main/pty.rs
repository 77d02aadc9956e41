//! A command in a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pty {
    child: Child,
    keys: File,
    output: Receiver<Vec<u8>>,
    screen: Vec<u8>,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Pty {
    #[expect(unsafe_code, reason = "the standard library has no pseudo-terminals")]
    pub fn start(mut command: Command) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: `openpty` writes two new descriptors, which nothing else owns.
        let (master, slave) = unsafe {
            assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()), 0);
            (OwnedFd::from_raw_fd(master), OwnedFd::from_raw_fd(slave))
        };
        // Unlike the originals, the copies are not inherited by the children of other tests.
        let (keys, copy) = (File::from(master.try_clone().unwrap()), || slave.try_clone().unwrap());
        command.env("NO_COLOR", "1").stdin(copy()).stdout(copy()).stderr(copy());
        drop((master, slave));
        // SAFETY: both calls are safe between fork and exec. They make Ctrl-C reach the child.
        unsafe {
            command.pre_exec(|| match (libc::setsid(), libc::ioctl(0, libc::TIOCSCTTY as _, 0)) {
                (-1, _) | (_, -1) => Err(std::io::Error::last_os_error()),
                _ => Ok(()),
            });
        }
        let (child, mut reader) = (command.spawn().unwrap(), keys.try_clone().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        Self { child, keys, output, screen: Vec::new(), seen: 0 }
    }

    /// Waits for `text`, after whatever was last waited for.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        loop {
            if let Some(at) = self.screen[self.seen..].windows(text.len()).position(|part| part == text.as_bytes()) {
                self.seen += at + text.len();
                return self;
            }
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.screen.extend(bytes),
                Err(_) => panic!("{text:?} never came:\n{}", String::from_utf8_lossy(&self.screen)),
            }
        }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen).into_owned()
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        crate::project::signal(&self.child, name);
        self
    }

    /// Whether the terminal echoes and edits lines itself, as a shell expects to find it.
    pub fn is_cooked(&self) -> bool {
        let modes = rustix::termios::tcgetattr(&self.keys).unwrap().local_modes;
        modes.contains(rustix::termios::LocalModes::ICANON | rustix::termios::LocalModes::ECHO)
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        let start = Instant::now();
        while self.child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.screen.extend(self.output.try_iter().flatten());
        let screen = String::from_utf8_lossy(&self.screen);
        assert_eq!(self.child.try_wait().unwrap().and_then(|status| status.code()), Some(code), "{screen}");
        assert!(!screen.contains("\u{1b}[2J"), "data controlled the terminal: {screen:?}");
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
