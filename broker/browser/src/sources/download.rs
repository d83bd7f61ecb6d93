//! Sources that are files, which the signed-in browser fetches.

use std::time::Duration;

use guichet_protocol::browser::driver::{Command, DriverError, Gesture, Place};
use guichet_protocol::checks::MAX_SOURCE_BYTES;
use guichet_vault::Code;
use tokio::time::{Instant, sleep};

use super::{Failure, Result, Visit};
use crate::session::downloads::{self, Kept};

const POLL: Duration = Duration::from_millis(50);
const LOAD_WAIT: Duration = Duration::from_secs(10);

impl Visit<'_> {
    /// The address has been loaded. A browser shows JSON and plain text instead of saving them.
    pub(super) async fn download(&mut self, has_begun: bool) -> Result<Vec<u8>> {
        if !has_begun {
            self.save_what_is_shown().await?;
        }
        let (session, end) = (&self.call.session, Instant::now() + self.patience());
        let Kept { operation, name } = loop {
            self.call.require_wanted()?;
            match session.downloads.take_for_a_check() {
                Some(kept) => break kept?,
                None if Instant::now() < end => sleep(POLL).await,
                None => {
                    return Err(Failure::new(
                        "download_pending",
                        "its download did not end; raise `seconds`",
                    ));
                }
            }
        };
        let folder =
            session.store.root(self.profile)?.folder(downloads::FOLDER)?.folder(&operation)?;
        folder.read(&name, MAX_SOURCE_BYTES).map_err(|cause| {
            Failure::new(cause.code(), "its download cannot be read, or has over 1 GiB")
        })
    }

    async fn save_what_is_shown(&mut self) -> Result<()> {
        let (document, traffic) = self.settle(Duration::ZERO, LOAD_WAIT).await?;
        let view = self.glance(&document, &self.wanted(1)).await?;
        let has_form = view.excerpt.as_ref().is_some_and(|excerpt| excerpt.sign_in.is_some());
        if let Some(failure) = self.doubt_about_the_page(&view, traffic.status, has_form) {
            return Err(failure);
        }
        let session = &self.call.session;
        let downloads = Some(session.downloads.route(
            self.call.record.operation(),
            &document.origin,
            self.profile,
        )?);
        let place = Place { document, frame: None };
        let done = session
            .driver
            .attempt(Command::Act { place, gesture: Gesture::Save, downloads, holds_reads: false })
            .await?;
        match done.error {
            None => Ok(()),
            Some(DriverError::Unsupported) => {
                Err(Failure::new("not_a_file", "it gives a page instead of a file"))
            }
            Some(_) => Err(Code::PageChangedDuringCapture.into()),
        }
    }
}
