//! The gocryptfs volume in which everything is kept. The server never mounts it.
//!
//! It is opened for each access and checked on that descriptor. Nothing is held in
//! between, so the operator can always unmount it.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use guichet_core::journal::Lock;
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::paths;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{Mode, fchmod, fstat, fstatat, mkdirat};
use nix::unistd::{UnlinkatFlags, User, geteuid, unlinkat};
use serde::Serialize;

use crate::error::{BrowserError, Code, Result};
use crate::mounts::MountTable;
use crate::profile::Profile;

/// Our folder in the vault.
pub const ROOT: &str = "guichet";
const RUN: &str = "run";
const LOCK: &str = "lock";

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Mounted,
    Closed,
    NeverInitialized,
    ClosedOrAbsent,
    NotGocryptfs,
    Unreadable,
}

impl From<State> for BrowserError {
    fn from(state: State) -> Self {
        Self::from(match state {
            State::Mounted => Code::ProjectRootMissing,
            State::Closed => Code::EncryptedDirClosed,
            State::NeverInitialized | State::ClosedOrAbsent => Code::EncryptedDirUndetermined,
            State::NotGocryptfs => Code::MountNotGocryptfs,
            State::Unreadable => Code::MountUnreadable,
        })
    }
}

pub struct Vault {
    /// With its links resolved.
    pub point: PathBuf,
    mounts: MountTable,
}

impl Vault {
    pub fn at(secrets_dir: &Path) -> Self {
        Self { point: paths::resolved(secrets_dir), mounts: MountTable::open() }
    }

    /// Whether anything is mounted there, even a dead mount.
    pub fn is_occupied(&self) -> bool {
        self.mounts.at(&self.point) != Ok(None)
    }

    /// Whether a gocryptfs of this user's is mounted there, whether or not it can be opened.
    pub fn is_in_mount_table(&self) -> bool {
        self.mounts
            .at(&self.point)
            .is_ok_and(|mount| mount.is_some_and(|it| it.is_private_gocryptfs))
    }

    /// A rule on the parent folder survives a remount, but lets the server write anywhere in that
    /// folder. It must therefore never cover the profile or the home folder.
    pub fn parent_is_too_wide(&self, profile_path: &Path) -> bool {
        let account = User::from_uid(geteuid()).ok().flatten();
        let homes = std::env::home_dir().into_iter().chain(account.map(|account| account.dir));
        let mut protected = homes.chain([profile_path.to_owned()]);
        self.point
            .parent()
            .is_none_or(|parent| protected.any(|path| paths::resolved(&path).starts_with(parent)))
    }

    /// For a rule on the vault alone. A rule on an unmounted mount point would allow unencrypted
    /// writes there.
    pub fn mounted_folder(&self) -> Option<OwnedFd> {
        self.mounted(None).ok().map(|folder| folder.descriptor)
    }

    /// Whether the broker's sandbox blocks the vault, as it does when a remount has ended its rule.
    pub fn is_denied(&self) -> bool {
        let attempts = [
            (self.point.clone(), OFlag::O_RDONLY),
            (self.point.join(ROOT).join(RUN).join(LOCK), OFlag::O_WRONLY),
        ];
        attempts.into_iter().any(|(path, access)| {
            let flags = access | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
            openat(AT_FDCWD, &path, flags, Mode::empty()).err() == Some(nix::Error::EACCES)
        })
    }

    /// The parent folder should hold nothing else, since the broker's sandbox allows all of it.
    pub fn is_alone(&self, profile: &Profile) -> bool {
        let siblings = self.point.parent().and_then(|parent| parent.read_dir().ok());
        let is_ours =
            |path: PathBuf| path == self.point || Some(&path) == profile.secrets_crypt_dir.as_ref();
        siblings.is_some_and(|siblings| siblings.flatten().all(|entry| is_ours(entry.path())))
    }

    pub fn state(&self, profile: &Profile) -> State {
        self.mounted(profile.secrets_crypt_dir.as_deref()).err().unwrap_or(State::Mounted)
    }

    fn mounted(&self, crypt_dir: Option<&Path>) -> std::result::Result<Folder, State> {
        // The broker's sandbox allows only the `*at` syscalls, which musl does not use by default.
        let open =
            |path: &Path, flags| openat(AT_FDCWD, path, flags | OFlag::O_CLOEXEC, Mode::empty());
        let absent = || match crypt_dir {
            None => State::ClosedOrAbsent,
            Some(folder) if open(&folder.join("gocryptfs.conf"), OFlag::O_PATH).is_ok() => {
                State::Closed
            }
            Some(_) => State::NeverInitialized,
        };
        let mount =
            self.mounts.at(&self.point).map_err(|_| State::Unreadable)?.ok_or_else(absent)?;
        if !mount.is_private_gocryptfs {
            return Err(State::NotGocryptfs);
        }
        // Opening it for real also shows a mount whose gocryptfs has died.
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW;
        let descriptor = open(&self.point, flags).map_err(|_| absent())?;
        nix::sys::statvfs::fstatvfs(&descriptor).map_err(|_| absent())?;
        let above = fstatat(&descriptor, "..", AtFlags::empty()).map_err(|_| absent())?;
        let is_that_mount = fstat(&descriptor).map_err(|_| absent())?.st_dev == mount.device
            && above.st_dev != mount.device;
        if is_that_mount {
            Ok(Folder { descriptor, device: mount.device })
        } else {
            Err(State::NotGocryptfs)
        }
    }

    /// Opens our folder in the vault. Only `guichet-setup` creates it.
    pub fn open(&self, profile: &Profile) -> Result<Folder> {
        self.mounted(profile.secrets_crypt_dir.as_deref())?
            .existing(ROOT)?
            .ok_or_else(|| State::Mounted.into())
    }

    pub fn open_or_make(&self, profile: &Profile) -> Result<Folder> {
        self.mounted(profile.secrets_crypt_dir.as_deref())?.folder(ROOT)
    }
}

/// A private folder on the vault's own device. Every name is a single component, never a path.
pub struct Folder {
    descriptor: OwnedFd,
    device: u64,
}

fn refused(cause: Cause, is_folder: bool) -> BrowserError {
    let reason = match cause {
        Cause::SymbolicLink => "symlink",
        Cause::ForeignOwner => "bad_owner",
        Cause::OpenToOthers | Cause::Acl if is_folder => "dir_not_private",
        Cause::OpenToOthers | Cause::Acl => "bad_mode",
        Cause::WrongType | Cause::HardLinks => "not_regular_file",
        _ => return Code::JournalUnavailable.into(),
    };
    Code::VolumePathRefused.with("mount_reason", reason)
}

fn unwritable<E>(_: E) -> BrowserError {
    Code::JournalUnavailable.into()
}

fn step(name: &str) -> Result<&str> {
    let is_step = !["", ".", ".."].contains(&name) && !name.contains('/');
    if is_step {
        Ok(name)
    } else {
        Err(Code::VolumePathRefused.with("mount_reason", "path_outside_volume"))
    }
}

impl From<Folder> for OwnedFd {
    fn from(folder: Folder) -> Self {
        folder.descriptor
    }
}

impl Folder {
    pub fn existing(&self, name: &str) -> Result<Option<Self>> {
        let descriptor = match paths::open_folder(
            Some(&self.descriptor),
            step(name)?.as_ref(),
            Guard::Private,
        ) {
            Err(Cause::Missing) => return Ok(None),
            opened => opened.map_err(|cause| refused(cause, true))?,
        };
        if fstat(&descriptor).map_err(unwritable)?.st_dev != self.device {
            return Err(Code::VolumePathRefused.with("mount_reason", "path_outside_volume"));
        }
        Ok(Some(Self { descriptor, device: self.device }))
    }

    /// Made if it does not exist.
    pub fn folder(&self, name: &str) -> Result<Self> {
        if let Some(folder) = self.existing(name)? {
            return Ok(folder);
        }
        let _ = mkdirat(&self.descriptor, name, Mode::S_IRWXU);
        self.existing(name)?.ok_or_else(|| unwritable(()))
    }

    pub fn file(&self, name: &str, flags: OFlag) -> Result<File> {
        let opened =
            paths::open_file(&self.descriptor, step(name)?.as_bytes(), flags, Guard::Private);
        opened.map_err(|cause| refused(cause, false))
    }

    pub fn read(&self, name: &str, max_bytes: usize) -> std::result::Result<Vec<u8>, Cause> {
        let name = step(name).map_err(|_| Cause::Missing)?;
        paths::read_in(&self.descriptor, name.as_bytes(), Guard::Private, max_bytes)
    }

    /// Overwrites nothing.
    pub fn create(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut file = self.file(name, OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL)?;
        file.write_all(bytes).and_then(|()| file.sync_data()).map_err(unwritable)
    }

    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        paths::replace(self.descriptor.as_fd(), step(name)?.as_bytes(), bytes).map_err(unwritable)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        renameat(&self.descriptor, step(from)?, &self.descriptor, step(to)?).map_err(unwritable)
    }

    /// For a file that the browser wrote.
    pub fn make_private(&self, name: &str) -> Result<()> {
        let opened = paths::open_file(
            &self.descriptor,
            step(name)?.as_bytes(),
            OFlag::O_RDONLY,
            Guard::SingleName,
        );
        fchmod(opened.map_err(|cause| refused(cause, false))?, Mode::S_IRUSR | Mode::S_IWUSR)
            .map_err(unwritable)
    }

    /// A file, or an empty folder. Returns whether it was there.
    pub fn remove(&self, name: &str) -> bool {
        let remove =
            |how| step(name).is_ok_and(|name| unlinkat(&self.descriptor, name, how).is_ok());
        remove(UnlinkatFlags::NoRemoveDir) || remove(UnlinkatFlags::RemoveDir)
    }

    /// The names of the folder's entries, sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
        let listing = nix::dir::Dir::openat(&self.descriptor, ".", flags, Mode::empty())
            .map_err(unwritable)?;
        let names =
            listing.into_iter().map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<nix::Result<Vec<_>>>().map_err(unwritable)?;
        names.retain(|name| step(name).is_ok());
        names.sort();
        Ok(names)
    }

    /// Runs `work` under a lock that excludes other servers that share the vault.
    pub async fn in_turn<T>(&self, work: impl AsyncFnOnce() -> Result<T>) -> Result<T> {
        let file = self.folder(RUN)?.file(LOCK, OFlag::O_RDWR | OFlag::O_CREAT)?;
        let _turn = Lock::take(&file, nix::libc::LOCK_EX).await.map_err(unwritable)?;
        work().await
    }
}

/// A file name made of a label or of a page's suggestion.
pub fn safe_name(wanted: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    let name: String = wanted.trim_start_matches('.').chars().map(safe).take(64).collect();
    if name.is_empty() { "unnamed".into() } else { name }
}
