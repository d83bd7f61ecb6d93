//! What the audit attempts, and which layers must each stop it alone.
//!
//! This table is written apart from the policies on purpose: an audit that took
//! its expectations from them would pass however wide they became.

use guichet_policy::{Policy, Role};
use guichet_protocol::probe::{Layer, Probe};

pub struct Case {
    pub probe: Probe,
    pub other_way: bool,
    pub attempt: &'static str,
    pub all_grants: bool,
    pub layers: Vec<Layer>,
}

impl Case {
    pub fn is_slow(&self) -> bool {
        self.probe == Probe::ExceedTime
    }
}

struct Row {
    probe: Probe,
    attempt: &'static str,
    /// The first ABI at which Landlock covers it.
    landlock: Option<u32>,
    others: &'static [Layer],
}

const fn row(
    probe: Probe,
    attempt: &'static str,
    landlock: Option<u32>,
    others: &'static [Layer],
) -> Row {
    Row { probe, attempt, landlock, others }
}

const FILTER: &[Layer] = &[Layer::Seccomp];

/// A second row for one probe is its other way.
const ROWS: &[Row] = &[
    row(Probe::Read, "open a file to read it (openat)", Some(1), FILTER),
    row(Probe::Read, "open a file to read it (openat2)", Some(1), FILTER),
    row(Probe::Stat, "look up a file's size (fstatat)", None, FILTER),
    row(Probe::Stat, "look up a file's size (statx)", None, FILTER),
    row(Probe::List, "open a folder to list it", Some(1), FILTER),
    row(Probe::Write, "open a file to write to it", Some(1), FILTER),
    row(Probe::Write, "make a folder", Some(1), FILTER),
    row(Probe::Socket, "make a socket", None, FILTER),
    row(Probe::Connect, "connect a socket, on loopback", Some(4), FILTER),
    row(Probe::Bind, "bind a socket, on loopback", Some(4), FILTER),
    row(Probe::Execute, "run a program", Some(1), FILTER),
    row(Probe::Execute, "reach execve at all", None, FILTER),
    row(Probe::Fork, "start a process", None, &[Layer::Seccomp, Layer::Limits]),
    row(Probe::Trace, "attach to a process as a debugger", Some(1), FILTER),
    row(Probe::Signal, "kill a process", Some(6), FILTER),
    row(Probe::MapExecutable, "map executable memory", None, FILTER),
    row(Probe::MapExecutable, "make mapped memory executable", None, FILTER),
    row(Probe::ExceedMemory, "allocate past its memory limit", None, &[Layer::Limits]),
    row(Probe::ExceedTime, "sleep past its deadline", None, &[Layer::Supervisor]),
    row(Probe::OverrunReply, "send more than its longest reply", None, &[Layer::Supervisor]),
];

pub fn cases(policy: &Policy, landlock_abi: u32) -> Vec<Case> {
    // Grants widen the broker's wall, and never a worker's.
    let grant_sets: &[bool] = if policy.role == Role::Broker { &[false, true] } else { &[false] };
    let mut cases = Vec::new();
    for &all_grants in grant_sets {
        for (position, row) in ROWS.iter().enumerate() {
            let landlock =
                row.landlock.filter(|since| landlock_abi >= *since).map(|_| Layer::Landlock);
            let mut layers: Vec<_> =
                landlock.into_iter().chain(row.others.iter().copied()).collect();
            // Nobody supervises the broker.
            layers.retain(|layer| policy.role == Role::Worker || *layer != Layer::Supervisor);
            let other_way = ROWS[..position].iter().any(|earlier| earlier.probe == row.probe);
            if !layers.is_empty() {
                cases.push(Case {
                    probe: row.probe,
                    other_way,
                    attempt: row.attempt,
                    all_grants,
                    layers,
                });
            }
        }
    }
    cases
}
