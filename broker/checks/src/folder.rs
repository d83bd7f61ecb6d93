//! The folder beneath which the sources lie.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use guichet_policy::Place;
use guichet_sandbox::paths;

pub struct Folder {
    path: PathBuf,
    opened: File,
}

impl Folder {
    /// The error says what is wrong with the folder, without its path.
    pub fn open(path: &Path) -> Result<Self, &'static str> {
        let path = std::path::absolute(path).map_err(|_| "does not exist")?;
        // Opening `.` checks that the path is a folder, and that this user may enter it.
        let opened = File::open(path.join(".")).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "does not exist",
            ErrorKind::NotADirectory => "is not a folder",
            _ => "cannot be read by this user",
        })?;
        Ok(Self { path, opened })
    }

    /// What the broker's sandbox must allow, since workers inherit it.
    pub fn place(&self) -> Result<(Place, OwnedFd), &'static str> {
        let copy = self.opened.try_clone().map_err(|_| "--checks: too many files are open")?;
        Ok((Place::ChecksFolder, copy.into()))
    }

    pub fn is_in_place(&self) -> bool {
        paths::is_in_place(&self.opened, &self.path)
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.opened.as_fd()
    }
}
