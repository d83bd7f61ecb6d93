//! Starts the browser toolset's helper.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};

use super::program;

/// Runs `guichet` again as a helper, with `channel` as its standard input. A helper is not
/// confined, so this works only before the broker's sandbox is applied.
pub fn start_helper(arguments: &[&OsStr], channel: OwnedFd) -> std::io::Result<()> {
    let mut helper = Command::new(program::OWN_EXECUTABLE);
    helper.args(arguments).stdin(channel).stdout(Stdio::null()).stderr(Stdio::null());
    helper.current_dir("/").spawn().map(drop)
}
