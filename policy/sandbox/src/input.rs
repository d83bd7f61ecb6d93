//! Reads one file into memory, with every check made on its descriptor.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use cap_std::fs::{Dir, File, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use guichet_protocol::{Cause, Digest, FileName, Guard};
use nix::libc;
use sha2::{Digest as _, Sha256};

use crate::guard;

pub struct Input {
    /// The whole file, or only its beginning if it is oversized.
    pub bytes: Vec<u8>,
    pub oversized: bool,
}

/// An input that a worker has read, and whose digest identifies it in the ledger.
pub trait Digested {
    fn digest(&self) -> Digest;
}

impl Digested for Input {
    /// The hash that `sha256sum` gives. For an oversized file, it covers the sample and a marker,
    /// so that it differs from the hash of a file that holds only the sample.
    fn digest(&self) -> Digest {
        let mark = if self.oversized { "oversized" } else { "" };
        Digest { sha256: Sha256::new_with_prefix(&self.bytes).chain_update(mark).finalize().into() }
    }
}

/// Enough of an oversized file to tell what kind it is.
const SAMPLE_BYTES: usize = 1024;

pub fn read(directories: &[Dir], file: &FileName, limit: usize) -> Result<Input, Cause> {
    with_open(directories, file, |opened, metadata| {
        let size = usize::try_from(metadata.len()).ok().filter(|size| *size <= limit);
        let wanted = size.unwrap_or(SAMPLE_BYTES);
        // Asking for one more byte detects a file that is longer than its stated size.
        let asked = wanted + usize::from(size.is_some());
        let mut bytes = Vec::with_capacity(asked);
        let read = opened.as_ref().take(asked as u64).read_to_end(&mut bytes).map_err(cause)?;
        (read == wanted).then_some(Input { bytes, oversized: size.is_none() }).ok_or(Cause::Changed)
    })
}

/// Runs `read` on the file. Fails unless the file passes its checks and stays unchanged meanwhile.
pub fn with_open<T>(
    directories: &[Dir],
    file: &FileName,
    read: impl FnOnce(&Rc<File>, &Metadata) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let handed = directories.get(usize::from(file.directory)).ok_or(Cause::Missing)?;
    let path = Path::new(OsStr::from_bytes(&file.name));
    let name = path.file_name().ok_or(Cause::WrongType)?;
    let below = descend(handed, path)?;
    let directory = below.as_ref().unwrap_or(handed);

    // Checks the type first, since merely opening a device can have side effects.
    let named = directory.symlink_metadata(name).map_err(cause)?;
    if named.is_symlink() {
        return Err(Cause::SymbolicLink);
    }
    if !named.is_file() {
        return Err(Cause::WrongType);
    }
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY);
    let opened = directory.open_with(name, &options).map_err(|error| match cause(error) {
        Cause::Unreadable if file.guard == Guard::Private => guard::why_closed(named.uid()),
        cause => cause,
    })?;

    let (before, opened) = (opened.metadata().map_err(cause)?, Rc::new(opened));
    if state(&before) != state(&named) {
        return Err(Cause::Changed);
    }
    guard::check(opened.as_fd(), file.guard)?;
    let made = read(&opened, &before)?;

    let below = descend(handed, path).map_err(|_| Cause::Changed)?;
    let after = [opened.metadata(), below.as_ref().unwrap_or(handed).symlink_metadata(name)];
    let unchanged =
        |now: &io::Result<Metadata>| now.as_ref().is_ok_and(|now| state(now) == state(&before));
    after.iter().all(unchanged).then_some(made).ok_or(Cause::Changed)
}

/// The folder that holds `path`, or `None` if that is `handed` itself. cap-std would follow a link
/// that stays beneath `handed`, so each component is checked not to be a link.
fn descend(handed: &Dir, path: &Path) -> Result<Option<Dir>, Cause> {
    let mut below: Option<Dir> = None;
    for step in path.parent().into_iter().flatten() {
        let parent = below.as_ref().unwrap_or(handed);
        let named = parent.symlink_metadata(step).map_err(cause)?;
        if !named.is_dir() {
            return Err(Cause::WrongType);
        }
        let folder = parent.open_dir(step).map_err(cause)?;
        let opened = folder.dir_metadata().map_err(cause)?;
        if (opened.dev(), opened.ino()) != (named.dev(), named.ino()) {
            return Err(Cause::Changed);
        }
        below = Some(folder);
    }
    Ok(below)
}

/// The file's identity, and all the metadata that a write or a `chmod` would change.
fn state(file: &Metadata) -> impl Eq + use<> {
    let times = (file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec());
    (file.dev(), file.ino(), file.mode(), file.len(), times)
}

fn cause(error: io::Error) -> Cause {
    match error.kind() {
        io::ErrorKind::NotFound => Cause::Missing,
        _ => Cause::Unreadable,
    }
}
