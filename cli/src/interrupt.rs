//! Ctrl-C and SIGTERM.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::report::Exit;

#[derive(Clone)]
pub struct Interrupt(watch::Sender<Option<Signal>>);

#[derive(Clone, Copy, PartialEq)]
enum Signal {
    CtrlC,
    Terminate,
}

impl Interrupt {
    /// The first signal asks for an orderly end. The second ends the process, which the journal survives too.
    pub fn listen() -> io::Result<Self> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let sender = watch::Sender::new(None);
        let listener = Self(sender.clone());
        tokio::spawn(async move {
            loop {
                let signal = tokio::select! {
                    _ = interrupt.recv() => Signal::CtrlC,
                    _ = terminate.recv() => Signal::Terminate,
                };
                if sender.send_replace(Some(signal)).is_some() {
                    std::process::exit(Exit::Failed as i32);
                }
            }
        });
        Ok(listener)
    }

    pub fn has_come(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Tells whether Ctrl-C has come, and forgets it, so that the command goes on. SIGTERM is never forgotten.
    pub fn take_ctrl_c(&self) -> bool {
        self.0.send_if_modified(|signal| signal.take_if(|signal| *signal == Signal::CtrlC).is_some())
    }

    /// Ends once a signal has come. The channel wakes its waiters one by one, but when one has ended, all are ready.
    pub async fn wait(&self) {
        let mut receiver = self.0.subscribe();
        let mut woken = pin!(receiver.wait_for(Option::is_some));
        poll_fn(|context| if self.has_come() { Poll::Ready(()) } else { woken.as_mut().poll(context).map(drop) }).await;
    }
}
