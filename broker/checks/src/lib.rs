//! The checks toolset: SQL that a confined worker runs on private files or pages, and of which the
//! agent learns one of four outcomes.

#![forbid(unsafe_code)]

mod file;
mod flags;
mod folder;
mod grammar;
mod listing;
mod location;
mod pages;
mod tools;
mod toolset;

pub use file::{Ask, Check, ChecksFile, FileError, MAX_BYTES};
pub use flags::Flags;
pub use folder::Folder;
pub use location::is_an_address;
pub use pages::Pages;
pub use toolset::{ASK_TOOL, Checks, Sources, today};
