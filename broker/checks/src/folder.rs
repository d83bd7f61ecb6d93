//! The folder beneath which the sources lie.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use guichet_sandbox::paths;

pub struct Folder {
    path: PathBuf,
    opened: File,
}

impl Folder {
    /// The error says what is wrong with the folder, without its path.
    pub fn open(path: &Path) -> Result<Self, &'static str> {
        let path = std::path::absolute(path).map_err(|_| "does not exist")?;
        // By way of `.`, which only a folder has, and which takes the right to enter it.
        let opened = File::open(path.join(".")).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "does not exist",
            ErrorKind::NotADirectory => "is not a folder",
            _ => "cannot be read by this user",
        })?;
        Ok(Self { path, opened })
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
