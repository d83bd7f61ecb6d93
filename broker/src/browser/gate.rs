//! What surrounds every action: the ceilings, the operator's confirmation, the journal's
//! line before it, the captures, and the result.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::browser::driver;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::call::Call;
use super::failure::{Code, Result};
use super::locks::Signals;
use super::profile::Profile;
use super::question::{Answer, Question};

impl Call {
    /// A refusal after this still counts. A call that never reaches the browser does not.
    pub async fn count_action(&mut self, profile: &Profile) -> Result<()> {
        let session = &self.session;
        if self.tool == "open_tab" {
            session.attach().await?;
        } else {
            self.with_tab(|_| ())?;
        }
        if session.actions.get() >= profile.limits.max_actions_per_session {
            return Err(Code::LimitReached.with("counters", session.counters(profile.limits)));
        }
        session.actions.set(session.actions.get() + 1);
        let delay = Duration::from_millis(profile.limits.min_action_delay_ms);
        if let Some(earliest) =
            session.last_action.get().map(|last| last + delay).filter(|at| *at > Instant::now())
        {
            sleep_until(earliest).await;
        }
        session.last_action.set(Some(Instant::now()));
        Ok(())
    }

    /// `gesture` is a sentence of ours. Each of `details` says if a page wrote it.
    pub fn question(&self, gesture: &str, details: &[String], signals: &Signals) -> Question {
        let mut lines = vec![
            "An agent asks for your approval.".into(),
            format!("Site: {}", self.origin.as_str().unwrap_or_default()),
            format!("Action: {gesture} ({})", self.tool),
        ];
        lines.extend_from_slice(details);
        if signals.is_locked() {
            lines.push(format!(
                "Locked as: {}",
                Vec::from_iter(signals.categories.iter().copied()).join(", ")
            ));
        }
        lines
            .push(format!("Signals: {}", Vec::from_iter(signals.names.iter().cloned()).join(", ")));
        Question { lines, new_origin: None }
    }

    /// `before` is the capture that a locked gesture needs; loading an address needs none.
    pub async fn confirm(
        &mut self,
        signals: &Signals,
        question: &Question,
        before: Option<Option<&str>>,
        profile: &Profile,
    ) -> Result<()> {
        self.is_locked = signals.is_locked();
        self.confirmation = "requested";
        self.journal("requested", &Value::Null, profile).await?;
        if let Some(before) = before.filter(|_| self.is_locked) {
            self.store("before.png", before, profile)?;
        }
        let answer = self.session.consult(question, profile).await;
        let (confirmation, refusal) = match answer {
            Ok(Answer::Yes) => ("granted", None),
            Ok(Answer::No | Answer::Add) => ("denied", Some(Code::ConfirmationDenied.into())),
            Ok(Answer::Silence) => ("expired", Some(Code::ConfirmationExpired.into())),
            Ok(Answer::Unavailable) => ("unavailable", Some(Code::ConfirmationUnavailable.into())),
            Err(failure) if failure.code == Code::Cancelled => ("denied", Some(failure)),
            Err(failure) => ("unavailable", Some(failure)),
        };
        self.confirmation = confirmation;
        refusal.map_or(Ok(()), Err)
    }

    /// The last step before the browser is told to act.
    pub async fn begin(&mut self, profile: &Profile) -> Result<()> {
        self.require_wanted()?;
        self.journal("begun", &Value::Null, profile).await?;
        // The call may have been cancelled while it waited for the journal.
        self.require_wanted()?;
        self.has_begun = true;
        // It is not this action's doing.
        if let Ok(Some(earlier)) = self.with_tab(|tab| tab.refusal.take()) {
            self.mention(&earlier);
        }
        Ok(())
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

    fn mention(&self, refusal: &super::Failure) {
        let origin = refusal.context["origin"].as_str().unwrap_or("another page");
        self.session.notice(format!(
            "Since the last call, a request for {origin} was stopped ({}).",
            refusal.code.word()
        ));
    }

    pub async fn capture_after(&mut self, profile: &Profile) {
        if self.is_locked {
            let origins = (self.origin.clone(), self.told_origin.clone());
            let png = self.masked_view(profile).await.ok();
            (self.origin, self.told_origin) = origins;
            if self.store("after.png", png.as_deref(), profile).is_err() {
                self.session.notice("The capture after the action could not be taken.");
            }
        }
    }

    /// Returns the path in our folder of the vault.
    pub fn store(&self, name: &str, base64: Option<&str>, profile: &Profile) -> Result<String> {
        let png = base64
            .and_then(|base64| STANDARD.decode(base64).ok())
            .ok_or(Code::CaptureUnavailable)?;
        let day = &crate::timestamp()[..10];
        self.session
            .root(profile)?
            .folder("evidence")?
            .folder(day)?
            .folder(&self.operation)?
            .create(name, &png)?;
        Ok(format!("evidence/{day}/{}/{name}", self.operation))
    }

    /// It holds nothing of the page, so its size does not grow with it.
    pub fn report_action(&mut self, profile: &Profile) -> Result<()> {
        let tab = self.with_tab(|tab| tab.state.clone()).ok();
        match &tab {
            Some(tab) => self.tell_what_remains(tab),
            None => self.session.notice("The tab has closed."),
        }
        self.set(json!({
            "tab_id": self.arguments.tab_id,
            "action": self.tool,
            "dialog_open": tab.is_some_and(|tab| tab.dialog.is_some()),
            "counters": self.session.counters(profile.limits),
            "gate": self.gate(),
        }));
        for (key, value) in [
            ("mark", json!(self.arguments.mark)),
            ("origin", self.told_origin.clone()),
            ("typed", json!(self.typed)),
        ] {
            if !value.is_null() {
                self.server[key] = value;
            }
        }
        Ok(())
    }

    pub fn tell_what_remains(&self, tab: &driver::Tab) {
        if tab.dialog.is_some() {
            self.session.notice(
                "A dialog is open. Observe gives its message, and handle_dialog answers it.",
            );
        } else if tab.is_loading {
            self.session.notice("The page is still loading.");
        }
    }
}
