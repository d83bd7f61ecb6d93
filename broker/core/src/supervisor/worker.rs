//! Checks a worker's replies against its policy: which may come, in what order, and in what ranges.

use std::time::Duration;

use guichet_policy::reply::is_admitted;
use guichet_policy::{Grants, Policy};
use guichet_protocol::{Digest, Fault, Opened, Opening, Proceed, Refusal, Reply};
use tokio::net::unix::pipe;

use super::process::Process;
use crate::{JobError, diagnostics};

/// A worker that has not been told to parse yet.
pub struct Waiting {
    worker: Worker,
    jobs: pipe::Sender,
    /// One for each input, if they were asked for.
    pub digests: Option<Vec<Digest>>,
}

pub struct Worker {
    process: Process,
    policy: &'static Policy,
    grants: Grants,
    /// The replies that may not come again.
    received: Vec<&'static str>,
}

impl Waiting {
    /// `digests` is how many input digests the worker was asked to send, if any.
    pub(super) async fn new(
        (process, jobs): (Process, pipe::Sender),
        policy: &'static Policy,
        grants: Grants,
        digests: Option<usize>,
    ) -> Result<Self, JobError> {
        let mut worker =
            Worker { process, policy, grants, received: vec![Digest::NAME, Refusal::NAME] };
        let Some(count) = digests else { return Ok(Self { worker, jobs, digests: None }) };
        let max_bytes = count * worker.max_bytes::<Digest>() + worker.max_bytes::<Refusal>();
        let opened = worker.process.message::<Opened>(max_bytes).await?;
        let digests = opened.map_err(|refusal| worker.refused(refusal))?;
        if digests.len() != count
            || !digests.iter().all(|digest| is_admitted(digest, policy, &worker.grants))
        {
            return Err(Fault::BadReply.into());
        }
        Ok(Self { worker, jobs, digests: Some(digests) })
    }

    /// Lets the worker parse, and returns once it has confined itself. The pipe is for further
    /// orders.
    pub(crate) async fn proceed(self) -> Result<(Worker, pipe::Sender), JobError> {
        let Self { mut worker, mut jobs, digests } = self;
        if digests.is_some() {
            worker.process.send(&mut jobs, &Proceed).await?;
        }
        let opening = worker.process.message::<Opening>(worker.max_bytes::<Refusal>()).await?;
        opening.map_err(|refusal| worker.refused(refusal))?;
        Ok((worker, jobs))
    }
}

impl Worker {
    /// A reply that the policy lets precede the last one, or repeat.
    pub async fn receive<R: Reply>(&mut self) -> Result<R, Fault> {
        let rule = self.policy.reply(R::NAME, &self.grants).ok_or(Fault::BadReply)?;
        if !(rule.precedes || rule.repeats) {
            return Err(Fault::BadReply);
        }
        let reply = self.next().await?;
        self.received.extend((!rule.repeats).then_some(R::NAME));
        Ok(reply)
    }

    /// The last reply. It is accepted only if the worker then exits cleanly and sends nothing more.
    pub async fn answer<R: Reply>(mut self) -> Result<R, Fault> {
        if self.policy.reply(R::NAME, &self.grants).is_none_or(|rule| rule.precedes) {
            return Err(Fault::BadReply);
        }
        let reply = self.next().await?;
        self.process.finish().await?;
        Ok(reply)
    }

    /// For a long-lived worker. The caller enforces a deadline for each order instead.
    pub(crate) fn lift_deadline(&mut self) {
        self.process.deadline += Duration::from_secs(u32::MAX.into());
    }

    async fn next<R: Reply>(&mut self) -> Result<R, Fault> {
        if self.received.contains(&R::NAME) {
            return Err(Fault::BadReply);
        }
        let reply = self.process.message(self.max_bytes::<R>()).await?;
        is_admitted(&reply, self.policy, &self.grants).then_some(reply).ok_or(Fault::BadReply)
    }

    fn max_bytes<R: Reply>(&self) -> usize {
        self.policy.reply(R::NAME, &self.grants).map_or(0, |rule| rule.max_bytes)
    }

    fn refused(&self, refusal: Refusal) -> JobError {
        if !is_admitted(&refusal, self.policy, &self.grants) {
            return Fault::BadReply.into();
        }
        diagnostics::not_confined(refusal);
        JobError::Refused(refusal)
    }
}
