//! A folder whose content is not trusted: no path in it leads out, or over a symbolic link.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Dir, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::path::Arg;

/// How many folders a walk holds open.
pub(super) const MAX_DEPTH: usize = 64;

pub(crate) struct Folder(OwnedFd);

impl Folder {
    /// The folder at `path`, which is trusted.
    pub(crate) fn at(path: impl Arg) -> io::Result<Self> {
        Ok(Self(fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// A path to this very folder, for calls that take no descriptor.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    fn open(&self, path: impl Arg, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        let beneath = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
        Ok(fs::openat2(self, path, flags | OFlags::CLOEXEC, mode, beneath)?)
    }

    pub(super) fn folder(&self, path: impl Arg) -> io::Result<Self> {
        self.open(path, OFlags::DIRECTORY, Mode::empty()).map(Self)
    }

    /// Opens `path` to read. A named pipe does not make it wait.
    pub(super) fn file(&self, path: impl Arg) -> io::Result<File> {
        self.open(path, OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty()).map(File::from)
    }

    /// The folder at `path`, made with all that lead to it.
    pub(super) fn make_folder(&self, path: &Path) -> io::Result<Self> {
        match self.folder(Path::new(".").join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            found => return found,
        }
        path.iter().try_fold(self.folder(".")?, |parent, name| {
            match fs::mkdirat(&parent, name, Mode::from(0o755)) {
                Ok(()) | Err(Errno::EXIST) => parent.folder(name),
                Err(errno) => Err(errno.into()),
            }
        })
    }

    /// Makes the folders that lead to `path`, and returns the last with the name in it.
    fn make_parent<'a>(&self, path: &'a Path) -> io::Result<(Self, &'a Path)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
        Ok((self.make_folder(parent)?, name.as_ref()))
    }

    /// Writes a file that does not exist yet.
    pub(super) fn make_file(&self, path: &Path, mode: u32, bytes: &[u8]) -> io::Result<()> {
        self.create(path, mode)?.write_all(bytes)
    }

    /// An empty file that did not exist yet.
    pub(super) fn create(&self, path: &Path, mode: u32) -> io::Result<File> {
        let (parent, name) = self.make_parent(path)?;
        let file =
            parent.open(name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode.into())?;
        // The host's umask has no say in a box.
        fs::fchmod(&file, mode.into())?;
        Ok(file.into())
    }

    pub(super) fn make_link(&self, path: &Path, target: &[u8]) -> io::Result<()> {
        let (parent, name) = self.make_parent(path)?;
        Ok(fs::symlinkat(target, parent, name)?)
    }

    pub(super) fn names(&self) -> io::Result<impl Iterator<Item = CString> + use<>> {
        let entries = Dir::read_from(self)?.map_while(Result::ok);
        let names = entries.map(|entry| entry.file_name().to_owned());
        Ok(names.filter(|name| !matches!(name.to_bytes(), b"." | b"..")))
    }

    /// Removes the entry `name` with all that is in it, if it is there.
    pub(super) fn remove(&self, name: &CStr) -> io::Result<()> {
        if let Some(folder) = self.unlink_or_enter(name)? {
            folder.clear()?;
            fs::unlinkat(self, name, AtFlags::REMOVEDIR)?;
        }
        Ok(())
    }

    /// Removes all that is in it, however deep or closed. No box may be using it.
    pub(super) fn clear(&self) -> io::Result<()> {
        loop {
            let mut lifted = false;
            self.clear_down(self, 0, &mut lifted)?;
            if !lifted {
                return Ok(());
            }
        }
    }

    /// A folder that lies too deep is lifted to `top`, for the next round.
    fn clear_down(&self, top: &Self, depth: usize, lifted: &mut bool) -> io::Result<()> {
        for name in self.names()?.collect::<Vec<_>>() {
            let Some(folder) = self.unlink_or_enter(&name)? else { continue };
            if depth < MAX_DEPTH {
                folder.clear_down(top, depth + 1, lifted)?;
                fs::unlinkat(self, &name, AtFlags::REMOVEDIR)?;
            } else {
                fs::renameat(self, &name, top, crate::token::Token::fresh()?.as_str())?;
                *lifted = true;
            }
        }
        Ok(())
    }

    fn unlink_or_enter(&self, name: &CStr) -> io::Result<Option<Self>> {
        match fs::unlinkat(self, name, AtFlags::empty()) {
            Ok(()) | Err(Errno::NOENT) => Ok(None),
            Err(Errno::ISDIR) => self.force(name).map(Some),
            Err(errno) => Err(errno.into()),
        }
    }

    /// The folder at `path`, with its owner's rights given back.
    pub(super) fn force(&self, path: impl Arg) -> io::Result<Self> {
        let handle = Self(self.open(path, OFlags::PATH | OFlags::DIRECTORY, Mode::empty())?);
        let mode = Mode::from_raw_mode(fs::fstat(&handle)?.st_mode);
        if !mode.contains(Mode::RWXU) {
            fs::chmod(handle.path(), mode | Mode::RWXU)?;
        }
        handle.folder(".")
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl From<File> for Folder {
    fn from(file: File) -> Self {
        Self(file.into())
    }
}
