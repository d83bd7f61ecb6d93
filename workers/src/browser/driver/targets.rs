//! Which of the browser's tabs, frames and workers are ours, and the guards that each gets.
//! Whatever is not ours is let go at once.

use serde_json::{Value, json};

use super::devtools::{SCRIPT, WORLD};
use super::{Driver, MAX_TABS, OwnTab, bounded, origin_of, text};

const MAX_COMING: usize = 64;

/// A service worker or a shared worker. It is guarded once one of our tabs shows its origin.
pub struct Worker {
    pub session: String,
    /// Empty for a worker that was made from a `data:` address, by any page at all.
    pub origin: String,
    is_guarded: bool,
    pub has_socket: bool,
}

impl Worker {
    pub fn serves(&self, tab: &OwnTab) -> bool {
        self.origin.is_empty()
            || tab.origins().chain(&tab.coming).any(|origin| *origin == self.origin)
    }
}

impl Driver {
    /// Only this catches a pop-up or a worker before its first request. It also offers us the
    /// operator's tabs, but unlike browser-wide interception it shows none of their requests.
    pub fn attach_to_newcomers() -> Value {
        pausing(&["page", "service_worker", "shared_worker"])
    }

    pub fn attached(&mut self, parent: &str, params: &Value) {
        let (info, session) = (&params["targetInfo"], text(&params["sessionId"]));
        let id = text(&info["targetId"]);
        match (text(&info["type"]), self.owner_of(parent)) {
            ("iframe", Some(at)) => {
                self.tabs[at].frame_sessions.push(session.into());
                let tab = self.tabs[at].state.document.tab.clone();
                self.guard_requests(session, Some(&tab));
                self.guard_page(session);
                self.start(session);
            }
            // Its requests are held with those of its page.
            ("worker", Some(at)) => {
                self.tabs[at].worker_sessions.push(session.into());
                self.hear_network(session);
                self.start(session);
            }
            ("service_worker" | "shared_worker", _) => {
                let origin = origin_of(Some(text(&info["url"]).trim_start_matches("blob:")));
                let session = session.to_owned();
                self.workers.push(Worker {
                    session: session.clone(),
                    origin,
                    is_guarded: false,
                    has_socket: false,
                });
                self.guard_workers();
                self.post(Some(&session), "Runtime.runIfWaitingForDebugger", json!({}));
            }
            ("page", _) if self.tab(id).is_err() => self.page_attached(info, session),
            ("page", _) => {}
            _ => self.let_go(session),
        }
    }

    fn page_attached(&mut self, info: &Value, session: &str) {
        let (id, opener) = (text(&info["targetId"]), info["openerId"].as_str());
        let family = opener.and_then(|opener| self.tab(opener).ok()).map(|tab| tab.family.clone());
        match (opener, family, &mut self.newcomers) {
            (_, Some(family), _) => {
                let family = if info["canAccessOpener"] == false { id } else { &family };
                self.take(id, session, opener, family);
            }
            (None, _, Some(newcomers)) => newcomers.push((id.into(), session.into())),
            _ => self.let_go(session),
        }
    }

    pub fn detached(&mut self, gone: &str) {
        self.tabs.retain(|tab| tab.session != gone);
        for tab in &mut self.tabs {
            tab.frame_sessions.retain(|session| session != gone);
            tab.worker_sessions.retain(|session| session != gone);
        }
        self.workers.retain(|worker| worker.session != gone);
        self.held.retain(|_, paused| paused.session != gone);
    }

    /// The position of the tab to which a session of a page, a frame or a page's worker belongs.
    pub fn owner_of(&self, session: &str) -> Option<usize> {
        self.tabs.iter().position(|tab| {
            let mut inner = tab.frame_sessions.iter().chain(&tab.worker_sessions);
            tab.session == session || inner.any(|inner| inner == session)
        })
    }

    /// Makes a tab ours. It is paused until its last guard is in place.
    pub fn take(&mut self, id: &str, session: &str, opener: Option<&str>, family: &str) {
        let mut tab =
            OwnTab { session: session.into(), opener: opener.map(Into::into), ..OwnTab::default() };
        tab.state.document.tab = bounded(Some(id), 64);
        tab.family = family.into();
        tab.state.document.origin = "about:blank".into();
        tab.state.is_adopted = opener.is_some();

        self.guard_requests(session, Some(id));
        let mut guards = self.guard_page(session);
        guards.push(self.post(Some(session), "Inspector.enable", json!({})));
        let focus = json!({ "enabled": true });
        guards.push(self.post(Some(session), "Emulation.setFocusEmulationEnabled", focus));
        self.guards.extend(guards.into_iter().map(|message| (message, id.to_owned())));
        self.start(session);
        if self.tabs.len() < MAX_TABS {
            self.tabs.push(tab);
        } else {
            self.post(None, "Target.closeTarget", json!({ "targetId": id }));
        }
    }

    /// The tab of this session, or a frame of it, is about to load `url`.
    pub fn expect_document(&mut self, session: &str, url: Option<&str>) {
        if let Some(coming) = self.owner_of(session).map(|at| &mut self.tabs[at].coming) {
            if coming.len() == MAX_COMING {
                coming.clear();
            }
            coming.insert(origin_of(url));
        }
        self.guard_workers();
    }

    fn guard_workers(&mut self) {
        let mut sessions = Vec::new();
        for worker in self.workers.iter_mut().filter(|worker| !worker.is_guarded) {
            if self.tabs.iter().any(|tab| worker.serves(tab)) {
                worker.is_guarded = true;
                sessions.push(worker.session.clone());
            }
        }
        sessions.iter().for_each(|session| self.guard_requests(session, None));
    }

    /// The browser cannot select requests by their method, so it pauses them all.
    fn guard_requests(&mut self, session: &str, tab: Option<&str>) {
        let everything = json!({ "patterns": [{ "urlPattern": "*" }], "handleAuthRequests": true });
        let message = self.post(Some(session), "Fetch.enable", everything);
        self.guards.extend(tab.map(|tab| (message, tab.to_owned())));
        self.hear_network(session);
    }

    /// Nothing else tells of a WebSocket, or says why a page did not load. No body is kept.
    fn hear_network(&mut self, session: &str) {
        let unbuffered =
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 });
        self.post(Some(session), "Network.enable", unbuffered);
    }

    /// Returns the numbers of its messages.
    fn guard_page(&mut self, session: &str) -> Vec<u32> {
        let script = json!({ "source": format!("({SCRIPT})()"), "worldName": WORLD });
        let messages = [
            ("Page.enable", json!({})),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true, "cancel": true })),
            ("Page.addScriptToEvaluateOnNewDocument", script),
        ];
        messages.map(|(method, params)| self.post(Some(session), method, params)).into()
    }

    fn start(&mut self, session: &str) {
        self.post(Some(session), "Target.setAutoAttach", pausing(&["iframe", "worker"]));
        self.post(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
    }

    pub fn let_go(&mut self, session: &str) {
        self.post(Some(session), "Runtime.runIfWaitingForDebugger", json!({}));
        self.post(None, "Target.detachFromTarget", json!({ "sessionId": session }));
    }

    /// A tab does not stay without one of its guards.
    pub fn answered(&mut self, message: u32, is_rejected: bool) {
        let Some(id) = self.guards.remove(&message).filter(|_| is_rejected) else { return };
        if let Some(at) = self.tabs.iter().position(|tab| tab.state.document.tab == id) {
            self.discard(at);
        }
    }

    pub fn discard(&mut self, at: usize) {
        let tab = self.tabs.remove(at);
        self.post(None, "Target.closeTarget", json!({ "targetId": tab.state.document.tab }));
    }
}

/// Each new target of these types is offered to us, and waits until it is told to run.
fn pausing(types: &[&str]) -> Value {
    let filter = Value::from_iter(types.iter().map(|kind| json!({ "type": kind })));
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter })
}
