//! Detects that a folder was moved or replaced after the server opened it.

use std::os::fd::AsFd;
use std::path::Path;

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::sys::stat::{FileStat, fstat, fstatat};

pub fn is_same_file(opened: impl AsFd, named: Option<FileStat>) -> bool {
    let identity = |status: FileStat| (status.st_dev, status.st_ino);
    fstat(opened).is_ok_and(|opened| named.map(identity) == Some(identity(opened)))
}

/// Whether `path` still leads to the folder that was opened. After a rename or a mount, the open
/// descriptor would still give the old files.
pub fn is_in_place(opened: impl AsFd, path: &Path) -> bool {
    is_same_file(opened, fstatat(AT_FDCWD, path, AtFlags::empty()).ok())
}
