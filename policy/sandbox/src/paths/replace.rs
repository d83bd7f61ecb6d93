//! Replaces a file atomically. Used for the vault's files and the profile.

use std::io::Write;
use std::os::fd::BorrowedFd;

use guichet_protocol::{Cause, Guard};
use nix::fcntl::{OFlag, renameat};
use nix::unistd::{UnlinkatFlags, unlinkat};

use super::open_file;

/// Atomically replaces a private file's content with `bytes`.
pub fn replace(folder: BorrowedFd, name: &[u8], bytes: &[u8]) -> Result<(), Cause> {
    let sibling = format!(".{}.new", crate::kernel::random_hex::<8>());
    let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL;
    let mut file = open_file(folder, sibling.as_bytes(), flags, Guard::Private)?;
    let is_in_place = file.write_all(bytes).and_then(|()| file.sync_data()).is_ok()
        && renameat(folder, sibling.as_str(), folder, name).is_ok();
    if !is_in_place {
        let _ = unlinkat(folder, sibling.as_str(), UnlinkatFlags::NoRemoveDir);
    }
    is_in_place.then_some(()).ok_or(Cause::Unreadable)
}
