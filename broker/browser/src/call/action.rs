//! What surrounds every action: the ceilings, the operator's confirmation, the journal's
//! line before it, the captures, and the result.

use guichet_protocol::browser::driver::{self, Command, DriverError};
use guichet_protocol::browser::usher::{Answer, Question};
use guichet_vault::{BrowserError, Code, Profile, Result};
use serde_json::{Value, json};

use super::Call;
use super::record::Confirmation;
use crate::locks::Signals;
use crate::session::driver_errors;

impl Call {
    /// Counts an action in the call's tab against the limits. It counts even if it is refused
    /// later. A call that never reaches the browser does not count.
    pub async fn count_action(&self, profile: &Profile) -> Result<()> {
        self.with_tab(|_| ())?;
        self.session.ceilings.count_action(profile.limits).await
    }

    /// Builds an approval prompt. `gesture` is our own text. Each of `details` says if a page wrote
    /// it.
    pub fn question(&self, gesture: &str, details: &[String], signals: &Signals) -> Question {
        let mut lines = vec![
            "An agent asks for your approval.".into(),
            format!("Site: {}", self.site.shown.as_str().unwrap_or_default()),
            self.action_line(gesture),
        ];
        lines.extend_from_slice(details);
        lines.extend(signals.lines());
        Question::new(lines)
    }

    pub fn action_line(&self, gesture: &str) -> String {
        format!("Action: {gesture} ({})", self.record.tool())
    }

    /// `before` is the capture that a locked action needs; loading an address needs none.
    pub async fn confirm(
        &mut self,
        signals: &Signals,
        question: &Question,
        before: Option<Option<&str>>,
        profile: &Profile,
    ) -> Result<()> {
        self.record.note_question(signals.is_locked());
        self.journal("requested", &Value::Null, profile).await?;
        if let Some(before) = before.filter(|_| self.record.is_locked()) {
            self.session.writes.capture_once(|| self.store("before.png", before, profile))?;
        }
        let answer = self.session.approvals.consult(question, profile).await;
        let (confirmation, refusal) = match answer {
            Ok(Answer::Yes) => (Confirmation::Granted, None),
            Ok(Answer::No | Answer::Add | Answer::Always) => {
                (Confirmation::Denied, Some(Code::ConfirmationDenied.into()))
            }
            Ok(Answer::Silence) => (Confirmation::Expired, Some(Code::ConfirmationExpired.into())),
            Ok(Answer::Unavailable) => {
                (Confirmation::Unavailable, Some(Code::ConfirmationUnavailable.into()))
            }
            Err(error) if error.code == Code::Cancelled => (Confirmation::Denied, Some(error)),
            Err(error) => (Confirmation::Unavailable, Some(error)),
        };
        self.record.note_answer(confirmation);
        refusal.map_or(Ok(()), Err)
    }

    /// The last step before the browser is told to act.
    pub async fn begin(&mut self, profile: &Profile) -> Result<()> {
        self.require_wanted()?;
        self.journal("begun", &Value::Null, profile).await?;
        // The call may have been cancelled while it waited for the journal.
        self.require_wanted()?;
        self.record.note_begun();
        // An earlier refusal must not be blamed on this action.
        if let Ok(Some(earlier)) = self.with_tab(|tab| tab.refusal.take()) {
            self.mention(&earlier);
        }
        Ok(())
    }

    /// `mark` is repeated in the result.
    pub async fn make(
        &mut self,
        command: Command,
        mark: Option<usize>,
        profile: &Profile,
    ) -> Result<()> {
        self.begin(profile).await?;
        let done = self.session.driver.attempt(command).await?;
        match done.error {
            Some(DriverError::Changed) => return Err(Code::SnapshotStale.into()),
            Some(error) => {
                return Err(driver_errors::explain(error, &done.detail, &self.session.scrubber));
            }
            None => self.capture_after(profile).await,
        }
        self.require_no_refusal()?;
        self.require_loaded(profile).map_err(|error| {
            let message =
                format!("The action was made, and its page did not load. {}", error.message);
            error.saying(message)
        })?;
        if done.value_differs {
            self.envelope.set(json!({ "value_differs": true }));
            self.session.notices.add(
                "The field now holds something other than what was typed. Observe before going on.",
            );
        }
        if done.is_half_made {
            self.session.notices.add("The element got the press or the key, and was then covered, moved or removed. Observe to see whether it acted.");
        }
        self.report_action(mark, profile)
    }

    /// Fails if a request of this action was stopped.
    pub fn require_no_refusal(&self) -> Result<()> {
        let refusal = self.with_tab(|tab| {
            tab.refusal.take().inspect(|refusal| tab.last_told = Some(refusal.clone()))
        });
        refusal.ok().flatten().map_or(Ok(()), Err)
    }

    /// Fails, once, if the page has tried to leave since the last call.
    pub fn tell_earlier_refusal(&self) -> Result<()> {
        if let Some(repeated) = self.with_tab(|tab| {
            tab.refusal.take_if(|refusal| tab.last_told.as_ref() == Some(refusal))
        })? {
            self.mention(&repeated);
        }
        self.require_no_refusal().map_err(|mut refusal| {
            refusal.message = format!("The page tried to load another by itself, and was stopped; it can still be observed. {}", refusal.message);
            refusal
        })
    }

    fn mention(&self, refusal: &BrowserError) {
        let origin = refusal.context["origin"].as_str().unwrap_or("another page");
        self.session.notices.add(format!(
            "Since the last call, a request for {origin} was stopped ({}).",
            refusal.code.word()
        ));
    }

    pub async fn capture_after(&mut self, profile: &Profile) {
        if self.record.is_locked() {
            self.keep_capture_after(profile).await;
        }
    }

    pub(super) async fn keep_capture_after(&mut self, profile: &Profile) {
        let site = self.site.clone();
        let png = self.masked_view(profile).await.ok();
        self.site = site;
        if self.store("after.png", png.as_deref(), profile).is_err() {
            self.session.notices.add("The capture after the action could not be taken.");
        }
    }

    /// The result holds nothing from the page, so its size does not depend on the page.
    pub fn report_action(&mut self, mark: Option<usize>, profile: &Profile) -> Result<()> {
        let tab = self.with_tab(|tab| tab.state.clone()).ok();
        match &tab {
            Some(tab) => self.tell_what_remains(tab),
            None => self.session.notices.add("The tab has closed."),
        }
        self.envelope.set(json!({
            "tab_id": self.tab_id,
            "action": self.record.tool(),
            "dialog_open": tab.is_some_and(|tab| tab.dialog.is_some()),
            "counters": self.session.ceilings.counters(profile.limits),
            "gate": self.record.gate(),
        }));
        let known = json!({ "mark": mark, "origin": self.site.told, "typed": self.record.typed() });
        self.envelope.set(guichet_core::schema::to_json(&known));
        Ok(())
    }

    pub fn tell_what_remains(&self, tab: &driver::Tab) {
        if tab.dialog.is_some() {
            self.session
                .notices
                .add("A dialog is open. Observe gives its message, and handle_dialog answers it.");
        } else if tab.is_loading {
            self.session.notices.add("The page is still loading.");
        }
    }
}
