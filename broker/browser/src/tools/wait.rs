//! `wait`.

use std::time::Duration;

use guichet_protocol::browser::reader::{self, Purpose, Search};
use guichet_vault::{BrowserError, Code, Profile, Result};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::call::Call;
use crate::call::capture::Extras;
use crate::request::Wait;

const DEFAULT_WAIT_SECONDS: f64 = 10.0;
const POLL: Duration = Duration::from_millis(300);

impl Call {
    pub async fn wait(&mut self, request: &Wait, profile: &Profile) -> Result<()> {
        let end = Instant::now()
            + Duration::from_secs_f64(request.timeout_s.unwrap_or(DEFAULT_WAIT_SECONDS));
        // The first read and the latest.
        let mut searches: Option<(Search, Search)> = None;
        let (is_met, has_dialog) = loop {
            self.require_wanted()?;
            let pause = POLL.min(end.saturating_duration_since(Instant::now()));
            let mut tab = self.tab().await?;
            self.note_origin(&tab.document, profile);
            self.tell_earlier_refusal()?;
            self.require_loaded(profile)?;
            let is_met = match request.sought() {
                _ if tab.dialog.is_some() => false,
                None => !tab.is_loading,
                Some(_) if tab.is_between_documents => false,
                Some(sought) => match self.search(sought, profile).await {
                    Ok(search) => {
                        searches
                            .insert((searches.map_or(search, |(first, _)| first), search))
                            .1
                            .is_found
                    }
                    Err(error)
                        if [Code::PageChangedDuringCapture, Code::ElementObscured]
                            .contains(&error.code) =>
                    {
                        false
                    }
                    Err(error) => return Err(error),
                },
            };
            tab = self.with_tab(|tab| tab.state.clone())?;
            if is_met || tab.dialog.is_some() {
                break (is_met, tab.dialog.is_some());
            } else if pause.is_zero() {
                return Err(timed_out(searches, request.sought().is_some()));
            }
            sleep(if request.sought().is_some() { pause } else { pause / 6 }).await;
        };
        self.envelope
            .set(json!({ "tab_id": self.tab_id, "met": is_met, "dialog_open": has_dialog }));
        Ok(())
    }

    async fn search(&mut self, sought: reader::Sought, profile: &Profile) -> Result<Search> {
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        let capture = self.capture(&document, Extras::default(), profile).await?;
        self.read(capture, Purpose::Seek(sought)).await?.search.ok_or(Code::InternalError.into())
    }
}

fn timed_out(searches: Option<(Search, Search)>, has_read: bool) -> BrowserError {
    let wait = json!({
        "tree_lines_start": searches.map(|(first, _)| first.lines),
        "tree_lines_end": searches.map(|(_, last)| last.lines),
        "changed": searches.map(|(first, last)| first.digest != last.digest),
        "busy": searches.map(|(_, last)| last.busy),
    });
    if has_read { Code::WaitTimeout.with("wait", wait) } else { Code::WaitTimeout.into() }
}
