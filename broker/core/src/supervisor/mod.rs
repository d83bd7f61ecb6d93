//! The only code that starts a worker or a helper. Toolsets reach it through the gate.

mod helper;
mod libraries;
mod probe;
mod process;
pub mod program;
mod worker;

use std::cell::RefCell;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use guichet_policy::{Grants, Place, Policy, PolicyName, Resource};
use guichet_protocol::{Fault, Job, Task};
use tokio::net::unix::pipe;

use crate::diagnostics::{self, Activity};
use crate::{JobError, StartError};
pub use helper::start_helper;
use process::Process;
pub(crate) use worker::Waiting;
pub use worker::Worker;

const GREETING_WAIT: Duration = Duration::from_secs(10);

pub struct Supervisor {
    /// `None` once the server needs no further worker.
    program: RefCell<Option<File>>,
}

impl Supervisor {
    pub fn open() -> Result<Self, StartError> {
        Ok(Self { program: Some(program::open_worker()?).into() })
    }

    /// Starts a worker with no job, to check early that it comes from the same build.
    pub async fn check(&self) -> Result<(), JobError> {
        Ok(self.spawn(&[], GREETING_WAIT)?.0.greet().await?)
    }

    /// Reads the whole executable, so it is called once at most.
    pub fn worker_sha256(&self) -> Option<String> {
        self.program.borrow().as_ref().and_then(program::sha256)
    }

    /// What the broker's sandbox must allow for workers to start.
    pub fn places(&self) -> Vec<(Place, OwnedFd)> {
        self.program.borrow().iter().flat_map(libraries::places).collect()
    }

    pub fn close(&self) {
        self.program.take();
    }

    /// Returns once the worker has its job, and has sent its inputs' digests if `wants_digests`.
    pub(crate) async fn start(
        &self,
        task: Task,
        handed: &[BorrowedFd<'_>],
        grants: Grants,
        wants_digests: bool,
    ) -> Result<Waiting, JobError> {
        let policy = guichet_policy::embedded(task.policy());
        let kind = if task.policy() == PolicyName::Driver { "connection" } else { "directory" };
        let allowed = policy.descriptor_count(kind, &grants);
        let directories = u8::try_from(handed.len()).ok().filter(|_| handed.len() <= allowed);
        let job = Job { directories: directories.ok_or(Fault::NotStarted)?, wants_digests, task };
        let (mut process, mut jobs) = self.spawn(handed, deadline(policy, &grants))?;
        process.begin(&mut jobs, &job).await?;
        // Each file comes with its directory, and an inline input with none.
        let digests = wants_digests.then_some(handed.len().max(1));
        Waiting::new((process, jobs), policy, grants, digests).await
    }

    fn spawn(
        &self,
        handed: &[BorrowedFd],
        lifetime: Duration,
    ) -> Result<(Process, pipe::Sender), Fault> {
        let (program, began) = (self.program.borrow(), Instant::now());
        let spawned =
            Process::spawn(program.as_ref().ok_or(Fault::NotStarted)?.as_fd(), handed, lifetime);
        match &spawned {
            Ok(_) => diagnostics::done(Activity::Spawn, Some(began.elapsed()), None),
            Err(error) => diagnostics::failed(Activity::Spawn, error),
        }
        spawned.map_err(|_| Fault::NotStarted)
    }
}

/// How long a worker of this policy may live.
pub fn deadline(policy: &Policy, grants: &Grants) -> Duration {
    Duration::from_secs(policy.limit(Resource::WallSeconds, grants).unwrap_or(0))
}
