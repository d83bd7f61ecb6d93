//! A worker's process: its start, its frames, its deadline and its end.

use std::ffi::CStr;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use guichet_policy::GREETING;
use guichet_protocol::{Fault, Greeting, Job, WORKER_ARGUMENT, frame};
use guichet_sandbox::os;
use nix::fcntl::{AT_FDCWD, FcntlArg, OFlag, fcntl, openat};
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, posix_spawn};
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{Pid, pipe2};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::time::{Instant, timeout_at};

use crate::diagnostics::{self, Activity};

/// Dropping it kills and reaps the process.
pub struct Process {
    pid: Pid,
    replies: pipe::Receiver,
    pub(super) deadline: Instant,
    status: Option<WaitStatus>,
}

impl Process {
    pub(super) fn spawn(
        program: BorrowedFd,
        handed: &[BorrowedFd],
        lifetime: Duration,
    ) -> std::io::Result<(Self, pipe::Sender)> {
        let (their_job, our_job) = pipe2(OFlag::O_CLOEXEC)?;
        let (our_reply, their_reply) = pipe2(OFlag::O_CLOEXEC)?;
        for ours in [&our_job, &our_reply] {
            fcntl(ours, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        let jobs = pipe::Sender::from_owned_fd_unchecked(our_job)?;
        let replies = pipe::Receiver::from_owned_fd_unchecked(our_reply)?;

        // Opened here because musl's `posix_spawn` would open it with the `open` syscall.
        let null =
            openat(AT_FDCWD, "/dev/null", OFlag::O_WRONLY | OFlag::O_CLOEXEC, Mode::empty())?;
        let mut actions = PosixSpawnFileActions::init()?;
        actions.add_dup2(their_job.as_raw_fd(), 0)?;
        actions.add_dup2(their_reply.as_raw_fd(), 1)?;
        actions.add_dup2(null.as_raw_fd(), 2)?;
        // The program's descriptor comes after the handed ones, and the worker closes it. Each is
        // first copied to a higher number, since one may occupy the number that another needs.
        let sources: Vec<_> = handed.iter().chain([&program]).map(AsRawFd::as_raw_fd).collect();
        let first_spare = sources.iter().max().unwrap_or(&0) + 1;
        let moves = || sources.iter().zip((first_spare..).zip(os::FIRST_HANDED..));
        moves().try_for_each(|(source, (spare, _))| actions.add_dup2(*source, spare))?;
        moves().try_for_each(|(_, (spare, target))| actions.add_dup2(spare, target))?;
        let path = format!("/proc/self/fd/{}", moves().last().map_or(0, |(_, (_, target))| target));

        let environment: [&CStr; 0] = [];
        let pid = posix_spawn(
            path.as_str(),
            &actions,
            &PosixSpawnAttr::init()?,
            &[c"guichet-worker", WORKER_ARGUMENT],
            &environment,
        )?;
        Ok((Self { pid, replies, deadline: Instant::now() + lifetime, status: None }, jobs))
    }

    /// Sends the job while the worker loads, and checks that the worker comes from the same build.
    pub(super) async fn begin(&mut self, jobs: &mut pipe::Sender, job: &Job) -> Result<(), Fault> {
        self.send(jobs, job).await?;
        self.greet().await
    }

    pub(super) async fn greet(&mut self) -> Result<(), Fault> {
        let mut greeting = Greeting::default();
        match self.fill(&mut greeting).await {
            Ok(()) if greeting == GREETING => return Ok(()),
            Err(Fault::Crashed)
                if matches!(self.end(), WaitStatus::Signaled(_, Signal::SIGKILL, _)) =>
            {
                return Err(Fault::Crashed);
            }
            Err(Fault::TimedOut) => return Err(Fault::TimedOut),
            // Another program, another build, or a loader that is denied a library that was replaced.
            _ => diagnostics::failed(Activity::Greet, &std::io::ErrorKind::InvalidData.into()),
        }
        Err(Fault::NotStarted)
    }

    pub(super) async fn send(
        &self,
        jobs: &mut pipe::Sender,
        message: &impl serde::Serialize,
    ) -> Result<(), Fault> {
        let frame = frame::encode(message).ok_or(Fault::NotStarted)?;
        // Errors are ignored: a worker that does not read its job will fail to answer.
        let _ = timeout_at(self.deadline, jobs.write_all(&frame)).await;
        Ok(())
    }

    /// The next frame, whose length is checked before any of it is read.
    pub(super) async fn message<T: DeserializeOwned>(
        &mut self,
        max_bytes: usize,
    ) -> Result<T, Fault> {
        let mut header = frame::Header::default();
        self.fill(&mut header).await?;
        let mut body = vec![0; frame::body_length(header, max_bytes).ok_or(Fault::BadReply)?];
        self.fill(&mut body).await?;
        frame::decode_reply(&body).ok_or(Fault::BadReply)
    }

    async fn fill(&mut self, buffer: &mut [u8]) -> Result<(), Fault> {
        let read = timeout_at(self.deadline, self.replies.read_exact(buffer)).await;
        read.map_err(|_| Fault::TimedOut)?.map(drop).map_err(|_| Fault::Crashed)
    }

    /// Succeeds if the worker exits cleanly, without sending anything more.
    pub(super) async fn finish(&mut self) -> Result<(), Fault> {
        match self.fill(&mut [0]).await {
            Ok(()) => Err(Fault::BadReply),
            Err(Fault::Crashed) if matches!(self.end(), WaitStatus::Exited(_, 0)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    /// Kills the process and returns its status. If it was already exiting, its own status is kept.
    pub(super) fn end(&mut self) -> WaitStatus {
        *self.status.get_or_insert_with(|| {
            let _ = kill(self.pid, Signal::SIGKILL);
            waitpid(self.pid, None).unwrap_or(WaitStatus::StillAlive)
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
