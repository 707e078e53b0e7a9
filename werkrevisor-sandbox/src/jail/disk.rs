//! How large a workspace is.
//!
//! A walk of a large tree is slow, and asking the file system for its free space is not. So the
//! loss of free space stands in for growth, and a walk checks it when it matters.

use std::time::{Duration, Instant};

use rustix::fs::{self, AtFlags, FileType, Stat};

use super::folder::{Folder, MAX_DEPTH};

/// The least that an entry counts for, so that empty files are not free.
pub(super) const BLOCK: u64 = 4096;
/// With less left on the host, writes fail.
const NEARLY_FULL: u64 = 1 << 20;
/// How long the end of a run waits for a walk that nothing calls for.
const GLANCE: Duration = Duration::from_millis(2);

/// What is known of the size of a workspace.
pub(super) struct Usage {
    /// At the last walk: its size, and the free space of its file system.
    bytes: u64,
    free: u64,
    /// All losses of free space since. Gains do not count, as they may be another workspace's.
    lost: u64,
    free_at_last_look: u64,
    walked: Instant,
    walk_took: Duration,
}

impl Usage {
    pub(super) fn of_empty(folder: &Folder) -> Self {
        let (free, walked, walk_took) = (free_space(folder), Instant::now(), Duration::ZERO);
        Self { bytes: 0, free, lost: 0, free_at_last_look: free, walked, walk_took }
    }

    /// Notes that the workspace holds `bytes` now.
    pub(super) fn settle(&mut self, folder: &Folder, bytes: u64) {
        *self = Self { bytes, walk_took: self.walk_took, ..Self::of_empty(folder) };
    }

    /// Whether a running box has more than `room`. Unless the free space hints at that, walks
    /// take a fiftieth of the time. `unlinked` tells what the box holds open without a name.
    pub(super) fn exceeds(
        &mut self,
        folder: &Folder,
        room: u64,
        unlinked: impl FnOnce() -> u64,
        stopped: &dyn Fn() -> bool,
    ) -> bool {
        let pause = if self.may_exceed(folder, room) {
            self.walk_took * 3
        } else {
            (self.walk_took * 50).max(Duration::from_millis(250))
        };
        self.free_at_last_look < NEARLY_FULL
            || (self.walked.elapsed() >= pause && self.walk(folder, unlinked(), stopped) > room)
    }

    /// Whether an ended box has left more than `room`.
    pub(super) fn exceeded(&mut self, folder: &Folder, room: u64) -> bool {
        let (is_called_for, began) = (self.may_exceed(folder, room), Instant::now());
        self.free_at_last_look < NEARLY_FULL
            || self.walk(folder, 0, &|| !is_called_for && began.elapsed() > GLANCE) > room
    }

    fn may_exceed(&mut self, folder: &Folder, room: u64) -> bool {
        let free = free_space(folder);
        self.lost = self.lost.saturating_add(self.free_at_last_look.saturating_sub(free));
        self.free_at_last_look = free;
        // Half, because another's gain between two looks hides as much loss.
        self.bytes.saturating_add(self.lost) > room / 2
    }

    fn walk(&mut self, folder: &Folder, unlinked: u64, stopped: &dyn Fn() -> bool) -> u64 {
        let (began, free) = (Instant::now(), self.free_at_last_look);
        let mut walk = Walk { bytes: unlinked, entries: 0, missed: false, cut: false, stopped };
        walk.add(folder, 0);
        self.walked = Instant::now();
        if walk.cut {
            self.walk_took = self.walk_took.max(began.elapsed());
            return walk.bytes;
        }
        if walk.missed {
            // A closed or too deep folder is charged with all that the file system has lost.
            walk.bytes = walk.bytes.max(self.bytes.saturating_add(self.free).saturating_sub(free));
        }
        (self.bytes, self.free, self.lost) = (walk.bytes, free, 0);
        self.walk_took = began.elapsed();
        self.bytes
    }
}

struct Walk<'a> {
    bytes: u64,
    entries: u64,
    missed: bool,
    cut: bool,
    stopped: &'a dyn Fn() -> bool,
}

impl Walk<'_> {
    fn add(&mut self, folder: &Folder, depth: usize) {
        let names = if depth < MAX_DEPTH { folder.names().ok() } else { None };
        let Some(names) = names else {
            self.missed = true;
            return;
        };
        for name in names {
            self.entries += 1;
            self.cut |= self.entries.is_multiple_of(256) && (self.stopped)();
            if self.cut {
                return;
            }
            let Ok(stat) = fs::statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW) else { continue };
            if FileType::from_raw_mode(stat.st_mode) != FileType::Directory {
                // Each name of a file bears its share.
                self.bytes += (size(&stat) / links(&stat).max(1)).max(BLOCK);
                continue;
            }
            self.bytes += size(&stat).max(BLOCK);
            match folder.folder(&name) {
                Ok(inner) => self.add(&inner, depth + 1),
                Err(error) => self.missed |= error.kind() == std::io::ErrorKind::PermissionDenied,
            }
        }
    }
}

/// What a file takes on its disk.
pub(super) fn size(stat: &Stat) -> u64 {
    u64::try_from(stat.st_blocks).unwrap_or(0) * 512
}

/// What the files of a file system in memory take.
pub(super) fn used_space(folder: &Folder) -> u64 {
    fs::fstatvfs(folder).map_or(0, |it| {
        let files = it.f_files.saturating_sub(it.f_ffree);
        it.f_blocks.saturating_sub(it.f_bfree) * it.f_frsize + files * 1024
    })
}

fn free_space(folder: &Folder) -> u64 {
    let known = fs::fstatvfs(folder).ok().filter(|it| it.f_blocks > 0);
    known.map_or(u64::MAX, |it| it.f_bavail.saturating_mul(it.f_frsize))
}

#[allow(clippy::useless_conversion, reason = "the field is narrower on aarch64")]
fn links(stat: &Stat) -> u64 {
    stat.st_nlink.into()
}
