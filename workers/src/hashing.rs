//! Hashes a file in constant memory. No byte is interpreted, so a worker does this before its seal.

use std::io::Read;

use cap_std::fs::File;
use guichet_protocol::Cause;
use sha2::{Digest as _, Sha256};

const BLOCK_BYTES: usize = 64 << 10;

pub struct Summary {
    pub sha256: [u8; 32],
    pub bytes: u64,
    /// The first block, by which a format is known.
    pub head: Vec<u8>,
}

/// `bytes` is the size that the file states.
pub fn summarize(file: &File, bytes: u64) -> Result<Summary, Cause> {
    // One byte more shows a file that is longer than it says.
    let mut file = file.take(bytes + 1);
    let mut head = Vec::with_capacity(BLOCK_BYTES);
    file.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut head).map_err(|_| Cause::Unreadable)?;
    let mut hash = Sha256::new_with_prefix(&head);
    if head.len() == BLOCK_BYTES {
        let mut block = vec![0; BLOCK_BYTES];
        while let read @ 1.. = file.read(&mut block).map_err(|_| Cause::Unreadable)? {
            hash.update(&block[..read]);
        }
    }
    let summary = Summary { sha256: hash.finalize().into(), bytes, head };
    if file.limit() == 1 { Ok(summary) } else { Err(Cause::Changed) }
}
