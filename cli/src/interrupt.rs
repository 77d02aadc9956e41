//! Ctrl-C and SIGTERM.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::report::Exit;

#[derive(Clone)]
pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    /// The first signal asks for an orderly end. The second ends the process, which the journal survives too.
    pub fn listen() -> io::Result<Self> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let (sender, receiver) = watch::channel(false);
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
                if sender.send_replace(true) {
                    std::process::exit(Exit::Failed as i32);
                }
            }
        });
        Ok(Self(receiver))
    }

    pub fn has_come(&self) -> bool {
        *self.0.borrow()
    }

    /// Ends once a signal has come. The channel wakes its waiters one by one, but when one has ended, all are ready.
    pub async fn wait(&self) {
        let mut receiver = self.0.clone();
        let mut woken = pin!(receiver.wait_for(|has_come| *has_come));
        poll_fn(|context| if self.has_come() { Poll::Ready(()) } else { woken.as_mut().poll(context).map(drop) }).await;
    }
}
