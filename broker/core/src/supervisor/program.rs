//! `guichet-worker`, and what a broker behind its wall needs in order to start it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use guichet_policy::Place;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use sha2::{Digest, Sha256};

use crate::StartError;
use crate::diagnostics::{self, Activity};

pub const WORKER: &str = "guichet-worker";
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";
/// What the worker links and the broker may not.
const MATH_LIBRARY: &str = "libm.so.6";

/// It is run by this descriptor, so an upgrade cannot put another version in its place.
pub fn open_worker() -> Result<File, StartError> {
    let opened = std::env::current_exe().and_then(|own| File::open(own.with_file_name(WORKER)));
    opened.map_err(|error| {
        diagnostics::failed(Activity::OpenWorker, &error);
        let kind = error.kind();
        format!("`{WORKER}` must lie beside `guichet`, and cannot be opened there ({kind}); install both").into()
    })
}

pub fn sha256(mut file: &File) -> Option<String> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 65_536]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(guichet_protocol::hex(&hash.finalize())),
            read => hash.update(&buffer[..read]),
        }
    }
}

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
            // Ours may come from LD_LIBRARY_PATH, and a worker has no environment.
            wanted.extend(path.file_name().and_then(|name| beside_libc(name.as_ref())));
        }
    }
    let opened = |(place, path): (Place, PathBuf)| {
        Some((place, open(&path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok()?))
    };
    let worker = worker.try_clone().map(|worker| (Place::OwnProgram, worker.into()));
    wanted.into_iter().filter_map(opened).chain(worker).collect()
}
