//! What the system can tell the process.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

/// Makes a write beyond a file size limit just fail. A handler stays for the life of the process.
pub(crate) fn survive_large_files() -> io::Result<()> {
    #[cfg(unix)]
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    Ok(())
}

#[cfg(unix)]
pub(crate) struct StopSignals(Signal, Signal);
#[cfg(windows)]
pub(crate) struct StopSignals(CtrlBreak, CtrlC);

impl StopSignals {
    pub(crate) fn new() -> io::Result<Self> {
        #[cfg(unix)]
        return Ok(Self(signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?));
        #[cfg(windows)]
        return Ok(Self(ctrl_break()?, ctrl_c()?));
    }

    pub(crate) async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
