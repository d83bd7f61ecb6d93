//! A private temporary folder, for the commands that make their own material.

use std::path::{Path, PathBuf};

use guichet_sandbox::confine::{self, NOBODY};
use nix::unistd::{self, Gid, Uid};

use guichet_sandbox::paths;

/// Removed, with all that it holds, when dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    /// The folder passes the server's checks. `$TMPDIR` may not, so `/tmp` is next.
    pub fn new() -> Result<Self, String> {
        let make = |parent: PathBuf| {
            let this =
                Self(unistd::mkdtemp(&parent.canonicalize().ok()?.join("guichet-XXXXXX")).ok()?);
            paths::private_folder(&this.0).is_ok().then_some(this)
        };
        // Root's own may be closed to the user as whom its servers run.
        let own = (!unistd::geteuid().is_root()).then(std::env::temp_dir);
        let made = own.into_iter().chain(["/tmp".into(), "/dev/shm".into()]).find_map(make);
        made.ok_or(
            "cannot make a private temporary folder; set TMPDIR to a folder of your own".into(),
        )
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// Root is no fair stand-in for a user, and the server refuses it.
pub fn leave_root() -> Result<(), String> {
    if !unistd::geteuid().is_root() {
        return Ok(());
    }
    confine::become_user(Uid::from_raw(NOBODY), Gid::from_raw(NOBODY)).map_err(|error| {
        format!("cannot give up root ({}); run this as an ordinary user", error.desc())
    })
}
