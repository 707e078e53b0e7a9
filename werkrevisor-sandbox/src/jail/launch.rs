//! Starts bubblewrap, talks to the first process of its box, and ends it.

use std::io::{self, IoSliceMut, PipeReader, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use werkrevisor_core::internal::text::{printable, shorten};

use super::account::Account;
use crate::sensors::{filter, syscalls};
use crate::{BoxError, sys};

/// How often a wait looks whether the review was cancelled.
pub(super) const TICK: Duration = Duration::from_millis(20);
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// A box. Dropping it ends all of its processes.
pub(super) struct Launch {
    /// The process whose end is the end of the box: bubblewrap, and then the box's first.
    process: OwnedFd,
    /// The thread that started bubblewrap and waits for it. A box dies with that thread.
    parent: Option<JoinHandle<()>>,
    /// It becomes readable when the command has ended.
    pub(super) control: UnixStream,
    /// Both streams. A read never waits.
    pub(super) output: PipeReader,
}

/// Which of `descriptors` can be read or were closed, as soon as one is or `timeout` has passed.
pub(super) fn readable<const N: usize>(
    descriptors: [BorrowedFd; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut polled = descriptors.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
    let timeout = timeout.and_then(|it| Timespec::try_from(it).ok());
    rustix::io::retry_on_intr(|| poll(&mut polled, timeout.as_ref()))?;
    Ok(polled.map(|it| !it.revents().is_empty()))
}

impl Launch {
    /// Starts `bubblewrap` under the filter, and returns the filter's listener too.
    pub(super) fn start(mut bubblewrap: Command, account: Account) -> io::Result<(Self, OwnedFd)> {
        let (control, input) = UnixStream::pair()?;
        // The first message then tells who sent it.
        net::sockopt::set_socket_passcred(&control, true)?;
        let (output, streams) = {
            // Only the pipe's owner can open it again as `/dev/stderr`.
            let _acting = account.act();
            io::pipe()?
        };
        fcntl_setfl(&output, OFlags::NONBLOCK)?;
        bubblewrap.stdin(OwnedFd::from(input)).stdout(streams.try_clone()?).stderr(streams);
        // Ctrl-C is for us: a box that it ended would look like a failed command.
        bubblewrap.process_group(0);
        account.impose(&mut bubblewrap);
        sys::withhold_descriptors(&mut bubblewrap);

        let (sender, receiver) = mpsc::channel();
        let parent = thread::Builder::new().name("box".into()).spawn(move || {
            let mut child = None;
            let _ = sender.send(spawn(bubblewrap, &mut child));
            let _ = child.as_mut().map(Child::wait);
        })?;
        let (process, listener) = receiver.recv().map_err(io::Error::other)??;
        Ok((Self { process, parent: Some(parent), control, output }, listener))
    }

    /// Waits until the box stands, and returns its first process.
    pub(super) fn ready(
        &mut self,
        listener: BorrowedFd,
        cancelled: &AtomicBool,
    ) -> Result<Pid, BoxError> {
        let failed = BoxError::doing::<io::Error>("wait for a box");
        let began = Instant::now();
        while began.elapsed() < START_TIMEOUT {
            if cancelled.load(Ordering::Relaxed) {
                return Err(BoxError::Cancelled);
            }
            let watched = [self.control.as_fd(), self.process.as_fd(), listener];
            match readable(watched, Some(TICK)).map_err(&failed)? {
                [true, ..] => {
                    return self.greeting().map_err(failed)?.ok_or_else(|| self.refusal());
                }
                [_, true, _] => break,
                // What bubblewrap does is no observation.
                [.., true] => _ = syscalls::answer(listener, None).map_err(&failed)?,
                _ => {}
            }
        }
        Err(self.refusal())
    }

    fn greeting(&mut self) -> io::Result<Option<Pid>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        // The end of the stream comes with a sender that is no process, and must not be parsed.
        if net::recv(&self.control, &mut [0], RecvFlags::PEEK)?.1 == 0 {
            return Ok(None);
        }
        let flags = RecvFlags::empty();
        net::recvmsg(&self.control, &mut [IoSliceMut::new(&mut [0])], &mut attached, flags)?;
        let first = attached.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmCredentials(sender) => Some(sender.pid),
            _ => None,
        });
        if let Some(first) = first {
            self.process = pidfd_open(first, PidfdFlags::empty())?;
        }
        Ok(first)
    }

    fn refusal(&self) -> BoxError {
        let mut said = Vec::new();
        let _ = (&self.output).take(4096).read_to_end(&mut said);
        let said = match String::from_utf8_lossy(&said).trim() {
            "" => "it said nothing".into(),
            said => shorten(&printable(said), 400).into_owned(),
        };
        BoxError::NotStarted { said }
    }

    /// Lets the command begin.
    pub(super) fn release(&self) -> io::Result<()> {
        (&self.control).write_all(b"\n")
    }

    /// The status of the command, once [`Self::control`] is readable.
    pub(super) fn status(&self) -> i32 {
        let mut line = [0; 8];
        let length = (&self.control).read(&mut line).unwrap_or(0);
        // Without one, the first process was killed, and all others with it.
        String::from_utf8_lossy(&line[..length]).trim().parse().unwrap_or(128 + libc::SIGKILL)
    }

    /// Ends all processes of the box, and waits until they are gone.
    pub(super) fn end(&mut self) {
        // It fails only for a process that has ended.
        let _ = pidfd_send_signal(&self.process, Signal::KILL);
        let _ = self.parent.take().map(JoinHandle::join);
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        self.end();
    }
}

/// The filter goes on the calling thread, so its listener is ours from the start, and there is no
/// moment at which a process of the box is without it.
fn spawn(mut bubblewrap: Command, child: &mut Option<Child>) -> io::Result<(OwnedFd, OwnedFd)> {
    let program =
        filter::program().ok_or_else(|| io::Error::other("it needs x86_64 or aarch64"))?;
    let listener = sys::install_filter(&program)?;
    let child = child.insert(bubblewrap.spawn()?);
    let process = pidfd_open(Pid::from_child(child), PidfdFlags::empty());
    Ok((process.inspect_err(|_| drop(child.kill()))?, listener))
}
