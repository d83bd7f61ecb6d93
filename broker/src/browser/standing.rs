//! What a call may do with the page in its tab, and what the model is told of that page's origin.

use guichet_protocol::browser::driver::{self, Dialog, Document};

use super::admission::{Asking, Standing};
use super::call::Call;
use super::failure::{Code, Result};
use super::profile::Profile;

pub const COUNTED: &str = "This page is counted: its origin is listed so, or a counted page led to it. \
    To read an allowed page, load it yourself with navigate or open_tab.";

impl Call {
    pub async fn standing(&self, page: &Document, profile: &Profile) -> Result<Standing> {
        self.require_loaded(profile)?;
        let is_counted = self.session.counted.covers(page, profile);
        let asking = if is_counted { Asking::Never } else { Asking::IfNew };
        match self.session.standing(&page.origin, asking, profile).await {
            Ok(_) if is_counted => Ok(Standing::Counted),
            Err(refusal) if refusal.code == Code::OriginNotAllowed => {
                Err(refusal.with("origin", self.session.told(page, &page.origin, profile)))
            }
            judged => judged,
        }
    }

    pub async fn require_readable(&self, page: &Document, profile: &Profile) -> Result<()> {
        match self.standing(page, profile).await? {
            Standing::Readable => Ok(()),
            Standing::Counted => Err(Code::OriginNotAllowed
                .saying(format!("{COUNTED} Here the operator works by hand."))
                .with("origin", self.session.told(page, &page.origin, profile))),
        }
    }

    /// Fails while the call's tab shows the browser's own error page, and awaits no other.
    pub fn require_loaded(&self, profile: &Profile) -> Result<()> {
        let Ok(driver::Tab {
            document,
            failed_load: Some(failed),
            is_between_documents: false,
            ..
        }) = self.with_tab(|tab| tab.state.clone())
        else {
            return Ok(());
        };
        let failure = self.session.load_failure(&failed.label);
        Err(failure.with("origin", self.session.told(&document, &failed.origin, profile)))
    }

    /// Sets the call's origin to that of `page`.
    pub fn note_origin(&mut self, page: &Document, profile: &Profile) {
        self.origin = self.session.shown(&page.origin, profile);
        self.told_origin = self.session.told(page, &page.origin, profile);
    }

    pub fn note_dialogs_origin(&mut self, page: &Document, dialog: &Dialog, profile: &Profile) {
        self.note_origin(page, profile);
        if dialog.origin != page.origin {
            self.origin = self.session.shown(&dialog.origin, profile);
            self.told_origin = self.session.told_of_unwatched(&dialog.origin, profile);
        }
    }
}
