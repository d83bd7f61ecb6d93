//! Takes a page's snapshot and screenshot, and reads neither.

use std::time::Duration;

use guichet_protocol::browser::driver::{Document, DriverError, Frame};
use guichet_protocol::browser::{Capture, NodeId, Screenshot, ShownFrame, Style, Survey};
use serde_json::{Value, json};

use super::Driver;
use super::devtools::Scope;

/// With the secrets, it must fit one job of the page reader.
const MAX_CAPTURE_BYTES: usize = 30 << 20;
const MAX_FRAME_SNAPSHOTS: usize = 32;
const MAX_UNVEILED: usize = 256;
/// A frame that is frozen must not stop its page from being read.
const FRAME_WAIT: Duration = Duration::from_secs(2);

/// The script's answer about one document.
struct Surveyed {
    density: u32,
    is_pinched: bool,
    /// As the browser enforces it, whatever the address suggests.
    origin: String,
    survey: Survey,
}

impl Driver {
    pub fn capture(
        &mut self,
        document: &Document,
        screenshot: bool,
        frames: bool,
        shown: &[Frame],
    ) -> Result<(), DriverError> {
        let taken = self.take_capture(&document.tab, screenshot, frames, shown);
        // A change of document explains any other failure, and voids a success.
        if matches!(taken, Ok(_) | Err(DriverError::Refused)) {
            self.require(document)?;
        }
        let capture = taken?;
        let shot = (capture.screenshot.iter())
            .flat_map(|shot| shot.frames.iter().chain([&shot.base64, &shot.snapshot]));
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
        shown: &[Frame],
    ) -> Result<Capture, DriverError> {
        self.release_objects(tab)?;
        let page = self.scope(tab, tab)?;
        let world = self.world(&page)?;
        let mut capture = Capture { snapshot: self.snapshot(&page)?, ..Capture::default() };

        let own = self.tab(tab)?;
        let is_shown = |session: &String| {
            shown.iter().any(|frame| own.frame(&frame.id).is_some_and(|it| it.session == *session))
        };
        let (mut of_shown, of_others): (Vec<_>, Vec<_>) =
            own.frame_sessions.iter().cloned().partition(is_shown);
        self.snapshot_frames(&mut of_shown, &mut capture);
        if screenshot {
            capture.screenshot = self.screenshot(&page, &mut of_shown)?;
        }
        if frames {
            self.snapshot_frames(&mut { of_others }, &mut capture);
        }

        // Last, so that it knows of every field that was unveiled before the screenshot.
        let Surveyed { density, is_pinched, survey, .. } = self.survey(&page, world)?;
        (capture.density, capture.is_pinched, capture.survey) = (density, is_pinched, survey);
        of_shown.push(page.session);
        capture.shown_frames =
            shown.iter().filter_map(|frame| self.show(tab, frame, &of_shown)).collect();
        Ok(capture)
    }

    fn screenshot(
        &mut self,
        page: &Scope,
        frame_sessions: &mut Vec<String>,
    ) -> Result<Option<Screenshot>, DriverError> {
        let params = json!({ "format": "png", "optimizeForSpeed": true });
        let shot = match self.call_in(Some(page), "Page.captureScreenshot", params) {
            Err(DriverError::Refused) => return Ok(None),
            shot => shot?,
        };
        let mut after = Capture { snapshot: self.snapshot(page)?, ..Capture::default() };
        self.snapshot_frames(frame_sessions, &mut after);
        let base64 = shot["data"].as_str().unwrap_or_default().into();
        Ok(Some(Screenshot { base64, snapshot: after.snapshot, frames: after.frames }))
    }

    /// Leaves in `sessions` those that have answered. One silent frame ends the asking.
    fn snapshot_frames(&mut self, sessions: &mut Vec<String>, capture: &mut Capture) {
        sessions.retain(|session| {
            capture.has_unread_frame |= capture.frames.len() == MAX_FRAME_SNAPSHOTS;
            if capture.has_unread_frame {
                return false;
            }
            self.awaited =
                (self.post(Some(session), "DOMSnapshot.captureSnapshot", wanted()), None);
            self.wait(FRAME_WAIT, |this| this.awaited.1.is_some());
            let reply = self.awaited.1.take();
            capture.has_unread_frame = !matches!(reply, Some(Ok(_) | Err(DriverError::NoTab)));
            reply.and_then(Result::ok).map(|snapshot| capture.frames.push(snapshot)).is_some()
        });
    }

    /// `None` unless the frame still holds the document that the broker has judged.
    fn show(&mut self, tab: &str, frame: &Frame, answering: &[String]) -> Option<ShownFrame> {
        let (scope, parent) =
            (self.scope(tab, &frame.id).ok()?, self.scope(tab, &frame.parent).ok()?);
        if !answering.contains(&scope.session) || !answering.contains(&parent.session) {
            return None;
        }
        let owner = self.frame_owner(&parent, &frame.id).ok()?;
        let world = self.world(&scope).ok()?;
        let Surveyed { origin, survey, .. } = self.survey(&scope, world).ok()?;
        let is_unchanged = self.tab(tab).ok()?.frame(&frame.id)?.frame == *frame;
        (is_unchanged && origin == frame.origin).then(|| ShownFrame {
            frame: frame.clone(),
            owner,
            survey,
        })
    }

    /// The element that holds a frame, in the document of its `parent`.
    pub fn frame_owner(&mut self, parent: &Scope, frame: &str) -> Result<NodeId, DriverError> {
        let owner = self.call_in(Some(parent), "DOM.getFrameOwner", json!({ "frameId": frame }))?;
        number(&owner["backendNodeId"]).ok_or(DriverError::Refused)
    }

    fn survey(&mut self, scope: &Scope, world: Value) -> Result<Surveyed, DriverError> {
        let with_node_ids = json!({ "serialization": "deep", "maxDepth": 1 });
        let this = json!({ "executionContextId": world, "serializationOptions": with_node_ids });
        let survey = self.script(scope, this, "survey", json!([]))?;
        let items = survey["deepSerializedValue"]["value"].as_array().map(Vec::as_slice);
        let Some([density, is_pinched, origin, focused, unveiled @ ..]) = items else {
            return Err(DriverError::Refused);
        };
        let node = |item: &Value| number(&item["value"]["backendNodeId"]);
        let focused = node(focused);
        // The browser describes a node once, and only the focused one can come twice.
        let unveiled = unveiled.iter().filter_map(|item| node(item).or(focused));
        Ok(Surveyed {
            density: number(&density["value"]).unwrap_or(0),
            is_pinched: is_pinched["value"] != false,
            origin: origin["value"].as_str().unwrap_or_default().into(),
            survey: Survey { focused, unveiled: unveiled.take(MAX_UNVEILED).collect() },
        })
    }

    fn snapshot(&mut self, page: &Scope) -> Result<String, DriverError> {
        self.call_raw(Some(page), "DOMSnapshot.captureSnapshot", wanted())
    }
}

fn number(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok()
}

fn wanted() -> Value {
    json!({ "computedStyles": Style::ALL, "includePaintOrder": true })
}
