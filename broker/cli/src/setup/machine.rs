//! What this machine has.

use std::io::Read;
use std::path::{Path, PathBuf};

use guichet_vault::desktop::find_program;

use guichet_helpers::error::{Result, refuse};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Chromium,
    Chrome,
    Brave,
}

pub fn package_manager() -> Option<&'static str> {
    ["apt", "dnf", "pacman", "zypper"].into_iter().find(|name| find_program(&[name]).is_some())
}

fn install(package: &str) -> String {
    match package_manager() {
        Some("pacman") => format!("Install it with `sudo pacman -S {package}`."),
        Some(manager) => format!("Install it with `sudo {manager} install {package}`."),
        None => format!("Install the package `{package}`."),
    }
}

pub fn gocryptfs() -> Result<PathBuf> {
    find_program(&["gocryptfs"]).ok_or_else(|| {
        refuse("mechanism_missing", format!("gocryptfs is not installed. {}", install("gocryptfs")))
    })
}

/// The program that unmounts, if FUSE can be used at all.
pub fn fuse() -> Result<PathBuf> {
    if let Err(error) = std::fs::OpenOptions::new().read(true).write(true).open("/dev/fuse") {
        let remedy = "Run `sudo modprobe fuse`, and see that /dev/fuse has mode 666; a container must be given that device.";
        return Err(refuse(
            "fuse_missing",
            format!("FUSE cannot be used here (/dev/fuse: {}). {remedy}", error.kind()),
        ));
    }
    find_program(&["fusermount3", "fusermount"]).ok_or_else(|| {
        refuse("fuse_missing", format!("fusermount3 is not installed. {}", install("fuse3")))
    })
}

pub fn browser(family: &str) -> Result<PathBuf> {
    let (names, remedy): (&[_], _) = match family {
        "chrome" => {
            (&["google-chrome", "google-chrome-stable"], "Install Google Chrome's package.".into())
        }
        "brave" => (&["brave-browser", "brave"], "Install Brave's package.".into()),
        _ => (&["chromium", "chromium-browser"], install("chromium")),
    };
    find_program(names).ok_or_else(|| {
        refuse("browser_missing", format!("There is no `{}` on the PATH. {remedy}", names[0]))
    })
}

/// The first that is installed, a snap last.
pub fn default_family() -> String {
    let installed = ["chromium", "chrome", "brave"]
        .into_iter()
        .filter_map(|family| Some((family, browser(family).ok()?)));
    installed
        .min_by_key(|(_, program)| is_snap(program))
        .map_or("chromium", |(family, _)| family)
        .into()
}

/// Ubuntu's `chromium-browser` is a script that starts the snap.
pub fn is_snap(program: &Path) -> bool {
    let mut head = Vec::new();
    let _ = std::fs::File::open(program).and_then(|file| file.take(16_384).read_to_end(&mut head));
    let is_wrapper =
        head.starts_with(b"#!") && String::from_utf8_lossy(&head).contains("/snap/bin/");
    is_wrapper
        || program.starts_with("/snap")
        || program.canonicalize().is_ok_and(|real| real.ends_with("snap"))
}

/// This user's processes, each with its command line as words ended by spaces.
pub fn own_processes() -> impl Iterator<Item = (i32, String)> {
    use std::os::unix::fs::MetadataExt;
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        (entry.metadata().ok()?.uid() == nix::unistd::geteuid().as_raw()).then_some(())?;
        let line = std::fs::read(entry.path().join("cmdline")).ok()?;
        Some((pid, String::from_utf8_lossy(&line).replace('\0', " ") + " "))
    })
}
