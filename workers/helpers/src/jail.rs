//! The step between the keeper and the browser: it enters the jail, and becomes the browser.

use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use guichet_policy::{Grants, Place, PolicyName};
use guichet_sandbox::confine::Confinement;
use guichet_sandbox::os;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

use crate::keeper::Launch;

pub const ARGUMENT: &str = "__jail";
/// What it says on stderr if the kernel cannot jail it.
pub const NO_LANDLOCK: &str = "guichet: the jail could not be built";

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "--remote-debugging-pipe", "--no-first-run", "--no-default-browser-check",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    // The jail has no graphics device, no keyring, and none of /dev/shm but its own folder.
    "--disable-gpu", "--password-store=basic", "--disable-dev-shm-usage",
];

#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "PATH", "LANG", "LANGUAGE", "LC_ALL", "TZ", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY",
    "ALL_PROXY", "NO_PROXY",
];

/// Never returns in a process that was started for this.
pub fn enter_if_asked() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [first, launch, scratch] = arguments.as_slice() else { return };
    if first != ARGUMENT {
        return;
    }
    if let Ok(launch) = serde_json::from_slice::<Launch>(launch.as_encoded_bytes()) {
        let mut browser = command(&launch, Path::new(scratch));
        if launch.is_jailed && enter(&launch, Path::new(scratch)).is_none() {
            eprintln!("{NO_LANDLOCK}");
        } else {
            eprintln!("{}", browser.exec());
        }
    }
    os::exit_now(1)
}

fn display_key() -> Option<PathBuf> {
    std::env::var_os("XAUTHORITY")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".Xauthority")))
}

fn command(launch: &Launch, scratch: &Path) -> Command {
    let mut browser = Command::new(&launch.program);
    browser
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    browser.envs(display_key().map(|key| ("XAUTHORITY", key)));
    // Its caches, certificates and crash reports are private too.
    browser.env("HOME", launch.root.join("browser-profile/home")).env("TMPDIR", scratch);
    browser.arg(format!("--user-data-dir={}", launch.profile_dir.display())).args(FLAGS);
    if launch.is_headless {
        browser.args(["--headless", "--window-size=1280,1000"]);
    }
    browser.arg("about:blank");
    browser
}

fn enter(launch: &Launch, scratch: &Path) -> Option<()> {
    let mut wanted = vec![
        (Place::BrowserProfile, launch.root.join("browser-profile")),
        (Place::Downloads, launch.root.join("downloads")),
        (Place::Scratch, scratch.into()),
    ];
    if !launch.is_headless {
        let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).unwrap_or_default();
        let wayland = std::env::var_os("WAYLAND_DISPLAY")
            .filter(|name| !name.is_empty())
            .map(|name| runtime.join(name));
        let files = display_key().into_iter().chain(wayland).filter(|path| !path.is_dir());
        wanted.extend(files.chain(["/tmp/.X11-unix".into()]).map(|path| (Place::Display, path)));
    }
    let opened = |(place, path): (Place, PathBuf)| {
        Some((place, open(&path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok()?))
    };
    let opened: Vec<_> = wanted.into_iter().filter_map(opened).collect();
    let places: Vec<_> =
        opened.iter().map(|(place, descriptor)| (*place, descriptor.as_fd())).collect();
    Confinement::begin(guichet_policy::embedded(PolicyName::Chromium), &Grants::default(), &places)
        .ok()?
        .seal()
        .ok()
}
