//! Opening, loading and closing tabs.

use std::time::{Duration, Instant};

use guichet_protocol::browser::driver::{DialogKind, Document, Downloads, DriverError};
use serde_json::{Value, json};

use super::handle::made;
use super::{Driver, MAX_TABS, OwnTab, bounded, origin_of};

const LOAD_WAIT: Duration = Duration::from_secs(15);
const LEAVE_WAIT: Duration = Duration::from_secs(2);
const HUSH_WAIT: Duration = Duration::from_secs(5);
/// For the requests that a page makes as it is left.
const PARTING_WAIT: Duration = Duration::from_millis(200);

impl Driver {
    pub fn open(&mut self, view: Option<[u32; 2]>) -> Result<(), DriverError> {
        if self.tabs.len() >= MAX_TABS {
            return Err(DriverError::TooManyTabs);
        }
        if self.tabs.is_empty() {
            self.call(None, "Target.setAutoAttach", Self::attach_to_newcomers())?;
        }
        self.newcomers = Some(Vec::new());
        let made = self.call(None, "Target.createTarget", json!({ "url": "about:blank" }));
        let id = made.as_ref().ok().and_then(|made| made["targetId"].as_str()).unwrap_or_default();
        // The browser announces a tab before it answers.
        for (newcomer, session) in self.newcomers.take().unwrap_or_default() {
            if newcomer == id { self.take(id, &session, None, id) } else { self.let_go(&session) }
        }
        self.done.detail = bounded(Some(id), 64);
        self.tab_mut(id)?.usual_view = view;
        if view.is_some() {
            self.resize(id, None)?;
        }
        self.locate(id).map(drop)
    }

    pub fn find(&mut self, tab: &str) -> Result<(), DriverError> {
        let found = self.about_target(tab, "Target.getTargetInfo")?;
        self.done.detail = origin_of(found["targetInfo"]["url"].as_str());
        Ok(())
    }

    pub fn close(&mut self, tab: &str, is_guarded: bool) -> Result<(), DriverError> {
        if self.tab(tab).is_ok() {
            if is_guarded {
                self.hush(tab);
            }
            self.leave_page(tab);
        }
        self.about_target(tab, "Target.closeTarget")?;
        // Its page runs until then, and its requests must still be held.
        self.wait(Duration::from_secs(5), |this| this.tab(tab).is_err());
        Ok(())
    }

    /// A page's last words can come after its tab has gone, when nothing holds them.
    fn hush(&mut self, id: &str) -> Option<()> {
        let tab = self.tab_mut(id).ok()?;
        let (session, has_dialog) = (tab.session.clone(), tab.state.dialog.take().is_some());
        let frames = Vec::from_iter(tab.reported_frames().into_iter().map(|frame| frame.id));
        if has_dialog {
            self.post(Some(&session), "Page.handleJavaScriptDialog", json!({ "accept": false }));
        }
        // A page that hangs must still be closed.
        let deadline = std::mem::replace(&mut self.deadline, Instant::now() + HUSH_WAIT);
        for frame in [id.to_owned()].into_iter().chain(frames) {
            let _ = self.scope(id, &frame).and_then(|scope| {
                let window = json!({ "executionContextId": self.world(&scope)? });
                self.script(&scope, window, "hush", json!([]))
            });
        }
        self.deadline = deadline;
        Some(())
    }

    /// It is made to leave first, while what it still sends can be held.
    fn leave_page(&mut self, id: &str) -> Option<()> {
        let session = self.tab(id).ok()?.session.clone();
        let has_left = |tab: &OwnTab| tab.state.document.origin == "about:blank";
        self.post(Some(&session), "Page.navigate", json!({ "url": "about:blank" }));
        // One dialog may be open already, and leaving may open another.
        for _ in 0..3 {
            self.wait_for_tab(id, LEAVE_WAIT, |_, tab| has_left(tab));
            let Some(dialog) = self.tab_mut(id).ok()?.state.dialog.take() else { break };
            let answer = json!({ "accept": dialog.kind == DialogKind::BeforeUnload });
            self.post(Some(&session), "Page.handleJavaScriptDialog", answer);
        }
        self.wait(PARTING_WAIT, |_| false);
        Some(())
    }

    pub fn go_back(&mut self, tab: &str) -> Result<(), DriverError> {
        let history = self.call(Some(tab), "Page.getNavigationHistory", json!({}))?;
        let earlier = history["currentIndex"].as_u64().and_then(|at| at.checked_sub(1));
        let entry = earlier.and_then(|at| history["entries"].get(usize::try_from(at).ok()?));
        let entry = entry.filter(|entry| origin_of(entry["url"].as_str()).starts_with("http"));
        let params = json!({ "entryId": entry.ok_or(DriverError::NoEarlierPage)?["id"] });
        let loads_before = self.tab(tab)?.loads_begun;
        made(self.call(Some(tab), "Page.navigateToHistoryEntry", params))?;
        self.wait_for_tab(tab, LEAVE_WAIT, |_, tab| tab.loads_begun != loads_before);
        self.await_load(tab, LOAD_WAIT)
    }

    fn about_target(&mut self, tab: &str, method: &str) -> Result<Value, DriverError> {
        self.call(None, method, json!({ "targetId": tab })).map_err(|error| match error {
            DriverError::Refused => DriverError::NoTab,
            other => other,
        })
    }

    pub fn locate(&mut self, id: &str) -> Result<Document, DriverError> {
        let tree = self.call(Some(id), "Page.getFrameTree", json!({}))?;
        let tab = self.tab_mut(id)?;
        tab.holds(&tree["frameTree"]["frame"]);
        tab.note_frames_beneath(&tree["frameTree"]);
        Ok(tab.state.document.clone())
    }

    /// A page that is still loading at the end is no error: its tab says so.
    pub fn navigate(&mut self, tab: &str, url: &str, to: Downloads) -> Result<(), DriverError> {
        let session = self.tab(tab)?.session.clone();
        self.expect_document(&session, Some(url));
        self.route_downloads(Some(to))?;
        self.awaited = (self.post(Some(&session), "Page.navigate", json!({ "url": url })), None);
        let start = Instant::now();
        self.wait_for_tab(tab, LOAD_WAIT, |this, _| this.awaited.1.is_some());
        let time_left = LOAD_WAIT.saturating_sub(start.elapsed());
        let reply = self.awaited.1.take().map(|reply| -> Result<Value, DriverError> {
            Ok(serde_json::from_str(&reply?).unwrap_or_default())
        });
        self.done.is_download = matches!(&reply, Some(Ok(reply)) if reply["isDownload"] == true);
        if self.done.is_download {
            self.await_downloads(tab, true);
        }
        // Before the page runs, so that it can start no download of its own.
        self.route_downloads(None)?;
        let Some(reply) = reply.transpose()?.filter(|_| !self.done.is_download) else {
            return self.tab(tab).map(drop);
        };
        if let Some(label) = reply["errorText"].as_str() {
            self.done.detail = bounded(Some(label), 64);
            self.wait_for_tab(tab, Duration::from_secs(2), |_, tab| !tab.state.is_loading);
            return Err(DriverError::Network);
        }
        self.done.detail = bounded(reply["loaderId"].as_str(), 64);
        self.await_load(tab, time_left)
    }

    pub fn await_load(&mut self, id: &str, longest: Duration) -> Result<(), DriverError> {
        let is_loaded = |tab: &OwnTab| !tab.state.is_loading && !tab.is_refreshing;
        self.wait_for_tab(id, longest, |_, tab| is_loaded(tab));
        self.tab(id).map(drop)
    }

    /// Also ends when the tab closes, or opens a dialog.
    pub fn wait_for_tab(
        &mut self,
        id: &str,
        longest: Duration,
        is_over: impl Fn(&Self, &OwnTab) -> bool,
    ) {
        self.wait(longest, |this| {
            this.tab(id).ok().is_none_or(|tab| tab.state.dialog.is_some() || is_over(this, tab))
        });
    }
}
