//! Reads every file that could matter, chosen by its name alone: the worker is not yet sealed.

use std::collections::BTreeMap;

use cap_std::fs::Dir;
use guichet_protocol::{Cause, FileName, Guard, Refusal};

use super::typescript;
use crate::input;

const MAX_ENTRIES: usize = 100_000;
const MAX_DEPTH: usize = 16;
const MAX_PATH_BYTES: usize = 300;
const MAX_FILE_BYTES: usize = 8 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;
/// Source code is counted apart, so that a large code base costs its props and not its tokens.
const MAX_SOURCE_BYTES: usize = 32 << 20;

const EXTENSIONS: [&str; 6] = ["css", "json", "markdown", "md", "mdx", "tokens"];
const UNREAD_EXTENSIONS: [&str; 5] = ["less", "sass", "scss", "svelte", "vue"];
const FOREIGN_FOLDERS: [&str; 2] = ["node_modules", "target"];

#[derive(Default)]
pub struct Folder {
    /// By relative path: the bytes, or why they were not read.
    pub files: BTreeMap<String, Result<Vec<u8>, &'static str>>,
    /// Those that may hold a part of the system, in a language that is not read.
    pub unread: Vec<String>,
    entries: usize,
    bytes: usize,
    source_bytes: usize,
}

impl Folder {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|(name, text)| ((*name).into(), Ok(text.as_bytes().into())));
        Self { files: files.collect(), ..Self::default() }
    }

    pub fn read(directories: &[Dir]) -> Result<Self, Refusal> {
        let mut this = Self::default();
        let top = directories.first().ok_or(Cause::Missing);
        let walked = top.and_then(|top| this.walk(top, "", 0));
        walked.map(|()| this).map_err(|cause| Refusal::of_input(0, cause))
    }

    fn walk(&mut self, folder: &Dir, prefix: &str, depth: usize) -> Result<(), Cause> {
        let entries = folder.entries().map_err(|_| Cause::Unreadable)?.take(MAX_ENTRIES + 1);
        let mut entries: Vec<_> =
            entries.collect::<Result<_, _>>().map_err(|_| Cause::Unreadable)?;
        // Which files pass a limit must not depend on the order of the disk.
        entries.sort_by_cached_key(cap_std::fs::DirEntry::file_name);
        for entry in entries {
            self.entries += 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            let kind = entry.metadata().map_err(|_| Cause::Unreadable)?.file_type();
            let path = format!("{prefix}{name}");
            // A link without an extension is taken to be a folder's.
            let is_folder = kind.is_dir() || (kind.is_symlink() && !name.contains('.'));
            let is_source = !is_folder && typescript::is_source(&name);
            if !is_folder && UNREAD_EXTENSIONS.contains(&extension(&name).as_str()) {
                self.unread.push(path.clone());
            }
            let is_wanted = if is_folder {
                !FOREIGN_FOLDERS.contains(&name.as_str())
            } else {
                EXTENSIONS.contains(&extension(&name).as_str())
                    || is_source
                    || path == super::config::FILE
            };
            let found = match () {
                () if !is_wanted || name.starts_with('.') => None,
                () if path.len() > MAX_PATH_BYTES => Some(Err("has a path of over 300 bytes")),
                () if is_source && self.source_bytes > MAX_SOURCE_BYTES => {
                    Some(Err("comes after the first 32 MiB of source code"))
                }
                () if !kind.is_dir() => Some(read(folder, entry.file_name().into_encoded_bytes())),
                () if depth == MAX_DEPTH => Some(Err("lies more than 16 folders deep")),
                () => {
                    let below = entry.open_dir().map_err(|_| Cause::Unreadable);
                    match below.and_then(|below| self.walk(&below, &format!("{path}/"), depth + 1))
                    {
                        Err(Cause::Unreadable) => Some(Err("cannot be opened by this user")),
                        walked => walked.map(|()| None)?,
                    }
                }
            };
            if let Some(found) = found {
                let total = if is_source { &mut self.source_bytes } else { &mut self.bytes };
                *total += found.as_ref().map_or(0, Vec::len);
                self.files.insert(path, found);
            }
            if self.entries > MAX_ENTRIES || self.bytes > MAX_TOTAL_BYTES {
                return Err(Cause::TooLarge);
            }
        }
        Ok(())
    }
}

fn read(folder: &Dir, name: Vec<u8>) -> Result<Vec<u8>, &'static str> {
    let file = FileName { directory: 0, name, guard: Guard::SingleName };
    match input::read(std::slice::from_ref(folder), &file, MAX_FILE_BYTES) {
        Ok(input) if input.oversized => Err("is larger than 8 MiB"),
        Ok(input) => Ok(input.bytes),
        Err(Cause::SymbolicLink) => Err("is a symbolic link, and none is followed"),
        Err(Cause::HardLinks) => {
            Err("has another hard link, which may lie outside; use a copy of it")
        }
        Err(Cause::WrongType) => Err("is not a regular file"),
        Err(Cause::Changed) => Err("changed while it was being read"),
        Err(_) => Err("cannot be opened by this user"),
    }
}

pub fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default()
}
