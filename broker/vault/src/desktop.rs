//! What the operator's session offers: a display, programs, and processes.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use nix::unistd::{User, geteuid};
use procfs_core::FromRead;
use procfs_core::process::Stat;

pub fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub fn window_program() -> Option<PathBuf> {
    find_program(&["kdialog", "zenity"]).filter(|_| has_display())
}

/// The first of `names` that is on the PATH. The current directory is never searched.
pub fn find_program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let folders: Vec<_> =
        std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    let candidates =
        names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    candidates.into_iter().find(|file| {
        file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    })
}

/// In clock ticks since boot. `None` once the process has ended.
pub fn process_start_time(pid: u32) -> Option<u64> {
    let status = Stat::from_file(format!("/proc/{pid}/stat")).ok()?;
    (status.state != 'Z').then_some(status.starttime)
}

/// The user's name, or the numeric id if the account has no name.
pub fn user_name() -> String {
    let account = User::from_uid(geteuid()).ok().flatten();
    account.map_or_else(|| geteuid().to_string(), |account| account.name)
}
