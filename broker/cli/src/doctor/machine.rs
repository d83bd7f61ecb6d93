//! What `guichet doctor` says of the kernel and its file systems.

use std::path::Path;

use guichet_core::StartError;
use guichet_protocol::{Cause, Refusal};
use nix::errno::Errno;
use nix::sys::statfs::{ECRYPTFS_SUPER_MAGIC, statfs};

/// The first to have Landlock.
const FIRST_KERNEL: [u32; 2] = [5, 13];

/// Whether Landlock is missing, switched off, or there and forbidden to this process.
pub fn why_not_confined(refusal: Refusal) -> String {
    let errno = refusal.errno.map(|errno| Errno::from_raw(errno.into()));
    let is_filtered = read("/proc/self/status").lines().any(|line| line == "Seccomp:\t2");
    let release = read("/proc/sys/kernel/osrelease");
    let version: Vec<u32> = release.split(['.', '-']).take(2).flat_map(str::parse).collect();
    let allow =
        "allow the three `landlock_*` syscalls in the seccomp profile of the container or service";
    let enable = "add `landlock` to the `lsm=` boot parameter";
    match errno.filter(|_| refusal.cause == Cause::NoLandlock) {
        Some(Errno::EOPNOTSUPP) => {
            format!("Landlock is built into this kernel, but is switched off; {enable}")
        }
        Some(Errno::ENOSYS) if version.len() == 2 && version[..] < FIRST_KERNEL[..] => {
            "Landlock is missing, because this kernel is too old; use Linux 5.13 or later".into()
        }
        Some(Errno::ENOSYS) if is_filtered => format!(
            "Landlock is missing, or hidden by the seccomp filter that this process runs under; {allow}, \
             or use a kernel built with CONFIG_SECURITY_LANDLOCK and {enable}"
        ),
        Some(Errno::ENOSYS) => {
            format!(
                "Landlock is missing from this kernel; use one built with CONFIG_SECURITY_LANDLOCK, and {enable}"
            )
        }
        Some(errno) => format!("Landlock is forbidden to this process ({errno:?}); {allow}"),
        None => StartError::from(refusal).to_string(),
    }
}

/// Landlock checks the encrypted file beneath an eCryptfs file too, and no rule covers that one.
/// Whether that stops a read depends on the system.
pub fn is_on_ecryptfs(path: &Path) -> bool {
    let mut known = path.ancestors().filter_map(|path| statfs(path).ok());
    known.next().is_some_and(|found| found.filesystem_type() == ECRYPTFS_SUPER_MAGIC)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}
