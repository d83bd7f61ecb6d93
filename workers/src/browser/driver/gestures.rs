//! Gestures, and the wait for what follows from them. Nothing here is ever tried twice.

use std::time::Duration;

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{Downloads, DriverError, Gesture, Key, Place};
use serde_json::json;

use super::handle::{Handle, made};
use super::{Driver, origin_of};

/// For a load or a download to begin, and then for it to end.
const BEGIN_WAIT: Duration = Duration::from_millis(500);
const END_WAIT: Duration = Duration::from_secs(10);
/// A page that writes again at each response is not followed for ever.
const MAX_WRITES_AWAITED: usize = 3;

impl Driver {
    pub fn act(
        &mut self,
        place: &Place,
        gesture: Gesture,
        downloads: Option<Downloads>,
    ) -> Result<(), DriverError> {
        let document = &place.document;
        let node = match &gesture {
            Gesture::Wheel { over, .. } | Gesture::ScrollToEnd { over, .. } => *over,
            Gesture::Press { node, .. } => *node,
            Gesture::Save => None,
            Gesture::Spread { boxes, .. } => boxes.first().copied(),
            Gesture::Reveal(node)
            | Gesture::Hover(node)
            | Gesture::Click(node)
            | Gesture::DoubleClick(node)
            | Gesture::Pick { node, .. }
            | Gesture::Replace { node, .. }
            | Gesture::Fill { node, .. }
            | Gesture::Choose(node) => Some(*node),
        };
        let handle = self.handle(place, node)?;
        let loads_before = self.tab(&document.tab)?.loads_begun;
        self.close_clipboard(&document.origin)?;
        if place.origin() != document.origin {
            self.close_clipboard(place.origin())?;
        }
        let may_download = downloads.is_some();
        if may_download {
            self.route_downloads(downloads)?;
        }
        let may_load = !matches!(
            gesture,
            Gesture::Wheel { .. } | Gesture::ScrollToEnd { .. } | Gesture::Reveal(_)
        );
        let made = self.make(place, &handle, &gesture);
        if made.is_ok() && may_load {
            self.settle(&document.tab, loads_before);
            self.done.value_differs = self.differs_from_typed(place, &gesture);
        }
        if may_download {
            self.route_downloads(None)?;
        }
        made
    }

    /// Asked once the page has had time to reformat a field. One that has gone counts as unchanged.
    fn differs_from_typed(&mut self, place: &Place, gesture: &Gesture) -> bool {
        let typed = match gesture {
            Gesture::Fill { node, text } | Gesture::Pick { node, text } => {
                vec![(*node, text.clone())]
            }
            Gesture::Spread { boxes, text } => one_in_each(boxes, text),
            _ => Vec::new(),
        };
        typed.into_iter().any(|(node, text)| {
            let id = &place.document.tab;
            self.can_answer(id)
                && self.tab(id).is_ok_and(|tab| tab.state.document == place.document)
                && self
                    .handle(place, Some(node))
                    .and_then(|handle| self.ask(&handle, "holds", json!([text])))
                    .is_ok_and(|outcome| outcome["isSame"] == false)
        })
    }

    pub fn can_answer(&self, tab: &str) -> bool {
        self.tab(tab).is_ok_and(|tab| tab.state.dialog.is_none() && !tab.state.is_between_documents)
    }

    fn make(
        &mut self,
        place: &Place,
        handle: &Handle,
        gesture: &Gesture,
    ) -> Result<(), DriverError> {
        match *gesture {
            Gesture::Wheel { distance, .. } => self.wheel(handle, distance),
            Gesture::ScrollToEnd { bottom, .. } => self.wheel_to_end(handle, bottom),
            Gesture::Reveal(_) => self.ask(handle, "reveal", json!([])).map(drop),
            Gesture::Save => self.ask(handle, "save", json!([])).map(drop),
            Gesture::Hover(_) => self.hover(handle).map(drop),
            Gesture::Click(_) => self.click(handle, false),
            Gesture::DoubleClick(_) => self.click(handle, true),
            Gesture::Pick { ref text, .. } => made(self.ask(handle, "pick", json!([text]))),
            Gesture::Replace { ref text, .. } => made(self.ask(handle, "replace", json!([text]))),
            Gesture::Choose(_) => made(self.ask(handle, "choose", json!([]))),
            Gesture::Spread { ref boxes, ref text } => {
                for (node, character) in one_in_each(boxes, text) {
                    let handle = self.handle(place, Some(node))?;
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

    pub fn form_target(&mut self, place: &Place, node: NodeId) -> Result<(), DriverError> {
        let handle = self.handle(place, Some(node))?;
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

    fn settle(&mut self, id: &str, loads_before: u32) {
        for _ in 0..=MAX_WRITES_AWAITED {
            self.wait_for_tab(id, BEGIN_WAIT, |this, tab| {
                tab.loads_begun != loads_before || !this.downloading.is_empty()
            });
            if !std::mem::take(&mut self.has_written) {
                break;
            }
            // A script often loads the next page once its write has been answered.
            self.wait_for_tab(id, END_WAIT, |this, _| this.writing.is_empty());
            self.writing.clear();
        }
        let has_loaded = self.tab(id).is_ok_and(|tab| tab.loads_begun != loads_before);
        if has_loaded {
            let _ = self.await_load(id, END_WAIT);
        }
        if self.downloads_go.is_some() {
            self.await_downloads(id, has_loaded);
        }
    }

    /// The browser chooses where a download goes only after announcing it, so the route stays
    /// open meanwhile.
    pub fn await_downloads(&mut self, id: &str, may_yet_begin: bool) {
        if may_yet_begin {
            self.wait_for_tab(id, BEGIN_WAIT, |this, _| !this.downloading.is_empty());
        }
        self.wait(END_WAIT, |this| this.downloading.is_empty());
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
