//! Confines the calling process, irreversibly. The process must have a single thread.

use std::hash::RandomState;
use std::os::fd::{AsFd, BorrowedFd};

use guichet_policy::compiled::Compiled;
use guichet_policy::{Grant, Grants, Place, Resource, Role};
use guichet_protocol::probe::{Layer, Setting};
use guichet_protocol::{Cause, Refusal, Step};
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::prctl;
use nix::sys::resource::{self, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::{self, Gid, Uid};

use crate::kernel;
use crate::landlock::{self, Outside};

/// The overflow id, `nobody` on most systems. It owns no file.
pub const NOBODY: u32 = 65534;

/// A process between [`Confinement::begin`] and [`Confinement::seal`]: it may open
/// what its policy allows, and must not interpret any of it yet.
#[must_use = "the syscall filter is installed by `seal`"]
pub struct Confinement<'a> {
    policy: &'a Compiled<'a>,
    grants: &'a Grants,
    setting: Setting,
}

impl<'a> Confinement<'a> {
    /// Applies the limits and the filesystem rules.
    pub fn begin(
        policy: &'a Compiled<'a>,
        grants: &'a Grants,
        places: &[(Place, BorrowedFd)],
    ) -> Result<Self, Refusal> {
        Self::begin_for_audit(policy, grants, places, Setting::Confined)
    }

    /// As [`Confinement::begin`], with some layers left out. Only probes call
    /// this, and a probe reads no input.
    pub fn begin_for_audit(
        policy: &'a Compiled<'a>,
        grants: &'a Grants,
        places: &[(Place, BorrowedFd)],
        setting: Setting,
    ) -> Result<Self, Refusal> {
        let this = Self { policy, grants, setting };
        kernel::require_sandbox()?;
        this.harden().map_err(failed_at(Step::HideMemory))?;
        if setting.uses(Layer::Limits) {
            this.set_limits().map_err(failed_at(Step::Limits))?;
        }
        let rules = policy.filesystem.iter().filter(|rule| grants.admit(rule.when));
        let system: Vec<_> = (rules.clone())
            .flat_map(|rule| rule.paths.iter().map(|path| (path.as_str(), rule.rights.as_slice())))
            .filter_map(|(path, rights)| {
                Some((open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok()?, rights))
            })
            .collect();
        let allowed = rules.flat_map(|rule| {
            let matching = places.iter().filter(|(place, _)| *place == rule.beneath);
            matching.map(|(_, descriptor)| (*descriptor, rule.rights.as_slice()))
        });
        let allowed = allowed.chain(system.iter().map(|(place, rights)| (place.as_fd(), *rights)));
        if setting.uses(Layer::Landlock) {
            let outside = match policy.role {
                Role::Jail => Outside::NetworkAndDisplay,
                Role::Broker if grants.has(Grant::Starting) && !grants.has(Grant::Workers) => {
                    Outside::Signals
                }
                Role::Broker | Role::Worker | Role::Helper => Outside::Nothing,
            };
            landlock::restrict(outside, allowed).map_err(failed_at(Step::Landlock))?;
        }
        Ok(this)
    }

    /// Installs the syscall filter. A worker has read its input by now, so it first gives up root
    /// and every filesystem right.
    pub fn seal(self) -> Result<(), Refusal> {
        if self.policy.role == Role::Worker {
            if unistd::geteuid().is_root() {
                become_user(Uid::from_raw(NOBODY), Gid::from_raw(NOBODY))
                    // A change of user resets what `harden` set.
                    .and_then(|()| self.harden())
                    .map_err(failed_at(Step::LeaveRoot))?;
            }
            if self.setting.uses(Layer::Landlock) {
                landlock::restrict(Outside::Nothing, []).map_err(failed_at(Step::Landlock))?;
            }
        }
        // The first hash map draws a seed from the kernel, and later ones reuse it. A C library
        // that draws through the vDSO also sets that up now, with calls that no filter allows.
        std::hint::black_box(RandomState::new());
        // On musl, the first thread-local value with a destructor also needs such calls.
        std::hint::black_box(std::thread::current());
        if self.setting.uses(Layer::Seccomp) && self.policy.role != Role::Jail {
            self.policy.filters(self.grants).try_for_each(|filter| install(&filter))?;
        }
        Ok(())
    }

    fn harden(&self) -> nix::Result<()> {
        hide_memory()?;
        if self.policy.role == Role::Worker {
            // If the broker is gone already, the first write to it ends the worker.
            prctl::set_pdeathsig(Signal::SIGKILL)?;
        }
        Ok(())
    }

    fn set_limits(&self) -> nix::Result<()> {
        for resource in Resource::ALL {
            let Some(value) = self.policy.limit(resource, self.grants) else { continue };
            let (limit, value) = match resource {
                Resource::MemoryMib => {
                    (resource::Resource::RLIMIT_AS, value.saturating_mul(1 << 20))
                }
                Resource::CpuSeconds => (resource::Resource::RLIMIT_CPU, value),
                Resource::FileBytes => (resource::Resource::RLIMIT_FSIZE, value),
                Resource::Processes => (resource::Resource::RLIMIT_NPROC, value),
                Resource::WallSeconds => continue,
            };
            let value = value.min(getrlimit(limit)?.1);
            setrlimit(limit, value, value)?;
        }
        Ok(())
    }
}

/// Ends [`Grant::Starting`] in a sealed broker that opens no file. Filters that only refuse a call
/// are not installed again, since the kernel applies the strictest answer of all filters.
pub fn end_start(policy: &Compiled, grants: &Grants) -> Result<(), Refusal> {
    landlock::restrict(Outside::Nothing, []).map_err(failed_at(Step::Landlock))?;
    policy.filters(grants).last().iter().try_for_each(install)
}

fn install(filter: &seccompiler::BpfProgram) -> Result<(), Refusal> {
    seccompiler::apply_filter(filter).map_err(|_| failed_at(Step::Seccomp)(Errno::last()))
}

/// Turns the error of a step into the refusal that names both.
pub fn failed_at(step: Step) -> impl Fn(Errno) -> Refusal {
    let cause = match step {
        Step::Landlock => Cause::NoLandlock,
        Step::Seccomp => Cause::NoSeccomp,
        Step::CloseDescriptors | Step::HideMemory | Step::Limits | Step::LeaveRoot => {
            Cause::NotConfined
        }
    };
    move |errno| Refusal {
        input: None,
        cause,
        step: Some(step),
        errno: u8::try_from(errno as i32).ok(),
    }
}

/// No core dump, and no debugger or `/proc/PID/mem` for other processes of this user.
pub fn hide_memory() -> nix::Result<()> {
    setrlimit(resource::Resource::RLIMIT_CORE, 0, 0)?;
    prctl::set_dumpable(false)
}

/// Switches from root to this user and this one group, irreversibly.
pub fn become_user(user: Uid, group: Gid) -> nix::Result<()> {
    unistd::setgroups(&[])?;
    unistd::setresgid(group, group, group)?;
    unistd::setresuid(user, user, user)?;
    // Secure bits can keep capabilities across the change.
    match unistd::setuid(Uid::from_raw(0)) {
        Ok(()) => Err(nix::Error::EPERM),
        Err(_) => Ok(()),
    }
}
