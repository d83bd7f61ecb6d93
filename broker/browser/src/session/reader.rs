//! The way to a page reader.

use std::rc::Rc;

use guichet_core::{Gate, JobError, Permit};
use guichet_protocol::browser::reader::{self, Reading};
use guichet_protocol::{Task, browser};
use guichet_vault::{BrowserError, Code, Result};

#[derive(Clone)]
pub struct Reader {
    pub gate: Rc<Gate>,
    pub permit: Permit,
}

impl Reader {
    pub async fn read(&self, task: reader::Task) -> Result<Reading> {
        let task = Task::Browser(browser::Task::Read(Box::new(task)));
        let (reader, _) = self.gate.start(self.permit, task, &[]).await.map_err(explain)?;
        reader.answer().await.map_err(|fault| explain(fault.into()))
    }
}

pub fn explain(error: JobError) -> BrowserError {
    match error {
        JobError::BudgetExhausted => Code::BudgetExhausted.saying(error.advice()),
        JobError::LedgerUnavailable => Code::JournalUnavailable.saying(error.advice()),
        JobError::Fault(fault) | JobError::OutOfRetries(fault) => {
            Code::InternalError.adding(error.advice()).with("reason", fault)
        }
        JobError::Refused(_) | JobError::TooManyInputs => {
            Code::InternalError.adding(error.advice())
        }
    }
}
