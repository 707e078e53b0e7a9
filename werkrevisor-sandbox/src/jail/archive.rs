//! Folders of a workspace as a tar archive. Neither way follows a symbolic link.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{self, AtFlags, FileType};
use tar::{Archive, Builder, EntryType, Header};

use super::Workspace;
use super::account::Account;
use super::folder::{Folder, MAX_DEPTH};

impl Workspace {
    /// Writes those of `folders` that exist, which are absolute paths in a box. It fails beyond `max_bytes`.
    pub(crate) fn pack(
        &self,
        folders: &[String],
        max_bytes: u64,
        to: impl Write,
    ) -> io::Result<()> {
        let mut packer = Packer { builder: Builder::new(to), bytes_left: max_bytes };
        for path in folders {
            match self.locate(path).and_then(|(part, rest)| part.folder(rest)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                folder => packer.add(&folder?, path.trim_start_matches('/').as_ref(), 0)?,
            }
        }
        packer.builder.finish()
    }
}

struct Packer<W: Write> {
    builder: Builder<W>,
    bytes_left: u64,
}

impl<W: Write> Packer<W> {
    fn add(&mut self, folder: &Folder, at: &Path, depth: usize) -> io::Result<()> {
        for name in folder.names()? {
            let stat = fs::statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW)?;
            let size = u64::try_from(stat.st_size).unwrap_or(0);
            let left = self.bytes_left.checked_sub(size + 1024).filter(|_| depth < MAX_DEPTH);
            self.bytes_left = left.ok_or(io::ErrorKind::FileTooLarge)?;
            let path = at.join(OsStr::from_bytes(name.to_bytes()));
            let mut header = Header::new_gnu();
            header.set_mode(stat.st_mode & 0o777);
            // Python trusts a compiled module by the time of its source.
            header.set_mtime(stat.st_mtime.try_into().unwrap_or(0));
            header.set_size(0);
            match FileType::from_raw_mode(stat.st_mode) {
                FileType::Directory => {
                    header.set_entry_type(EntryType::Directory);
                    self.builder.append_data(&mut header, &path, io::empty())?;
                    self.add(&folder.folder(&name)?, &path, depth + 1)?;
                }
                FileType::RegularFile => {
                    header.set_size(size);
                    self.builder.append_data(&mut header, &path, folder.file(&name)?.take(size))?;
                }
                FileType::Symlink => {
                    header.set_entry_type(EntryType::Symlink);
                    let target = fs::readlinkat(folder, &name, Vec::new())?;
                    self.builder.append_link(
                        &mut header,
                        &path,
                        OsStr::from_bytes(target.to_bytes()),
                    )?;
                }
                // Sockets and pipes mean nothing without their process.
                _ => {}
            }
        }
        Ok(())
    }
}

pub(super) fn unpack(from: impl Read, workspace: &Workspace, account: Account) -> io::Result<()> {
    let parts = workspace.mounts().map(|(at, _)| Ok((&at[1..], workspace.locate(at)?.0)));
    let parts = parts.collect::<io::Result<Vec<_>>>()?;
    let _acting = account.act();
    for entry in Archive::new(from).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        let place = parts.iter().find_map(|(at, part)| Some((part, path.strip_prefix(at).ok()?)));
        let (part, rest) = place.ok_or(io::ErrorKind::InvalidData)?;
        match entry.header().entry_type() {
            EntryType::Directory => drop(part.make_folder(rest)?),
            EntryType::Symlink => {
                part.make_link(rest, &entry.link_name_bytes().unwrap_or_default())?
            }
            _ => {
                let mut file = part.create(rest, entry.header().mode()? & 0o777)?;
                io::copy(&mut entry, &mut file)?;
                let time = SystemTime::UNIX_EPOCH
                    .checked_add(Duration::from_secs(entry.header().mtime()?));
                file.set_modified(time.ok_or(io::ErrorKind::InvalidData)?)?;
            }
        }
    }
    Ok(())
}
