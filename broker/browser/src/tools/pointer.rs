//! `scroll` and `hover`, which press nothing and so meet no lock.

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{Command, Gesture, Place};
use guichet_vault::{Code, Profile, Result};

use super::target::Marked;
use crate::call::Call;
use crate::request::{End, Hover, Mark, Scroll};

impl Call {
    pub async fn scroll(&mut self, scroll: &Scroll, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let (place, over) =
            self.point(scroll.snapshot_id.as_ref().zip(scroll.mark), profile).await?;
        let gesture = match (scroll.dy, scroll.to) {
            (Some(distance), _) => Gesture::Wheel { over, distance },
            (None, Some(end)) => Gesture::ScrollToEnd { over, bottom: end == End::Bottom },
            (None, None) => Gesture::Reveal(over.ok_or(Code::ElementStale)?),
        };
        let command = Command::Act { place, gesture, downloads: None, holds_reads: false };
        self.make(command, scroll.mark.map(|Mark(mark)| mark), profile).await
    }

    pub async fn hover(&mut self, hover: &Hover, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let (place, node) = self.point(Some((&hover.snapshot_id, hover.mark)), profile).await?;
        let gesture = Gesture::Hover(node.ok_or(Code::ElementStale)?);
        let command = Command::Act { place, gesture, downloads: None, holds_reads: false };
        self.make(command, Some(hover.mark.0), profile).await
    }

    /// The marked element, or else the page.
    async fn point(
        &mut self,
        marked: Marked<'_>,
        profile: &Profile,
    ) -> Result<(Place, Option<NodeId>)> {
        if marked.is_some() {
            let inspection = self.inspect(marked, false, profile).await?;
            return Ok((inspection.place, inspection.reading.target.map(|target| target.node)));
        }
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        Ok((Place { document, frame: None }, None))
    }
}
