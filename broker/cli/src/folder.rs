//! A folder that the operator names, as a confined worker lists it.

use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_core::{Gate, StartError};
use guichet_policy::Grant;
use guichet_protocol::index::{LIMITS, Listed, Listing, MAX_ENTRIES, Task};

use crate::terminal::shown;

pub struct Folder {
    pub path: PathBuf,
    pub opened: Rc<OwnedFd>,
    /// At any depth, sorted by path.
    pub entries: Vec<Listed>,
}

impl Folder {
    pub async fn list(gate: &Gate, path: &Path) -> Result<Self, String> {
        let at = |problem: String| format!("{}: {problem}", shown(path));
        // By way of `.`, which takes the right to enter it as well as to read it.
        let opened = File::open(path.join(".")).map_err(|error| at(error.to_string()))?;
        let permit = gate.permit(Grant::ListNames).expect("this is the operator's gate");
        let task = Task::List { prefix: Vec::new(), offset: 0, limit: MAX_ENTRIES };
        let listing = guichet_evidence::folder::run(gate, permit, opened.as_fd(), task).await;
        let Listing { total, entries } = listing.map_err(|it| at(StartError::from(it).into()))?;
        if total.is_none() {
            return Err(at(format!("it holds too much. {LIMITS} Name a folder inside it.")));
        }
        Ok(Self { path: path.into(), opened: Rc::new(opened.into()), entries })
    }

    /// An entry's path, as the operator would type it.
    pub fn join(&self, relative: &[u8]) -> PathBuf {
        self.path.join(OsStr::from_bytes(relative))
    }
}
