//! Brings all of a page into view: by a larger view where that serves, and else by scrolling.

use guichet_protocol::browser::Band;
use guichet_protocol::browser::driver::{Document, DriverError, Frame, Place};
use serde::Deserialize;
use serde_json::json;

use super::Driver;
use super::handle::Handle;
use crate::browser::reader::whole;

/// In device pixels, across and down.
const LARGEST_VIEW: [u32; 2] = [4_000, Band::MAX_HEIGHT];
/// A page can grow with its view, as a list that loads its next rows does.
const MAX_ENLARGEMENTS: usize = 3;

/// In CSS pixels, each across and down.
#[derive(Deserialize)]
struct Overflow {
    density: f64,
    view: [u32; 2],
    /// How much is out of view: of the page, and of the large pane that hides the most.
    hidden: [[u32; 2]; 2],
}

impl Driver {
    pub fn stretch(
        &mut self,
        document: &Document,
        frames: &[Frame],
        visits_ends: bool,
    ) -> Result<(), DriverError> {
        self.resize(&document.tab, None)?;
        if visits_ends {
            self.ask_each(document, frames, "visitEnds")?;
        }
        self.ask_each(document, frames, "rewind")?;
        let window = self.handle(&Place { document: document.clone(), frame: None }, None)?;
        let (mut now, mut size) = (self.overflow(&window)?, None);
        // A view's size is set in units that the page's zoom does not change.
        let metrics = self.call(Some(&document.tab), "Page.getLayoutMetrics", json!({}))?;
        let zoom = metrics["cssVisualViewport"]["zoom"].as_f64().unwrap_or(1.0);
        let zoomed = |css_pixels: u32| whole((f64::from(css_pixels) * zoom).ceil());
        // The width first, since text that is set wider takes less height.
        for (axis, hider) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            for _ in 0..MAX_ENLARGEMENTS {
                let (mut larger, hidden) =
                    (size.unwrap_or(now.view.map(zoomed)), now.hidden[hider][axis]);
                let most = whole(f64::from(LARGEST_VIEW[axis]) * zoom / now.density);
                if hidden == 0 || larger[axis] >= most {
                    break;
                }
                larger[axis] = larger[axis].saturating_add(zoomed(hidden)).min(most);
                self.resize(&document.tab, Some(larger))?;
                let then = self.overflow(&window)?;
                // It has a size of its own.
                if then.hidden[hider][axis] >= hidden {
                    self.resize(&document.tab, size)?;
                    now = self.overflow(&window)?;
                    break;
                }
                (now, size) = (then, Some(larger));
            }
        }
        Ok(())
    }

    pub fn step(&mut self, place: &Place) -> Result<(), DriverError> {
        let window = self.handle(place, None)?;
        self.done.band = serde_json::from_value(self.ask(&window, "step", json!([]))?).ok();
        if let Some(frame) = window.owners.last().filter(|_| self.done.band.is_some()) {
            self.ask(frame, "middle", json!([]))?;
        }
        Ok(())
    }

    pub fn relax(&mut self, document: &Document, frames: &[Frame]) -> Result<(), DriverError> {
        self.resize(&document.tab, None)?;
        self.ask_each(document, frames, "restore")
    }

    fn ask_each(
        &mut self,
        document: &Document,
        frames: &[Frame],
        function: &str,
    ) -> Result<(), DriverError> {
        for frame in [None].into_iter().chain(frames.iter().cloned().map(Some)) {
            let is_a_frame = frame.is_some();
            match self.handle(&Place { document: document.clone(), frame }, None) {
                Ok(window) => drop(self.ask(&window, function, json!([]))?),
                // The capture leaves such a frame out, and says so.
                Err(_) if is_a_frame => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn overflow(&mut self, window: &Handle) -> Result<Overflow, DriverError> {
        serde_json::from_value(self.ask(window, "overflow", json!([]))?)
            .map_err(|_| DriverError::Refused)
    }

    /// `None` gives the view its own size again.
    pub fn resize(&mut self, tab: &str, size: Option<[u32; 2]>) -> Result<(), DriverError> {
        let (method, params) = match size.or(self.tab(tab)?.usual_view) {
            Some([width, height]) => (
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false }),
            ),
            None => ("Emulation.clearDeviceMetricsOverride", json!({})),
        };
        self.call(Some(tab), method, params).map(drop)
    }
}
