//! Finds the element that a call is about, in the page as it is now.

use guichet_protocol::browser::Capture;
use guichet_protocol::browser::driver::Place;
use guichet_protocol::browser::reader::{Aim, Purpose, Reading};
use guichet_vault::{Code, Origin, Profile, Result};

use crate::call::Call;
use crate::call::capture::Extras;
use crate::request::{Mark, SnapshotId};

/// The element, unless it is the one that has the focus.
pub type Marked<'a> = Option<(&'a SnapshotId, Mark)>;

pub struct Inspection {
    pub place: Place,
    /// Of the page or the frame that holds the element.
    pub origin: Origin,
    pub reading: Reading,
    /// Without its screenshot.
    pub capture: Capture,
}

impl Call {
    /// Reads the page afresh, and finds the marked element unchanged, or else the focused one.
    pub async fn inspect(
        &mut self,
        marked: Marked<'_>,
        screenshot: bool,
        profile: &Profile,
    ) -> Result<Inspection> {
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        let marked = marked
            .map(|(SnapshotId(snapshot), Mark(mark))| {
                self.with_tab(|tab| tab.mark(snapshot, mark))?
            })
            .transpose()?;
        let extras = Extras { screenshot, other_frames: true };
        let mut capture =
            self.capture(&document, extras, profile).await.map_err(|error| match error.code {
                Code::PageChangedDuringCapture => Code::SnapshotStale.into(),
                _ => error,
            })?;
        let screenshot = capture.screenshot.take();
        let aim = marked.map_or(Aim::Focus, |marked| Aim::Node(marked.node));
        let reading =
            self.read(Capture { screenshot, ..capture.clone() }, Purpose::Inspect(aim)).await?;

        let found = reading.target.as_ref().map(|target| target.identity);
        let is_unchanged = marked.is_none_or(|marked| {
            found.is_some_and(|found| {
                (found.node, found.label) == (marked.node, marked.label)
                    && marked.row.is_none_or(|_| found.row == marked.row)
            })
        });
        if !is_unchanged {
            return Err(Code::ElementStale.into());
        }
        // Only a frame that was judged readable can be acted in, whatever the reader says.
        let named = reading.target.as_ref().and_then(|target| target.frame.as_ref());
        let frame = named.map(|id| {
            self.frames.iter().find(|frame| frame.id == *id).cloned().ok_or(Code::ElementStale)
        });
        let place = Place { document, frame: frame.transpose()? };
        let origin = Origin::parse(place.origin()).map_err(|_| Code::InternalError)?;
        Ok(Inspection { place, origin, reading, capture })
    }
}
