//! `handle_dialog`.

use guichet_protocol::browser::driver::{Command, DialogKind};
use guichet_vault::profile::lists;
use guichet_vault::{Code, Origin, Profile, Result};

use crate::call::Call;
use crate::locks::Signals;

impl Call {
    pub async fn handle_dialog(&mut self, accepts: bool, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let tab = self.tab().await?;
        let dialog =
            tab.dialog.ok_or_else(|| Code::UnsupportedElement.saying("No dialog is open."))?;
        self.note_dialogs_origin(&tab.document, &dialog, profile);
        if accepts {
            if dialog.origin != tab.document.origin {
                return Err(Code::OriginNotAllowed
                    .saying("A frame opened this dialog. It can only be dismissed.")
                    .with("origin", &self.site.told));
            }
            self.require_readable(&tab.document, profile).await?;
            let (has_card_field, before) =
                self.with_tab(|tab| (tab.has_card_field, tab.last_capture.clone()))?;
            let mut signals = Signals::default();
            match dialog.kind {
                DialogKind::Alert => signals.wording(&dialog.message),
                _ => signals.prose(&dialog.message),
            }
            if has_card_field {
                signals.card("card_field_on_page");
            }
            if matches!(dialog.kind, DialogKind::Confirm | DialogKind::Prompt) {
                signals.question("dialog_question");
            }
            if Origin::parse(&dialog.origin)
                .is_ok_and(|origin| lists(&profile.confirm_each_change, &origin))
            {
                signals.question("confirm_each_change");
            }
            if signals.asks() {
                let mut details = Vec::from_iter(self.with_tab(|tab| tab.page_line.clone())?);
                details.push(format!(
                    "Its message, as the page words it: {}",
                    self.quoted(&self.dialog_message(&dialog))
                ));
                let question = self.question(
                    &format!("accept a dialog of type {}", dialog.kind.code()),
                    &details,
                    &signals,
                );
                self.confirm(&signals, &question, Some(before.as_deref()), profile).await?;
            }
        }
        self.make(
            Command::Answer { tab: tab.document.tab, dialog: dialog.number, accepts },
            None,
            profile,
        )
        .await
    }
}
