//! Lines on standard input and output.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net;

use bactrian_config::Error;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use crate::MESSAGE_BYTES;
use crate::fault::Fault;
use crate::peer::{Incoming, Lines, Peer};

const BUFFER_BYTES: usize = 64 << 10;

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Tokio's own `stdin` and `stdout` hand each read and write to another thread. A socket needs none, and both packages
/// give one.
pub fn open() -> io::Result<(Input, Output)> {
    let input = socket(io::stdin().as_fd())?.map_or_else(|| Box::new(tokio::io::stdin()) as Input, |it| Box::new(it));
    let output =
        socket(io::stdout().as_fd())?.map_or_else(|| Box::new(tokio::io::stdout()) as Output, |it| Box::new(it));
    Ok((input, output))
}

fn socket(stream: BorrowedFd<'_>) -> io::Result<Option<UnixStream>> {
    let file = File::from(stream.try_clone_to_owned()?);
    if !file.metadata()?.file_type().is_socket() {
        return Ok(None);
    }
    let socket = net::UnixStream::from(OwnedFd::from(file));
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket).map(Some)
}

/// Reads until the client has gone. A last line with no end was cut short by that, and is dropped.
pub async fn read(input: Input, peer: Peer, incoming: mpsc::Sender<Incoming>) -> Result<(), Error> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    loop {
        let mut line = Vec::new();
        let read = (&mut input).take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await;
        match read {
            Ok(_) if line.ends_with(b"\n") => {}
            // Nothing says which request or call the line belongs to, so that one could never be answered.
            Ok(bytes) if bytes > MESSAGE_BYTES => {
                let problem = format!("a message is longer than the limit of {MESSAGE_BYTES} bytes");
                peer.reply(None, Err(Fault::request(&problem)));
                return Err(Error::invalid(problem));
            }
            Ok(_) | Err(_) => return Ok(()),
        }
        if !line.trim_ascii().is_empty()
            && let Some(message) = peer.receive(&line)
            && incoming.send(message).await.is_err()
        {
            return Ok(());
        }
    }
}

/// Writes until the last line, or until the client has gone. Lines that are ready together leave together.
pub async fn write(output: Output, mut lines: Lines) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, output);
    while let Some(Some(line)) = lines.recv().await {
        output.write_all(&line).await?;
        if lines.is_empty() {
            output.flush().await?;
        }
    }
    output.flush().await
}
