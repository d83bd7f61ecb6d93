//! The browser toolset's three workers.
//!
//! The [`driver`] holds the connection and interprets no page. It is the one worker that takes more
//! than one job. The [`reader`] interprets what the driver captured, and has no power over the
//! browser. The counter does the same for a page that the agent may not read, and answers with
//! [`Counts`] alone.

pub mod driver;
pub mod reader;
pub mod usher;

use serde::{Deserialize, Serialize};

use crate::Reply;

/// The browser's number for one node of one document.
pub type NodeId = u32;

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    Drive(driver::Link),
    Read(Box<reader::Task>),
    /// It carries the capture alone: no secret, and nothing that a page reader has said.
    Count(Box<Capture>),
}

/// What the agent learns of a counted page. Each number stops at [`Counts::MAX`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Counts {
    pub links: u16,
    pub buttons: u16,
    pub fields: u16,
    pub sensitive_fields: u16,
    pub frames: u16,
}

impl Counts {
    pub const MAX: u16 = 1023;
}

impl Reply for Counts {
    const NAME: &'static str = "counts";
}

/// The part of a document's view that a pane fills, in device pixels.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Band {
    pub top: u32,
    pub bottom: u32,
}

impl Band {
    /// Browsers draw no taller view.
    pub const MAX_HEIGHT: u32 = 16_000;
}

/// A page as the browser gave it. The broker passes it on unread.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Capture {
    /// The result of `DOMSnapshot.captureSnapshot`, with every [`Style`].
    pub snapshot: String,
    pub screenshot: Option<Screenshot>,
    /// Snapshots of frames in other processes. Those that are not shown are only searched for
    /// card fields.
    pub frames: Vec<String>,
    pub has_unread_frame: bool,
    /// The number of device pixels per 1,000 CSS pixels.
    pub density: u32,
    pub is_pinched: bool,
    pub survey: Survey,
    pub shown_frames: Vec<ShownFrame>,
}

/// Facts about one document that its snapshot lacks.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub focused: Option<NodeId>,
    /// Fields that stopped being of type `password`.
    pub unveiled: Vec<NodeId>,
}

/// A frame that is read as a part of its page.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShownFrame {
    pub frame: driver::Frame,
    /// Its element, in its parent's document.
    pub owner: NodeId,
    pub survey: Survey,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Screenshot {
    /// A PNG.
    pub base64: String,
    /// A second snapshot, taken after the screenshot, to check that nothing masked has moved.
    pub snapshot: String,
    pub frames: Vec<String>,
}

closed_list! {
    /// The computed styles in a snapshot. Each one slows the capture of a large page.
    pub enum Style {
        Display = "display",
        Visibility = "visibility",
        Opacity = "opacity",
        Overflow = "overflow",
        Position = "position",
        PointerEvents = "pointer-events",
        ClipPath = "clip-path",
        Clip = "clip",
        Color = "color",
        BackgroundColor = "background-color",
        BackgroundImage = "background-image",
        TextSecurity = "-webkit-text-security",
        ContentVisibility = "content-visibility",
        Cursor = "cursor",
    }
}
