//! What this server has paid for and heard. A worker that a private file has taken over gets one
//! reply about it. Otherwise each call could carry away a little more.

use std::cell::RefCell;
use std::collections::BTreeMap;

use guichet_protocol::Fault;

use super::Cost;
use crate::JobError;

/// Forgetting a question would let it be asked afresh, so past this new ones are refused.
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

    /// The question will be charged again.
    pub fn forget(&self, key: &str) {
        self.0.borrow_mut().remove(key);
    }

    /// What to tell, and whether it was settled just now. A crash or a time-out may be the
    /// machine's doing, so it is final only after `retries` more.
    pub fn settle(&self, key: &str, heard: Result<Vec<u8>, Fault>, retries: u8) -> (Settled, bool) {
        let mut records = self.0.borrow_mut();
        let record = records.entry(key.into()).or_default();
        // Another worker may have held the same file meanwhile.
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
