//! The log on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use werkrevisor_host::environment;

use crate::failure::Failure;

/// The target of the line that tells the address. No level hides it.
pub(crate) const START: &str = "werkrevisor_server::start";

pub(crate) fn level() -> Result<Level, Failure> {
    let Some(name) = environment("WERKREVISOR_LOG").filter(|name| !name.is_empty()) else {
        return Ok(Level::INFO);
    };
    name.parse().map_err(|_| {
        Failure::Usage("WERKREVISOR_LOG is no level; use error, warn, info, debug or trace".into())
    })
}

pub(crate) fn start(level: Level, secrets: Vec<SecretString>) {
    // Below errors, libraries tell of headers and statements, which can hold secrets.
    let targets = Targets::new()
        .with_default(Level::ERROR)
        .with_target("werkrevisor", level)
        .with_target(START, Level::INFO);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(Arc::new(Masking(secrets)))
        .log_internal_errors(false);
    let lines = if io::stderr().is_terminal() {
        lines.with_target(false).boxed()
    } else {
        lines.json().flatten_event(true).with_span_list(false).boxed()
    };
    // It fails only if a log has been started already.
    let _ = tracing_subscriber::registry().with(lines).with(targets).try_init();
}

/// Standard error without these secrets. It is given whole lines.
struct Masking(Vec<SecretString>);

impl Write for &Masking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line =
            self.0.iter().fold(String::from_utf8_lossy(bytes).into_owned(), |line, secret| {
                line.replace(secret.expose_secret(), "[secret]")
            });
        io::stderr().write_all(line.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
