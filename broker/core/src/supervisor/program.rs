//! The two executables: where they are, and their hashes.

use std::fs::File;
use std::io::Read;

use sha2::{Digest, Sha256};

use crate::StartError;
use crate::diagnostics::{self, Activity};

pub const WORKER: &str = "guichet-worker";
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// Workers are run from this descriptor, so an upgrade cannot swap in another version.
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
