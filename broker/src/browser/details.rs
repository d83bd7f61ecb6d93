//! The lines of a question that tell the operator which page, which item and which element.

use guichet_protocol::browser::driver::{Command, Document};
use guichet_protocol::browser::reader::Target;

use super::address;
use super::call::Call;
use super::failure::Result;
use super::profile::Profile;

const MAX_QUOTED: usize = 200;
/// Room for a confirmation page to say what it deletes, and how many.
const MAX_PROMPT: usize = 600;

impl Call {
    /// `shows_prompt` is for a button whose label does not say what it does.
    pub async fn details(
        &self,
        document: &Document,
        target: &Target,
        shows_prompt: bool,
        profile: &Profile,
    ) -> Result<Vec<String>> {
        let role = self.session.clean(&target.role, 32);
        let mut details = vec![
            self.page_line(target),
            format!("Element, as the page names it: {role} {}", self.quoted(&target.name)),
        ];
        if shows_prompt {
            let prompt = self.quoted_up_to(&target.prompt, MAX_PROMPT);
            details.push(format!("Around it, as the page words it: {prompt}"));
        } else if !target.row.is_empty() {
            details
                .push(format!("In the item, as the page words it: {}", self.quoted(&target.row)));
        }
        let node = target.identity.node;
        let form =
            self.session.run(Command::FormTarget { document: document.clone(), node }).await?;
        if let Some(origin) = self.session.shown(&form.detail, profile).as_str() {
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

    pub fn page_line(&self, target: &Target) -> String {
        let (title, path) = (self.quoted(&target.page_title), self.quoted_path(&target.page_url));
        format!("Page, as it names itself: {title} at {path}")
    }

    /// What follows the origin, without anything that may be a secret.
    pub fn quoted_path(&self, url: &str) -> String {
        let scrubbed = self.session.secrets.borrow().scrub(url);
        self.quoted(&address::redact_after_origin(&scrubbed).unwrap_or_default())
    }

    pub fn quoted(&self, text: &str) -> String {
        self.quoted_up_to(text, MAX_QUOTED)
    }

    /// On one line, and unable to end its own quotation.
    fn quoted_up_to(&self, text: &str, most: usize) -> String {
        format!("\"{}\"", self.session.clean(text, most).replace('"', "'"))
    }
}
