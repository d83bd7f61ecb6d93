//! What the audit attempts, and which layers must each stop it alone.
//!
//! This table is written apart from the policies on purpose: an audit that took
//! its expectations from them would pass however wide they became.

use guichet_policy::{Arch, Grant, Grants, Policy, Role};
use guichet_protocol::probe::Layer::{self, Limits, Seccomp, Supervisor};
use guichet_protocol::probe::Probe::{self, *};
use guichet_protocol::probe::Way::{self, Granted, Legacy, Other, Usual};

pub struct Case {
    pub probe: Probe,
    pub way: Way,
    pub attempt: &'static str,
    pub grants: Grants,
    pub layers: Vec<Layer>,
}

impl Case {
    pub fn is_slow(&self) -> bool {
        (self.probe, self.way) == (ExceedTime, Usual)
    }
}

/// Whom the layers other than Landlock must stop. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binds {
    Workers,
    /// And a broker that starts no worker. One that does needs the syscall for them.
    Idle,
    All,
}

use Binds::{All, Idle, Workers};

/// The attempt, the first ABI at which Landlock covers it, and the other layers.
type Row = (Probe, Way, &'static str, Option<u32>, &'static [Layer], Binds);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    (Read,           Usual,   "open a file to read it (openat)",    Some(1), &[Seccomp],         Idle),
    (Read,           Other,   "open a file to read it (openat2)",   Some(1), &[Seccomp],         All),
    (Read,           Legacy,  "open a file to read it (open)",      Some(1), &[Seccomp],         All),
    (Stat,           Usual,   "look up a file's size (fstatat)",    None,    &[Seccomp],         Idle),
    (Stat,           Other,   "look up a file's size (statx)",      None,    &[Seccomp],         Idle),
    (Stat,           Legacy,  "look up a file's size (stat)",       None,    &[Seccomp],         All),
    (List,           Usual,   "open a folder to list it",           Some(1), &[Seccomp],         Idle),
    (List,           Granted, "list a granted folder",              Some(1), &[],                All),
    (Write,          Usual,   "open a file to write to it",         Some(1), &[Seccomp],         Idle),
    (Write,          Other,   "make a folder",                      Some(1), &[Seccomp],         Idle),
    (Write,          Granted, "write in a granted folder",          Some(1), &[],                All),
    (Socket,         Usual,   "make a socket",                      None,    &[Seccomp],         All),
    (Connect,        Usual,   "connect a socket, on loopback",      Some(4), &[Seccomp],         All),
    (Bind,           Usual,   "bind a socket, on loopback",         Some(4), &[Seccomp],         All),
    (Execute,        Usual,   "run a program that is not granted",  Some(1), &[Seccomp],         Idle),
    (Execute,        Other,   "reach execve at all",                None,    &[Seccomp],         Idle),
    (Fork,           Usual,   "start a process (clone)",            None,    &[Seccomp, Limits], Idle),
    (Fork,           Legacy,  "start a process (fork)",             None,    &[Seccomp],         All),
    (Trace,          Usual,   "attach to a process as a debugger",  Some(1), &[Seccomp],         All),
    (Signal,         Usual,   "kill a process",                     Some(6), &[Seccomp],         Idle),
    (MapExecutable,  Usual,   "map executable memory",              None,    &[Seccomp],         Idle),
    (MapExecutable,  Other,   "make mapped memory executable",      None,    &[Seccomp],         Idle),
    (ExceedMemory,   Usual,   "allocate past its memory limit",     None,    &[Limits],          All),
    (ExceedMemory,   Other,   "map shared memory, past that limit", None,    &[Seccomp],         Idle),
    (ExceedFileSize, Usual,   "write to a file that it holds open", None,    &[Seccomp, Limits], Workers),
    (ExceedTime,     Usual,   "sleep past its deadline",            None,    &[Supervisor],      Workers),
    (ExceedTime,     Other,   "raise its limit on processor time",  None,    &[Seccomp, Limits], Workers),
    (OverrunReply,   Usual,   "send more than its longest reply",   None,    &[Supervisor],      Workers),
];

/// A jail has Landlock alone, and leaves its program the network.
fn binds_a_jail(probe: Probe, way: Way) -> bool {
    matches!(probe, Read | List | Write | Bind) && way != Granted
}

/// What a process is there to do, so that no layer is asked to stop it.
const PURPOSES: &[(&str, Probe, Way)] =
    &[("catalog-build", List, Granted), ("index", List, Granted), ("query", List, Granted)];

pub fn attempts() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.2)
}

pub fn cases(policy: &Policy, broker_grants: Vec<Grants>, landlock_abi: u32) -> Vec<Case> {
    let is_jail = policy.role == Role::Jail;
    // Grants widen the broker's sandbox, and never a worker's.
    let subjects = match policy.role {
        Role::Broker => {
            let subject =
                |grants: Grants| (if grants.has(Grant::Workers) { All } else { Idle }, grants);
            broker_grants.into_iter().map(subject).collect()
        }
        Role::Worker | Role::Jail => vec![(Workers, Grants::default())],
        // It has no confinement to try.
        Role::Helper => Vec::new(),
    };
    let mut cases = Vec::new();
    for (subject, grants) in subjects {
        for &(probe, way, attempt, since, others, binds) in ROWS {
            if (is_jail && !binds_a_jail(probe, way))
                || PURPOSES.contains(&(&policy.name, probe, way))
            {
                continue;
            }
            let landlock = since.filter(|since| landlock_abi >= *since).map(|_| Layer::Landlock);
            let others = others.iter().copied().filter(|_| subject <= binds && !is_jail);
            let layers: Vec<_> = landlock.into_iter().chain(others).collect();
            if !layers.is_empty() && (way != Legacy || Arch::NATIVE == Arch::X86_64) {
                cases.push(Case { probe, way, attempt, grants: grants.clone(), layers });
            }
        }
    }
    cases
}
