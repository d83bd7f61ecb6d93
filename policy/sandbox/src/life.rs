//! The steps that every worker takes, in this order: receive, open and seal, send.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use cap_std::fs::Dir;
use guichet_policy::{GREETING, Grants, Place, PolicyName};
use guichet_protocol::{
    Job, Opened, Opening, Proceed, Refusal, Step, Task, WORKER_ARGUMENT, WORKER_FAILED, frame,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::confine::{Confinement, failed_at};
use crate::input::Digested;
use crate::os;

/// A worker that has its job, and is not confined yet. It must interpret nothing.
#[must_use = "a worker confines itself by `seal`"]
pub struct Unsealed {
    policy: PolicyName,
    handed: Vec<OwnedFd>,
    wants_digests: bool,
}

/// Greets the broker, and hands its job to `serve`. Exits when that returns.
pub fn run(serve: impl FnOnce(Task, Unsealed) -> Result<(), Refusal>) -> ! {
    // A panic's message could quote the input, and printing it needs syscalls.
    std::panic::set_hook(Box::new(|_| os::exit_now(WORKER_FAILED)));
    if std::env::args_os()
        .nth(1)
        .is_none_or(|word| word.as_encoded_bytes() != WORKER_ARGUMENT.to_bytes())
    {
        eprintln!("guichet-worker is started by guichet, and has no commands of its own");
        os::exit_now(WORKER_FAILED)
    }
    // The process was executed by descriptor, so `ps` would show that number as its name.
    let _ = nix::sys::prctl::set_name(c"guichet-worker");
    write(&GREETING);
    let Some(Job { directories, wants_digests, task }) = read_frame() else {
        os::exit_now(WORKER_FAILED)
    };
    let handed = os::inherit_descriptors(directories).map_err(failed_at(Step::CloseDescriptors));
    let served = handed.and_then(|handed| {
        let policy = task.policy();
        serve(task, Unsealed { policy, handed, wants_digests })
    });
    if let Err(refusal) = served {
        // A refusal encodes the same as `Opening` and as `Opened`, so the broker can await either.
        send(&Opening::Err(refusal));
    }
    os::exit_now(0)
}

impl Unsealed {
    /// The last descriptor that was handed over, for a worker that keeps it.
    pub fn take_descriptor(&mut self) -> Option<OwnedFd> {
        self.handed.pop()
    }

    /// For a worker that opens nothing.
    pub fn seal(self) -> Result<(), Refusal> {
        self.open_and_seal(|_| Ok(()))
    }

    /// Like [`Unsealed::open_and_seal`], but first sends the files' digests if the job asks for
    /// them.
    pub fn read_and_seal<T: Digested>(
        self,
        read: impl FnOnce(&[Dir]) -> Result<Vec<T>, Refusal>,
    ) -> Result<Vec<T>, Refusal> {
        let wants_digests = self.wants_digests;
        self.open_and_seal(|directories| {
            let inputs = read(directories)?;
            if wants_digests {
                send(&Opened::Ok(inputs.iter().map(T::digest).collect()));
                let Some(Proceed) = read_frame() else { os::exit_now(0) };
            }
            Ok(inputs)
        })
    }

    /// Runs `open` with the filesystem rights of the job's policy, then closes the
    /// directories and installs its syscall filter. `open` must interpret nothing.
    pub fn open_and_seal<T>(
        self,
        open: impl FnOnce(&[Dir]) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        // Grants widen what the broker accepts from a worker, never what a worker can do.
        let grants = Grants::default();
        let directories: Vec<_> =
            self.handed.into_iter().map(|fd| Dir::from_std_file(fd.into())).collect();
        let places: Vec<_> =
            directories.iter().map(|dir| (Place::HandedDirectories, dir.as_fd())).collect();
        let confinement =
            Confinement::begin(guichet_policy::embedded(self.policy), &grants, &places)?;
        let opened = open(&directories)?;
        drop(directories);
        confinement.seal()?;
        send(&Opening::Ok(()));
        Ok(opened)
    }
}

/// Unbuffered, so that `poll` tells the driver whether another frame waits.
pub fn read_frame<T: DeserializeOwned>() -> Option<T> {
    let fill = |mut buffer: &mut [u8]| {
        while !buffer.is_empty() {
            let read = nix::unistd::read(io::stdin(), buffer).ok().filter(|read| *read > 0)?;
            buffer = &mut buffer[read..];
        }
        Some(())
    };
    let mut header = frame::Header::default();
    fill(&mut header)?;
    let mut body = vec![0; frame::body_length(header, frame::MAX_JOB_BYTES)?];
    fill(&mut body)?;
    frame::decode(&body)
}

pub fn send(message: &impl Serialize) {
    write(&frame::encode(message).unwrap_or_else(|| os::exit_now(WORKER_FAILED)));
}

fn write(mut rest: &[u8]) {
    while !rest.is_empty() {
        match nix::unistd::write(io::stdout(), rest) {
            Ok(written) => rest = &rest[written..],
            Err(_) => os::exit_now(WORKER_FAILED),
        }
    }
}
