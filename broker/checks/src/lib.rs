//! The checks toolset: SQL that a confined worker runs on private files, and of which the model
//! learns one of four outcomes.

#![forbid(unsafe_code)]

mod file;
mod flags;
mod folder;
mod grammar;
mod tools;
mod toolset;

pub use file::{Ask, Check, ChecksFile, FileError, MAX_BYTES};
pub use flags::Flags;
pub use folder::Folder;
pub use toolset::{ASK_TOOL, Checks, today};
