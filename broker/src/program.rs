//! The files that a broker behind its wall needs in order to start a worker.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use guichet_policy::Place;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

/// A worker is this same binary, so it needs the libraries that this process has mapped.
pub fn places() -> Vec<(Place, OwnedFd)> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let mapped: BTreeSet<_> =
        maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..]))).collect();
    let is_named = |path: &Path, start| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
    };
    let system = mapped
        .iter()
        .find(|path| is_named(path, "libc.") || is_named(path, "libc-"))
        .and_then(|libc| libc.parent());

    let mut wanted: Vec<(Place, PathBuf)> = vec![
        (Place::OwnProgram, "/proc/self/exe".into()),
        (Place::Libraries, "/etc/ld.so.cache".into()),
        (Place::NullDevice, "/dev/null".into()),
    ];
    for path in mapped {
        if is_named(path, "ld-") {
            wanted.push((Place::OwnProgram, path.into()));
        } else if is_named(path, "lib") {
            wanted.push((Place::Libraries, path.into()));
            // Ours may come from LD_LIBRARY_PATH, and a worker has no environment.
            wanted.extend(
                system
                    .zip(path.file_name())
                    .map(|(folder, name)| (Place::Libraries, folder.join(name))),
            );
        }
    }
    let opened = |(place, path): (Place, PathBuf)| {
        Some((place, open(&path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok()?))
    };
    wanted.into_iter().filter_map(opened).collect()
}
