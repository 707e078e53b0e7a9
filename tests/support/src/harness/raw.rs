//! A client that sends exactly the bytes that it is given, when it is told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use reqwest::header::{HeaderMap, HeaderName};

use super::{Answer, PATIENCE, Running};

pub struct Raw(BufReader<TcpStream>);

impl Raw {
    pub fn connect(server: &Running) -> Self {
        let stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(BufReader::new(stream))
    }

    /// Sends the head of a request, and returns once the server waits for its body.
    #[track_caller]
    pub fn begin(server: &Running, method_and_path: &str, length: usize) -> Self {
        let mut client = Self::connect(server);
        client.send(format!(
            "{method_and_path} HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\n\
             content-length: {length}\r\n\r\n"
        ));
        assert_eq!(client.answer().unwrap().status, 100);
        client
    }

    /// Tells whether the server still listens.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.get_mut().write_all(bytes.as_ref()).is_ok()
    }

    /// The next answer; none if the server hangs up instead.
    #[track_caller]
    pub fn answer(&mut self) -> Option<Answer> {
        let mut lines = self.0.by_ref().lines().map(Result::unwrap);
        let status = lines.next()?[9..12].parse().unwrap();
        let header = |line: String| {
            let (name, value) = line.split_once(": ").unwrap();
            (name.parse::<HeaderName>().unwrap(), value.parse().unwrap())
        };
        let headers: HeaderMap = lines.take_while(|line| !line.is_empty()).map(header).collect();
        let length = headers.get("content-length").map(|it| it.to_str().unwrap().parse().unwrap());
        let mut text = String::new();
        self.0.by_ref().take(length.unwrap_or(0)).read_to_string(&mut text).unwrap();
        Some(Answer { status, headers, text })
    }
}
