//! An index: the SHA-256 of each file in a folder, stored in the format of `sha256sum`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{MAX_ENTRIES, RelativePath};

pub const MAX_INDEX_BYTES: usize = 31_000_000;
/// `sha256sum -c` passes over a line that begins with `#`.
const HEADING: &[u8] = b"# guichet index, version ";
const VERSION: &[u8] = b"1";
/// A byte of a name, and the letter that stands for it after a backslash.
const ESCAPES: [(u8, u8); 3] = [(b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r')];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Index(pub BTreeMap<RelativePath, [u8; 32]>);

#[derive(Default)]
pub struct Difference<'a> {
    pub added: Vec<&'a [u8]>,
    pub removed: Vec<&'a [u8]>,
    pub changed: Vec<&'a [u8]>,
}

impl Index {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = [HEADING, VERSION, b"\n"].concat();
        for (path, sha256) in &self.0 {
            let name = escaped(path);
            let mark: &[u8] = if name == *path { b"" } else { b"\\" };
            // A bare `-` would make `sha256sum` read its standard input.
            let folder: &[u8] = if path == b"-" { b"./" } else { b"" };
            text.extend(
                [mark, hex::encode(sha256).as_bytes(), b"  ", folder, &name, b"\n"].concat(),
            );
        }
        text
    }

    /// Also accepts the output of `sha256sum` run in the folder. An error never quotes the file.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
        let (mut index, mut has_heading) = (Self::default(), false);
        for (number, line) in (1..).zip(text.split(|byte| *byte == b'\n')) {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let refuse = |problem: &str| Err(format!("line {number} {problem}"));
            match line.strip_prefix(HEADING).map(<[u8]>::trim_ascii) {
                Some(VERSION) => has_heading = true,
                Some(_) => return refuse("names a version that this release does not read"),
                None if line.trim_ascii().is_empty() || line.starts_with(b"#") => {}
                None => {
                    let Some((path, sha256)) = entry(line) else {
                        return refuse("is not a SHA-256, two spaces and a path, in UTF-8");
                    };
                    if [&b"/"[..], b"./", b"../"].iter().any(|start| path.starts_with(start)) {
                        return refuse("has a path that does not start in the folder");
                    } else if index.0.insert(path, sha256).is_some() {
                        return refuse("repeats a path");
                    } else if index.0.len() > MAX_ENTRIES {
                        return refuse("is past the 100,000 files that an index may have");
                    }
                }
            }
        }
        if index.0.is_empty() && !has_heading { Err("it is empty".into()) } else { Ok(index) }
    }

    /// A path that is in `unread`, or beneath one that is, does not count as removed.
    pub fn since<'a>(&'a self, earlier: &'a Self, unread: &[RelativePath]) -> Difference<'a> {
        let mut difference = Difference::default();
        for (path, sha256) in &self.0 {
            match earlier.0.get(path) {
                None => difference.added.push(path),
                Some(before) if before != sha256 => difference.changed.push(path),
                Some(_) => {}
            }
        }
        let unread = std::collections::BTreeSet::from_iter(unread.iter().map(Vec::as_slice));
        let is_unread = |path: &[u8]| {
            let mut folders = (0..path.len()).filter(|at| path[*at] == b'/');
            unread.contains(path) || folders.any(|end| unread.contains(&path[..end]))
        };
        let is_gone = |path: &&RelativePath| !self.0.contains_key(*path) && !is_unread(path);
        difference.removed = earlier.0.keys().filter(is_gone).map(Vec::as_slice).collect();
        difference
    }
}

fn entry(line: &[u8]) -> Option<(RelativePath, [u8; 32])> {
    let after_mark = line.strip_prefix(b"\\");
    let (digits, rest) = after_mark.unwrap_or(line).split_at_checked(64)?;
    // A star marks a file that was read as binary, which on Linux every file is.
    let name = rest.strip_prefix(b"  ").or(rest.strip_prefix(b" *"))?;
    let name = name.strip_prefix(b"./").unwrap_or(name);
    let path = if after_mark.is_some() { unescaped(name)? } else { name.to_vec() };
    (!path.is_empty()).then_some((path, sha256_of_hex(digits)?))
}

/// In either letter case.
pub fn sha256_of_hex(digits: impl AsRef<[u8]>) -> Option<[u8; 32]> {
    hex::FromHex::from_hex(digits).ok()
}

fn escaped(path: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    for byte in path {
        match ESCAPES.iter().find(|(plain, _)| plain == byte) {
            Some((_, letter)) => name.extend([b'\\', *letter]),
            None => name.push(*byte),
        }
    }
    name
}

fn unescaped(name: &[u8]) -> Option<Vec<u8>> {
    let (mut path, mut bytes) = (Vec::new(), name.iter());
    while let Some(byte) = bytes.next() {
        if *byte == b'\\' {
            let next = bytes.next()?;
            path.push(ESCAPES.iter().find(|(_, letter)| letter == next)?.0);
        } else {
            path.push(*byte);
        }
    }
    Some(path)
}
