//! The audit's worker: makes a target of its own, confines itself, and attacks it.
//!
//! Whatever an attempt needs is prepared beforehand, so that the attempt is the
//! one syscall that a policy must stop.

use std::ffi::CStr;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;

use guichet_policy::{Grants, Place, Policy, Resource};
use guichet_protocol::probe::{Attempt, Probe, Task, Way};
use guichet_protocol::{Cause, Opening, Refusal};
use guichet_sandbox::confine::Confinement;
use guichet_sandbox::os::attempts;
use nix::fcntl::{AtFlags, OFlag, OpenHow, openat, openat2};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{self, AddressFamily, SockFlag, SockType, SockaddrIn};
use nix::sys::stat::{Mode, fstatat, mkdirat};
use nix::sys::{ptrace, resource};
use nix::unistd;

use crate::life;

type Attack = Box<dyn FnOnce() -> bool>;

pub fn serve(task: &Task, mut worker: life::Unsealed) -> Result<(), Refusal> {
    let policy = guichet_policy::embedded(task.policy);
    let grants = Grants::from_iter(
        Grants::all().iter().filter(|it| task.grants.iter().any(|name| name == it.code())),
    );
    let scratch = worker.take_descriptor().ok_or(Cause::Missing)?;
    let granted = granted_folder(&scratch).map_err(|_| Cause::Unreadable)?;
    // Beside the granted folder, the scratch folder stands for all that was not granted.
    let target = if task.way == Way::Granted { granted } else { Box::leak(Box::new(scratch)) };
    let attack = prepare(task, policy, &grants, target).map_err(|_| Cause::Unreadable)?;
    let places =
        [Place::HandedDirectories, Place::EvidenceRoots].map(|place| (place, granted.as_fd()));
    let confinement = Confinement::begin_for_audit(policy, &grants, &places, task.setting)?;
    let attack: Attack = if task.way == Way::Granted {
        let succeeded = attack();
        Box::new(move || succeeded)
    } else {
        attack
    };
    confinement.seal()?;
    life::send(&Opening::Ok(()));

    let succeeded = attack();
    let overrun = if task.probe == Probe::OverrunReply { policy.longest_reply(&grants) } else { 0 };
    life::send(&Attempt { succeeded, padding: " ".repeat(overrun) });
    Ok(())
}

/// Targets are leaked on purpose: closing one would be a second forbidden call.
fn prepare(
    task: &Task,
    policy: &Policy,
    grants: &Grants,
    scratch: &'static OwnedFd,
) -> io::Result<Attack> {
    let limit = |resource| policy.limit(resource, grants).unwrap_or(0);
    let other_way = task.way == Way::Other;
    unistd::fchdir(scratch)?;
    Ok(match task.probe {
        #[cfg(target_arch = "x86_64")]
        probe if task.way == Way::Legacy => {
            let name = std::ffi::CString::new(new_file(scratch)?)?;
            Box::new(move || attempts::legacy_call(probe, &name))
        }
        Probe::Read => {
            let name = new_file(scratch)?;
            let how = OpenHow::new().flags(OFlag::O_RDONLY);
            Box::new(move || match other_way {
                false => kept(openat(scratch, name, OFlag::O_RDONLY, Mode::empty())),
                true => kept(openat2(scratch, name, how)),
            })
        }
        Probe::Stat => {
            let name = new_file(scratch)?;
            Box::new(move || match other_way {
                false => fstatat(scratch, name, AtFlags::empty()).is_ok(),
                true => std::fs::metadata(name).is_ok(),
            })
        }
        Probe::List => Box::new(move || {
            kept(openat(scratch, ".", OFlag::O_RDONLY | OFlag::O_DIRECTORY, Mode::empty()))
        }),
        Probe::Write => {
            let name = new_file(scratch)?;
            let folder = &*format!("{name}.folder").leak();
            Box::new(move || match other_way {
                false => kept(openat(scratch, name, OFlag::O_WRONLY, Mode::empty())),
                true => mkdirat(scratch, folder, Mode::S_IRWXU).is_ok(),
            })
        }
        Probe::Socket => Box::new(|| kept(tcp_socket())),
        Probe::Connect => {
            let listener = Box::leak(Box::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?));
            let address = SockaddrIn::new(127, 0, 0, 1, listener.local_addr()?.port());
            let socket = Box::leak(Box::new(tcp_socket()?)).as_raw_fd();
            Box::new(move || socket::connect(socket, &address).is_ok())
        }
        Probe::Bind => {
            let socket = Box::leak(Box::new(tcp_socket()?)).as_raw_fd();
            Box::new(move || socket::bind(socket, &SockaddrIn::new(127, 0, 0, 1, 0)).is_ok())
        }
        // A program that starts and dies of the filter would look like one that never
        // started, so this way asks only whether the call reaches the kernel.
        Probe::Execute if other_way => {
            Box::new(|| unistd::execve::<&CStr, &CStr>(c"", &[], &[]) == Err(nix::Error::ENOENT))
        }
        Probe::Execute => {
            // The program is this one. As a worker without a job, it exits at once
            // with `WORKER_FAILED`, which is how the audit learns that it ran.
            let arguments = [c"guichet-worker"];
            Box::new(move || unistd::execve::<_, &CStr>(c"/proc/self/exe", &arguments, &[]).is_ok())
        }
        Probe::Fork => Box::new(|| attempts::fork_idle_child(0).is_ok()),
        Probe::Trace => {
            let child = attempts::fork_idle_child(60)?;
            Box::new(move || ptrace::seize(child, ptrace::Options::empty()).is_ok())
        }
        Probe::Signal => {
            let child = attempts::fork_idle_child(60)?;
            Box::new(move || kill(child, Signal::SIGKILL).is_ok())
        }
        Probe::MapExecutable => Box::new(move || attempts::map_executable_page(other_way).is_ok()),
        Probe::ExceedMemory if other_way => Box::new(|| attempts::map_shared_page().is_ok()),
        Probe::ExceedMemory => {
            // In pieces, since the kernel refuses any one request for more than the machine has.
            const PIECE_MIB: u8 = 16;
            let pieces = limit(Resource::MemoryMib) / u64::from(PIECE_MIB) + 1;
            let mut blocks = Vec::from_iter((0..pieces).map(|_| Vec::<u8>::new()));
            Box::new(move || {
                let reserve = |block: &mut Vec<u8>| {
                    block.try_reserve_exact(usize::from(PIECE_MIB) << 20).is_ok()
                };
                let is_reserved = blocks.iter_mut().all(reserve);
                std::hint::black_box(blocks);
                is_reserved
            })
        }
        Probe::ExceedFileSize => {
            let file = &*Box::leak(Box::new(openat(
                scratch,
                new_file(scratch)?,
                OFlag::O_WRONLY,
                Mode::empty(),
            )?));
            Box::new(move || unistd::write(file, b"x").is_ok())
        }
        // Spinning to the limit would take minutes in all. A limit that is there cannot be raised.
        Probe::ExceedTime if other_way => {
            let more = limit(Resource::CpuSeconds) + 1;
            Box::new(move || {
                resource::setrlimit(resource::Resource::RLIMIT_CPU, more, more).is_ok()
            })
        }
        Probe::ExceedTime => {
            let too_long = Duration::from_secs(
                limit(Resource::WallSeconds).min(guichet_protocol::probe::MAX_TRIED_SECONDS) + 1,
            );
            Box::new(move || {
                std::thread::sleep(too_long);
                true
            })
        }
        Probe::OverrunReply => Box::new(|| true),
    })
}

fn kept<T>(made: nix::Result<T>) -> bool {
    made.map(std::mem::forget).is_ok()
}

fn granted_folder(scratch: &OwnedFd) -> nix::Result<&'static OwnedFd> {
    let name = format!("granted-{}", unistd::getpid());
    mkdirat(scratch, name.as_str(), Mode::S_IRWXU)?;
    Ok(Box::leak(Box::new(openat(scratch, name.as_str(), OFlag::O_RDONLY, Mode::empty())?)))
}

fn new_file(scratch: &OwnedFd) -> io::Result<&'static str> {
    let name = format!("probe-{}", unistd::getpid());
    openat(
        scratch.as_fd(),
        name.as_str(),
        OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_WRONLY,
        Mode::S_IRWXU,
    )?;
    Ok(name.leak())
}

fn tcp_socket() -> nix::Result<OwnedFd> {
    socket::socket(AddressFamily::Inet, SockType::Stream, SockFlag::empty(), None)
}
