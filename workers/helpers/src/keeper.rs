//! The keeper: starts the browser on a debugging pipe, and stays until it has gone.
//!
//! A port could be reached by every account on the machine. The keeper's socket is
//! its own user's alone.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use guichet_sandbox::{confine, os};
use guichet_text::words::inert;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, posix_spawn};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, mkdtemp, pipe2, setsid};
use serde::{Deserialize, Serialize};

use crate::error::{Result, SetupError, refuse};
use crate::jail;
use crate::relay::Relay;

pub const ARGUMENT: &str = "__keeper";
/// In memory, since what the browser shares between its processes includes pages.
const SCRATCH: &str = "/dev/shm/guichet-XXXXXX";
const MAX_COMPLAINT_BYTES: u64 = 65_536;

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    /// Our folder in the vault.
    pub root: PathBuf,
    pub profile_dir: PathBuf,
    pub socket: PathBuf,
    pub is_headless: bool,
    pub is_jailed: bool,
}

/// Never returns in a process that was started as the keeper. It reports once, on stdout.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != ARGUMENT) {
        return;
    }
    let launch =
        arguments.next().and_then(|launch| serde_json::from_slice(launch.as_encoded_bytes()).ok());
    if let Some(Err(refusal)) = launch.as_ref().map(keep) {
        report(Err(refusal));
    }
    os::exit_now(0)
}

fn report(started: Result<()>) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(started));
}

fn keep(launch: &Launch) -> Result<()> {
    os::inherit_descriptors(0)?;
    os::reset_signals()?;
    confine::hide_memory()?;
    setsid()?;
    nix::sys::prctl::set_name(c"guichet-keeper")?;
    // The browser's crash handler leaves its parent, and must be waited for too.
    nix::sys::prctl::set_child_subreaper(true)?;

    // Nobody answered on it, so it is what a killed keeper left.
    if launch.socket.symlink_metadata().is_ok_and(|found| found.file_type().is_socket()) {
        fs::remove_file(&launch.socket)?;
    }
    let listener = UnixListener::bind(&launch.socket)?;
    let kept = mkdtemp(SCRATCH).map_err(SetupError::from).and_then(|scratch| {
        let kept = run_browser(launch, &scratch, &listener);
        while nix::sys::wait::wait().is_ok() {}
        let _ = fs::remove_dir_all(scratch);
        kept
    });
    let _ = fs::remove_file(&launch.socket);
    kept
}

fn run_browser(launch: &Launch, scratch: &Path, listener: &UnixListener) -> Result<()> {
    let (their_input, commands) = pipe2(OFlag::O_CLOEXEC)?;
    let (messages, their_output) = pipe2(OFlag::O_CLOEXEC)?;
    let (complaints, their_errors) = pipe2(OFlag::O_CLOEXEC)?;
    let browser = spawn(launch, scratch, [their_errors, their_input, their_output])?;
    let mut relay = Relay::new(commands.into(), messages.into());
    let mut complaints = File::from(complaints);
    if !relay.browser_answers() {
        let _ = kill(browser, Signal::SIGKILL);
        fcntl(&complaints, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let mut said = Vec::new();
        let _ = complaints.take(MAX_COMPLAINT_BYTES).read_to_end(&mut said);
        return Err(diagnose(&String::from_utf8_lossy(&said), launch.is_jailed));
    }
    report(Ok(()));
    // From here on they may quote pages, so they go nowhere.
    std::thread::spawn(move || std::io::copy(&mut complaints, &mut std::io::sink()));
    relay.serve(listener);
    Ok(())
}

/// The browser wants its debugging pipe as descriptors 3 and 4.
fn spawn(launch: &Launch, scratch: &Path, from_two_upwards: [OwnedFd; 3]) -> Result<Pid> {
    let mut actions = PosixSpawnFileActions::init()?;
    actions.add_open(1, "/dev/null", OFlag::O_WRONLY, nix::sys::stat::Mode::empty())?;
    // By way of higher numbers, since one may sit where another is to go.
    let high = from_two_upwards
        .iter()
        .map(|end| fcntl(end, FcntlArg::F_DUPFD_CLOEXEC(10)))
        .collect::<nix::Result<Vec<_>>>()?;
    for (source, target) in high.iter().zip(2..) {
        actions.add_dup2(source.as_raw_fd(), target)?;
    }
    let words = [
        "guichet-setup".into(),
        jail::ARGUMENT.into(),
        serde_json::json!(launch).to_string().into(),
        scratch.as_os_str().to_owned(),
    ];
    let variables = std::env::vars_os().map(|(name, value)| [name, value].join("=".as_ref()));
    let in_c = |word: std::ffi::OsString| CString::new(word.into_vec()).unwrap_or_default();
    let spawned = posix_spawn(
        "/proc/self/exe",
        &actions,
        &PosixSpawnAttr::init()?,
        &words.map(in_c),
        &Vec::from_iter(variables.map(in_c)),
    );
    high.into_iter().try_for_each(nix::unistd::close)?;
    Ok(spawned?)
}

fn diagnose(said: &str, is_jailed: bool) -> SetupError {
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    if mentions(&[jail::NO_LANDLOCK]) {
        refuse(
            "jail_impossible",
            "This kernel has no Landlock, which the server needs too. Use Linux 5.13 or later with `landlock` in its `lsm=` boot parameter.",
        )
    } else if mentions(&["No usable sandbox", "setuid sandbox", "SUID sandbox"]) {
        let cause = "The browser cannot use user namespaces here, so its own sandbox needs a set-uid helper";
        match is_jailed {
            true => refuse(
                "jail_impossible",
                format!(
                    "{cause}, which cannot work inside the jail. Allow it user namespaces, or add --no-jail."
                ),
            ),
            false => refuse(
                "browser_failed",
                format!("{cause}, which is missing. On Debian, install chromium-sandbox."),
            ),
        }
    } else if mentions(&["SingletonLock", "appears to be in use", "existing browser session"]) {
        refuse(
            "profile_locked",
            "Another browser holds the profile. Close it; if it ran on another machine, remove the `Singleton*` links from the profile's folder.",
        )
    } else if mentions(&["Missing X server", "platform failed to initialize"]) {
        refuse(
            "no_display",
            "The browser could not open the display. Let this user reach it, or add --headless.",
        )
    } else {
        let last: Vec<_> = said.lines().rev().take(3).map(inert).collect();
        let hint =
            if is_jailed { " In the jail, it must be installed beneath /usr or /opt." } else { "" };
        refuse(
            "browser_failed",
            format!("The browser did not start.{hint} Its last words: {}", last.join(" | ")),
        )
    }
}
