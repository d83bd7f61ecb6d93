//! The questions that this server has paid for, and their replies. A worker gets only one reply for
//! each private file. Otherwise a worker that the file took over could leak a little more at each
//! call.

use std::cell::RefCell;
use std::collections::BTreeMap;

use guichet_protocol::Fault;

use super::Cost;
use crate::JobError;

/// Beyond this many, new questions are refused. Forgetting an old one would let it be asked again.
const MAX_REMEMBERED: usize = 20_000;

/// A reply's bytes, or why there is none.
pub type Settled = Result<Vec<u8>, JobError>;

#[derive(Default)]
pub struct Memory(RefCell<BTreeMap<String, Record>>);

#[derive(Default)]
struct Record {
    cost: Cost,
    /// How many workers were stopped before they answered.
    stopped: u8,
    settled: Option<Settled>,
}

impl Memory {
    /// `None` for a question that this server has not paid for.
    pub fn recall(&self, key: &str) -> Result<Option<(Cost, Option<Settled>)>, JobError> {
        let records = self.0.borrow();
        match records.get(key) {
            None if records.len() >= MAX_REMEMBERED => Err(JobError::TooManyInputs),
            record => Ok(record.map(|record| (record.cost.clone(), record.settled.clone()))),
        }
    }

    pub fn note_paid(&self, key: &str, cost: Cost, settled: Option<Settled>) {
        self.0.borrow_mut().entry(key.into()).or_insert(Record { cost, stopped: 0, settled });
    }

    /// Forgets a question, so that it is charged again the next time.
    pub fn forget(&self, key: &str) {
        self.0.borrow_mut().remove(key);
    }

    /// The reply to give, and whether it became final just now. A busy machine can cause a crash or
    /// a time-out, so those are final only after `retries` more attempts.
    pub fn settle(&self, key: &str, heard: Result<Vec<u8>, Fault>, retries: u8) -> (Settled, bool) {
        let mut records = self.0.borrow_mut();
        let record = records.entry(key.into()).or_default();
        // Another worker may have answered for the same file meanwhile.
        if let Some(settled) = &record.settled {
            return (settled.clone(), false);
        }
        let settled = match heard {
            Err(fault) if fault.may_pass() && record.stopped < retries => {
                record.stopped += 1;
                return (Err(fault.into()), false);
            }
            Err(fault) if fault.may_pass() => Err(JobError::OutOfRetries(fault)),
            heard => heard.map_err(JobError::Fault),
        };
        (record.settled.insert(settled).clone(), true)
    }
}
