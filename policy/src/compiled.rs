//! A policy as the executables carry it: parsed, with its syscall rules turned into filters.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Arch, Grant, Grants, Policy, seccomp};

#[derive(Serialize, Deserialize)]
pub struct Compiled<'a> {
    /// The policy without its `syscalls`, which `filters` replaces.
    policy: Policy,
    /// The grants on which a syscall rule depends.
    deciding: Vec<Grant>,
    /// The filters for each combination of the `deciding` grants. Bit N of the index stands for
    /// grant N.
    #[serde(borrow)]
    filters: Vec<Vec<&'a [u8]>>,
}

impl std::ops::Deref for Compiled<'_> {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.policy
    }
}

impl Compiled<'_> {
    /// The filters for `grants`, in the order in which they must be installed.
    pub fn filters(&self, grants: &Grants) -> impl Iterator<Item = seccompiler::BpfProgram> {
        let given = self.deciding.iter().enumerate().filter(|(_, grant)| grants.has(**grant));
        let position: usize = given.map(|(bit, _)| 1 << bit).sum();
        self.filters[position].iter().map(|filter| seccomp::from_bytes(filter))
    }
}

pub fn encode(mut policy: Policy, arch: Arch) -> Result<Vec<u8>, String> {
    let deciding =
        Vec::from_iter(BTreeSet::from_iter(policy.syscalls.iter().filter_map(|rule| rule.when)));
    let mut filters = Vec::new();
    for position in 0..1 << deciding.len() {
        let given = deciding.iter().enumerate().filter(|(bit, _)| position >> bit & 1 == 1);
        let programs = seccomp::compile(&policy, &given.map(|(_, grant)| *grant).collect(), arch)?;
        filters.push(Vec::from_iter(programs.iter().map(seccomp::to_bytes)));
    }
    policy.syscalls.clear();
    let filters = filters.iter().map(|set| set.iter().map(Vec::as_slice).collect()).collect();
    postcard::to_stdvec(&Compiled { policy, deciding, filters }).map_err(|error| error.to_string())
}
