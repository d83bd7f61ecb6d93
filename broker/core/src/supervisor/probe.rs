//! Starts the workers of `guichet audit`, which read no input.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use guichet_protocol::{Fault, Job, Opening, Task, probe};
use nix::sys::wait::WaitStatus;

use super::Supervisor;

const MAX_OPENING_BYTES: usize = 64;

impl Supervisor {
    /// What the probe said, and how its process ended.
    /// `None` if it could not make its target or confine itself.
    pub async fn probe(
        &self,
        task: probe::Task,
        scratch: BorrowedFd<'_>,
        (lifetime, max_bytes): (Duration, usize),
    ) -> Option<(Result<probe::Attempt, Fault>, WaitStatus)> {
        let (mut process, mut jobs) = self.spawn(&[scratch], lifetime).ok()?;
        let job = Job { directories: 1, wants_digests: false, task: Task::Probe(task) };
        process.begin(&mut jobs, &job).await.ok()?;
        process.message::<Opening>(MAX_OPENING_BYTES).await.ok()?.ok()?;
        Some((process.message(max_bytes).await, process.end()))
    }
}
