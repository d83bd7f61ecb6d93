//! For `guichet doctor`.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use guichet_protocol::{Cause, Guard};
use nix::fcntl::{AT_FDCWD, OFlag};

use super::{PathError, guard_at, open_file, open_folder, steps};

/// Every problem along `path`, whereas opening it stops at the first. It works on names and not on
/// descriptors, so it is for diagnosis only.
pub fn survey(path: &Path, guard: Guard, is_folder: bool) -> Vec<PathError> {
    if let Err(fault) = steps(path) {
        return vec![fault];
    }
    let mut faults = Vec::new();
    let ancestors: Vec<_> = path.ancestors().enumerate().collect();
    for (levels_up, path) in ancestors.into_iter().rev() {
        let checked = match (levels_up + usize::from(is_folder)).checked_sub(1) {
            None => {
                open_file(AT_FDCWD, path.as_os_str().as_bytes(), OFlag::O_RDONLY, guard).map(drop)
            }
            Some(above) => open_folder(None, path.as_os_str(), guard_at(guard, above)).map(drop),
        };
        if let Err(cause) = checked {
            faults.push(PathError::At { levels_up, path: path.into(), cause });
            if matches!(cause, Cause::Missing | Cause::WrongType | Cause::SymbolicLink) {
                break;
            }
        }
    }
    faults
}
