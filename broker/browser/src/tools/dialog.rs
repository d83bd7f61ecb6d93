//! `handle_dialog`.

use guichet_protocol::browser::Capture;
use guichet_protocol::browser::driver::{Command, Dialog, DialogKind, Document};
use guichet_vault::{Code, Profile, Result};

use crate::call::Call;
use crate::locks::Signals;
use crate::session::writes::Cause;

impl Call {
    pub async fn handle_dialog(&mut self, accepts: bool, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let tab = self.tab().await?;
        let dialog =
            tab.dialog.ok_or_else(|| Code::UnsupportedElement.saying("No dialog is open."))?;
        self.note_dialogs_origin(&tab.document, &dialog, profile);
        let verb = if accepts { "accept" } else { "dismiss" };
        let words = format!("{verb} a dialog of type {}", dialog.kind.code());
        let mut details = Vec::from_iter(self.with_tab(|tab| tab.page_line.clone())?);
        details.push(format!(
            "Its message, as the page words it: {}",
            self.quoted(&self.dialog_message(&dialog))
        ));
        let mut signals = Signals::default();
        if accepts {
            signals =
                self.confirm_dialog(&tab.document, &dialog, &words, &details, profile).await?;
        }
        let waiting = self.with_tab(|tab| std::mem::take(&mut tab.waiting_locks))?;
        if accepts {
            signals.extend(waiting);
        }

        let holds_reads = signals.is_locked();
        let lines = [self.action_line(&words)].into_iter().chain(details).collect();
        let document = tab.document.clone();
        self.session.writes.expect(Cause { document, lines, signals, capture: Capture::default() });
        let command =
            Command::Answer { tab: tab.document.tab, dialog: dialog.number, accepts, holds_reads };
        self.make(command, None, profile).await
    }

    /// Returns the locks that are left for the page's request to answer.
    async fn confirm_dialog(
        &mut self,
        page: &Document,
        dialog: &Dialog,
        words: &str,
        details: &[String],
        profile: &Profile,
    ) -> Result<Signals> {
        if dialog.origin != page.origin {
            return Err(Code::OriginNotAllowed
                .saying("A frame opened this dialog. It can only be dismissed.")
                .with("origin", &self.site.told));
        }
        self.require_readable(page, profile).await?;
        let (has_card_field, can_send, before) =
            self.with_tab(|tab| (tab.has_card_field, tab.can_send, tab.last_capture.clone()))?;
        let mut locks = Signals::default();
        match dialog.kind {
            DialogKind::Alert => locks.wording(&dialog.message),
            _ => locks.prose(&dialog.message),
        }
        if has_card_field {
            locks.card("card_field_on_page");
        }
        let origins = [page.origin.as_str(); 2];
        let mut signals = Signals::default();
        signals.operators_rules([dialog.message.as_str()], origins, profile);
        let is_a_question = matches!(dialog.kind, DialogKind::Confirm | DialogKind::Prompt);
        if can_send && !signals.asks() && self.shows_changes_in_requests(origins, profile)? {
            if is_a_question {
                locks.page_question();
            }
            return Ok(locks);
        }
        signals.extend(locks);
        if is_a_question {
            signals.question("dialog_question");
        }
        if signals.asks() {
            let question = self.question(words, details, &signals);
            self.confirm(&signals, &question, Some(before.as_deref()), profile).await?;
        }
        Ok(Signals::default())
    }
}
