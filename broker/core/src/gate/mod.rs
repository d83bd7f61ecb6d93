//! The gate: the only path from a worker to a toolset. A bounded reply is charged to the ledger
//! before its parser runs. Any other reply needs the operator's grant.

mod choices;
mod content;
mod memory;
mod outcome;

use std::os::fd::BorrowedFd;
use std::rc::Rc;
use std::time::Instant;

use guichet_policy::reply::is_admitted;
use guichet_policy::{Grant, Grants, Policy, disclosure};
use guichet_protocol::{Digest, Fault, Reply, Task, frame, hex, sha256_hex};
use serde_json::{Value, json};

use crate::JobError;
use crate::diagnostics::{self, Activity};
use crate::ledger::{Charge, Ledger, Payment};
use crate::supervisor::{Supervisor, Waiting, Worker};
pub use choices::{Choices, Chosen};
use memory::{Memory, Settled};
use outcome::Cost;
pub use outcome::{Outcome, Permit, Released, Response};

pub struct Gate {
    pub supervisor: Supervisor,
    grants: Grants,
    /// `None` without a journal.
    ledger: Option<Ledger>,
    memory: Memory,
}

/// A job whose reply is bounded.
pub struct Question<'a> {
    /// The tool's name, for the ledger.
    pub tool: &'static str,
    pub task: Task,
    pub about: About<'a>,
}

pub enum About<'a> {
    /// One file beneath each directory. `asked` is everything else that determines the reply. The
    /// same question on the same bytes is answered only once.
    Files { directories: &'a [BorrowedFd<'a>], asked: Value },
    /// A web page. It can change at any time, so each reply is charged.
    Page { origin: String },
    /// Bytes that came in the request. The caller knows them already, so nothing is charged.
    CallersOwnBytes,
}

pub struct Answered<R> {
    /// The input's digest, if the policy lets the agent have it.
    pub digest: Option<Digest>,
    pub reply: R,
}

/// A question that has been paid for.
pub struct Pending {
    gate: Rc<Gate>,
    policy: &'static Policy,
    key: Option<String>,
    digest: Option<Digest>,
    cost: Cost,
    /// The worker that is parsing, or the answer that was given before.
    source: Result<Worker, Settled>,
}

impl Gate {
    pub fn new(supervisor: Supervisor, grants: Grants, ledger: Option<Ledger>) -> Rc<Self> {
        Rc::new(Self { supervisor, grants, ledger, memory: Memory::default() })
    }

    pub fn gives_counters(&self) -> bool {
        self.grants.has(Grant::Counters)
    }

    /// Pays for a question, and only then lets its worker parse. No error here depends on an
    /// input's content.
    pub async fn ask(
        self: &Rc<Self>,
        Question { tool, task, about }: Question<'_>,
    ) -> Result<Pending, JobError> {
        let (policy, grants) = (&**guichet_policy::embedded(task.policy()), self.bounded_grants());
        let bits = disclosure::bound(policy, &grants).ok_or(Fault::NotStarted)?;
        let (mut key, mut cost, mut settled) = (None, Cost::default(), None);
        let directories = match &about {
            About::Files { directories, .. } => *directories,
            About::Page { origin } => {
                // This worker has no file digest to send, so it does not wait for the charge.
                (cost, _) =
                    self.pay(Charge { tool, subject: origin.clone(), key: None, bits }).await?;
                &[]
            }
            About::CallersOwnBytes => &[],
        };
        let wants_digests =
            tells_digest(policy) || (self.ledger.is_some() && !directories.is_empty());
        let waiting =
            self.supervisor.start(task, directories, grants.clone(), wants_digests).await?;
        match (about, first_digest(&waiting)) {
            (About::Files { asked, .. }, Some(first)) => {
                key = Some(sha256_hex(
                    json!([policy.name, grants, asked, waiting.digests]).to_string(),
                ));
                (cost, settled) = self
                    .pay(Charge { tool, subject: hex(&first.sha256), key: key.clone(), bits })
                    .await?;
            }
            (About::Files { .. }, None) => cost.bits = bits,
            (About::Page { .. } | About::CallersOwnBytes, _) => {}
        }
        let digest = first_digest(&waiting).filter(|_| tells_digest(policy));
        let source = match settled {
            Some(settled) => Err(settled),
            None => Ok(waiting.proceed().await?.0),
        };
        Ok(Pending { gate: Rc::clone(self), policy, key, digest, cost, source })
    }

    /// The grants that can widen a bounded reply.
    fn bounded_grants(&self) -> Grants {
        self.grants.iter().filter(|grant| *grant == Grant::Counters).collect()
    }

    /// Charges for a question. Also returns its answer, if it already has one.
    async fn pay(&self, charge: Charge) -> Result<(Cost, Option<Settled>), JobError> {
        let key = charge.key.as_deref();
        if let Some(known) = key.map(|key| self.memory.recall(key)).transpose()?.flatten() {
            return Ok(known);
        }
        let Payment { line, answer } = match &self.ledger {
            Some(ledger) => ledger.pay(&charge).await?,
            None => Payment { line: None, answer: None },
        };
        let activity = if answer.is_some() { Activity::Replay } else { Activity::Charge };
        diagnostics::done(activity, None, Some(charge.bits));
        let cost = Cost {
            bits: charge.bits,
            content: None,
            subjects: vec![charge.subject.clone()],
            ledger_line: line,
        };
        let settled = answer.map(Ok);
        key.into_iter().for_each(|key| self.memory.note_paid(key, cost.clone(), settled.clone()));
        Ok((cost, settled))
    }

    /// The first answer to a question is final, and the ledger keeps it for later servers.
    async fn settle(&self, key: &str, heard: Result<Vec<u8>, Fault>, retries: u8) -> Settled {
        let (settled, is_new) = self.memory.settle(key, heard, retries);
        if let (Some(ledger), Ok(answer), true) = (&self.ledger, &settled, is_new) {
            // The answer is paid for, so a failure to store it only means that a later server pays
            // again.
            let _ = ledger.keep(key, answer).await;
        }
        settled
    }
}

impl Pending {
    pub async fn answer<R: Reply>(self) -> Released<Result<Answered<R>, JobError>> {
        let Self { gate, policy, key, digest, cost, source } = self;
        let began = Instant::now();
        let reply = match (source, key) {
            (Ok(worker), None) => worker.answer().await.map_err(JobError::Fault),
            (Ok(worker), Some(key)) => {
                let heard = worker
                    .answer::<R>()
                    .await
                    .and_then(|reply| frame::body(&reply).ok_or(Fault::BadReply));
                decode(gate.settle(&key, heard, policy.retry_count()).await, policy, &gate)
            }
            (Err(settled), _) => decode(settled, policy, &gate),
        };
        diagnostics::done(Activity::Reply, Some(began.elapsed()), Some(cost.bits));
        Released { value: reply.map(|reply| Answered { digest, reply }), cost }
    }
}

/// Checks a stored reply against the policy again, since the ledger file could have been edited.
fn decode<R: Reply>(settled: Settled, policy: &Policy, gate: &Gate) -> Result<R, JobError> {
    let reply = frame::decode_reply(&settled?)
        .filter(|reply| is_admitted(reply, policy, &gate.bounded_grants()));
    reply.ok_or(Fault::BadReply.into())
}

fn tells_digest(policy: &Policy) -> bool {
    policy.reply(Digest::NAME, &Grants::default()).is_some_and(|rule| !rule.ledger_only)
}

fn first_digest(waiting: &Waiting) -> Option<Digest> {
    waiting.digests.as_ref()?.first().copied()
}
