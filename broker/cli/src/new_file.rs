//! Writes private material to a file that the operator names.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// The file must not exist. Only its owner can read it, and none is left if the writing fails.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let created = File::options().write(true).create_new(true).mode(0o600).open(path);
    let mut file = created.map_err(|error| error.to_string())?;
    file.write_all(bytes).and_then(|()| file.sync_all()).map_err(|error| {
        let _ = fs::remove_file(path);
        error.to_string()
    })
}
