//! Hands a folder of evidence to the account. The operator's side reads it, and sends each file as
//! a line of JSON followed by its bytes. The account is never given a path to open.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use guichet_core::StartError;
use guichet_sandbox::{os, paths};
use serde::{Deserialize, Serialize};

use crate::Status;
use crate::terminal::{Progress, counted, shown};

const MAX_FILES: usize = 100_000;
const MAX_TOTAL_BYTES: u64 = 64 << 30;
const MAX_LINE_BYTES: u64 = 32_768;
const LIMITS: &str = "a folder may have 100,000 files, and 64 GiB in all";

#[derive(Serialize, Deserialize)]
enum Item {
    File {
        path: PathBuf,
        bytes: u64,
        modified: SystemTime,
    },
    /// Without it, a transfer that was cut off would pass for a smaller folder.
    End,
}

/// `command` runs this again as the account, which stores the folder at `target`.
pub fn run(command: &str, folder: &Path, target: &Path) -> Result<Status, String> {
    let not_selected = |error| format!("nothing was selected: {error}");
    if super::is_account() && folder == Path::new("-") {
        let files = receive(io::stdin().lock(), target).map_err(not_selected)?;
        say!(
            "Selected {}. Reconnect the server in the host; your own copy is untouched, and an \
             agent can read it.",
            counted(files, "file")
        );
        return Ok(Status::Yes);
    }
    let mut files = Vec::new();
    list(folder, Path::new(""), &mut files).map_err(not_selected)?;
    let sent = super::feed(command, Stdio::inherit(), |input| send(folder, &files, input));
    Ok(sent.map_err(|error| format!("nothing was selected: {error}"))?.0)
}

fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", shown(path)))
}

fn list(top: &Path, below: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let folder = top.join(below);
    for entry in fs::read_dir(&folder).map_err(at(&folder))? {
        let entry = entry.map_err(at(&folder))?;
        let (path, kind) = (below.join(entry.file_name()), entry.file_type()?);
        let problem = if kind.is_dir() {
            list(top, &path, files)?;
            continue;
        } else if !kind.is_file() {
            "it is a link or a special file; put a copy in its place"
        } else if path.to_str().is_none() {
            "its name is not UTF-8; rename it"
        } else if files.len() == MAX_FILES {
            LIMITS
        } else {
            files.push(path);
            continue;
        };
        return Err(at(&entry.path())(io::Error::other(problem)));
    }
    Ok(())
}

fn send(folder: &Path, files: &[PathBuf], output: impl Write) -> io::Result<()> {
    let (mut output, progress) = (BufWriter::new(output), Progress::new(files.len()));
    let mut sent = 0;
    for (done, path) in files.iter().enumerate() {
        let whole = folder.join(path);
        let file = File::open(&whole).map_err(at(&whole))?;
        let (bytes, modified) = (file.metadata()?.len(), file.metadata()?.modified()?);
        writeln!(
            output,
            "{}",
            serde_json::to_string(&Item::File { path: path.clone(), bytes, modified })?
        )?;
        copy_exactly(file, bytes, &mut output).map_err(at(&whole))?;
        sent += bytes;
        // A pipe holds less, so by now sudo has had its password.
        if sent > 16 << 20 {
            progress.show(done);
        }
    }
    progress.hide();
    writeln!(output, "{}", serde_json::to_string(&Item::End)?)?;
    output.flush()
}

fn copy_exactly(input: impl Read, bytes: u64, output: &mut impl Write) -> io::Result<()> {
    let is_whole = io::copy(&mut input.take(bytes), output)? == bytes;
    is_whole.then_some(()).ok_or_else(|| io::Error::other("the transfer was cut short"))
}

/// The old folder stays until the new one is whole on disk. Returns the number of files.
fn receive(input: impl BufRead, target: &Path) -> io::Result<usize> {
    let parent = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let parent = paths::private_folder_or_new(parent)
        .map_err(|error| io::Error::other(StartError::in_file("select")(error).to_string()))?;
    os::flock(parent.as_fd(), nix::libc::LOCK_EX)?;
    let [incoming, outgoing] = ["incoming", "outgoing"].map(|it| target.with_added_extension(it));
    let clear = || [&incoming, &outgoing].map(fs::remove_dir_all);
    let _ = clear();
    let stored = unpack(input, &incoming).and_then(|files| {
        nix::unistd::syncfs(&parent)?;
        if target.try_exists()? {
            fs::rename(target, &outgoing)?;
        }
        fs::rename(&incoming, target)?;
        nix::unistd::fsync(&parent)?;
        Ok(files)
    });
    // If the last rename failed, the old folder is all that there is.
    let _ =
        if stored.is_ok() { fs::remove_dir_all(&outgoing) } else { fs::remove_dir_all(&incoming) };
    stored
}

fn unpack(mut input: impl BufRead, folder: &Path) -> io::Result<usize> {
    let (mut files, mut room) = (0, MAX_TOTAL_BYTES);
    loop {
        let mut line = Vec::new();
        input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
        let item = serde_json::from_slice(&line);
        let item =
            item.map_err(|_| io::Error::other("the transfer was cut short, or is not a folder"))?;
        let Item::File { path, bytes, modified } = item else {
            return if files > 0 {
                Ok(files)
            } else {
                Err(io::Error::other("the folder is empty"))
            };
        };
        if !path.components().all(|step| matches!(step, Component::Normal(_))) {
            return Err(io::Error::other("a name leads out of the folder"));
        }
        files += 1;
        let left = room.checked_sub(bytes).filter(|_| files <= MAX_FILES);
        room = left.ok_or_else(|| io::Error::other(LIMITS))?;
        let path = folder.join(path);
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(folder))?;
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        copy_exactly(input.by_ref(), bytes, &mut file)?;
        // A check may ask how old a file is.
        file.set_modified(modified)?;
    }
}
