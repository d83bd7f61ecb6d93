//! Every type that crosses the channel between the broker and a worker.
//!
//! The exchange is always the same. The broker sends one [`Job`]. The worker
//! opens its inputs, confines itself and sends an [`Opening`]; only then does it
//! interpret a byte. It sends one [`Reply`] and exits; only the browser
//! driver stays for further orders.
//!
//! Types give a reply its shape. The ranges of its fields are in `policy/*.toml`.

#![forbid(unsafe_code)]

#[macro_use]
mod closed;
pub mod browser;
pub mod catalog;
pub mod evidence;
pub mod export;
pub mod frame;
pub mod probe;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The only argument of a `guichet` that was started as a worker.
pub const WORKER_ARGUMENT: &str = "__worker";

/// The exit status of a worker that had no job, or could not answer.
pub const WORKER_FAILED: i32 = 70;

/// Something a worker may say.
pub trait Reply: Serialize + DeserializeOwned {
    /// Its entry under `[[replies]]` in the worker's policy.
    const NAME: &'static str;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    /// How many descriptors the worker was handed, from 3 upwards: directories, or a connection.
    pub directories: u8,
    pub task: Task,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    Export(export::Task),
    Browser(browser::Task),
    Evidence(evidence::Task),
    Probe(probe::Task),
    Catalog(catalog::Task),
}

/// A file beneath one of the handed directories.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileName {
    pub directory: u8,
    /// Relative to it. No step may be a symbolic link.
    pub name: Vec<u8>,
    pub guard: Guard,
}

/// What a file's owner and permissions must promise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    /// Nothing: the operator named the file at their own terminal.
    Ordinary,
    /// Nobody but the user or root can change it.
    Unalterable,
    /// It has no other name, which could lie outside the handed directory.
    SingleName,
    /// Nobody but the user can reach it.
    Private,
}

/// The first frame, sent before any input is interpreted.
pub type Opening = Result<(), Refusal>;

/// Why a worker stopped short of parsing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The position of the file at fault in the job, if it is a file.
    pub input: Option<u8>,
    pub cause: Cause,
}

impl Reply for Refusal {
    const NAME: &'static str = "refusal";
}

impl From<Cause> for Refusal {
    fn from(cause: Cause) -> Self {
        Self { input: None, cause }
    }
}

closed_list! {
    pub enum Cause {
        NoLandlock = "no_landlock",
        NoSeccomp = "no_seccomp",
        NotConfined = "not_confined",
        Missing = "missing",
        Unreadable = "unreadable",
        WrongType = "wrong_type",
        SymbolicLink = "symbolic_link",
        ForeignOwner = "foreign_owner",
        OpenToOthers = "open_to_others",
        WritableByOthers = "writable_by_others",
        Acl = "acl",
        HardLinks = "hard_links",
        Changed = "changed",
        TooLarge = "too_large",
    }
}

closed_list! {
    /// How an exchange ends without a reply. A worker can bring each one about,
    /// so each counts towards its disclosure bound.
    pub enum Fault {
        NotStarted = "worker_not_started",
        Crashed = "worker_crashed",
        TimedOut = "worker_timed_out",
        BadReply = "worker_bad_reply",
    }
}

impl Fault {
    /// Whether it also befalls an honest worker, on a machine that is busy or short of memory.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Crashed | Self::TimedOut)
    }
}
