//! The files that a broker needs in order to start workers from inside its sandbox.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use guichet_policy::Place;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

/// The worker links this library, but the broker might not.
const MATH_LIBRARY: &str = "libm.so.6";

/// The worker has the same loader and C library as this process.
pub fn places(worker: &File) -> Vec<(Place, OwnedFd)> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let mapped: BTreeSet<_> =
        maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..]))).collect();
    let is_named = |path: &Path, start| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
    };
    let libc = mapped.iter().find(|path| is_named(path, "libc.") || is_named(path, "libc-"));
    let beside_libc = |name: &Path| libc.map(|libc| (Place::Libraries, libc.with_file_name(name)));

    let mut wanted: Vec<(Place, PathBuf)> = vec![
        (Place::Libraries, "/etc/ld.so.cache".into()),
        (Place::NullDevice, "/dev/null".into()),
    ];
    wanted.extend(beside_libc(MATH_LIBRARY.as_ref()));
    for path in &mapped {
        if is_named(path, "ld-") {
            wanted.push((Place::OwnProgram, path.into()));
        } else if is_named(path, "lib") {
            wanted.push((Place::Libraries, path.into()));
            // Our copy may come from LD_LIBRARY_PATH, which a worker does not inherit.
            wanted.extend(path.file_name().and_then(|name| beside_libc(name.as_ref())));
        }
    }
    let opened = |(place, path): (Place, PathBuf)| {
        Some((place, open(&path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok()?))
    };
    let worker = worker.try_clone().map(|worker| (Place::OwnProgram, worker.into()));
    wanted.into_iter().filter_map(opened).chain(worker).collect()
}
