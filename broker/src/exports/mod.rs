//! The exports toolset: two public tools, and two about the operator's selection.

mod guidance;
pub mod results;
mod selected;
mod selection;
pub mod session;
pub mod wording;

pub use guidance::Guidance;
pub use selected::Selected;
pub use selection::{Selection, Unjudged};
