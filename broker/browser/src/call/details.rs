//! The lines of an approval prompt that name the page, the item and the element.

use guichet_protocol::browser::driver::{self, Command, Place};
use guichet_protocol::browser::reader::Target;
use guichet_text::random::without_keys;
use guichet_text::secrets::REDACTED;
use guichet_text::words::cut;
use guichet_vault::{Profile, Result};

use super::Call;

const MAX_MESSAGE: usize = 1_000;
const CARD_DIGITS: usize = 13;
/// Room for a confirmation page to say what it deletes, and how many.
const MAX_PROMPT: usize = 600;

impl Call {
    /// `shows_prompt` is for a button whose label does not say what it does.
    pub async fn details(
        &self,
        place: &Place,
        target: &Target,
        shows_prompt: bool,
        profile: &Profile,
    ) -> Result<Vec<String>> {
        let role = self.session.scrubber.clean(&target.role, 32);
        let mut details = vec![
            self.page_line(target),
            format!("Element, as the page names it: {role} {}", self.quoted(&target.name)),
        ];
        if shows_prompt {
            let prompt = self.session.scrubber.quoted_up_to(&target.prompt, MAX_PROMPT);
            details.push(format!("Around it, as the page words it: {prompt}"));
        } else if !target.row.is_empty() {
            details
                .push(format!("In the item, as the page words it: {}", self.quoted(&target.row)));
        }
        if let Some(frame) = &place.frame {
            let origin = self.session.scrubber.shown(&frame.origin, profile);
            details.push(format!("In a frame of: {}", origin.as_str().unwrap_or_default()));
        }
        let form = self
            .session
            .driver
            .run(Command::FormTarget { place: place.clone(), node: target.node })
            .await?;
        if let Some(origin) = self.session.scrubber.shown(&form.detail, profile).as_str() {
            details.push(format!("Its form is sent to: {origin}"));
        }
        if !target.amounts.is_empty() {
            details.push(format!(
                "Amounts near it, a guess from the page's text: {}",
                self.quoted(&target.amounts.join(" ; "))
            ));
        }
        Ok(details)
    }

    /// No field can be read while a dialog is open, so a card number or a key in the message can be
    /// recognised only by its pattern.
    pub fn dialog_message(&self, dialog: &driver::Dialog) -> String {
        let scrubbed = without_keys(&self.session.scrubber.clean(&dialog.message, usize::MAX));
        let is_in_number = |c: char| c.is_ascii_digit() || " -".contains(c);
        let runs = scrubbed.split(|c| !is_in_number(c)).map(|run| run.trim_matches([' ', '-']));
        let cards =
            runs.filter(|run| run.bytes().filter(u8::is_ascii_digit).count() >= CARD_DIGITS);
        cut(
            cards.fold(scrubbed.clone(), |text, card| text.replacen(card, REDACTED, 1)),
            MAX_MESSAGE,
        )
    }

    pub fn page_line(&self, target: &Target) -> String {
        let (title, path) =
            (self.quoted(&target.page_title), self.session.scrubber.quoted_path(&target.page_url));
        format!("Page, as it names itself: {title} at {path}")
    }

    pub fn quoted(&self, text: &str) -> String {
        self.session.scrubber.quoted(text)
    }
}
