//! The syscalls for which none of our dependencies has a safe wrapper. This is the only `unsafe`
//! code in the shipped binary.

#![allow(unsafe_code)]

#[cfg(feature = "worker")]
pub mod attempts;
mod passing;

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::errno::Errno;
use nix::libc::{self, c_int};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::Pid;
pub use passing::receive_with_descriptor;

/// The first descriptor after standard input, output and error.
pub const FIRST_HANDED: RawFd = 3;

/// Takes the `count` descriptors that the parent handed over, and closes every
/// later one. It works once, and must run before the process opens anything.
pub fn inherit_descriptors(count: u8) -> nix::Result<Vec<OwnedFd>> {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    if TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Errno::EBADF);
    }
    let end = FIRST_HANDED + RawFd::from(count);
    // SAFETY: nothing was opened yet, so no object owns a descriptor in this range.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, end, libc::c_uint::MAX, 0) })?;
    let adopt = |raw| {
        // SAFETY: `F_GETFD` touches no memory, and fails on a closed descriptor.
        Errno::result(unsafe { libc::fcntl(raw, libc::F_GETFD) })?;
        // SAFETY: it is open, and `TAKEN` makes this its only owner.
        Ok(unsafe { OwnedFd::from_raw_fd(raw) })
    };
    (FIRST_HANDED..end).map(adopt).collect()
}

/// Exits without the runtime's clean-up, whose syscalls no policy allows.
pub fn exit_now(status: c_int) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}

/// Undoes what a parent may have left behind: blocked signals, and a `SIGCHLD`
/// that is ignored, which would discard the exit status of workers.
pub fn reset_signals() -> nix::Result<()> {
    SigSet::empty().thread_set_mask()?;
    // SAFETY: neither disposition runs code of ours.
    unsafe {
        signal(Signal::SIGCHLD, SigHandler::SigDfl)?;
        // A write past a file-size limit should fail like any other.
        signal(Signal::SIGXFSZ, SigHandler::SigIgn)?;
    }
    Ok(())
}

/// Makes a termination signal exit the process with status 0, whatever it is waiting for. Its
/// workers die with it.
pub fn exit_on_termination() -> nix::Result<()> {
    extern "C" fn leave(_: c_int) {
        exit_now(0)
    }
    for request in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        // SAFETY: the handler calls only `_exit`, which is async-signal-safe.
        unsafe { signal(request, SigHandler::Handler(leave)) }?;
    }
    Ok(())
}

/// A descriptor that becomes readable when `process` ends.
pub fn pidfd_open(process: Pid) -> nix::Result<OwnedFd> {
    // SAFETY: the call takes no pointer.
    let raw = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, process.as_raw(), 0) })?;
    let raw = RawFd::try_from(raw).map_err(|_| Errno::EBADF)?;
    // SAFETY: the kernel has just made this descriptor for us.
    Ok(unsafe { OwnedFd::from_raw_fd(raw) })
}

/// The `fstat` syscall itself. The C library's function uses `newfstatat`, which
/// also takes a path, and a filter cannot see that the path is empty.
pub fn fstat(descriptor: BorrowedFd) -> nix::Result<libc::stat> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: on both architectures `libc::stat` is the kernel's structure, which
    // a successful call fills.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_fstat, descriptor.as_raw_fd(), status.as_mut_ptr()))?;
        Ok(status.assume_init())
    }
}

/// `flock` on a borrowed descriptor.
pub fn flock(descriptor: BorrowedFd, operation: c_int) -> nix::Result<()> {
    // SAFETY: the call takes no pointer.
    Errno::result(unsafe { libc::flock(descriptor.as_raw_fd(), operation) }).map(drop)
}

/// The POSIX access ACL in the kernel's encoding; empty if there is none.
pub(crate) fn access_acl(descriptor: BorrowedFd) -> nix::Result<Vec<u8>> {
    let name = c"system.posix_acl_access";
    let mut acl = vec![0; 4096];
    // SAFETY: `name` is a C string, and `acl` has the length that is passed.
    let length = unsafe {
        libc::fgetxattr(descriptor.as_raw_fd(), name.as_ptr(), acl.as_mut_ptr().cast(), acl.len())
    };
    match Errno::result(length) {
        Ok(length) => acl.truncate(length.cast_unsigned()),
        Err(Errno::ENODATA | Errno::EOPNOTSUPP) => acl.clear(),
        Err(error) => return Err(error),
    }
    Ok(acl)
}

pub(crate) fn landlock_abi() -> nix::Result<u32> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel wants a null pointer, and reads nothing.
    let abi = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0usize, ASK_VERSION)
    };
    u32::try_from(Errno::result(abi)?).ok().filter(|abi| *abi >= 1).ok_or(Errno::ENOSYS)
}

pub(crate) fn seccomp_can_kill() -> nix::Result<()> {
    let action = libc::SECCOMP_RET_KILL_PROCESS;
    // SAFETY: the kernel reads one `u32`, which outlives the call.
    let result = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action)
    };
    Errno::result(result).map(drop)
}
