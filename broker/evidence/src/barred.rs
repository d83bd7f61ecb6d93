//! The files that the agent may not reach through any root, by any path.

use std::ffi::{OsStr, OsString};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use guichet_sandbox::paths::is_same_file;
use nix::fcntl::{AtFlags, OFlag, open};
use nix::sys::stat::{Mode, fstatat};

/// A barred file is recognised in two ways: by its inode, which survives a rename, and by its name
/// in its folder, which survives a new selection. Keeping the descriptors open stops the inode
/// numbers from being reused.
pub struct Barred {
    files: Vec<OwnedFd>,
    names: Vec<(OwnedFd, OsString)>,
}

impl Barred {
    pub fn new(paths: &[PathBuf]) -> Self {
        let hold = |path: &Path| open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok();
        let name_in_folder =
            |path: &Path| Some((hold(path.parent()?)?, path.file_name()?.to_owned()));
        Self {
            files: paths.iter().filter_map(|path| hold(path)).collect(),
            names: paths.iter().filter_map(|path| name_in_folder(path)).collect(),
        }
    }

    /// `path` lies beneath `root`, and passes through no link.
    pub fn holds(&self, root: BorrowedFd, path: &Path) -> bool {
        let status = |path: &Path| {
            fstatat(root, &Path::new(".").join(path), AtFlags::AT_SYMLINK_NOFOLLOW).ok()
        };
        let (file, folder) = (status(path), path.parent().and_then(status));
        let has_name = |name: &OsStr| path.file_name() == Some(name);
        self.files.iter().any(|barred| is_same_file(barred, file))
            || self
                .names
                .iter()
                .any(|(barred, name)| has_name(name) && is_same_file(barred, folder))
    }
}
