//! What the browser announces. Whatever is not about our tabs is let go at once.

use guichet_protocol::browser::driver::{Dialog, DialogKind, Download, FailedLoad, Held, Report};
use serde_json::{Value, json};

use super::devtools::{SCRIPT, WORLD};
use super::{Driver, MAX_TABS, OwnTab, bounded, origin_of};
use crate::life;

const MAX_FRAMES: usize = 1_000;
const MAX_DOWNLOADS: usize = 16;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Driver {
    pub fn event(&mut self, session: &str, method: &str, params: &Value) {
        match method {
            "Target.attachedToTarget" => self.attached(session, params),
            "Target.detachedFromTarget" => {
                let gone = text(&params["sessionId"]);
                self.tabs.retain(|tab| tab.session != gone);
                self.tabs
                    .iter_mut()
                    .for_each(|tab| tab.frame_sessions.retain(|frame| frame != gone));
                self.held.retain(|_, (session, _)| session != gone);
            }
            "Browser.downloadWillBegin" => self.download_begins(params),
            "Browser.downloadProgress" => self.download_proceeds(params),
            "Fetch.requestPaused" => self.paused(session, params),
            _ => self.page_event(session, method, params),
        }
    }

    fn attached(&mut self, parent: &str, params: &Value) {
        let (info, session) = (&params["targetInfo"], text(&params["sessionId"]));
        let id = text(&info["targetId"]);
        if info["type"] == "iframe" {
            let holds = |tab: &&mut OwnTab| {
                tab.session == parent || tab.frame_sessions.iter().any(|frame| frame == parent)
            };
            if let Some(tab) = self.tabs.iter_mut().find(holds) {
                tab.frame_sessions.push(session.into());
                self.watch_frames(session);
            }
        } else if info["type"] == "page" && self.tab(id).is_err() {
            let opener = info["openerId"].as_str();
            let family =
                opener.and_then(|opener| self.tab(opener).ok()).map(|tab| tab.family.clone());
            match (opener, family, &mut self.newcomers) {
                (_, Some(family), _) => {
                    let family = if info["canAccessOpener"] == false { id } else { &family };
                    self.take(id, session, opener, family);
                }
                (None, _, Some(newcomers)) => newcomers.push((id.into(), session.into())),
                _ => self.let_go(session),
            }
        }
    }

    /// Makes a tab ours. It is paused until its last guard is in place.
    pub fn take(&mut self, id: &str, session: &str, opener: Option<&str>, family: &str) {
        let mut tab =
            OwnTab { session: session.into(), opener: opener.map(Into::into), ..OwnTab::default() };
        tab.state.document.tab = bounded(Some(id), 64);
        tab.family = family.into();
        tab.state.document.origin = "about:blank".into();
        tab.state.is_adopted = opener.is_some();
        let script = format!("({SCRIPT})()");
        for (method, params) in [
            ("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })),
            ("Inspector.enable", json!({})),
            ("Page.enable", json!({})),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true, "cancel": true })),
            (
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": script, "worldName": WORLD }),
            ),
            ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        ] {
            tab.guards.push(self.post(Some(session), method, params));
        }
        self.watch_frames(session);
        self.post(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
        if self.tabs.len() < MAX_TABS {
            self.tabs.push(tab);
        } else {
            self.post(None, "Target.closeTarget", json!({ "targetId": id }));
        }
    }

    fn watch_frames(&mut self, session: &str) {
        let params = json!({
            "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true,
            "filter": [{ "type": "iframe" }],
        });
        self.post(Some(session), "Target.setAutoAttach", params);
    }

    pub fn let_go(&mut self, session: &str) {
        self.post(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
        self.post(None, "Target.detachFromTarget", json!({ "sessionId": session }));
    }

    fn paused(&mut self, session: &str, params: &Value) {
        let id = text(&params["requestId"]);
        let request = self.number();
        // A tab that is no longer ours is being closed, and its request dies with it.
        let Some(tab) = self.tabs.iter().find(|tab| tab.session == session) else { return };
        // The protocol calls this the initiator. It is the frame that the document is for.
        if params["frameId"] != tab.state.document.tab.as_str() {
            self.post(Some(session), "Fetch.continueRequest", json!({ "requestId": id }));
            return;
        }
        let can_steer = |other: &&OwnTab| {
            other.family == tab.family || tab.opener.as_ref() == Some(&other.state.document.tab)
        };
        let initiators =
            self.tabs.iter().filter(can_steer).map(|other| other.state.document.clone());
        let destination = tab.state.document.tab.clone();
        life::send(&Report::Held(Held {
            destination: destination.clone(),
            initiators: initiators.collect(),
            request,
            tab: tab.opener.clone().unwrap_or_else(|| tab.state.document.tab.clone()),
            origin: origin_of(params["request"]["url"].as_str()),
            is_redirect: params.get("redirectedRequestId").is_some(),
        }));
        self.held.insert(request, (session.into(), id.into()));
        // Nothing else says why a link's page did not load. No response's body is kept.
        let unbuffered =
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 0 });
        self.post(Some(session), "Network.enable", unbuffered);
    }

    pub fn release(&mut self, request: u32, admits: bool) {
        let Some((session, id)) = self.held.remove(&request) else { return };
        if admits {
            self.post(Some(&session), "Fetch.continueRequest", json!({ "requestId": id }));
            return;
        }
        // An aborted request leaves the page as it was, with no error page.
        let params = json!({ "requestId": id, "errorReason": "Aborted" });
        self.post(Some(&session), "Fetch.failRequest", params);
        let is_empty_pop_up = |tab: &OwnTab| tab.session == session && tab.opener.is_some();
        if let Some(at) = self.tabs.iter().position(is_empty_pop_up) {
            self.discard(at);
        }
    }

    /// A tab does not stay without one of its guards.
    pub fn rejected(&mut self, message: u32) {
        if let Some(at) = self.tabs.iter().position(|tab| tab.guards.contains(&message)) {
            self.discard(at);
        }
    }

    fn discard(&mut self, at: usize) {
        let tab = self.tabs.remove(at);
        self.post(None, "Target.closeTarget", json!({ "targetId": tab.state.document.tab }));
    }

    fn page_event(&mut self, session: &str, method: &str, params: &Value) {
        let number = self.number();
        let Some(at) = self.tabs.iter().position(|tab| tab.session == session) else { return };
        let tab = &mut self.tabs[at];
        let frame = text(params.pointer("/frame/id").unwrap_or(&params["frameId"]));
        match (method, frame == tab.state.document.tab) {
            ("Inspector.targetCrashed", _) => self.discard(at),
            ("Page.frameAttached", _) if tab.frames.len() < MAX_FRAMES => {
                tab.frames.push(frame.into())
            }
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
                (tab.state.is_between_documents, tab.is_refreshing) = (false, false);
                self.post(Some(session), "Network.disable", json!({}));
            }
            ("Page.frameStoppedLoading", true) => {
                (tab.state.is_loading, tab.state.is_between_documents) = (false, false);
                self.post(Some(session), "Network.disable", json!({}));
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

    fn download_begins(&mut self, params: &Value) {
        let (id, frame) = (text(&params["guid"]), text(&params["frameId"]));
        let is_ours = |tab: &OwnTab| {
            tab.state.document.tab == frame || tab.frames.iter().any(|known| known == frame)
        };
        match &self.downloads_go {
            Some(to) if self.tabs.iter().any(is_ours) && self.downloading.len() < MAX_DOWNLOADS => {
                let name = bounded(params["suggestedFilename"].as_str(), 1_024);
                let is_of_the_page = self.tab(frame).is_ok_and(|tab| {
                    // A page makes a file of its own as `blob:` or `data:`, which have no origin here.
                    let source = origin_of(params["url"].as_str());
                    source == to.origin
                        || (source.is_empty() && tab.state.document.origin == to.origin)
                });
                let (operation, file) = (to.operation.clone(), bounded(Some(id), 64));
                let download =
                    Download { operation, file, name, is_of_the_page, is_complete: false };
                self.downloading.insert(id.into(), (download, to.max_bytes));
            }
            _ => drop(self.post(None, "Browser.cancelDownload", json!({ "guid": id }))),
        }
    }

    fn download_proceeds(&mut self, params: &Value) {
        let id = text(&params["guid"]);
        let Some((download, max_bytes)) = self.downloading.remove(id) else { return };
        let bytes = ["receivedBytes", "totalBytes"].map(|count| params[count].as_f64());
        let fits = bytes.into_iter().flatten().all(|bytes| bytes <= max_bytes as f64);
        if params["state"] == "inProgress" {
            if !fits {
                self.post(None, "Browser.cancelDownload", json!({ "guid": id }));
            }
            self.downloading.insert(id.into(), (download, max_bytes));
        } else {
            let is_complete = params["state"] == "completed" && fits;
            life::send(&Report::Download(Download { is_complete, ..download }));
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
