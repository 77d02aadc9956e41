//! The scripted quarantine behind HTTP. It has a thread for each connection, since an async timer is a millisecond late.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use bactrian_benches::Invoices;
use serde_json::json;

const LATENCY: Duration = Duration::from_millis(50);
/// Their threads are started beforehand, as those of a real server are.
const MOST_CONNECTIONS: usize = 256;

/// Serves until the process ends, and gives the base URL.
pub fn start() -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    for _ in 0..MOST_CONNECTIONS {
        let listener = listener.try_clone()?;
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    }
    Ok(url)
}

fn serve(stream: TcpStream) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(length) = content_length(&mut stream) {
        let (due, mut body) = (Instant::now() + LATENCY, String::new());
        stream.by_ref().take(length).read_to_string(&mut body)?;
        let choice = json!({ "message": { "content": Invoices::reply(&body) }, "finish_reason": "stop" });
        let body =
            json!({ "choices": [choice], "usage": { "prompt_tokens": 120, "completion_tokens": 6 } }).to_string();
        let head = format!("HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
        thread::sleep(due.saturating_duration_since(Instant::now()));
        stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    }
    Ok(())
}

/// Reads a request's head.
fn content_length(stream: &mut impl BufRead) -> Option<u64> {
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
}
