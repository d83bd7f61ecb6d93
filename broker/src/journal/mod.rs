//! The journal: one hash-chained line for each start and each call.
//!
//! Servers that share a folder share one file and one chain. `docs/journal.md`
//! gives the format.

mod line;
mod lock;
pub mod verify;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use guichet_policy::{Grants, os, sha256_hex};
use guichet_protocol::{Cause, Guard};
use nix::fcntl::OFlag;
use nix::libc;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::paths::{self, PathFault};
use crate::remedy::Unusable;
use line::Link;
pub use lock::Lock;

pub const FILE_NAME: &str = "journal.jsonl";

/// How far from the end the last whole line is looked for: at first, and at most.
const TAIL_BYTES: [u64; 2] = [16_384, 16 << 20];
/// Each line that waits for the lock keeps its call in memory.
const MAX_WAITING: usize = 32;

/// A start that is refused has both lines.
#[derive(Clone, Copy)]
pub enum Start {
    Begun,
    Refused,
}

pub struct Journal {
    file: File,
    author: Author,
    last_line: RefCell<Option<LastLine>>,
    waiting: Semaphore,
}

/// The last line that this server wrote. A file that has lost it was cut short or rewritten, and
/// what is left of it would still verify.
#[derive(Clone)]
pub struct LastLine {
    offset: u64,
    text: String,
}

impl LastLine {
    pub fn is_in(&self, file: &File) -> bool {
        let mut found = vec![0; self.text.len()];
        file.read_exact_at(&mut found, self.offset).is_ok() && found == self.text.as_bytes()
    }
}

/// What every line says of the server that wrote it.
#[derive(Clone)]
pub struct Author {
    pub pid: u32,
    policy_hash: String,
}

impl Author {
    pub fn this_server() -> Self {
        Self { pid: std::process::id(), policy_hash: guichet_policy::embedded_sha256() }
    }
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self, Unusable> {
        let at = |is_folder| move |fault| Unusable::Path { flag: "--journal", is_folder, fault };
        let folder = paths::private_folder_or_new(path).map_err(at(true))?;
        let flags = OFlag::O_RDWR | OFlag::O_APPEND | OFlag::O_CREAT;
        let file = paths::open_file(&folder, FILE_NAME.as_bytes(), flags, Guard::Private)
            // The file's name must survive a crash as its lines do.
            .and_then(|file| {
                nix::unistd::fsync(&folder).map(|()| file).map_err(|_| Cause::Unreadable)
            })
            .map_err(|cause| at(false)(PathFault::in_file(&path.join(FILE_NAME), cause)))?;
        Ok(Self::in_file(file, &Author::this_server()))
    }

    /// `file` is open for reading and appending.
    pub fn in_file(file: File, author: &Author) -> Self {
        Self {
            file,
            author: author.clone(),
            last_line: RefCell::default(),
            waiting: Semaphore::new(MAX_WAITING),
        }
    }

    /// The hash of the last line.
    pub fn head(&self) -> io::Result<String> {
        Ok(self.end_of_chain(TAIL_BYTES[1])?.1.prev)
    }

    pub async fn record_start(&self, start: Start, grants: &Grants) -> io::Result<()> {
        self.append(json!({
            "event": "start",
            "tool": null,
            "outcome": match start { Start::Begun => "started", Start::Refused => "refused" },
            "bits": 0,
            "release": env!("CARGO_PKG_VERSION"),
            "grants": grants.iter().collect::<Vec<_>>(),
        }))
        .await
        .map(drop)
    }

    /// Static strings, so that nothing from a request or a document can get in.
    pub async fn record_call(
        &self,
        tool: Option<&'static str>,
        outcome: &'static str,
        bits: Option<u32>,
        denied: Option<usize>,
    ) -> io::Result<()> {
        let mut fields = json!({ "event": "call", "tool": tool, "outcome": outcome, "bits": bits });
        if let Some(denied) = denied {
            fields["denied"] = denied.into();
        }
        self.append(fields).await.map(drop)
    }

    /// `fields` is an object, to which a toolset may add members of its own.
    pub async fn append(&self, mut fields: Value) -> io::Result<LastLine> {
        fields["pid"] = self.author.pid.into();
        fields["policy"] = self.author.policy_hash.as_str().into();
        let _place = self.waiting.try_acquire().map_err(|_| io::ErrorKind::ResourceBusy)?;
        let _lock = Lock::take(&self.file, libc::LOCK_EX).await?;
        if self.last_line.borrow().as_ref().is_some_and(|line| !line.is_in(&self.file)) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let offset = os::fstat(self.file.as_fd())?.st_size.cast_unsigned();
        let [near, far] = TAIL_BYTES;
        let (mut text, link) = self.end_of_chain(near).or_else(|_| self.end_of_chain(far))?;
        text.push_str(&line::write(&link, fields));
        (&self.file).write_all(text.as_bytes())?;
        self.file.sync_data()?;
        let written = LastLine { offset, text };
        self.last_line.replace(Some(written.clone()));
        Ok(written)
    }

    /// What must be written to end a torn line, and the link for the next one.
    fn end_of_chain(&self, reach: u64) -> io::Result<(String, Link)> {
        let status = os::fstat(self.file.as_fd())?;
        if status.st_nlink == 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        let size = status.st_size.cast_unsigned();
        let start = size.saturating_sub(reach);
        let mut tail = vec![0; usize::try_from(size - start).map_err(io::Error::other)?];
        self.file.read_exact_at(&mut tail, start)?;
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
