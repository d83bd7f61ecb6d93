//! Says why something was refused, and how to fix it. No message here holds a path, so each is safe
//! for the server's stderr.

use crate::{Cause, Fault};

/// What is wrong with a file or a folder, and the remedy.
pub fn path(cause: Cause, is_folder: bool) -> (&'static str, &'static str) {
    let chmod = if is_folder { "run `chmod 700` on it" } else { "run `chmod 600` on it" };
    match cause {
        Cause::Missing => ("does not exist", "check the path"),
        Cause::WrongType if is_folder => ("is not a folder", "check the path"),
        Cause::WrongType => ("is not a regular file", "name a file, not a folder, pipe or device"),
        Cause::SymbolicLink => ("is a symbolic link", "give the path that `realpath` prints"),
        Cause::ForeignOwner => (
            "belongs to another user",
            "run as that user, or `chown` it to the one who runs the server",
        ),
        Cause::OpenToOthers => ("has permissions for its group or for others", chmod),
        Cause::WritableByOthers => {
            ("is writable by its group or by others", "run `chmod go-w` on it")
        }
        Cause::Acl => ("has an ACL that names someone else", "run `setfacl -b` on it"),
        Cause::HardLinks => ("has more than one hard link", "use a copy of it, made with `cp`"),
        Cause::TooLarge => ("is too large", "split it"),
        Cause::Changed => {
            ("changed while it was being read", "let its writer finish, and try again")
        }
        Cause::Unreadable | Cause::NoLandlock | Cause::NoSeccomp | Cause::NotConfined => {
            ("cannot be opened by this user", chmod)
        }
    }
}

/// The message for a cause that is the machine's fault, and not a file's.
pub fn sandbox(cause: Cause) -> Option<&'static str> {
    match cause {
        Cause::NoLandlock => Some(
            "Landlock is not available, so no file was read. Use Linux 5.13 or later with \
             `landlock` in the `lsm=` boot parameter; in a container, allow the three \
             `landlock_*` syscalls",
        ),
        Cause::NoSeccomp => Some(
            "seccomp filters are not available, so no file was read. Use a kernel built with \
             CONFIG_SECCOMP_FILTER; in a container, allow the `seccomp` syscall",
        ),
        Cause::NotConfined => Some(
            "the sandbox could not be built, so nothing was parsed. Run as an ordinary user; in a \
             container, allow `close_range`, `prctl` and `prlimit64`",
        ),
        _ => None,
    }
}

pub fn fault(fault: Fault) -> &'static str {
    match fault {
        Fault::NotStarted => {
            "The confined worker could not be started. `guichet-worker` must lie beside `guichet`, and \
             come from the same build. If Guichet or the C library was upgraded while a server ran, \
             restart that server."
        }
        Fault::Crashed => {
            "The confined worker crashed, or was stopped by its sandbox or a resource limit."
        }
        Fault::TimedOut => "The confined worker did not answer in time.",
        Fault::BadReply => "The confined worker's reply broke its policy, and was discarded.",
    }
}
