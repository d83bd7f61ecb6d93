//! What a call may do with the page in its tab.

use guichet_protocol::browser::driver::{self, Document};
use guichet_vault::{Code, Profile, Result};

use super::Call;
use crate::session::driver_errors;
use crate::session::origins::{Asking, Standing};

pub const COUNTED: &str = "This page is counted: its origin is listed as counted, or a counted page led to it. \
    To read an allowed page, load it yourself with navigate or open_tab.";

impl Call {
    pub async fn standing(&self, page: &Document, profile: &Profile) -> Result<Standing> {
        self.require_loaded(profile)?;
        let is_counted = self.session.counted.covers(page, profile);
        let asking = if is_counted { Asking::Never } else { Asking::IfNew };
        match self.session.origins.standing(&page.origin, asking, profile).await {
            Ok(_) if is_counted => Ok(Standing::Counted),
            Err(refusal) if refusal.code == Code::OriginNotAllowed => {
                Err(refusal.with("origin", self.session.origins.told(page, &page.origin, profile)))
            }
            judged => judged,
        }
    }

    pub async fn require_readable(&self, page: &Document, profile: &Profile) -> Result<()> {
        match self.standing(page, profile).await? {
            Standing::Readable => Ok(()),
            Standing::Counted => Err(Code::OriginNotAllowed
                .saying(format!("{COUNTED} Only the operator can act on it."))
                .with("origin", self.session.origins.told(page, &page.origin, profile))),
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
        let error = driver_errors::load_failure(&failed.label, &self.session.scrubber);
        Err(error.with("origin", self.session.origins.told(&document, &failed.origin, profile)))
    }
}
