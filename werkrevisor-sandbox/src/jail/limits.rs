//! What a box may use.
//!
//! The limits are measured from outside, so that a run is known to have reached one. The kernel's
//! own limits lie well above them, and only hold a box that is faster than the measuring.

use std::io;
use std::num::NonZeroU32;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, getrlimit};
use werkrevisor_core::checks::Limit;
use werkrevisor_core::internal::config::Sandboxing;

use super::account::Account;
use super::processes::{Census, Processes};

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) time: Duration,
    pub(super) tasks: u64,
    pub(super) memory: u64,
    pub(super) disk: u64,
    pub(super) output: u64,
}

impl Limits {
    pub(super) fn of(sandbox: &Sandboxing) -> Self {
        let bytes = |mib: NonZeroU32| u64::from(mib.get()) << 20;
        Self {
            time: Duration::from_secs(sandbox.timeout_seconds.get().into()),
            tasks: sandbox.max_processes.get().into(),
            memory: bytes(sandbox.max_memory_mib),
            disk: bytes(sandbox.max_disk_mib),
            output: bytes(sandbox.max_output_mib),
        }
    }

    /// The size of each file system in memory.
    pub(super) fn scratch_size(&self) -> u64 {
        2 * self.disk.min(self.memory)
    }

    /// Sets the kernel's limits on the first process of a box, from which all others inherit them.
    pub(super) fn impose(&self, first: Pid, account: Account) -> io::Result<()> {
        // Address space counts here that is never used: each thread's stack, and a runtime's heap.
        let data = 2 * self.memory + (self.tasks << 23) + (2 << 30);
        let limits = [
            (Resource::Nproc, 2 * self.tasks + 64),
            (Resource::Data, data),
            (Resource::Fsize, 2 * self.disk),
            // Unlike 0, this also keeps a crash from the host's handler of core dumps.
            (Resource::Core, 1),
        ]
        .map(|(resource, most)| {
            let most = Some(getrlimit(resource).maximum.map_or(most, |ours| ours.min(most)));
            (resource, Rlimit { current: most, maximum: most })
        });
        account.limit(first, &limits)?;
        // Should the host run out of memory first, it ends the box and nothing else.
        std::fs::write(format!("/proc/{}/oom_score_adj", first.as_raw_nonzero()), "1000")
    }

    /// The limit that `processes` are beyond, with `scratch` bytes in their file systems in memory.
    pub(super) fn passed(&self, processes: &Processes, scratch: u64) -> Option<Limit> {
        let is_over = |it: Census| it.private_bytes + it.shared_bytes.max(scratch) > self.memory;
        let census = processes.census();
        if census.tasks > self.tasks {
            Some(Limit::Processes)
        } else if scratch > self.disk {
            Some(Limit::Disk)
        } else {
            // Between vfork and exec a process counts twice, so one count is not enough.
            let is_sure = || is_over(processes.exact_census()) && is_over(processes.census());
            (is_over(census) && is_sure()).then_some(Limit::Memory)
        }
    }
}
