//! Stands between a server and PostgreSQL, so that a test can take the database away.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use reqwest::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Open,
    /// Each connection is closed, as by a database that has ended.
    Cut,
    /// Nothing arrives, as in a network that has failed.
    Silent,
}

pub struct Relay {
    /// The database's, with the relay's address.
    pub url: Url,
    line: Arc<Mutex<Line>>,
}

impl Relay {
    pub fn start(database: &Url) -> Self {
        let target = database.socket_addrs(|| Some(5432)).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut url = database.clone();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let relay = Self { url, line: Arc::new(Mutex::new(Line::Open)) };
        let line = relay.line.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let ends = Arc::new([client, TcpStream::connect(&target[..]).unwrap()]);
                for (from, to) in [(0, 1), (1, 0)] {
                    let (ends, line) = (ends.clone(), line.clone());
                    thread::spawn(move || pass_on(&ends[from], &ends[to], &line));
                }
            }
        });
        relay
    }

    pub fn set(&self, line: Line) {
        *self.line.lock().unwrap() = line;
    }
}

fn pass_on(mut from: &TcpStream, mut to: &TcpStream, line: &Mutex<Line>) {
    let (mut buffer, now) = ([0; 8192], || *line.lock().unwrap());
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if now() != Line::Open || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    while now() == Line::Silent {
        thread::sleep(std::time::Duration::from_millis(50));
    }
    let _ = [from, to].map(|end| end.shutdown(Shutdown::Both));
}
