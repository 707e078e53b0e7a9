//! A small HTTP server on loopback. Unlike a mock library's, it can also misbehave.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// How many requests came before it.
    pub number: usize,
    pub method: String,
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
    pub json: Value,
}

impl Request {
    /// The path without the query.
    pub fn route(&self) -> &str {
        self.path.split('?').next().unwrap()
    }

    /// The names and the decoded values in the query.
    pub fn query(&self) -> HashMap<String, String> {
        let pairs = self.path.split_once('?').map_or("", |(_, query)| query).split('&');
        let pairs = pairs.filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), percent_decoded(value))).collect()
    }
}

pub fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8().unwrap().into()
}

#[derive(Clone)]
pub enum Reply {
    Whole {
        status: u16,
        headers: String,
        body: String,
    },
    /// These bytes, from the status line on.
    Raw(Vec<u8>),
    /// HTTP 200 at once, then white space for as long as the client listens.
    Padding,
    /// The connection closes without an answer.
    HangUp,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: String::new(), body: body.to_string() }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, requests: Arc::default() };
        let shared = Arc::new((server.requests.clone(), reply));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(&stream, &shared.0, &shared.1));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// Lets a handler wait for `count` requests at once. It tells whether they all came.
pub fn meeting_point(count: usize) -> impl Fn() -> bool + Send + Sync {
    let (arrived, signal) = (Mutex::new(0), std::sync::Condvar::new());
    move || {
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        signal.notify_all();
        !signal
            .wait_timeout_while(arrived, Duration::from_secs(30), |n| *n < count)
            .unwrap()
            .1
            .timed_out()
    }
}

/// Like a real server, it keeps the connection open after a whole answer.
fn serve(
    stream: &TcpStream,
    requests: &Mutex<Vec<Request>>,
    reply_to: &impl Fn(&Request) -> Reply,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut request = read_request(&mut reader)?;
        let mut requests = requests.lock().unwrap();
        request.number = requests.len();
        requests.push(request.clone());
        drop(requests);
        let reply = reply_to(&request);
        let is_whole = matches!(reply, Reply::Whole { .. });
        write_reply(stream, reply)?;
        if !is_whole || request.headers.get("connection").is_some_and(|it| it == "close") {
            return Ok(());
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    // A client that is killed before the end of its head has made no request.
    let end = Err(io::ErrorKind::UnexpectedEof.into());
    let head = reader.by_ref().lines().chain([end]);
    let head = head.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let mut lines = head.collect::<io::Result<Vec<_>>>()?.into_iter();
    let first = lines.next().unwrap_or_default();
    let [method, path] = [0, 1].map(|word| first.split(' ').nth(word).unwrap_or_default().into());
    let headers: HashMap<_, _> = lines
        .filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok(Request {
        number: 0,
        method,
        path,
        headers,
        json: serde_json::from_slice(&body).unwrap_or_default(),
        body,
    })
}

fn write_reply(mut stream: &TcpStream, reply: Reply) -> io::Result<()> {
    match reply {
        Reply::Whole { status, headers, body } => {
            let head =
                format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n", body.len());
            stream.write_all(format!("{head}\r\n{body}").as_bytes())
        }
        Reply::Raw(bytes) => stream.write_all(&bytes),
        Reply::Padding => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")?;
            loop {
                stream.write_all(b" ")?;
                thread::sleep(Duration::from_millis(50));
            }
        }
        Reply::HangUp => Ok(()),
    }
}
