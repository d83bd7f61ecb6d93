//! The frames of a tab, as the browser announces them.

use guichet_protocol::browser::driver::Frame;
use serde_json::Value;

use super::{OwnTab, bounded, origin_of, text};

const MAX_FRAMES: usize = 1_000;
const MAX_REPORTED: usize = 64;

pub struct OwnFrame {
    pub frame: Frame,
    /// Of the process in which it lives.
    pub session: String,
}

impl OwnTab {
    /// Of its page and of each frame.
    pub fn origins(&self) -> impl Iterator<Item = &String> {
        let of_frames = self.frames.iter().map(|own| &own.frame.origin);
        [&self.state.document.origin].into_iter().chain(of_frames)
    }

    pub fn reported_frames(&self) -> Vec<Frame> {
        self.frames.iter().take(MAX_REPORTED).map(|own| own.frame.clone()).collect()
    }

    pub fn frame(&self, id: &str) -> Option<&OwnFrame> {
        self.frames.iter().find(|own| own.frame.id == id)
    }

    /// `described` is the browser's description of a frame, heard on `session`.
    pub fn note_frame(&mut self, session: &str, described: &Value) {
        let [id, parent, loader] =
            ["id", "parentId", "loaderId"].map(|name| bounded(described[name].as_str(), 64));
        let url = text(&described["url"]);
        let origin = if url.is_empty() || url.starts_with("about:") {
            self.frame(&parent).map_or(&self.state.document.origin, |own| &own.frame.origin).clone()
        } else {
            origin_of(Some(url))
        };
        let own = OwnFrame { frame: Frame { id, parent, loader, origin }, session: session.into() };
        match self.frames.iter().position(|known| known.frame.id == own.frame.id) {
            Some(at) => self.frames[at] = own,
            None if self.frames.len() < MAX_FRAMES => self.frames.push(own),
            None => {}
        }
    }

    /// `tree` holds the frames that share the page's process. A page that comes back from the
    /// browser's cache announces none of them.
    pub fn note_frames_beneath(&mut self, tree: &Value) {
        for child in tree["childFrames"].as_array().into_iter().flatten() {
            let known = self.frame(text(&child["frame"]["id"]));
            if known.is_none_or(|known| known.session == self.session) {
                self.note_frame(&self.session.clone(), &child["frame"]);
            }
            self.note_frames_beneath(child);
        }
    }
}
