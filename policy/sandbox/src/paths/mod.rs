//! Turns a path that the operator wrote into a directory descriptor and a name.
//!
//! Each component is opened relative to the one before and checked on its descriptor, so that
//! nothing can be swapped between a check and its use.

mod identity;
mod replace;
mod survey;

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use guichet_protocol::{Cause, Guard};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat};
use nix::sys::stat::{Mode, SFlag, fstat, fstatat};

use crate::guard;
pub use identity::{is_in_place, is_same_file};
pub use replace::replace;
pub use survey::survey;

#[derive(Debug)]
pub enum PathError {
    /// Relative, or with `.`, `..`, a doubled slash or a final one.
    NotNormal,
    At {
        /// 0 for the thing named, 1 for its folder, and so on up.
        levels_up: usize,
        /// For the operator's terminal only.
        path: PathBuf,
        cause: Cause,
    },
}

impl PathError {
    pub fn in_file(path: &Path, cause: Cause) -> Self {
        Self::At { levels_up: 0, path: path.into(), cause }
    }

    pub fn cause(&self) -> Cause {
        if let Self::At { cause, .. } = self { *cause } else { Cause::Missing }
    }
}

/// The folder that holds `path`, and the file's name. Whoever opens the file must check it.
pub fn locate(path: &Path, guard: Guard) -> Result<(OwnedFd, Vec<u8>), PathError> {
    let resolved;
    let path = if guard == Guard::Ordinary {
        resolved = path.canonicalize().map_err(|error| {
            // `/dev/stdin` on a pipe exists, and has no path to resolve to.
            let error = Errno::from_raw(error.raw_os_error().unwrap_or(0));
            PathError::in_file(path, if path.exists() { Cause::WrongType } else { cause(error) })
        })?;
        &resolved
    } else {
        path
    };
    let steps = steps(path)?;
    let Some((name, folders)) = steps.split_last() else {
        return Err(PathError::in_file(path, Cause::WrongType));
    };
    Ok((descend(folders, guard, 1)?, name.as_bytes().to_vec()))
}

/// The folder at `path`, which only this user may enter.
pub fn private_folder(path: &Path) -> Result<OwnedFd, PathError> {
    descend(&steps(path)?, Guard::Private, 0)
}

/// As [`private_folder`], making the last folder if it does not exist.
pub fn private_folder_or_new(path: &Path) -> Result<OwnedFd, PathError> {
    match private_folder(path) {
        // Every folder above it has passed its check.
        Err(PathError::At { levels_up: 0, cause: Cause::Missing, .. }) => {
            let _ = nix::unistd::mkdir(path, Mode::S_IRWXU);
            private_folder(path)
        }
        found => found,
    }
}

/// Opens a regular file in `folder`, for the broker's own use.
pub fn open_file(
    folder: impl AsFd,
    name: &[u8],
    flags: OFlag,
    guard: Guard,
) -> Result<File, Cause> {
    let flags = flags | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
    let file =
        openat(&folder, name, flags, Mode::S_IRUSR | Mode::S_IWUSR).map_err(
            |error| match fstatat(&folder, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
                Ok(status) if error == Errno::EACCES && guard == Guard::Private => {
                    guard::why_closed(status.st_uid)
                }
                _ => cause(error),
            },
        )?;
    require_type(&file, SFlag::S_IFREG)?;
    guard::check(file.as_fd(), guard)?;
    Ok(file.into())
}

/// Reads a whole settings file.
pub fn read(path: &Path, guard: Guard, max_bytes: usize) -> Result<Vec<u8>, PathError> {
    let (folder, name) = locate(path, guard)?;
    read_in(folder, &name, guard, max_bytes).map_err(|cause| PathError::in_file(path, cause))
}

pub fn read_in(
    folder: impl AsFd,
    name: &[u8],
    guard: Guard,
    max_bytes: usize,
) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    let file = open_file(folder, name, OFlag::O_RDONLY, guard)?;
    file.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(|_| Cause::Unreadable)?;
    if bytes.len() > max_bytes { Err(Cause::TooLarge) } else { Ok(bytes) }
}

/// Absolute, with links and `..` resolved as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_default();
    let from = |start: &Path| {
        Some(start.canonicalize().ok()?.iter().chain(path.strip_prefix(start).ok()?).collect())
    };
    path.ancestors().find_map(from).unwrap_or_default()
}

pub fn is_normal(path: &Path) -> bool {
    steps(path).is_ok()
}

fn steps(path: &Path) -> Result<Vec<&OsStr>, PathError> {
    let rest = path.as_os_str().as_bytes().strip_prefix(b"/").ok_or(PathError::NotNormal)?;
    if rest.is_empty() {
        return Ok(Vec::new());
    }
    let steps: Vec<_> = rest.split(|byte| *byte == b'/').map(OsStr::from_bytes).collect();
    let is_normal = steps.iter().all(|step| !matches!(step.as_bytes(), b"" | b"." | b".."));
    if is_normal { Ok(steps) } else { Err(PathError::NotNormal) }
}

/// The requirement for a folder `above` levels over the one that must meet `guard`. Nobody else may
/// be able to rename or replace an ancestor's entries.
fn guard_at(guard: Guard, above: usize) -> Guard {
    if above > 0 && guard == Guard::Private { Guard::Unalterable } else { guard }
}

fn descend(folders: &[&OsStr], guard: Guard, last_level: usize) -> Result<OwnedFd, PathError> {
    let mut path = PathBuf::new();
    let mut enter = |parent: Option<&OwnedFd>, name: &OsStr, remaining: usize| {
        path.push(name);
        open_folder(parent, name, guard_at(guard, remaining)).map_err(|cause| PathError::At {
            levels_up: last_level + remaining,
            path: path.clone(),
            cause,
        })
    };
    let mut folder = enter(None, OsStr::new("/"), folders.len())?;
    for (name, remaining) in folders.iter().zip((0..folders.len()).rev()) {
        folder = enter(Some(&folder), name, remaining)?;
    }
    Ok(folder)
}

pub fn open_folder(parent: Option<&OwnedFd>, name: &OsStr, guard: Guard) -> Result<OwnedFd, Cause> {
    let parent = parent.map_or(AT_FDCWD, AsFd::as_fd);
    let flags = OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    let mut folder = openat(parent, name, flags, Mode::empty()).map_err(cause)?;
    require_type(&folder, SFlag::S_IFDIR)?;
    if guard == Guard::Private {
        // An ACL cannot be read through `O_PATH`.
        let owner = fstat(&folder).map_err(cause)?.st_uid;
        let reopened = openat(&folder, ".", OFlag::O_RDONLY | OFlag::O_CLOEXEC, Mode::empty());
        folder = reopened.map_err(|_| guard::why_closed(owner))?;
    }
    guard::check(folder.as_fd(), guard)?;
    Ok(folder)
}

fn require_type(opened: &OwnedFd, wanted: SFlag) -> Result<(), Cause> {
    match SFlag::from_bits_truncate(fstat(opened).map_err(cause)?.st_mode) & SFlag::S_IFMT {
        found if found == wanted => Ok(()),
        SFlag::S_IFLNK => Err(Cause::SymbolicLink),
        _ => Err(Cause::WrongType),
    }
}

fn cause(error: Errno) -> Cause {
    match error {
        Errno::ENOENT | Errno::ENOTDIR | Errno::ENAMETOOLONG => Cause::Missing,
        Errno::ELOOP => Cause::SymbolicLink,
        Errno::EISDIR => Cause::WrongType,
        _ => Cause::Unreadable,
    }
}
