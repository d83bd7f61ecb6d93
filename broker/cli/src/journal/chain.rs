//! Walks a journal's chain from its first line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use guichet_core::journal::line::{self, Link};
use guichet_core::journal::{Lock, TAIL_BYTES};
use guichet_protocol::sha256_hex;
use nix::libc;

pub struct Chain {
    pub lines: u64,
    pub head: String,
    /// The numbers of the lines that a crash cut short.
    pub torn: Vec<u64>,
    /// Whether the hash that was looked for is one of the chain's.
    pub has_anchor: bool,
}

pub struct Break {
    pub line: u64,
    pub problem: &'static str,
}

/// Each sound line is given to `visit`, which says whether it understands it.
pub async fn walk(
    file: &File,
    anchor: Option<&str>,
    mut visit: impl FnMut(&[u8]) -> bool,
) -> io::Result<Result<Chain, Break>> {
    // Under the lock, the file ends at the end of a line.
    let size = Lock::take(file, libc::LOCK_SH).await.and_then(|_lock| file.metadata())?.len();
    let mut reader = BufReader::new(file.take(size));
    let mut expected = Link::first();
    let mut chain = Chain { lines: 0, head: String::new(), torn: Vec::new(), has_anchor: false };
    // The unreadable lines since the last sound one, and the number of the first.
    let (mut fragments, mut first_fragment) = (Vec::new(), 0);
    for number in 1.. {
        let broken = |line, problem| Ok(Err(Break { line, problem }));
        let mut text = Vec::new();
        if reader.by_ref().take(TAIL_BYTES[1] + 1).read_until(b'\n', &mut text)? == 0 {
            break;
        }
        let Some(line) = line::read(&text) else {
            if fragments.is_empty() {
                first_fragment = number;
            }
            fragments.extend(&text);
            if !line::is_torn(&text) || fragments.len() as u64 > TAIL_BYTES[1] {
                return broken(number, "is not a journal line: it was edited or inserted");
            }
            chain.torn.push(number);
            continue;
        };
        expected.torn = (!fragments.is_empty()).then(|| sha256_hex(&fragments));
        if !line.is_intact(&text) {
            return broken(number, "does not match its hash: it was edited");
        } else if line.version != line::VERSION {
            return broken(number, "is of a later format: verify it with a newer release");
        } else if line.link.torn != expected.torn && !fragments.is_empty() {
            return broken(first_fragment, "is not a journal line: it was edited or inserted");
        } else if line.link != expected {
            return broken(
                number,
                "does not follow the line before: lines were removed, reordered or rewritten",
            );
        }
        if !visit(&text) {
            return broken(number, "is not a line of this kind of file");
        }
        chain.lines += 1;
        chain.has_anchor |= anchor == Some(&line.hash);
        fragments.clear();
        expected = line.next();
    }
    Ok(Ok(Chain { head: expected.prev, ..chain }))
}
