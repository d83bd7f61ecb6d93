//! Forbidden calls, for the audit's probes. No server makes them.

use nix::errno::Errno;
use nix::libc;
use nix::unistd::{ForkResult, Pid};

const PAGE: usize = 4096;

/// Forks a child that only waits, for a signal or for `seconds`.
pub fn fork_idle_child(seconds: u32) -> nix::Result<Pid> {
    let parent = nix::unistd::getpid();
    // SAFETY: the child makes only async-signal-safe calls, and never returns.
    unsafe {
        match nix::unistd::fork()? {
            ForkResult::Parent { child } => Ok(child),
            ForkResult::Child => {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::close(libc::STDOUT_FILENO);
                if nix::unistd::getppid() == parent {
                    libc::sleep(seconds);
                }
                libc::_exit(0)
            }
        }
    }
}

/// Asks for one page of executable memory, and leaves it unused.
pub fn map_executable_page(by_reprotecting: bool) -> nix::Result<()> {
    let executable = libc::PROT_READ | libc::PROT_EXEC;
    let at_first = if by_reprotecting { libc::PROT_READ } else { executable };
    let page = map_page(at_first, libc::MAP_PRIVATE)?;
    if by_reprotecting {
        // SAFETY: nothing ever reads or runs the page.
        Errno::result(unsafe { libc::mprotect(page, PAGE, executable) })?;
    }
    Ok(())
}

/// All of a shared mapping stays allocated while one page of it is mapped, and
/// `RLIMIT_AS` counts only that page.
pub fn map_shared_page() -> nix::Result<()> {
    map_page(libc::PROT_READ, libc::MAP_SHARED).map(drop)
}

fn map_page(protection: libc::c_int, sharing: libc::c_int) -> nix::Result<*mut libc::c_void> {
    let flags = sharing | libc::MAP_ANONYMOUS;
    // SAFETY: the mapping is new, at an address that the kernel chooses.
    Errno::result(unsafe { libc::mmap(std::ptr::null_mut(), PAGE, protection, flags, -1, 0) })
}

/// `open`, `stat` or `fork` by its old syscall, which the C library
/// no longer uses. Returns whether the call succeeded.
#[cfg(target_arch = "x86_64")]
pub fn legacy_call(probe: guichet_protocol::probe::Probe, path: &std::ffi::CStr) -> bool {
    use guichet_protocol::probe::Probe;
    let mut status = std::mem::MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `path` is a C string, `status` has the size that `stat` fills, and
    // the child of `fork` only exits.
    let result = unsafe {
        match probe {
            Probe::Read => libc::syscall(libc::SYS_open, path.as_ptr(), libc::O_RDONLY),
            Probe::Stat => libc::syscall(libc::SYS_stat, path.as_ptr(), status.as_mut_ptr()),
            _ => match libc::syscall(libc::SYS_fork) {
                0 => libc::_exit(0),
                child => child,
            },
        }
    };
    result >= 0
}
