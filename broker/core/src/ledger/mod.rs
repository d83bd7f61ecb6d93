//! The ledger: every charge of bits, on disk before the parser runs. With a budget it also keeps
//! each answer, so that asking again costs nothing.
//!
//! It is a hash-chained file like the journal, in the same folder, and servers share it in the same way.

mod budget;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::json;

use crate::JobError;
use crate::diagnostics::{self, Activity};
use crate::journal::{Journal, Turn, line};
pub use budget::Budget;

pub const FILE_NAME: &str = "ledger.jsonl";
/// Bounded because a server with a budget reads the whole ledger. This is about 70,000 questions.
pub const MAX_BYTES: u64 = 64 << 20;

pub struct Ledger {
    file: Journal,
    budget: Option<Budget>,
    /// A tool that has its own limit in addition to the budget, and that limit in bits.
    pub allowance: Cell<Option<(&'static str, u64)>>,
    /// A stored answer is reused only with the same worker executable, so an upgrade can correct
    /// it.
    worker_sha256: Option<String>,
    read: RefCell<Read>,
}

/// What the file held when it was last read.
#[derive(Default)]
struct Read {
    bytes: u64,
    charges: Vec<(SystemTime, u32)>,
    by_tool: BTreeMap<String, u64>,
    /// By question: the line, and the reply in base64.
    answers: BTreeMap<String, (u64, String)>,
}

pub(crate) struct Charge {
    pub tool: &'static str,
    pub subject: String,
    /// Identifies the question and its inputs. `None` if the answer can never be reused.
    pub key: Option<String>,
    pub bits: u32,
}

pub(crate) struct Payment {
    pub line: Option<u64>,
    /// Set if the ledger had the answer, and nothing was charged.
    pub answer: Option<Vec<u8>>,
}

/// The members of a line that the ledger adds to the journal's.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Entry {
    Charge { time: Time, tool: String, subject: String, bits: u32 },
    Answer { seq: u64, question: String, worker: Option<String>, reply: String },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Time(pub SystemTime);

impl TryFrom<String> for Time {
    type Error = humantime::TimestampError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        humantime::parse_rfc3339(&text).map(Self)
    }
}

impl Ledger {
    pub fn new(file: Journal, budget: Option<Budget>, worker_sha256: Option<String>) -> Self {
        Self { file, budget, allowance: Cell::new(None), worker_sha256, read: RefCell::default() }
    }

    fn has_limit(&self) -> bool {
        self.budget.is_some() || self.allowance.get().is_some()
    }

    pub async fn bits_left(&self, tool: &str) -> Result<u64, JobError> {
        self.catch_up(&self.file.turn().await.map_err(unavailable)?).map_err(unavailable)?;
        Ok(self.left_as_read(tool))
    }

    fn left_as_read(&self, tool: &str) -> u64 {
        let read = self.read.borrow();
        let of_budget = self.budget.map(|it| it.bits.saturating_sub(it.spent(&read.charges)));
        let own = self.allowance.get().filter(|(limited, _)| *limited == tool);
        let own = own.map(|(_, bits)| bits.saturating_sub(*read.by_tool.get(tool).unwrap_or(&0)));
        of_budget.into_iter().chain(own).min().unwrap_or(u64::MAX)
    }

    /// Sums the charges and appends the new one under one lock, so that two servers cannot spend
    /// the same bits.
    pub(crate) async fn pay(
        &self,
        Charge { tool, subject, key, bits }: &Charge,
    ) -> Result<Payment, JobError> {
        let turn = self.file.turn().await.map_err(unavailable)?;
        if self.has_limit() {
            self.catch_up(&turn).map_err(unavailable)?;
            let read = self.read.borrow();
            if let Some((line, reply)) = key.as_ref().and_then(|key| read.answers.get(key)) {
                let answer = STANDARD.decode(reply).map_err(|_| JobError::LedgerUnavailable)?;
                return Ok(Payment { line: Some(*line), answer: Some(answer) });
            }
            if self.left_as_read(tool) < u64::from(*bits) {
                return Err(JobError::BudgetExhausted);
            }
        }
        let fields = json!({ "event": "charge", "tool": tool, "subject": subject, "question": key, "bits": bits });
        Ok(Payment { line: Some(turn.append(fields).map_err(unavailable)?.seq), answer: None })
    }

    pub(crate) async fn keep(&self, key: &str, answer: &[u8]) -> io::Result<()> {
        if self.has_limit() {
            let (worker, reply) = (&self.worker_sha256, STANDARD.encode(answer));
            self.file
                .append(
                    json!({ "event": "answer", "question": key, "worker": worker, "reply": reply }),
                )
                .await?;
        }
        Ok(())
    }

    /// Reads the lines that any server has added since the last time.
    fn catch_up(&self, turn: &Turn) -> io::Result<()> {
        let mut read = self.read.borrow_mut();
        let added = turn.read_from(read.bytes, MAX_BYTES)?;
        // A partial line can be skipped: no parser ran after a charge that a crash cut short.
        let lines = added
            .split(|byte| *byte == b'\n')
            .filter(|text| !text.is_empty() && !line::is_torn(text));
        let is_intact = |text: &&[u8]| line::read(text).is_some_and(|line| line.is_intact(text));
        let entry =
            |text| Some(text).filter(is_intact).and_then(|text| serde_json::from_slice(text).ok());
        for entry in
            lines.map(entry).collect::<Option<Vec<Entry>>>().ok_or(io::ErrorKind::InvalidData)?
        {
            match entry {
                Entry::Charge { time, tool, bits, .. } => {
                    read.charges.push((time.0, bits));
                    *read.by_tool.entry(tool).or_default() += u64::from(bits);
                }
                Entry::Answer { seq, question, worker, reply } if worker == self.worker_sha256 => {
                    read.answers.entry(question).or_insert((seq, reply));
                }
                Entry::Answer { .. } => {}
            }
        }
        read.bytes += added.len() as u64;
        Ok(())
    }
}

fn unavailable(error: io::Error) -> JobError {
    diagnostics::failed(Activity::Charge, &error);
    JobError::LedgerUnavailable
}
