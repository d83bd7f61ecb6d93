//! Opening, loading and closing tabs.

use std::time::Duration;

use guichet_protocol::browser::driver::{Document, DriverError};
use serde_json::{Value, json};

use super::{Driver, MAX_TABS, OwnTab, bounded, origin_of};

const LOAD_WAIT: Duration = Duration::from_secs(15);

impl Driver {
    pub fn open(&mut self) -> Result<(), DriverError> {
        if self.tabs.len() >= MAX_TABS {
            return Err(DriverError::TooManyTabs);
        }
        // Only this catches a pop-up before its first request. It also offers us the
        // operator's tabs, but unlike browser-wide interception it shows none of their requests.
        let every_page = json!({
            "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
            "filter": [{ "type": "page" }],
        });
        if self.tabs.is_empty() {
            self.call(None, "Target.setAutoAttach", every_page)?;
        }
        self.newcomers = Some(Vec::new());
        let made = self.call(None, "Target.createTarget", json!({ "url": "about:blank" }));
        let id = made.as_ref().ok().and_then(|made| made["targetId"].as_str()).unwrap_or_default();
        // The browser announces a tab before it answers.
        for (newcomer, session) in self.newcomers.take().unwrap_or_default() {
            if newcomer == id { self.take(id, &session, None, id) } else { self.let_go(&session) }
        }
        self.done.detail = bounded(Some(id), 64);
        self.locate(id).map(drop)
    }

    pub fn find(&mut self, tab: &str) -> Result<(), DriverError> {
        let found = self.about_target(tab, "Target.getTargetInfo")?;
        self.done.detail = origin_of(found["targetInfo"]["url"].as_str());
        Ok(())
    }

    pub fn close(&mut self, tab: &str) -> Result<(), DriverError> {
        self.about_target(tab, "Target.closeTarget")?;
        // Its page runs until then, and its requests must still be held.
        self.wait(Duration::from_secs(5), |this| this.tab(tab).is_err());
        Ok(())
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
        Ok(tab.state.document.clone())
    }

    /// A page that is still loading at the end is no error: its tab says so.
    pub fn navigate(&mut self, tab: &str, url: &str) -> Result<(), DriverError> {
        self.deadline = std::time::Instant::now() + LOAD_WAIT;
        let session = self.tab(tab)?.session.clone();
        self.awaited = (self.post(Some(&session), "Page.navigate", json!({ "url": url })), None);
        self.wait_for_tab(tab, LOAD_WAIT, |this, _| this.awaited.1.is_some());
        let Some(reply) = self.awaited.1.take() else { return self.tab(tab).map(drop) };
        let reply: Value = serde_json::from_str(&reply?).unwrap_or_default();
        if let Some(label) = reply["errorText"].as_str() {
            self.done.detail = bounded(Some(label), 64);
            self.wait_for_tab(tab, Duration::from_secs(2), |_, tab| !tab.state.is_loading);
            return Err(DriverError::Network);
        }
        self.done.detail = bounded(reply["loaderId"].as_str(), 64);
        self.await_load(tab, LOAD_WAIT)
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
