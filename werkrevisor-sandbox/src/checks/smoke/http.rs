//! One HTTP/1.1 request over a connection into a box, within bounds of time and size.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use werkrevisor_core::checks::Reply;
use werkrevisor_core::internal::text;

use crate::excerpt;

const TIMEOUT: Duration = Duration::from_secs(30);
/// An answer that streams for ever has its status all the same.
const BODY_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_BYTES: u64 = 256 << 10;
pub(in crate::checks) const MAX_BODY_BYTES: u64 = 2000;
const MAX_BODY_CHARS: usize = 500;

pub(super) fn ask(mut stream: TcpStream, request: &str, port: u16) -> Reply {
    let has_body = ["POST ", "PUT ", "PATCH "].iter().any(|method| request.starts_with(method));
    let length = if has_body { "Content-Length: 0\r\n" } else { "" };
    let message = format!(
        "{request} HTTP/1.1\r\nHost: localhost:{port}\r\nUser-Agent: werkrevisor\r\n\
         Accept: */*\r\n{length}Connection: close\r\n\r\n"
    );
    // A server may answer and close before it has read anything.
    let _ =
        stream.set_write_timeout(Some(TIMEOUT)).and_then(|()| stream.write_all(message.as_bytes()));
    let mut answer =
        BufReader::new(Timed { stream, deadline: Instant::now() + TIMEOUT }).take(MAX_BYTES);
    let Some((status, framing)) = head(&mut answer) else { return Reply::Unanswered };
    answer.get_mut().get_mut().deadline = Instant::now() + BODY_TIMEOUT;
    let is_empty = request.starts_with("HEAD ") || matches!(status, 101 | 204 | 304);
    let body = body(&mut answer, if is_empty { Framing::Length(0) } else { framing });
    Reply::answered(status, excerpt::start(&text::decode(&body), MAX_BODY_CHARS))
}

/// A stream that cannot hold its reader by trickling.
struct Timed {
    stream: TcpStream,
    deadline: Instant,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A timeout of zero is an error, which ends the reading.
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.stream.set_read_timeout(Some(left))?;
        self.stream.read(buffer)
    }
}

#[derive(Clone, Copy)]
pub(in crate::checks) enum Framing {
    Length(u64),
    Chunked,
}

fn line(answer: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    answer.read_until(b'\n', &mut line).ok()?;
    line.ends_with(b"\n").then(|| text::decode(&line).trim_end().to_ascii_lowercase())
}

/// The final status, after any interim ones.
pub(in crate::checks) fn head(answer: &mut impl BufRead) -> Option<(u16, Framing)> {
    loop {
        let status = line(answer)?.strip_prefix("http/1.")?.split(' ').nth(1)?.parse().ok();
        let status = status.filter(|status| (100..1000).contains(status))?;
        let mut framing = Framing::Length(u64::MAX);
        while let Some((name, value)) = line(answer)?.split_once(':') {
            match (name, framing) {
                ("transfer-encoding", _) if value.contains("chunked") => framing = Framing::Chunked,
                ("content-length", Framing::Length(_)) => {
                    framing = Framing::Length(value.trim().parse().unwrap_or(u64::MAX));
                }
                _ => {}
            }
        }
        if status >= 200 || status == 101 {
            return Some((status, framing));
        }
    }
}

/// The start of the body, as far as it came.
pub(in crate::checks) fn body(answer: &mut impl BufRead, framing: Framing) -> Vec<u8> {
    let mut body = Vec::new();
    loop {
        let size = match framing {
            Framing::Length(length) => Some(length),
            Framing::Chunked => {
                line(answer).and_then(|it| u64::from_str_radix(it.split(';').next()?, 16).ok())
            }
        };
        let wanted = size.unwrap_or(0).min(MAX_BODY_BYTES - body.len() as u64);
        let read = answer.take(wanted).read_to_end(&mut body).unwrap_or(0);
        let goes_on = matches!(framing, Framing::Chunked) && read > 0 && Some(read as u64) == size;
        if !goes_on || line(answer).is_none() {
            return body;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    fn reply_to(answer: &str) -> Reply {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (server, _) = listener.accept().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut server = BufReader::new(server);
                assert_eq!(line(&mut server).unwrap(), "get /health http/1.1");
                while !line(&mut server).unwrap().is_empty() {}
                let _ = server.get_mut().write_all(answer.as_bytes());
            });
            ask(client, "GET /health", 80)
        })
    }

    #[test]
    fn each_framing_gives_the_body() {
        for answer in [
            "HTTP/1.0 500 Oops\r\n\r\nfine",
            "HTTP/1.1 500 Oops\r\nContent-Length: 4\r\n\r\nfine and more",
            "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 500\r\nTransfer-Encoding: chunked\r\n\r\n\
             1\r\nf\r\n3;x\r\nine\r\n0\r\n\r\n",
        ] {
            assert_eq!(reply_to(answer), Reply::answered(500, "fine"));
        }
    }

    #[test]
    fn what_is_no_http_is_no_answer() {
        let endless_head = format!("HTTP/1.1 200 OK\r\n{}", "A: b\r\n".repeat(50_000));
        for answer in ["", "SSH-2.0\r\n", "HTTP/1.1 7 Odd\r\n\r\n", &endless_head] {
            assert_eq!(reply_to(answer), Reply::Unanswered);
        }
    }

    #[test]
    fn a_long_body_is_cut() {
        let reply = reply_to(&format!("HTTP/1.1 200 OK\r\n\r\n{}", "<p>".repeat(3000)));
        assert_eq!(reply, Reply::answered(200, "<p>".repeat(166) + "<…"));
    }
}
