//! `guichet evidence FOLDER --write-index` and `--since`. A hash needs no parser, so each worker
//! takes many files.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use guichet_core::{Gate, Permit, StartError, remedy};
use guichet_evidence::read_index;
use guichet_protocol::index::{Difference, EntryKind, Hashed, Hashes, Index, RelativePath, Task};
use guichet_protocol::{Cause, Fault};
use guichet_sandbox::paths;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::Status;
use crate::folder::Folder;
use crate::terminal::{self, Progress, counted, quoted, shown};

/// Of one worker's batch: enough to pay for its start, and few enough to share the work evenly.
const MAX_BATCH_FILES: usize = 500;
const MAX_BATCH_BYTES: u64 = 64 << 20;

#[derive(Default)]
struct Survey {
    index: Index,
    unread: Vec<(RelativePath, Cause)>,
    skipped: Vec<RelativePath>,
}

pub fn run(
    path: &Path,
    write_to: Option<&Path>,
    since: Option<&Path>,
    as_json: bool,
) -> Result<Status, String> {
    let read = |index: &Path| read_index(index).map_err(|it| format!("{}: {it}", shown(index)));
    let mut earlier = since.map(read).transpose()?;
    write_to.map(require_place).transpose()?;
    // An index that is kept in the folder is no part of the evidence.
    let own =
        Vec::from_iter([write_to, since].into_iter().flatten().filter_map(|it| inside(path, it)));
    let is_kept_there = |it: &RelativePath| own.contains(it) && path.join(as_path(it)).exists();
    earlier.iter_mut().for_each(|earlier| earlier.0.retain(|path, _| !is_kept_there(path)));

    let survey = crate::as_operator(async |gate, permit| {
        let mut folder = Folder::list(&gate, path).await?;
        folder.entries.retain(|entry| !own.contains(&entry.path));
        Survey::of(&folder, &gate, permit).await
    })??;
    let unread = Vec::from_iter(survey.unread.iter().map(|(path, _)| path.clone()));
    let difference = earlier.as_ref().map(|earlier| survey.index.since(earlier, &unread));
    if as_json {
        print_json(&survey, difference.as_ref());
    } else {
        print(&survey, difference.as_ref());
    }
    for (relative, cause) in &survey.unread {
        let whole = path.join(as_path(relative));
        let (problem, remedy) = match cause {
            Cause::TooLarge => ("is larger than 64 GiB", "keep it outside this folder"),
            cause => remedy::path(*cause, whole.is_dir()),
        };
        terminal::complain(&format!("{}: {problem}; {remedy}", shown(&whole)));
    }
    if !unread.is_empty() {
        let lack =
            if write_to.is_some() { "no index was written" } else { "the list is incomplete" };
        return Err(format!("{lack}, since not everything could be read"));
    }
    if let Some(target) = write_to {
        write(target, &survey.index)?;
        if !as_json {
            let (folder, index) = (quoted(path), quoted(&paths::resolved(target)));
            say!(
                "The index is written. To check it without Guichet: cd {folder} && sha256sum -c {index}"
            );
        }
    }
    Ok(difference
        .is_none_or(|difference| changes(&difference).iter().all(|(_, it)| it.is_empty()))
        .into())
}

impl Survey {
    async fn of(folder: &Folder, gate: &Rc<Gate>, permit: Permit) -> Result<Self, String> {
        let mut survey = Self::default();
        for entry in &folder.entries {
            match entry.kind {
                EntryKind::File => {}
                EntryKind::LinkOrSpecial => survey.skipped.push(entry.path.clone()),
                EntryKind::Unreadable => {
                    survey.unread.push((entry.path.clone(), Cause::Unreadable))
                }
            }
        }
        let mut batches = batches(folder).into_iter();
        let progress = Progress::new(batches.as_slice().iter().map(Vec::len).sum());
        let (mut running, mut done) = (JoinSet::new(), 0);
        loop {
            for batch in batches.by_ref().take(terminal::parallel_jobs() - running.len()) {
                let (gate, opened) = (Rc::clone(gate), Rc::clone(&folder.opened));
                running.spawn_local(async move {
                    let task = Task::Hash(batch.clone());
                    let hashes = guichet_evidence::folder::run(&gate, permit, opened.as_fd(), task);
                    (hashes.await, batch)
                });
            }
            progress.show(done);
            let finished = running.join_next().await;
            progress.hide();
            let Some(finished) = finished else { break };
            let (hashes, batch) = finished.expect("no job is aborted, and none panics");
            done += batch.len();
            survey.add(batch, hashes.map_err(StartError::from)?)?;
        }
        survey.unread.sort();
        Ok(survey)
    }

    fn add(&mut self, batch: Vec<RelativePath>, Hashes { files }: Hashes) -> Result<(), String> {
        if files.len() != batch.len() {
            return Err(remedy::fault(Fault::BadReply).into());
        }
        for (path, hashed) in batch.into_iter().zip(files) {
            match hashed {
                Hashed::Sha256(sha256) => drop(self.index.0.insert(path, sha256)),
                Hashed::Unread(cause) => self.unread.push((path, cause)),
            }
        }
        Ok(())
    }
}

/// The largest files first, so that no core is left with one at the end.
fn batches(folder: &Folder) -> Vec<Vec<RelativePath>> {
    let mut files = Vec::from_iter(folder.entries.iter().filter(|it| it.kind == EntryKind::File));
    files.sort_by_key(|file| Reverse(file.bytes));
    let (mut batches, mut bytes) = (Vec::<Vec<_>>::new(), 0_u64);
    for file in files {
        bytes = bytes.saturating_add(file.bytes);
        match batches.last_mut() {
            Some(last) if last.len() < MAX_BATCH_FILES && bytes <= MAX_BATCH_BYTES => {
                last.push(file.path.clone())
            }
            _ => {
                batches.push(vec![file.path.clone()]);
                bytes = file.bytes;
            }
        }
    }
    batches
}

fn changes<'d, 'a>(difference: &'d Difference<'a>) -> [(&'static str, &'d [&'a [u8]]); 3] {
    let Difference { added, removed, changed } = difference;
    [("added", added), ("removed", removed), ("changed", changed)]
}

fn print(survey: &Survey, difference: Option<&Difference>) {
    for path in &survey.skipped {
        say!("skipped  {} (a link or a special file)", shown(as_path(path)));
    }
    let hashed = counted(survey.index.0.len(), "file");
    let Some(changes) = difference.map(changes) else { return say!("{hashed} hashed.") };
    for (change, paths) in changes {
        paths.iter().for_each(|path| say!("{change:<8} {}", shown(as_path(path))));
    }
    let counts = changes.map(|(change, paths)| format!("{} {change}", paths.len()));
    say!("{hashed} hashed: {}.", counts.join(", "));
}

fn print_json(survey: &Survey, difference: Option<&Difference>) {
    let name = |path: &[u8]| Value::from(String::from_utf8_lossy(path));
    let mut line = json!({
        "files": survey.index.0.len(),
        "skipped": Value::from_iter(survey.skipped.iter().map(|path| name(path))),
        "unread": Value::from_iter(survey.unread.iter().map(|(path, _)| name(path))),
    });
    for (change, paths) in difference.into_iter().flat_map(changes) {
        line[change] = paths.iter().map(|path| name(path)).collect();
    }
    say!("{line}");
}

fn as_path(relative: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(relative))
}

/// The path of `file` from `folder`, if it lies there.
fn inside(folder: &Path, file: &Path) -> Option<RelativePath> {
    let file = paths::resolved(file);
    Some(file.strip_prefix(paths::resolved(folder)).ok()?.as_os_str().as_bytes().into())
}

/// Before the work, which may be long. A slip of the hand must not overwrite evidence.
fn require_place(target: &Path) -> Result<(), String> {
    let problem = if !paths::resolved(target).parent().is_some_and(Path::is_dir) {
        "its folder does not exist"
    } else if target.symlink_metadata().is_ok() && !is_own_index(target) {
        "it exists, and is not a Guichet index; name a new file"
    } else {
        return Ok(());
    };
    Err(format!("{}: {problem}", shown(target)))
}

fn is_own_index(path: &Path) -> bool {
    let heading = Index::default().to_bytes();
    read_index(path).is_ok() && std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(&heading))
}

/// Whole or not at all, and private, since names are content.
fn write(target: &Path, index: &Index) -> Result<(), String> {
    let resolved = paths::resolved(target);
    let written = resolved.parent().zip(resolved.file_name()).and_then(|(folder, name)| {
        paths::replace(File::open(folder).ok()?.as_fd(), name.as_bytes(), &index.to_bytes()).ok()
    });
    written.ok_or_else(|| {
        format!(
            "{}: it cannot be written; check its folder's permissions and free space",
            shown(target)
        )
    })
}
