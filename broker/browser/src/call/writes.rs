//! A call's part in the request guard.

use guichet_vault::{Profile, Result};
use serde_json::json;

use super::Call;
use super::record::Confirmation;
use crate::session::writes::{Fate, OpenCall};

impl Call {
    /// From now on, the operator is asked about the writes of the call's tab.
    pub fn open_writes(&self) {
        let Ok(tab) = self.with_tab(|tab| tab.state.document.tab.clone()) else { return };
        self.session.writes.open_call(OpenCall {
            operation: self.record.operation().into(),
            tool: self.record.tool(),
            tab,
            ..OpenCall::default()
        });
    }

    /// Fails if the call's action led to a request that was not sent. A page that writes by itself
    /// can still be read.
    pub async fn close_writes(&mut self, profile: &Profile) -> Result<()> {
        let Some(call) = self.session.writes.close_call().await else { return Ok(()) };
        if let Some(cause) = call.unanswered() {
            self.session.tabs.with_target(&call.tab, |tab| tab.keep_locks_of(cause));
        }
        if let Some(answer) = call.fates.iter().rev().find(|fate| fate.is_an_answer()) {
            let has_capture_after = self.record.is_locked();
            self.record.note_question(
                has_capture_after || call.cause.as_ref().is_some_and(|it| it.signals.is_locked()),
            );
            self.record.note_answer(match answer {
                Fate::Approved | Fate::Always => Confirmation::Granted,
                Fate::Expired => Confirmation::Expired,
                Fate::Unavailable => Confirmation::Unavailable,
                _ => Confirmation::Denied,
            });
            self.envelope.set(json!({ "gate": self.record.gate() }));
            if call.has_sent() && !has_capture_after {
                self.keep_capture_after(profile).await;
            }
        }
        let refusal = call.fates.iter().find_map(|fate| fate.error());
        refusal.filter(|_| call.cause.is_some()).map_or(Ok(()), Err)
    }
}
