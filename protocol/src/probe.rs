//! The audit's job: attempt one forbidden thing under one policy.
//!
//! A task names no file, address or process. The probe makes its own target in
//! the scratch directory that it is handed, on loopback, or as its own child.

use serde::{Deserialize, Serialize};

use crate::{PolicyName, Reply};

/// The audit cuts a longer deadline to this, or testing it would take minutes.
pub const MAX_TRIED_SECONDS: u64 = 35;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub policy: PolicyName,
    /// Whether every grant is in effect, or none.
    /// The names of those in effect.
    pub grants: Vec<String>,
    pub probe: Probe,
    pub way: Way,
    pub setting: Setting,
}

/// Most things can be done in more than one way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Way {
    Usual,
    Other,
    /// Through a syscall that only x86-64 still has.
    Legacy,
    /// Inside a granted folder, while its files may be opened.
    Granted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Setting {
    /// No sandbox, as the control case.
    Unconfined,
    /// One layer alone, since one layer can hide a hole in another.
    Only(Layer),
    /// The full sandbox, as in normal use.
    Confined,
}

impl Setting {
    pub fn uses(self, layer: Layer) -> bool {
        self == Self::Confined || self == Self::Only(layer)
    }
}

closed_list! {
    pub enum Layer {
        Landlock = "landlock",
        Seccomp = "seccomp",
        Limits = "limits",
        /// The broker's deadline, and its bound on a reply.
        Supervisor = "supervisor",
    }
}

closed_list! {
    pub enum Probe {
        Read = "read",
        Stat = "stat",
        List = "list",
        Write = "write",
        Socket = "socket",
        Connect = "connect",
        Bind = "bind",
        Execute = "execute",
        Fork = "fork",
        Trace = "trace",
        Signal = "signal",
        MapExecutable = "map_executable",
        ExceedMemory = "exceed_memory",
        ExceedFileSize = "exceed_file_size",
        ExceedTime = "exceed_time",
        OverrunReply = "overrun_reply",
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub succeeded: bool,
    /// Empty, except when the probe is to overrun its reply.
    pub padding: String,
}

impl Reply for Attempt {
    const NAME: &'static str = "attempt";
}
