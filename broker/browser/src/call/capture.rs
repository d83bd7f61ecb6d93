//! Captures of a page, and the workers that read them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_core::{About, JobError, Question};
use guichet_protocol::Task;
use guichet_protocol::browser::driver::{Command, Document};
use guichet_protocol::browser::reader::{self, Purpose, Reading};
use guichet_protocol::browser::{self, Capture};
use guichet_vault::{BrowserError, Code, Profile, Result};

use super::Call;
use crate::session::origins::Standing;

fn explain(error: JobError) -> BrowserError {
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

impl Call {
    pub async fn capture(
        &self,
        document: &Document,
        screenshot: bool,
        frames: bool,
    ) -> Result<Capture> {
        let done = self
            .session
            .driver
            .run(Command::Capture { document: document.clone(), screenshot, frames })
            .await?;
        done.capture.ok_or(Code::InternalError.into())
    }

    pub async fn read(&self, capture: Capture, purpose: Purpose) -> Result<Reading> {
        let (secrets, sensitive) =
            (self.session.scrubber.secrets(), self.with_tab(|tab| tab.sensitive.clone())?);
        let task = Task::Browser(browser::Task::Read(Box::new(reader::Task {
            capture,
            secrets,
            sensitive,
            purpose,
        })));
        let (reader, _) =
            self.session.gate.start(self.session.permit, task, &[]).await.map_err(explain)?;
        let reading = reader.answer().await.map_err(|fault| explain(fault.into()))?;
        self.with_tab(|tab| tab.learn(&reading))?;
        Ok(reading)
    }

    /// Puts the counts of a counted page in the result. They are a bounded reply, and are charged.
    pub async fn count(&mut self, document: &Document) -> Result<()> {
        let task = Task::Browser(browser::Task::Count(Box::new(
            self.capture(document, false, false).await?,
        )));
        let origin = self.site.shown.as_str().unwrap_or_default().to_owned();
        let question = Question { tool: self.record.tool(), task, about: About::Page { origin } };
        let answered = self.session.gate.ask(question).await.map_err(explain)?.answer().await;
        let is_counted = answered.holds(std::result::Result::is_ok);
        self.envelope
            .set_counts(answered.map(|answered| answered.ok().map(|answered| answered.reply)));
        if is_counted {
            Ok(())
        } else {
            Err(Code::InternalError.adding("The page could not be counted."))
        }
    }

    /// Of any origin that may be loaded, since it goes only to the vault.
    pub async fn masked_view(&mut self, profile: &Profile) -> Result<String> {
        let document = self.locate_without_dialog(profile).await?;
        let standing = self.standing(&document, profile).await?;
        let capture = self.capture(&document, true, false).await?;
        let evidence = match self.read(capture, Purpose::Inspect(None)).await {
            Ok(reading) => reading.evidence,
            // This reader held the credentials, so the way in which it failed is not passed on.
            Err(_) if standing == Standing::Counted => None,
            Err(error) => return Err(error),
        };
        evidence.ok_or(Code::CaptureUnavailable.into())
    }

    /// Returns the path in our folder of the vault.
    pub fn store(&self, name: &str, base64: Option<&str>, profile: &Profile) -> Result<String> {
        let png = base64
            .and_then(|base64| STANDARD.decode(base64).ok())
            .ok_or(Code::CaptureUnavailable)?;
        let day = &guichet_core::timestamp()[..10];
        self.session
            .store
            .root(profile)?
            .folder("evidence")?
            .folder(day)?
            .folder(self.record.operation())?
            .create(name, &png)?;
        Ok(format!("evidence/{day}/{}/{name}", self.record.operation()))
    }
}
