//! The journal: one hash-chained line for each start and each call.
//!
//! Servers that share a folder share one file and one chain. `docs/journal.md` gives the format.

pub mod line;
mod lock;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use guichet_protocol::{Cause, Guard, sha256_hex};
use guichet_sandbox::os;
use guichet_sandbox::paths::{self, PathError};
use nix::fcntl::OFlag;
use nix::libc;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::StartError;
use crate::diagnostics::{self, Activity};
use line::Link;
pub use lock::Lock;

pub const FILE_NAME: &str = "journal.jsonl";

/// How many bytes from the end are searched for the last whole line: on the first try, and at most.
pub const TAIL_BYTES: [u64; 2] = [16_384, 16 << 20];
/// Each line that waits for the lock keeps its call in memory.
const MAX_WAITING: usize = 32;

pub struct Journal {
    file: File,
    /// Read once, since the broker's sandbox does not allow `getpid`.
    pid: u32,
    last_line: RefCell<Option<LastLine>>,
    waiting: Semaphore,
}

/// The last line that this server wrote. If the file no longer has it, the file was truncated or
/// rewritten, which the hash chain alone would not show.
#[derive(Clone)]
pub struct LastLine {
    pub seq: u64,
    offset: u64,
    text: String,
}

impl LastLine {
    pub fn is_in(&self, file: &File) -> bool {
        let mut found = vec![0; self.text.len()];
        file.read_exact_at(&mut found, self.offset).is_ok() && found == self.text.as_bytes()
    }
}

/// Holds the file's lock, so no other server can write. Nothing may be awaited while it is held.
pub(crate) struct Turn<'a> {
    journal: &'a Journal,
    _lock: Lock<'a>,
}

impl Journal {
    /// The file `name`, in the folder that `--journal` gives.
    pub fn open(path: &Path, name: &str) -> Result<Self, StartError> {
        let at = |is_folder| move |error| StartError::Path { flag: "--journal", is_folder, error };
        let folder = paths::private_folder_or_new(path).map_err(at(true))?;
        let flags = OFlag::O_RDWR | OFlag::O_APPEND | OFlag::O_CREAT;
        let file = paths::open_file(&folder, name.as_bytes(), flags, Guard::Private)
            // Sync the folder too, so that a new file's directory entry survives a crash.
            .and_then(|file| {
                nix::unistd::fsync(&folder).map(|()| file).map_err(|_| Cause::Unreadable)
            })
            .map_err(|cause| at(false)(PathError::in_file(&path.join(name), cause)))?;
        Ok(Self::in_file(file, std::process::id()))
    }

    /// `file` is open for reading and appending, and `pid` is this process.
    pub fn in_file(file: File, pid: u32) -> Self {
        Self { file, pid, last_line: RefCell::default(), waiting: Semaphore::new(MAX_WAITING) }
    }

    /// The hash of the last line.
    pub fn head(&self) -> io::Result<String> {
        Ok(self.end_of_chain(TAIL_BYTES[1])?.1.prev)
    }

    /// `fields` is an object. Its line is on disk when this returns.
    pub async fn append(&self, fields: Value) -> io::Result<LastLine> {
        let appended = self.turn().await.and_then(|turn| turn.append(fields));
        appended.inspect_err(|error| diagnostics::failed(Activity::Journal, error))
    }

    pub(crate) async fn turn(&self) -> io::Result<Turn<'_>> {
        let _place = self.waiting.try_acquire().map_err(|_| io::ErrorKind::ResourceBusy)?;
        let turn = Turn { journal: self, _lock: Lock::take(&self.file, libc::LOCK_EX).await? };
        let is_cut_short =
            self.last_line.borrow().as_ref().is_some_and(|line| !line.is_in(&self.file));
        if is_cut_short { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(turn) }
    }

    /// Fails once the file has been deleted.
    fn size(&self) -> io::Result<u64> {
        let status = os::fstat(self.file.as_fd())?;
        if status.st_nlink == 0 {
            Err(io::ErrorKind::NotFound.into())
        } else {
            Ok(status.st_size.cast_unsigned())
        }
    }

    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let length = end.checked_sub(start).ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
        self.file.read_exact_at(&mut bytes, start).map(|()| bytes)
    }

    /// The text that ends a partial last line, if there is one, and the link for the next line.
    fn end_of_chain(&self, reach: u64) -> io::Result<(String, Link)> {
        let size = self.size()?;
        let start = size.saturating_sub(reach);
        let mut tail = self.read(start, size)?;
        let ending = if tail.last().is_some_and(|byte| *byte != b'\n') { "\n" } else { "" };
        tail.extend(ending.as_bytes());

        let (mut link, mut torn_bytes) = (None, 0);
        for text in tail.split_inclusive(|byte| *byte == b'\n').rev() {
            link = line::read(text).map(|last| last.next());
            if link.is_some() {
                break;
            }
            torn_bytes += text.len();
        }
        let mut link = link.or((start == 0).then(Link::first)).ok_or(io::ErrorKind::InvalidData)?;
        link.torn = (torn_bytes > 0).then(|| sha256_hex(&tail[tail.len() - torn_bytes..]));
        Ok((ending.into(), link))
    }
}

impl Turn<'_> {
    pub fn append(&self, mut fields: Value) -> io::Result<LastLine> {
        let (journal, [near, far]) = (self.journal, TAIL_BYTES);
        fields["pid"] = journal.pid.into();
        fields["policy"] = guichet_policy::SHA256.into();
        let offset = journal.size()?;
        let (mut text, link) = journal.end_of_chain(near).or_else(|_| journal.end_of_chain(far))?;
        text.push_str(&line::write(&link, fields));
        (&journal.file).write_all(text.as_bytes())?;
        journal.file.sync_data()?;
        let written = LastLine { seq: link.seq, offset, text };
        journal.last_line.replace(Some(written.clone()));
        Ok(written)
    }

    /// All that follows `offset`, unless the file is shorter than that or longer than `max_bytes`.
    pub fn read_from(&self, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
        match self.journal.size()? {
            size if size > max_bytes => Err(io::ErrorKind::FileTooLarge.into()),
            size => self.journal.read(offset, size),
        }
    }
}
