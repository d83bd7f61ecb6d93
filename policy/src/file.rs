//! The grammar of a policy file. `docs/policy-format.md` describes it for readers.

use serde::{Deserialize, Serialize};

use crate::{Grant, Grants};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub version: u32,
    pub name: String,
    pub role: Role,
    pub purpose: String,
    pub descriptors: Vec<Descriptor>,
    pub filesystem: Vec<PathRule>,
    pub syscalls: Vec<SyscallRule>,
    pub limits: Vec<Limit>,
    pub retries: Option<Retries>,
    #[serde(default)]
    pub replies: Vec<ReplyRule>,
    #[serde(default)]
    pub devtools: Vec<DevToolsRule>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Broker,
    Worker,
    /// Another project's program, under Landlock alone.
    Jail,
    /// A Guichet program that is not confined. Its policy file says so, and why.
    Helper,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    pub kind: String,
    #[serde(default = "one")]
    pub count: u16,
    pub when: Option<Grant>,
    pub reason: String,
}

fn one() -> u16 {
    1
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    pub beneath: Place,
    /// For [`Place::System`] only.
    #[serde(default)]
    pub paths: Vec<String>,
    pub rights: Vec<Right>,
    pub when: Option<Grant>,
    pub reason: String,
}

/// What a filesystem rule applies to. The process supplies a descriptor for each place but
/// `System`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    HandedDirectories,
    EvidenceRoots,
    /// The roots that have an index, or whose file names may be listed.
    WalkedRoots,
    /// The folder beneath which a checks file's sources lie.
    ChecksFolder,
    /// `guichet-worker`, and the dynamic loader.
    OwnProgram,
    /// The libraries that `guichet-worker` is linked to, and the loader's cache of them.
    Libraries,
    NullDevice,
    /// The folder that holds the browser profile.
    ProfileFolder,
    /// The folder in which the vault is mounted. A rule on the vault would not survive a remount.
    VaultParent,
    /// The mounted vault, where its parent folder holds too much to be granted.
    Vault,
    BrowserProfile,
    Downloads,
    Scratch,
    Display,
    /// The rule's `paths`.
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    ReadFile,
    ReadDir,
    WriteFile,
    Execute,
    MakeFile,
    MakeDir,
    RemoveFile,
    RemoveDir,
    MakeLink,
    MakeSocket,
    Truncate,
    /// Move a file from one folder to another.
    Move,
    /// Connect to a Unix socket by its path.
    Connect,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SyscallRule {
    pub name: String,
    /// All these tests must pass. Several rules for one syscall are alternatives.
    #[serde(default)]
    pub args: Vec<ArgumentTest>,
    /// Fail with this error instead of running the call.
    pub refuse: Option<Constant>,
    pub arch: Option<Arch>,
    /// What needs this rule, if the tests (on x86-64 with glibc) never exercise it.
    pub needed_by: Option<String>,
    pub when: Option<Grant>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    X86_64,
    Aarch64,
}

impl Arch {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];
    pub const NATIVE: Self =
        if cfg!(target_arch = "x86_64") { Self::X86_64 } else { Self::Aarch64 };
}

/// A test on one argument: exactly one of `equals`, `has` and `lacks`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArgumentTest {
    pub index: u8,
    pub equals: Option<Constant>,
    pub has: Option<Constant>,
    pub lacks: Option<Constant>,
}

/// A number, or names from the C headers joined by `|`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Constant {
    Number(u32),
    Named(String),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub on: Resource,
    pub value: u64,
    pub when: Option<Grant>,
    /// A grant that lifts this limit.
    pub unless: Option<Grant>,
    pub reason: String,
}

impl Limit {
    pub fn applies(&self, grants: &Grants) -> bool {
        grants.admit(self.when) && !self.unless.is_some_and(|grant| grants.has(grant))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    MemoryMib,
    CpuSeconds,
    WallSeconds,
    FileBytes,
    Processes,
}

impl Resource {
    pub const ALL: [Self; 5] =
        [Self::MemoryMib, Self::CpuSeconds, Self::WallSeconds, Self::FileBytes, Self::Processes];
}

/// How often one input is read again after its worker has crashed or timed out.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retries {
    pub count: u8,
    pub reason: String,
}

/// Something that the driver may send to the browser. Our code enforces this; the kernel does not.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DevToolsRule {
    /// A method, or `script.NAME` for a function of the one constant script.
    pub send: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplyRule {
    pub name: String,
    pub max_bytes: usize,
    /// Sent before the final reply, and not in place of it.
    #[serde(default)]
    pub precedes: bool,
    /// Sent any number of times. Every other reply is sent once at most.
    #[serde(default)]
    pub repeats: bool,
    /// Kept by the ledger, and never given to a toolset.
    #[serde(default)]
    pub ledger_only: bool,
    pub when: Option<Grant>,
    pub reason: String,
    pub fields: Vec<Field>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub path: String,
    is: Kind,
    max: Option<u64>,
    values: Option<Vec<String>>,
    reply: Option<String>,
    max_bytes: Option<usize>,
    #[serde(default)]
    pub optional: bool,
    /// The field is a list of at most this many such values.
    pub list: Option<usize>,
    pub when: Option<Grant>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Flag,
    Number,
    OneOf,
    SetOf,
    Digest,
    Group,
    Like,
    Text,
}

pub enum Range<'a> {
    Flag,
    /// From 0 to `max`.
    Number {
        max: u64,
    },
    OneOf {
        values: &'a [String],
    },
    SetOf {
        values: &'a [String],
    },
    /// 32 bytes.
    Digest,
    /// Contains the fields whose paths begin with this field's path.
    Group,
    /// Holds the fields of another reply.
    Like {
        reply: &'a str,
    },
    /// Content.
    Text {
        max_bytes: usize,
    },
}

impl Field {
    pub fn range(&self) -> Range<'_> {
        self.stated_range().expect("`Policy::parse` has checked it")
    }

    /// `None` unless the field has the one key that its kind takes.
    pub(crate) fn stated_range(&self) -> Option<Range<'_>> {
        Some(match (self.is, self.max, &self.values, &self.reply, self.max_bytes) {
            (Kind::Flag, None, None, None, None) => Range::Flag,
            (Kind::Digest, None, None, None, None) => Range::Digest,
            (Kind::Group, None, None, None, None) => Range::Group,
            (Kind::Number, Some(max), None, None, None) => Range::Number { max },
            (Kind::OneOf, None, Some(values), None, None) => Range::OneOf { values },
            (Kind::SetOf, None, Some(values), None, None) => Range::SetOf { values },
            (Kind::Like, None, None, Some(reply), None) => Range::Like { reply },
            (Kind::Text, None, None, None, Some(max_bytes)) => Range::Text { max_bytes },
            _ => return None,
        })
    }
}

impl Policy {
    /// The tightest limit on `resource` that is in effect.
    pub fn limit(&self, resource: Resource, grants: &Grants) -> Option<u64> {
        let applies = |limit: &&Limit| limit.on == resource && limit.applies(grants);
        self.limits.iter().filter(applies).map(|limit| limit.value).min()
    }

    pub fn retry_count(&self) -> u8 {
        self.retries.as_ref().map_or(0, |retries| retries.count)
    }

    pub fn descriptor_count(&self, kind: &str, grants: &Grants) -> usize {
        let applies = |rule: &&Descriptor| rule.kind == kind && grants.admit(rule.when);
        self.descriptors.iter().filter(applies).map(|rule| usize::from(rule.count)).sum()
    }

    pub fn syscalls_in_effect(&self, arch: Arch, grants: &Grants) -> Vec<&SyscallRule> {
        let applies = |rule: &&SyscallRule| {
            rule.arch.is_none_or(|only| only == arch) && grants.admit(rule.when)
        };
        self.syscalls.iter().filter(applies).collect()
    }

    pub fn reply(&self, name: &str, grants: &Grants) -> Option<&ReplyRule> {
        self.replies.iter().find(|reply| reply.name == name && grants.admit(reply.when))
    }
}
