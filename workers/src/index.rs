//! The index worker: lists the files of a folder, and hashes them. All of that precedes its seal,
//! since it parses none of them.

use std::os::unix::ffi::OsStrExt;

use cap_std::fs::Dir;
use guichet_protocol::evidence::Kind;
use guichet_protocol::index::{
    Compared, Counts, EntryKind, Hashed, Hashes, Index, Listed, Listing, MAX_DEPTH, MAX_ENTRIES,
    MAX_PATH_BYTES, RelativePath, Task,
};
use guichet_protocol::{Cause, Digest, FileName, Guard, Refusal, sha256};

use crate::input::{self, Digested};
use crate::{count, hashing, life};

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    match task {
        Task::List { prefix, offset, limit } => {
            let Some(mut entries) = worker.open_and_seal(walk)? else {
                life::send(&Listing { total: None, entries: Vec::new() });
                return Ok(());
            };
            entries.retain(|entry| entry.path.starts_with(&prefix));
            let total = Some(count(entries.len()));
            let entries = entries.into_iter().skip(offset).take(limit).collect();
            life::send(&Listing { total, entries });
        }
        Task::Hash(paths) => {
            let hash_all = |folders: &[Dir]| Ok(paths.iter().map(|it| hash(folders, it)).collect());
            life::send(&Hashes { files: worker.open_and_seal(hash_all)? });
        }
        Task::Compare(earlier) => {
            let surveys = worker.read_and_seal(|folders| Ok(vec![Survey::of(folders)?]))?;
            life::send(&Compared { counts: surveys[0].since(&earlier) });
        }
    }
    Ok(())
}

fn hash(folders: &[Dir], path: &[u8]) -> Hashed {
    let file = FileName { directory: 0, name: path.into(), guard: Guard::Ordinary };
    let summary = input::with_open(folders, &file, |file, metadata| {
        if metadata.len() > Kind::File.max_file_bytes() {
            return Err(Cause::TooLarge);
        }
        hashing::summarize(file, metadata.len())
    });
    summary.map_or_else(Hashed::Unread, |summary| Hashed::Sha256(summary.sha256))
}

/// A folder as it is now.
#[derive(Default)]
struct Survey {
    is_past_the_limits: bool,
    index: Index,
    unread: Vec<RelativePath>,
    skipped: u32,
}

impl Survey {
    fn of(folders: &[Dir]) -> Result<Self, Refusal> {
        let Some(entries) = walk(folders)? else {
            return Ok(Self { is_past_the_limits: true, ..Self::default() });
        };
        let mut survey = Self::default();
        for Listed { path, kind, .. } in entries {
            match kind {
                EntryKind::File => match hash(folders, &path) {
                    Hashed::Sha256(sha256) => drop(survey.index.0.insert(path, sha256)),
                    Hashed::Unread(_) => survey.unread.push(path),
                },
                EntryKind::Unreadable => survey.unread.push(path),
                EntryKind::LinkOrSpecial => survey.skipped += 1,
            }
        }
        Ok(survey)
    }

    fn since(&self, earlier: &Index) -> Option<Counts> {
        let difference = self.index.since(earlier, &self.unread);
        (!self.is_past_the_limits).then_some(Counts {
            added: count(difference.added.len()),
            removed: count(difference.removed.len()),
            changed: count(difference.changed.len()),
            unread: count(self.unread.len()),
            skipped: self.skipped,
        })
    }
}

impl Digested for Survey {
    /// Covers all that decides the counts, so that they are repeated only while they are right.
    fn digest(&self) -> Digest {
        let parts =
            (self.is_past_the_limits, sha256(self.index.to_bytes()), &self.unread, self.skipped);
        Digest { sha256: sha256(serde_json::to_vec(&parts).unwrap_or_default()) }
    }
}

/// The entries beneath the handed folder, sorted by path, or `None` if it is past the limits.
fn walk(folders: &[Dir]) -> Result<Option<Vec<Listed>>, Refusal> {
    let mut walk = Walk::default();
    match walk.descend(folders.first().ok_or(Cause::Missing)?, &[], 1) {
        Err(Stop::Unreadable) => Err(Refusal::of_input(0, Cause::Unreadable)),
        Err(Stop::PastTheLimits) => Ok(None),
        Ok(()) => {
            walk.entries.sort_by(|one, other| one.path.cmp(&other.path));
            Ok(Some(walk.entries))
        }
    }
}

#[derive(Default)]
struct Walk {
    entries: Vec<Listed>,
    seen: usize,
    path_bytes: usize,
}

enum Stop {
    Unreadable,
    PastTheLimits,
}

impl Walk {
    /// `above` is empty, or ends with `/`.
    fn descend(&mut self, folder: &Dir, above: &[u8], depth: usize) -> Result<(), Stop> {
        for entry in folder.entries().map_err(|_| Stop::Unreadable)? {
            let entry = entry.map_err(|_| Stop::Unreadable)?;
            let path = [above, entry.file_name().as_bytes()].concat();
            self.seen += 1;
            self.path_bytes += path.len();
            if self.seen > MAX_ENTRIES || self.path_bytes > MAX_PATH_BYTES || depth > MAX_DEPTH {
                return Err(Stop::PastTheLimits);
            }
            // This follows no link.
            let (kind, bytes) = match entry.metadata() {
                Ok(found) if found.is_file() => (EntryKind::File, found.len()),
                Ok(found) if found.is_dir() => {
                    let (inner, above) = (entry.open_dir(), [&path[..], b"/"].concat());
                    match inner.map(|inner| self.descend(&inner, &above, depth + 1)) {
                        Ok(Ok(())) => continue,
                        Ok(Err(Stop::PastTheLimits)) => return Err(Stop::PastTheLimits),
                        Ok(Err(Stop::Unreadable)) | Err(_) => (EntryKind::Unreadable, 0),
                    }
                }
                Ok(_) => (EntryKind::LinkOrSpecial, 0),
                Err(_) => (EntryKind::Unreadable, 0),
            };
            self.entries.push(Listed { path, kind, bytes });
        }
        Ok(())
    }
}
