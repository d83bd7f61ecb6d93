//! The checks toolset: SQL that a confined worker runs on private files, and of which the model
//! learns one of four outcomes.

#![forbid(unsafe_code)]

mod file;
mod folder;
mod grammar;
mod tools;
mod toolset;

use std::path::PathBuf;

pub use file::{Ask, Check, ChecksFile, FileError};
pub use folder::Folder;
pub use toolset::{ASK_TOOL, Checks, today};

#[derive(Debug, Clone, Default, PartialEq, clap::Args, serde::Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Flags {
    /// Let the agent run the checks of this file, and learn their outcomes
    #[arg(long, value_name = "FILE")]
    pub checks: Option<PathBuf>,

    /// Read the checks' sources beneath this folder, whatever their file says
    #[arg(long, value_name = "DIR")]
    #[serde(rename = "checks-folder", alias = "checks_folder")]
    pub checks_folder: Option<PathBuf>,
}
