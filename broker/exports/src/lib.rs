//! The exports toolset: two public tools, and two about the operator's selection.

#![forbid(unsafe_code)]

mod coherence;
mod flags;
mod guidance;
pub mod results;
mod selected;
mod selection;
mod session;
pub mod wording;

pub use flags::{Detached, Flags};
pub use guidance::Guidance;
pub use selected::{Judging, Selected};
pub use selection::{ExportError, Selection};
