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

    /// The checks file, as a server takes it.
    pub fn read(&self, has_browser: bool) -> Result<Option<ChecksFile>, StartError> {
        let Some(path) = &self.checks else { return Ok(None) };
        let file = ChecksFile::read(path, Guard::Unalterable, self.checks_folder.as_deref())?;
        file.require_kind(has_browser)?;
        Ok(Some(file))
    }

    pub fn open_folder(&self, file: &ChecksFile) -> Result<Folder, StartError> {
        let key =
            if self.checks_folder.is_some() { "--checks-folder" } else { "--checks: `folder`" };
        Ok(Folder::open(&file.folder).map_err(|problem| format!("{key} {problem}"))?)
    }
}
