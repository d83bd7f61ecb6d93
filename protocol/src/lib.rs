//! Every type that crosses the channel between the broker and a worker.
//!
//! The exchange is always the same:
//!
//! 1. The worker sends its [`Greeting`], and the broker sends one [`Job`].
//! 2. The worker opens its files. If the job asks for it, the worker sends [`Opened`] and waits
//!    for [`Proceed`], which the broker sends once it has charged the ledger.
//! 3. The worker confines itself and sends an [`Opening`]. Only then does it interpret a byte.
//! 4. It sends its [`Reply`] and exits. Only the browser driver stays for further orders.
//!
//! Types give a reply its shape. The ranges of its fields are in `policy/*.toml`.

#![forbid(unsafe_code)]

#[macro_use]
mod closed;
pub mod browser;
pub mod catalog;
pub mod checks;
pub mod choices;
pub mod evidence;
pub mod export;
pub mod frame;
pub mod index;
pub mod probe;
pub mod remedy;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The only argument of a `guichet-worker` that the broker has started.
pub const WORKER_ARGUMENT: &std::ffi::CStr = c"__job";

/// A worker's first bytes, sent outside any frame: the hash of the protocol and the policies that
/// it was built with. A broker from another build refuses the worker.
pub type Greeting = [u8; 32];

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
    /// Whether the worker sends [`Opened`], and waits for [`Proceed`].
    pub wants_digests: bool,
    pub task: Task,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    Export(export::Task),
    Browser(browser::Task),
    Evidence(evidence::Task),
    Probe(probe::Task),
    Catalog(catalog::Task),
    Checks(checks::Task),
    Index(index::Task),
}

impl Task {
    /// The policy that the worker confines itself with, and that the broker checks its replies
    /// against.
    pub fn policy(&self) -> PolicyName {
        match self {
            Self::Export(_) => PolicyName::Export,
            Self::Browser(browser::Task::Drive(_)) => PolicyName::Driver,
            Self::Browser(browser::Task::Read(_)) => PolicyName::Reader,
            Self::Browser(browser::Task::Count(_)) => PolicyName::Counter,
            Self::Evidence(task) => task.kind.policy(),
            Self::Index(_) => PolicyName::Index,
            Self::Probe(task) => task.policy,
            Self::Checks(checks::Task::Compile(..)) => PolicyName::QueryCompile,
            Self::Checks(_) => PolicyName::Query,
            Self::Catalog(catalog::Task::Build | catalog::Task::Export(_)) => {
                PolicyName::CatalogBuild
            }
            Self::Catalog(catalog::Task::Check(_) | catalog::Task::Ask { .. }) => {
                PolicyName::Catalog
            }
        }
    }
}

closed_list! {
    /// Each kind of process, by the name of its file in `policy/`.
    pub enum PolicyName {
        Broker = "broker",
        CatalogBuild = "catalog-build",
        Catalog = "catalog",
        Chromium = "chromium",
        Counter = "counter",
        Document = "document",
        Driver = "driver",
        Export = "export",
        File = "file",
        Image = "image",
        Index = "index",
        Keeper = "keeper",
        Pdf = "pdf",
        QueryCompile = "query-compile",
        Query = "query",
        Reader = "reader",
        Table = "table",
        Text = "text",
        Usher = "usher",
    }
}

/// A file beneath one of the handed directories.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileName {
    pub directory: u8,
    /// The path relative to that directory. No component may be a symbolic link.
    pub name: Vec<u8>,
    pub guard: Guard,
}

/// What is required of a file's owner and permissions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    /// Nothing: the operator named the file at their own terminal.
    Ordinary,
    /// Nobody but the user or root can change it.
    Unalterable,
    /// The file has no second hard link, which could lie outside the handed directory.
    SingleName,
    /// Nobody but the user can reach it.
    Private,
}

/// The digest of each input, in the job's order. No parser has run yet, so no input can forge one.
pub type Opened = Result<Vec<Digest>, Refusal>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Digest {
    pub sha256: [u8; 32],
}

impl Reply for Digest {
    const NAME: &'static str = "digest";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Proceed;

/// Sent once the worker is confined, and before any input is interpreted.
pub type Opening = Result<(), Refusal>;

/// Why a worker stopped before parsing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The position of the file at fault in the job, if it is a file.
    pub input: Option<u8>,
    pub cause: Cause,
    /// Set if the sandbox could not be built.
    pub step: Option<Step>,
    pub errno: Option<u8>,
}

impl Refusal {
    pub fn of_input(input: u8, cause: Cause) -> Self {
        Self { input: Some(input), ..cause.into() }
    }
}

impl Reply for Refusal {
    const NAME: &'static str = "refusal";
}

impl From<Cause> for Refusal {
    fn from(cause: Cause) -> Self {
        Self { input: None, cause, step: None, errno: None }
    }
}

closed_list! {
    /// The steps by which a process confines itself.
    pub enum Step {
        CloseDescriptors = "close_descriptors",
        HideMemory = "hide_memory",
        Limits = "limits",
        Landlock = "landlock",
        LeaveRoot = "leave_root",
        Seccomp = "seccomp",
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
    /// How an exchange ends without a reply. A worker can cause each fault on purpose, so each
    /// counts towards its disclosure bound.
    pub enum Fault {
        NotStarted = "worker_not_started",
        Crashed = "worker_crashed",
        TimedOut = "worker_timed_out",
        BadReply = "worker_bad_reply",
    }
}

impl Fault {
    /// Whether the fault can be temporary: an honest worker also meets it on a machine that is busy
    /// or short of memory.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Crashed | Self::TimedOut)
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&sha256(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    hex::encode(bytes)
}
