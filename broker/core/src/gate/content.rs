//! The ways through the gate for content, as opposed to counters. An exports-only server uses none
//! of them.

use std::os::fd::BorrowedFd;
use std::rc::Rc;

use guichet_policy::Grant;
use guichet_protocol::{Digest, Task, sha256_hex};
use tokio::net::unix::pipe;

use super::{Gate, Permit, Released, first_digest, tells_digest};
use crate::ledger::Charge;
use crate::supervisor::{Supervisor, Worker};
use crate::{JobError, StartError};

impl Gate {
    /// For the command line, whose output is the operator's own. It keeps no ledger.
    pub fn for_operator() -> Result<(Rc<Self>, Permit), StartError> {
        use Grant::{Browser, Catalog, Counters, ListNames, Operator};
        let grants = [Counters, Catalog, Browser, ListNames, Operator].into_iter().collect();
        Ok((Self::new(Supervisor::open()?, grants, None), Permit(Grant::Operator)))
    }

    pub fn permit(&self, grant: Grant) -> Option<Permit> {
        let is_for_content = match grant {
            Grant::Browser | Grant::ShowPixels | Grant::Catalog | Grant::Operator => true,
            Grant::ListNames => true,
            // The compiler's message about an agent's own query.
            Grant::Checks => true,
            Grant::Counters
            | Grant::Journal
            | Grant::Workers
            | Grant::Evidence
            | Grant::Walking
            | Grant::Starting => false,
        };
        (is_for_content && self.grants.has(grant)).then_some(Permit(grant))
    }

    /// Starts a worker whose replies are content. Also returns its input's digest, if it gives one.
    pub async fn start(
        &self,
        permit: Permit,
        task: Task,
        directories: &[BorrowedFd<'_>],
    ) -> Result<(Worker, Option<Digest>), JobError> {
        let wants_digests = tells_digest(guichet_policy::embedded(task.policy()));
        let grants = self.bounded_grants().and(permit.0);
        let waiting = self.supervisor.start(task, directories, grants, wants_digests).await?;
        let digest = first_digest(&waiting);
        Ok((waiting.proceed().await?.0, digest))
    }

    /// Like [`Gate::start`], for a long-lived worker. Further orders go through the returned pipe.
    pub async fn start_resident(
        &self,
        permit: Permit,
        task: Task,
        connection: BorrowedFd<'_>,
    ) -> Result<(Worker, pipe::Sender), JobError> {
        let grants = self.bounded_grants().and(permit.0);
        let (mut worker, orders) =
            self.supervisor.start(task, &[connection], grants, false).await?.proceed().await?;
        worker.lift_deadline();
        Ok((worker, orders))
    }

    /// Releases a name that the broker itself read in a private folder. It costs eight bits a byte.
    pub async fn tell(
        &self,
        tool: &'static str,
        name: String,
    ) -> Result<Released<String>, JobError> {
        let (key, bits) = (sha256_hex(&name), u32::try_from(8 * name.len()).unwrap_or(u32::MAX));
        let (cost, settled) =
            self.pay(Charge { tool, subject: "link".into(), key: Some(key.clone()), bits }).await?;
        if settled.is_none() {
            self.settle(&key, Ok(Vec::new()), 0).await?;
        }
        Ok(Released { value: name, cost })
    }
}
