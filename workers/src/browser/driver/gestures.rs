//! Clicks, keys, text and scrolling. Nothing here is ever tried twice.

use std::time::Duration;

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{Document, Downloads, DriverError, Gesture, Key};
use serde_json::{Value, json};

use super::devtools::WORLD;
use super::{Driver, bounded, origin_of};

/// For a load or a download to begin, and then for it to end.
const BEGIN_WAIT: Duration = Duration::from_millis(500);
const END_WAIT: Duration = Duration::from_secs(10);
const WHEEL_STEPS: usize = 20;
const WHEEL_STEP: i32 = 5_000;

/// A node of one document, as the isolated world holds it. It dies with that document.
/// The handle of a window is only a number, which another process can reuse.
struct Handle<'a> {
    tab: &'a str,
    this: Value,
}

impl Driver {
    pub fn act(
        &mut self,
        document: &Document,
        gesture: Gesture,
        downloads: Option<Downloads>,
    ) -> Result<(), DriverError> {
        let node = match &gesture {
            Gesture::Wheel(_) | Gesture::ScrollToEnd { .. } => None,
            Gesture::Press { node, .. } => *node,
            Gesture::Spread { boxes, .. } => boxes.first().copied(),
            Gesture::Reveal(node)
            | Gesture::Click(node)
            | Gesture::Fill { node, .. }
            | Gesture::Choose(node) => Some(*node),
        };
        let handle = self.handle(document, node)?;
        let loads_before = self.tab(&document.tab)?.loads_begun;
        self.close_clipboard(&document.origin)?;
        let may_download = downloads.is_some();
        if may_download {
            self.route_downloads(downloads)?;
        }
        let may_load = !matches!(
            gesture,
            Gesture::Wheel(_) | Gesture::ScrollToEnd { .. } | Gesture::Reveal(_)
        );
        let made = self.make(document, &handle, &gesture);
        if made.is_ok() && may_load {
            self.settle(&document.tab, loads_before);
            self.done.value_differs = self.differs_from_typed(document, &gesture);
        }
        if may_download {
            self.route_downloads(None)?;
        }
        made
    }

    /// Asked once the page has had time to reformat a field. One that has gone counts as unchanged.
    fn differs_from_typed(&mut self, document: &Document, gesture: &Gesture) -> bool {
        let typed = match gesture {
            Gesture::Fill { node, text } => vec![(*node, text.clone())],
            Gesture::Spread { boxes, text } => one_in_each(boxes, text),
            _ => Vec::new(),
        };
        typed.into_iter().any(|(node, text)| {
            let can_answer = self.tab(&document.tab).is_ok_and(|tab| {
                tab.state.dialog.is_none()
                    && !tab.state.is_between_documents
                    && tab.state.document == *document
            });
            can_answer
                && self
                    .handle(document, Some(node))
                    .and_then(|handle| self.ask(&handle, "holds", json!([text])))
                    .is_ok_and(|outcome| outcome["isSame"] == false)
        })
    }

    fn make(
        &mut self,
        document: &Document,
        handle: &Handle,
        gesture: &Gesture,
    ) -> Result<(), DriverError> {
        match *gesture {
            Gesture::Wheel(distance) => self.wheel(handle, distance).map(drop),
            Gesture::ScrollToEnd { bottom } => {
                let step = if bottom { WHEEL_STEP } else { -WHEEL_STEP };
                for _ in 0..WHEEL_STEPS {
                    if !self.wheel(handle, step)? {
                        break;
                    }
                }
                Ok(())
            }
            Gesture::Reveal(_) => self.ask(handle, "reveal", json!([])).map(drop),
            Gesture::Click(_) => self.click(handle),
            Gesture::Choose(_) => made(self.ask(handle, "choose", json!([]))),
            Gesture::Spread { ref boxes, ref text } => {
                for (node, character) in one_in_each(boxes, text) {
                    let handle = self.handle(document, Some(node))?;
                    made(self.ask(&handle, "fill", json!([character])))?;
                }
                Ok(())
            }
            Gesture::Fill { ref text, .. } => match self.ask(handle, "fill", json!([text])) {
                // An editor listens for events that only real input sends.
                Ok(outcome) if outcome["needsInput"] == true => {
                    self.guarded(handle, [("Input.insertText", json!({ "text": text }))])
                }
                outcome => made(outcome),
            },
            Gesture::Press { node, key } => {
                if node.is_some() {
                    self.ask(handle, "focus", json!([]))?;
                }
                let mut down = json!({
                    "type": "rawKeyDown", "key": key, "code": key, "windowsVirtualKeyCode": key_code(key),
                });
                let mut up = down.clone();
                up["type"] = "keyUp".into();
                if key == Key::Enter {
                    // Without its text, Enter submits no form.
                    (down["type"], down["text"]) = ("keyDown".into(), "\r".into());
                }
                self.guarded(handle, [down, up].map(|event| ("Input.dispatchKeyEvent", event)))
            }
        }
    }

    pub fn form_target(&mut self, document: &Document, node: NodeId) -> Result<(), DriverError> {
        let handle = self.handle(document, Some(node))?;
        self.done.detail = origin_of(self.ask(&handle, "formTarget", json!([]))?["url"].as_str());
        Ok(())
    }

    pub fn answer(&mut self, id: &str, number: u32, accepts: bool) -> Result<(), DriverError> {
        let tab = self.tab_mut(id)?;
        tab.state.dialog.take_if(|dialog| dialog.number == number).ok_or(DriverError::NoNode)?;
        let loads_before = tab.loads_begun;
        made(self.call(Some(id), "Page.handleJavaScriptDialog", json!({ "accept": accepts })))?;
        self.settle(id, loads_before);
        Ok(())
    }

    /// Without a node, it stands for the window.
    fn handle<'a>(
        &mut self,
        document: &'a Document,
        node: Option<NodeId>,
    ) -> Result<Handle<'a>, DriverError> {
        let tab = &document.tab;
        let world = self.world(tab)?;
        let mut this = json!({ "returnByValue": true });
        let resolved = node.map(|node| {
            let params =
                json!({ "backendNodeId": node, "executionContextId": world, "objectGroup": WORLD });
            self.call(Some(tab), "DOM.resolveNode", params)
        });
        // After the handle is made, so that it is known to be of this document.
        self.require(document)?;
        match resolved {
            None => this["executionContextId"] = world,
            Some(found) => {
                this["objectId"] =
                    found.map_err(|_| DriverError::NoNode)?["object"]["objectId"].take()
            }
        }
        Ok(Handle { tab, this })
    }

    /// Runs a function of the script, which may answer with a error and its detail.
    fn ask(&mut self, handle: &Handle, name: &str, arguments: Value) -> Result<Value, DriverError> {
        let outcome =
            self.script(handle.tab, handle.this.clone(), name, arguments)?["value"].take();
        match serde_json::from_value(outcome["error"].clone()) {
            Ok(error) => {
                self.done.detail = bounded(outcome["detail"].as_str(), 64);
                Err(error)
            }
            Err(_) => Ok(outcome),
        }
    }

    fn click(&mut self, handle: &Handle) -> Result<(), DriverError> {
        let unless_refused =
            |error| if error == DriverError::Refused { DriverError::Obscured } else { error };
        let point = self.ask(handle, "aim", json!([])).map_err(unless_refused)?;
        let event = |kind, buttons: u8| {
            let button = if kind == "mouseMoved" { "none" } else { "left" };
            json!({
                "type": kind, "x": point["x"], "y": point["y"],
                "button": button, "buttons": buttons, "clickCount": u8::from(button == "left"),
            })
        };
        self.call(Some(handle.tab), "Input.dispatchMouseEvent", event("mouseMoved", 0))?;
        self.ask(handle, "aim", json!([point])).map_err(unless_refused)?;
        let events = [event("mousePressed", 1), event("mouseReleased", 0)];
        self.guarded(handle, events.map(|event| ("Input.dispatchMouseEvent", event)))
    }

    /// Sends input while the script cancels whatever of it would reach another element.
    fn guarded<const N: usize>(
        &mut self,
        handle: &Handle,
        inputs: [(&str, Value); N],
    ) -> Result<(), DriverError> {
        self.ask(handle, "arm", json!([]))?;
        let sent = inputs
            .into_iter()
            .try_for_each(|(method, params)| self.call(Some(handle.tab), method, params).map(drop));
        // The page answers nothing while it is leaving, and the guard ends by itself.
        if sent.is_err() || self.tab(handle.tab).is_ok_and(|tab| tab.state.is_between_documents) {
            return made(sent);
        }
        let outcome = self.ask(handle, "disarm", json!([]));
        self.done.is_half_made =
            outcome.as_ref().is_ok_and(|outcome| outcome["isHalfMade"] == true);
        made(outcome)
    }

    /// Returns whether anything scrolled.
    fn wheel(&mut self, handle: &Handle, distance: i32) -> Result<bool, DriverError> {
        let before = self.ask(handle, "stillness", json!([]))?;
        let event = json!({
            "type": "mouseWheel", "x": before["x"], "y": before["y"], "deltaX": 0, "deltaY": distance,
        });
        self.call(Some(handle.tab), "Input.dispatchMouseEvent", event)?;
        Ok(self.ask(handle, "stillness", json!([]))?["scrolls"] != before["scrolls"])
    }

    fn settle(&mut self, id: &str, loads_before: u32) {
        let is_downloading = |this: &Self| !this.downloading.is_empty();
        self.wait_for_tab(id, BEGIN_WAIT, |this, tab| {
            tab.loads_begun != loads_before || is_downloading(this)
        });
        if self.tab(id).is_ok_and(|tab| tab.loads_begun != loads_before) {
            let _ = self.await_load(id, END_WAIT);
            if self.downloads_go.is_some() {
                self.wait_for_tab(id, BEGIN_WAIT, |this, _| is_downloading(this));
            }
        }
        // The browser chooses where a download goes only after announcing it, so the
        // route stays open meanwhile.
        self.wait(END_WAIT, |this| !is_downloading(this) || this.downloads_go.is_none());
    }

    /// Browser-wide. It ends with our connection.
    pub fn route_downloads(&mut self, to: Option<Downloads>) -> Result<(), DriverError> {
        let params = match &to {
            Some(to) => {
                json!({ "behavior": "allowAndName", "downloadPath": to.folder, "eventsEnabled": true })
            }
            None => json!({ "behavior": "deny", "eventsEnabled": true }),
        };
        self.downloads_go = to;
        self.call(None, "Browser.setDownloadBehavior", params).map(drop)
    }

    /// A gesture counts as a person's, and would entitle the page to the clipboard.
    fn close_clipboard(&mut self, origin: &str) -> Result<(), DriverError> {
        for name in
            ["clipboard-read", "clipboard-write"].into_iter().filter(|_| origin.starts_with("http"))
        {
            let params =
                json!({ "permission": { "name": name }, "setting": "denied", "origin": origin });
            match self.call(None, "Browser.setPermission", params) {
                // An insecure origin has no such permission to deny.
                Err(DriverError::Refused) if origin.starts_with("http:") => {}
                set => drop(set?),
            }
        }
        Ok(())
    }
}

/// A gesture that opens a dialog, leaves the page or closes the tab gets no reply, and was made.
fn made<T>(reply: Result<T, DriverError>) -> Result<(), DriverError> {
    match reply {
        Ok(_)
        | Err(
            DriverError::Dialog | DriverError::Changed | DriverError::Refused | DriverError::NoTab,
        ) => Ok(()),
        Err(error) => Err(error),
    }
}

fn one_in_each(boxes: &[NodeId], text: &str) -> Vec<(NodeId, String)> {
    boxes.iter().copied().zip(text.chars().map(String::from)).collect()
}

fn key_code(key: Key) -> u8 {
    match key {
        Key::Tab => 9,
        Key::Enter => 13,
        Key::Escape => 27,
        Key::PageUp => 33,
        Key::PageDown => 34,
        Key::End => 35,
        Key::Home => 36,
        Key::ArrowLeft => 37,
        Key::ArrowUp => 38,
        Key::ArrowRight => 39,
        Key::ArrowDown => 40,
    }
}
