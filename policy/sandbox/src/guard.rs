//! Who can reach a file or a directory, judged on its open descriptor.

use std::os::fd::BorrowedFd;

use guichet_protocol::{Cause, Guard};
use nix::libc;
use nix::sys::stat::{FileStat, fstat};
use nix::unistd::geteuid;

use crate::os;

/// Checks owner, ACL, mode and links. For [`Guard::Private`], `descriptor` must not be `O_PATH`.
pub fn check(descriptor: BorrowedFd, guard: Guard) -> Result<(), Cause> {
    let status = fstat(descriptor).map_err(|_| Cause::Unreadable)?;
    let user = geteuid().as_raw();
    match guard {
        Guard::SingleName if has_another_name(&status) => Err(Cause::HardLinks),
        Guard::Ordinary | Guard::SingleName => Ok(()),
        Guard::Unalterable if ![user, 0].contains(&status.st_uid) => Err(Cause::ForeignOwner),
        // The group bits are also an ACL's mask, so they cover its entries.
        Guard::Unalterable if status.st_mode & 0o022 != 0 && !is_like_tmp(&status) => {
            Err(Cause::WritableByOthers)
        }
        Guard::Unalterable => Ok(()),
        Guard::Private if status.st_uid != user => Err(Cause::ForeignOwner),
        Guard::Private => {
            let acl = os::access_acl(descriptor).map_err(|_| Cause::Acl)?;
            if acl_admits_others(&acl, user) {
                Err(Cause::Acl)
            } else if status.st_mode & 0o077 != 0 {
                Err(Cause::OpenToOthers)
            } else if has_another_name(&status) {
                Err(Cause::HardLinks)
            } else {
                Ok(())
            }
        }
    }
}

/// The likely reason why a private file or folder that `owner` owns could not be opened.
pub fn why_closed(owner: u32) -> Cause {
    if owner == geteuid().as_raw() { Cause::Unreadable } else { Cause::ForeignOwner }
}

/// A second hard link could be in any folder, with weaker protection.
fn has_another_name(status: &FileStat) -> bool {
    status.st_mode & libc::S_IFMT == libc::S_IFREG && status.st_nlink != 1
}

/// In a sticky directory that root owns, no user can rename another user's entries.
fn is_like_tmp(status: &FileStat) -> bool {
    status.st_mode & libc::S_IFMT == libc::S_IFDIR
        && status.st_mode & libc::S_ISVTX != 0
        && status.st_uid == 0
}

/// The mask is ignored on purpose: an entry that it hides is one `chmod` or one
/// `setfacl` away from taking effect.
fn acl_admits_others(acl: &[u8], user: u32) -> bool {
    const VERSION_BYTES: usize = 4;
    const NAMED_USER: u16 = 0x02;
    const NAMED_GROUP: u16 = 0x08;
    let (entries, _) = acl.get(VERSION_BYTES..).unwrap_or_default().as_chunks::<8>();
    entries.iter().any(|&[tag_low, tag_high, rights, _, id @ ..]| {
        rights != 0
            && match u16::from_le_bytes([tag_low, tag_high]) {
                NAMED_USER => u32::from_le_bytes(id) != user,
                NAMED_GROUP => true,
                _ => false,
            }
    })
}
