//! What the browser announces.

use guichet_protocol::browser::driver::{Dialog, DialogKind, FailedLoad};
use serde_json::{Value, json};

use super::{Driver, OwnTab, bounded, origin_of, text};

impl Driver {
    pub fn event(&mut self, session: &str, method: &str, params: &Value) {
        if let Some(tab) = self.owner_of(session).map(|at| &mut self.tabs[at]) {
            tab.requests.hear(method, params, &tab.state.document.tab);
        }
        match method {
            "Target.attachedToTarget" => self.attached(session, params),
            "Target.detachedFromTarget" => self.detached(text(&params["sessionId"])),
            // A service worker that starts again waits as a new one does.
            "Inspector.targetReloadedAfterCrash" => {
                self.post(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
            }
            "Browser.downloadWillBegin" => self.download_begins(params),
            "Browser.downloadProgress" => self.download_proceeds(params),
            "Fetch.requestPaused" => self.paused(session, params),
            "Fetch.authRequired" => self.challenged(session, params),
            "Network.webSocketCreated" | "Network.webTransportCreated" => self.note_socket(session),
            "Network.responseReceived" | "Network.loadingFailed" => {
                self.writing.remove(text(&params["requestId"]));
                self.page_event(session, method, params);
            }
            "Page.frameStartedNavigating" => {
                self.expect_document(session, params["url"].as_str());
                self.page_event(session, method, params);
            }
            // A redirect, or the browser's cache, may have led elsewhere.
            "Page.frameNavigated" => {
                self.frame_event(session, method, params);
                self.page_event(session, method, params);
                self.expect_document(session, params["frame"]["url"].as_str());
            }
            _ => {
                self.frame_event(session, method, params);
                self.page_event(session, method, params);
            }
        }
    }

    fn note_socket(&mut self, session: &str) {
        if let Some(at) = self.owner_of(session) {
            self.tabs[at].state.has_socket = true;
        }
        let workers = self.workers.iter_mut().filter(|worker| worker.session == session);
        workers.for_each(|worker| worker.has_socket = true);
    }

    fn frame_event(&mut self, session: &str, method: &str, params: &Value) {
        let Some(tab) = self.owner_of(session).map(|at| &mut self.tabs[at]) else { return };
        let id = text(&params["frameId"]);
        match method {
            "Page.frameAttached" if tab.frame(id).is_none() => {
                tab.note_frame(session, &json!({ "id": id, "parentId": params["parentFrameId"] }));
            }
            "Page.frameNavigated" if params["frame"]["id"] != tab.state.document.tab.as_str() => {
                tab.note_frame(session, &params["frame"]);
            }
            // Otherwise it only moves to another process.
            "Page.frameDetached" if params["reason"] == "remove" => {
                tab.frames.retain(|own| own.frame.id != id);
            }
            _ => {}
        }
    }

    fn page_event(&mut self, session: &str, method: &str, params: &Value) {
        let number = self.number();
        let Some(at) = self.tabs.iter().position(|tab| tab.session == session) else { return };
        let tab = &mut self.tabs[at];
        let frame = text(params.pointer("/frame/id").unwrap_or(&params["frameId"]));
        match (method, frame == tab.state.document.tab) {
            ("Inspector.targetCrashed", _) => self.discard(at),

            ("Page.frameStartedLoading", true) => {
                tab.loads_begun = tab.loads_begun.wrapping_add(1);
                (tab.state.is_loading, tab.is_refreshing) = (true, false);
            }
            ("Page.frameStartedNavigating", true) => {
                (tab.state.is_loading, tab.state.is_between_documents) = (true, true);
            }
            ("Network.loadingFailed", _) if params["type"] == "Document" => {
                let [id, label] =
                    ["requestId", "errorText"].map(|name| bounded(params[name].as_str(), 64));
                tab.last_failure = Some((id, label));
            }
            ("Page.frameNavigated", true) => {
                tab.holds(&params["frame"]);
                tab.frames.clear();
                tab.coming.clear();
                tab.requests.forget();
                (tab.state.is_between_documents, tab.is_refreshing) = (false, false);
                tab.state.has_socket = false;
                self.writing.clear();
            }
            ("Page.frameStoppedLoading", true) => {
                (tab.state.is_loading, tab.state.is_between_documents) = (false, false);
            }
            ("Page.frameScheduledNavigation", true) => {
                tab.is_refreshing = params["reason"] == "metaTagRefresh" && params["delay"] == 0;
            }
            ("Page.javascriptDialogOpening", _) => {
                tab.state.dialog = Some(Dialog {
                    number,
                    kind: serde_json::from_value(params["type"].clone())
                        .unwrap_or(DialogKind::Confirm),
                    origin: origin_of(params["url"].as_str()),
                    message: bounded(params["message"].as_str(), 65_536),
                });
            }
            ("Page.javascriptDialogClosed", _) => tab.state.dialog = None,
            _ => {}
        }
    }
}

impl OwnTab {
    /// `frame` is the browser's description of the main frame.
    pub fn holds(&mut self, frame: &Value) {
        self.state.document.loader = bounded(frame["loaderId"].as_str(), 64);
        self.state.document.origin = origin_of(frame["url"].as_str());
        // A top-level request has the same id as the loader of its page. Where a load fails again
        // and its cause was not heard, the earlier cause stands.
        let failure = self.last_failure.take().filter(|(id, _)| *id == self.state.document.loader);
        let earlier = self.state.failed_load.take();
        self.state.failed_load = frame["unreachableUrl"].as_str().map(|url| {
            let origin = origin_of(Some(url));
            let earlier =
                earlier.filter(|earlier| earlier.origin == origin).map(|earlier| earlier.label);
            FailedLoad {
                origin,
                label: failure.map(|(_, label)| label).or(earlier).unwrap_or_default(),
            }
        });
        if self.state.document.origin.starts_with("http") {
            self.opener = None;
        }
    }
}
