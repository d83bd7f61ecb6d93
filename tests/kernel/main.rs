//! Runs a command as on a lesser kernel, by filtering its syscalls from outside.
//!
//! Usage: kernel no-landlock|landlock-forbidden|landlock-denied|no-seccomp|no-user-namespaces|landlock-abi-1 COMMAND...

#![allow(unsafe_code, reason = "seccomp notifications have no safe wrapper")]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, exit};

use nix::libc::{self, sock_filter};

fn main() {
    let mut arguments = std::env::args_os().skip(1);
    let variant = arguments.next().expect("a variant");
    let mut command = Command::new(arguments.next().expect("a command"));
    command.args(arguments);

    let fail = |errno: i32| libc::SECCOMP_RET_ERRNO | errno.cast_unsigned();
    let new_user = Some((0, libc::CLONE_NEWUSER.cast_unsigned()));
    match variant.to_str() {
        Some("no-landlock") => {
            install(libc::SYS_landlock_create_ruleset, None, fail(libc::ENOSYS), 0)
        }
        Some("landlock-forbidden") => {
            install(libc::SYS_landlock_create_ruleset, None, fail(libc::EPERM), 0)
        }
        Some("landlock-denied") => {
            install(libc::SYS_landlock_restrict_self, None, fail(libc::EPERM), 0)
        }
        Some("no-seccomp") => install(libc::SYS_seccomp, None, fail(libc::ENOSYS), 0),
        Some("no-user-namespaces") => {
            install(libc::SYS_unshare, new_user, fail(libc::EPERM), 0);
            install(libc::SYS_clone, new_user, fail(libc::EPERM), 0);
            // Its flags are out of a filter's sight, so container runtimes do the same.
            install(libc::SYS_clone3, None, fail(libc::ENOSYS), 0)
        }
        Some("landlock-abi-1") => answer_version_queries(1, command),
        _ => panic!("unknown variant"),
    };
    panic!("{}", command.exec());
}

/// Gives `action` to the syscall `number`, or only when an argument has one of some bits.
fn install(number: i64, bits: Option<(u32, u32)>, action: u32, flags: libc::c_ulong) -> i64 {
    let step = |code: u32, k, jf| sock_filter { code: code.try_into().unwrap(), jt: 0, jf, k };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0);
    let mut program =
        vec![load(0), step(libc::BPF_JMP | libc::BPF_JEQ, number.try_into().unwrap(), 1)];
    if let Some((argument, bits)) = bits {
        program[1].jf = 3;
        program.extend([load(16 + 8 * argument), step(libc::BPF_JMP | libc::BPF_JSET, bits, 1)]);
    }
    program
        .extend([step(libc::BPF_RET, action, 0), step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0)]);

    // Root needs no such promise, and sudo could not run under it.
    if !nix::unistd::geteuid().is_root() {
        nix::sys::prctl::set_no_new_privs().unwrap();
    }
    let filter =
        libc::sock_fprog { len: program.len().try_into().unwrap(), filter: program.as_mut_ptr() };
    // SAFETY: `filter` points at `program`, and both outlive the call.
    let result = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const filter)
    };
    assert!(result >= 0, "{}", std::io::Error::last_os_error());
    result
}

/// Programs ask for the ABI and use no more than it has, so the kernel then
/// enforces just what one of that ABI would.
fn answer_version_queries(abi: i64, mut command: Command) -> ! {
    let listener = install(
        libc::SYS_landlock_create_ruleset,
        Some((2, 1)),
        libc::SECCOMP_RET_USER_NOTIF,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
    );
    // SAFETY: the kernel has just made this descriptor for us.
    let listener = unsafe { OwnedFd::from_raw_fd(listener.try_into().unwrap()) };
    std::thread::spawn(move || {
        loop {
            // SAFETY: both structures are plain integers, of the types that the two requests take.
            unsafe {
                let mut query: libc::seccomp_notif = std::mem::zeroed();
                if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut query)
                    == 0
                {
                    let answer =
                        libc::seccomp_notif_resp { id: query.id, val: abi, error: 0, flags: 0 };
                    libc::ioctl(
                        listener.as_raw_fd(),
                        libc::SECCOMP_IOCTL_NOTIF_SEND,
                        &raw const answer,
                    );
                }
            }
        }
    });
    exit(
        command
            .env("GUICHET_TEST_LANDLOCK_ABI", abi.to_string())
            .status()
            .unwrap()
            .code()
            .unwrap_or(1),
    )
}
