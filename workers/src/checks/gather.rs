//! Finds and reads the sources' files, by their names alone: the worker is not yet sealed.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt};
use globset::{GlobBuilder, GlobMatcher};
use guichet_protocol::checks::{Format, MAX_SOURCE_BYTES, Source};
use guichet_protocol::{Cause, Digest, FileName, Guard, remedy, sha256};

use super::Problem;
use crate::input::{self, Digested};

const MAX_FILES: usize = 100_000;
const MAX_ENTRIES: usize = 1_000_000;
const MAX_DEPTH: usize = 32;
/// Of all the sources of one run, which are in memory together.
const MAX_TOTAL_BYTES: usize = 2 << 30;

/// For each source, its files or why they cannot all be read.
pub struct Gathered(pub Vec<Result<Vec<Found>, Problem>>);

pub struct Found {
    /// Relative to the folder.
    pub name: String,
    pub content: Content,
}

pub enum Content {
    Bytes(Vec<u8>),
    /// For a source that only lists files.
    Summary {
        bytes: u64,
        modified: i64,
        sha256: [u8; 32],
    },
}

impl Found {
    pub fn sha256(&self) -> [u8; 32] {
        match &self.content {
            Content::Bytes(bytes) => sha256(bytes),
            Content::Summary { sha256, .. } => *sha256,
        }
    }
}

impl Gathered {
    pub fn read(folders: &[Dir], sources: &[Source]) -> Self {
        let mut room = MAX_TOTAL_BYTES;
        Self(sources.iter().map(|source| read_source(folders, source, &mut room)).collect())
    }
}

impl Digested for Gathered {
    /// Covers all that a query can see, so that an answer is repeated only while it is still right.
    fn digest(&self) -> Digest {
        let file = |found: &Found| {
            let modified = match found.content {
                Content::Bytes(_) => None,
                Content::Summary { modified, .. } => Some(modified),
            };
            (found.name.clone(), found.sha256(), modified)
        };
        let sources = self
            .0
            .iter()
            .map(|found| found.as_ref().ok().map(|it| Vec::from_iter(it.iter().map(file))));
        Digest { sha256: sha256(serde_json::to_vec(&Vec::from_iter(sources)).unwrap_or_default()) }
    }
}

pub fn read_source(
    folders: &[Dir],
    source: &Source,
    room: &mut usize,
) -> Result<Vec<Found>, Problem> {
    if let Some(problem) = &source.problem {
        return Err(problem.clone());
    } else if let Some(page) = &source.page {
        let found = read(folders, Path::new(&source.file), MAX_SOURCE_BYTES);
        let found = found.map_err(|_| format!("{}: the vault has no copy of it", page.address))?;
        return Ok(vec![Found { name: page.address.clone(), ..found }]);
    }
    let paths = matching(folders, &source.file)?;
    if paths.is_empty() {
        return Err(format!("no file matches `{}`; check `file` and `folder`", source.file));
    }
    if source.format == Some(Format::Files) {
        return paths.iter().map(|path| summarize(folders, path)).collect();
    }
    // Before any is read, so that the refusal is quick.
    let size = |path| folders[0].symlink_metadata(path).map_or(0, |file| file.len());
    let bytes = usize::try_from(paths.iter().map(size).sum::<u64>()).unwrap_or(usize::MAX);
    if bytes > MAX_SOURCE_BYTES {
        return Err(format!("`{}` has more than the 1 GiB that a source may have", source.file));
    }
    *room = room.checked_sub(bytes).ok_or(
        "the sources of one run may have 2 GiB in all; run these checks in smaller groups",
    )?;
    paths.iter().map(|path| read(folders, path, MAX_SOURCE_BYTES)).collect()
}

fn file_name(path: &Path) -> FileName {
    FileName { directory: 0, name: path.as_os_str().as_bytes().into(), guard: Guard::SingleName }
}

pub fn read(folders: &[Dir], path: &Path, limit: usize) -> Result<Found, Problem> {
    let bytes = input::read(folders, &file_name(path), limit)
        .and_then(|input| if input.oversized { Err(Cause::TooLarge) } else { Ok(input.bytes) });
    found(path, bytes.map(Content::Bytes))
}

fn summarize(folders: &[Dir], path: &Path) -> Result<Found, Problem> {
    let summary = input::with_open(folders, &file_name(path), |file, metadata| {
        let (bytes, modified) = (metadata.len(), metadata.mtime());
        let sha256 = crate::hashing::summarize(file, bytes)?.sha256;
        Ok(Content::Summary { bytes, modified, sha256 })
    });
    found(path, summary)
}

fn found(path: &Path, content: Result<Content, Cause>) -> Result<Found, Problem> {
    let name = path.to_string_lossy().into_owned();
    match content {
        Ok(content) => Ok(Found { name, content }),
        Err(Cause::SymbolicLink) => Err(is_a_link(path)),
        Err(Cause::Unreadable) => Err(format!("{name} cannot be read by this user")),
        Err(cause) => {
            let (problem, remedy) = remedy::path(cause, false);
            Err(format!("{name} {problem}; {remedy}"))
        }
    }
}

fn is_a_link(path: &Path) -> Problem {
    format!("{} is a symbolic link, and none is followed; use a copy", path.display())
}

/// The paths that `pattern` names, sorted. A folder that could hold one must be readable.
pub fn matching(folders: &[Dir], pattern: &str) -> Result<Vec<PathBuf>, Problem> {
    let top = folders.first().ok_or("there is no folder")?;
    // A name such as `users [1].csv` is no glob.
    if top.symlink_metadata(pattern).is_ok_and(|file| !file.is_dir()) {
        return Ok(vec![pattern.into()]);
    } else if top.symlink_metadata(pattern).is_ok() {
        return Err(format!(
            "`{pattern}` is a folder; for its files, write `file = \"{pattern}/**\"`"
        ));
    }
    let steps = pattern.split('/').map(Step::new).collect::<Result<Vec<_>, _>>()?;
    let mut search = Search::default();
    search.descend(top, Path::new(""), &steps)?;
    search.paths.sort();
    search.paths.dedup();
    Ok(search.paths)
}

enum Step {
    /// `**`
    AnyDepth,
    Name(GlobMatcher),
}

impl Step {
    fn new(step: &str) -> Result<Self, Problem> {
        if step == "**" {
            return Ok(Self::AnyDepth);
        }
        // `*.csv` must not pass over `USERS.CSV`.
        let glob = GlobBuilder::new(step).case_insensitive(true).build();
        Ok(Self::Name(
            glob.map_err(|error| format!("`file` is no glob: {error}"))?.compile_matcher(),
        ))
    }
}

#[derive(Default)]
struct Search {
    paths: Vec<PathBuf>,
    entries: usize,
}

impl Search {
    fn descend(&mut self, folder: &Dir, path: &Path, steps: &[Step]) -> Result<(), Problem> {
        let unreadable = |path: &Path, error: io::Error| {
            format!("the folder `{}` cannot be read ({})", path.display(), error.kind())
        };
        let (is_wanted, below, matcher) = match steps {
            [] => return Ok(()),
            [Step::AnyDepth, rest @ ..] => {
                self.descend(folder, path, rest)?;
                (rest.is_empty(), steps, None)
            }
            [Step::Name(matcher), rest @ ..] => (rest.is_empty(), rest, Some(matcher)),
        };
        for entry in folder.entries().map_err(|error| unreadable(path, error))? {
            let entry = entry.map_err(|error| unreadable(path, error))?;
            let (name, path) = (entry.file_name(), path.join(entry.file_name()));
            self.entries += 1;
            if self.entries > MAX_ENTRIES || self.paths.len() > MAX_FILES {
                return Err("a glob may match 100,000 files, among 1,000,000; narrow `file`".into());
            } else if is_litter(name.as_bytes()) || matcher.is_some_and(|it| !it.is_match(&name)) {
                continue;
            }
            let kind = entry.metadata().map_err(|error| unreadable(&path, error))?.file_type();
            if kind.is_symlink() && !below.is_empty() {
                // It may lead to a folder, whose files would be left out in silence.
                return Err(is_a_link(&path));
            } else if !kind.is_dir() {
                self.paths.extend(is_wanted.then_some(path));
            } else if path.iter().count() > MAX_DEPTH {
                return Err(format!("`{}` lies more than 32 folders deep", path.display()));
            } else if !below.is_empty() {
                let inner = entry.open_dir().map_err(|error| unreadable(&path, error))?;
                self.descend(&inner, &path, below)?;
            }
        }
        Ok(())
    }
}

/// What macOS, Office and LibreOffice leave beside a file, under nearly its name.
fn is_litter(name: &[u8]) -> bool {
    [&b"._"[..], b"~$", b".~lock.", b".DS_Store"].iter().any(|start| name.starts_with(start))
}
