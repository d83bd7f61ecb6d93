//! Takes a page's snapshot and screenshot, and reads neither.

use std::time::Duration;

use guichet_protocol::browser::driver::{Document, DriverError};
use guichet_protocol::browser::{Capture, NodeId, Screenshot, Style};
use serde_json::{Value, json};

use super::Driver;

/// With the secrets, it must fit one job of the page reader.
const MAX_CAPTURE_BYTES: usize = 30 << 20;
const MAX_FRAME_SNAPSHOTS: usize = 32;
const MAX_UNVEILED: usize = 256;
/// A frame that is frozen must not stop its page from being read.
const FRAME_WAIT: Duration = Duration::from_secs(2);

impl Driver {
    pub fn capture(
        &mut self,
        document: &Document,
        screenshot: bool,
        frames: bool,
    ) -> Result<(), DriverError> {
        let taken = self.take_capture(&document.tab, screenshot, frames);
        // A change of document explains any other failure, and voids a success.
        if matches!(taken, Ok(_) | Err(DriverError::Refused)) {
            self.require(document)?;
        }
        let capture = taken?;
        let shot = capture.screenshot.iter().flat_map(|shot| [&shot.base64, &shot.snapshot]);
        let parts = shot.chain(&capture.frames).chain([&capture.snapshot]);
        if parts.map(String::len).sum::<usize>() > MAX_CAPTURE_BYTES {
            return Err(DriverError::TooLarge);
        }
        self.done.capture = Some(capture);
        Ok(())
    }

    fn take_capture(
        &mut self,
        tab: &str,
        screenshot: bool,
        frames: bool,
    ) -> Result<Capture, DriverError> {
        let world = self.world(tab)?;
        let mut capture = Capture { snapshot: self.snapshot(tab)?, ..Capture::default() };
        if screenshot {
            let params = json!({ "format": "png", "optimizeForSpeed": true });
            capture.screenshot = match self.call(Some(tab), "Page.captureScreenshot", params) {
                Ok(shot) => Some(Screenshot {
                    base64: shot["data"].as_str().unwrap_or_default().into(),
                    snapshot: self.snapshot(tab)?,
                }),
                Err(DriverError::Refused) => None,
                Err(error) => return Err(error),
            };
        }
        // Last, so that it knows of every field that was unveiled before the screenshot.
        let with_node_ids = json!({ "serialization": "deep", "maxDepth": 1 });
        let this = json!({ "executionContextId": world, "serializationOptions": with_node_ids });
        let survey = self.script(tab, this, "survey", json!([]))?;
        let items = survey["deepSerializedValue"]["value"].as_array().map(Vec::as_slice);
        let Some([density, is_pinched, focused, unveiled @ ..]) = items else {
            return Err(DriverError::Refused);
        };
        let number = |value: &Value| u32::try_from(value.as_u64()?).ok();
        let node = |item: &Value| -> Option<NodeId> { number(&item["value"]["backendNodeId"]) };
        capture.density = number(&density["value"]).unwrap_or(0);
        capture.is_pinched = is_pinched["value"] != false;
        capture.focused = node(focused);
        // The browser describes a node once, and only the focused one can come twice.
        let unveiled = unveiled.iter().filter_map(|item| node(item).or(capture.focused));
        capture.unveiled = unveiled.take(MAX_UNVEILED).collect();

        let sessions = if frames { self.tab(tab)?.frame_sessions.clone() } else { Vec::new() };
        for session in sessions.iter().take(MAX_FRAME_SNAPSHOTS) {
            self.awaited =
                (self.post(Some(session), "DOMSnapshot.captureSnapshot", wanted()), None);
            self.wait(FRAME_WAIT, |this| this.awaited.1.is_some());
            match self.awaited.1.take() {
                Some(Ok(snapshot)) => capture.frames.push(snapshot),
                Some(Err(DriverError::NoTab)) => {}
                _ => return Ok(Capture { has_unread_frame: true, ..capture }),
            }
        }
        capture.has_unread_frame = sessions.len() > MAX_FRAME_SNAPSHOTS;
        Ok(capture)
    }

    fn snapshot(&mut self, tab: &str) -> Result<String, DriverError> {
        self.call_raw(Some(tab), "DOMSnapshot.captureSnapshot", wanted())
    }
}

fn wanted() -> Value {
    json!({ "computedStyles": Style::ALL, "includePaintOrder": true })
}
