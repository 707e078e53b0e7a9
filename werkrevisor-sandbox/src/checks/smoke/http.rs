//! One HTTP/1.1 request over a connection into a box, within bounds of time and size.

use std::net::TcpStream;
use std::time::Duration;

use http_body_util::{BodyExt, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tokio::time::timeout;
use werkrevisor_core::checks::Reply;
use werkrevisor_core::internal::text;

use crate::excerpt;

const TIMEOUT: Duration = Duration::from_secs(30);
/// An answer that streams for ever has its status all the same.
const BODY_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_HEAD_BYTES: usize = 256 << 10;
const MAX_BODY_BYTES: usize = 2000;
const MAX_BODY_CHARS: usize = 500;
/// What a browser encodes in an address.
const ENCODED: AsciiSet = CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// The reply to `request`, which is a method and a path.
pub(super) fn ask(stream: TcpStream, request: &str, port: u16) -> Reply {
    let reply = async {
        let mut response = timeout(TIMEOUT, send(stream, request, port)).await.ok()??;
        let mut body = Vec::new();
        let reading = async {
            while body.len() < MAX_BODY_BYTES
                && let Some(Ok(frame)) = response.frame().await
            {
                body.extend(frame.into_data().unwrap_or_default());
            }
        };
        let _ = timeout(BODY_TIMEOUT, reading).await;
        body.truncate(MAX_BODY_BYTES);
        let start = excerpt::start(&text::decode(&body), MAX_BODY_CHARS);
        Some(Reply::answered(response.status().as_u16(), start))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.ok().and_then(|runtime| runtime.block_on(reply)).unwrap_or(Reply::Unanswered)
}

async fn send(stream: TcpStream, request: &str, port: u16) -> Option<Response<Incoming>> {
    let (method, path) = request.split_once(' ')?;
    let mut request = Request::builder()
        .method(method)
        .uri(utf8_percent_encode(path, &ENCODED).to_string())
        .header("host", format!("localhost:{port}"))
        .header("user-agent", "werkrevisor")
        .header("accept", "*/*")
        .header("connection", "close");
    if matches!(method, "POST" | "PUT" | "PATCH") {
        request = request.header("content-length", 0);
    }
    stream.set_nonblocking(true).ok()?;
    let stream = TokioIo::new(tokio::net::TcpStream::from_std(stream).ok()?);
    let (mut sender, connection) = http1::Builder::new()
        .max_buf_size(MAX_HEAD_BYTES)
        .title_case_headers(true)
        .ignore_invalid_headers_in_responses(true)
        .handshake(stream)
        .await
        .ok()?;
    tokio::spawn(connection);
    sender.send_request(request.body(Empty::<Bytes>::new()).ok()?).await.ok()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    fn reply_to(answer: &str) -> Reply {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (server, _) = listener.accept().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut lines = BufReader::new(&server).lines().map(Result::unwrap);
                assert_eq!(lines.next().unwrap().to_lowercase(), "get /health http/1.1");
                lines.find(String::is_empty);
                let _ = (&server).write_all(answer.as_bytes());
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
