//! How a worker holds its one file once it is sealed.

use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::rc::Rc;

use cap_std::fs::{Dir, File, FileExt};
use guichet_protocol::evidence::{Kind, Source};
use guichet_protocol::{Cause, Digest, WORKER_FAILED, sha256};
use guichet_sandbox::os;
use sha2::{Digest as _, Sha256};

use crate::hashing::{self, Summary};
use crate::input::{self, Digested};

pub enum Held {
    Whole(Vec<u8>),
    /// Text and tables are read again after the seal, a block at a time. Closing the file would
    /// take a syscall that no policy has.
    Open(Summary, ManuallyDrop<Rc<File>>),
    Summarized(Summary),
}

impl Held {
    pub fn take(kind: Kind, source: Source, directories: &[Dir]) -> Result<Self, Cause> {
        let name = match source {
            Source::Inline(bytes) => return Ok(Self::Whole(bytes)),
            Source::File(name) => name,
        };
        if matches!(kind, Kind::Pdf | Kind::Image | Kind::Document) {
            let limit = usize::try_from(kind.max_file_bytes()).unwrap_or(usize::MAX);
            let input = input::read(directories, &name, limit)?;
            return if input.oversized {
                Err(Cause::TooLarge)
            } else {
                Ok(Self::Whole(input.bytes))
            };
        }
        input::with_open(directories, &name, |file, metadata| {
            if metadata.len() > kind.max_file_bytes() {
                return Err(Cause::TooLarge);
            }
            let summary = hashing::summarize(file, metadata.len())?;
            Ok(match kind {
                Kind::File => Self::Summarized(summary),
                _ => Self::Open(summary, ManuallyDrop::new(Rc::clone(file))),
            })
        })
    }

    /// The beginning of the file, at least.
    pub fn head(&self) -> &[u8] {
        match self {
            Self::Whole(bytes) => bytes,
            Self::Open(summary, _) | Self::Summarized(summary) => &summary.head,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Whole(bytes) => bytes.len() as u64,
            Self::Open(summary, _) | Self::Summarized(summary) => summary.bytes,
        }
    }

    pub fn reader(&self) -> Box<dyn Read + '_> {
        match self {
            Self::Open(summary, file) => {
                Box::new(SecondReading { file, summary, offset: 0, hash: Sha256::new() })
            }
            Self::Whole(_) | Self::Summarized(_) => Box::new(self.head()),
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        if let Self::Whole(bytes) = self {
            return bytes;
        }
        let mut bytes = Vec::with_capacity(usize::try_from(self.size()).unwrap_or(0));
        self.reader().read_to_end(&mut bytes).expect("a reading that fails ends the worker");
        bytes
    }
}

impl Digested for Held {
    fn digest(&self) -> Digest {
        match self {
            Self::Whole(bytes) => Digest { sha256: sha256(bytes) },
            Self::Open(summary, _) | Self::Summarized(summary) => Digest { sha256: summary.sha256 },
        }
    }
}

/// Gives the bytes that were hashed. If the file no longer holds them, the worker ends without an
/// answer, since an answer would be kept for that hash.
struct SecondReading<'a> {
    file: &'a File,
    summary: &'a Summary,
    offset: u64,
    hash: Sha256,
}

impl Read for SecondReading<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = usize::try_from(self.summary.bytes - self.offset).unwrap_or(usize::MAX);
        let wanted = buffer.len().min(left);
        if wanted == 0 {
            return Ok(0);
        }
        let Ok(read @ 1..) = self.file.read_at(&mut buffer[..wanted], self.offset) else {
            os::exit_now(WORKER_FAILED)
        };
        self.hash.update(&buffer[..read]);
        self.offset += read as u64;
        if read == left && self.hash.finalize_reset()[..] != self.summary.sha256 {
            os::exit_now(WORKER_FAILED)
        }
        Ok(read)
    }
}
