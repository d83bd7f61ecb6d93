//! Applies a policy's `filesystem` rules with Landlock.

use std::os::fd::BorrowedFd;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};

use guichet_policy::Right;
use nix::errno::Errno;

/// Every right in this ABI is denied, if the running kernel supports it. The syscall filter blocks
/// what an older kernel leaves open, except in the jail, which has no filter.
const NEWEST: ABI = ABI::V10;

/// What a process may still reach outside its sandbox, beside the files that it is allowed.
#[derive(Clone, Copy)]
pub enum Outside {
    Nothing,
    /// For a broker that must be able to kill a worker that it started before its own sandbox.
    Signals,
    /// For a browser, which may reach its display through an abstract socket.
    NetworkAndDisplay,
}

/// Denies everything but `allowed`.
pub fn restrict<'a>(
    outside: Outside,
    allowed: impl IntoIterator<Item = (BorrowedFd<'a>, &'a [Right])>,
) -> Result<(), Errno> {
    let (network, scope) = match outside {
        Outside::Nothing => (AccessNet::from_all(NEWEST), Scope::from_all(NEWEST)),
        Outside::Signals => (AccessNet::from_all(NEWEST), Scope::from_all(NEWEST) & !Scope::Signal),
        Outside::NetworkAndDisplay => (AccessNet::BindTcp.into(), Scope::Signal.into()),
    };
    let attempt = || -> Result<RulesetStatus, RulesetError> {
        let mut ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST))?
            .handle_access::<_, AccessNet>(network)?
            .scope::<BitFlags<Scope>>(scope)?
            .create()?;
        for (place, rights) in allowed {
            let access: BitFlags<AccessFs> = rights.iter().map(|right| access(*right)).collect();
            ruleset = ruleset.add_rule(PathBeneath::new(place, access))?;
        }
        Ok(ruleset.restrict_self()?.ruleset)
    };
    match attempt() {
        Ok(RulesetStatus::NotEnforced) => Err(Errno::ENOSYS),
        Ok(RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced) => Ok(()),
        Err(_) => Err(Errno::last()),
    }
}

fn access(right: Right) -> AccessFs {
    match right {
        Right::ReadFile => AccessFs::ReadFile,
        Right::ReadDir => AccessFs::ReadDir,
        Right::WriteFile => AccessFs::WriteFile,
        Right::Execute => AccessFs::Execute,
        Right::MakeLink => AccessFs::MakeSym,
        Right::MakeSocket => AccessFs::MakeSock,
        Right::Truncate => AccessFs::Truncate,
        Right::Move => AccessFs::Refer,
        Right::Connect => AccessFs::ResolveUnix,
        Right::MakeFile => AccessFs::MakeReg,
        Right::MakeDir => AccessFs::MakeDir,
        Right::RemoveFile => AccessFs::RemoveFile,
        Right::RemoveDir => AccessFs::RemoveDir,
    }
}
