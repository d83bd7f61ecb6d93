//! The flags of `serve` that turn the checks on.

use std::path::PathBuf;

use guichet_core::StartError;
use guichet_protocol::Guard;

use crate::{ChecksFile, Folder};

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

impl Flags {
    pub fn is_on(&self) -> bool {
        self.checks.is_some()
    }

    pub fn has_relative_path(&self) -> bool {
        self.checks.iter().chain(&self.checks_folder).any(|path| path.is_relative())
    }

    pub fn resolve(&self) -> Result<(), StartError> {
        match (&self.checks, &self.checks_folder) {
            (None, Some(_)) => Err("--checks-folder needs --checks".into()),
            _ => Ok(()),
        }
    }

    /// The checks file and its folder, as a server takes them.
    pub fn open(&self) -> Result<Option<(ChecksFile, Folder)>, StartError> {
        let Some(path) = &self.checks else { return Ok(None) };
        let file = ChecksFile::read(path, Guard::Unalterable, self.checks_folder.as_deref())?;
        let key =
            if self.checks_folder.is_some() { "--checks-folder" } else { "--checks: `folder`" };
        let folder = Folder::open(&file.folder).map_err(|problem| format!("{key} {problem}"))?;
        Ok(Some((file, folder)))
    }
}
