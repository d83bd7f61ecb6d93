//! `guichet evidence`: the facts that the tool gives, for a person.

mod index;
mod screen;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_core::{Gate, JobError, Permit};
use guichet_evidence::examiner::Examined;
use guichet_evidence::{Examiner, Facts, ItemError, Reason, Subject};
use guichet_protocol::evidence::{FormatError, Kind};
use guichet_protocol::index::EntryKind;
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::paths;

use crate::folder::Folder;
use crate::{Status, terminal};
use screen::Screen;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of any kind, or folders of them
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Read every file as this type, whatever its name ends with
    #[arg(long = "type", value_name = "TYPE", conflicts_with_all = ["write_index", "since"])]
    #[arg(value_parser = ["text", "table", "document", "pdf", "image", "file"])]
    type_name: Option<String>,

    /// Hash every file of one folder, and save the hashes for --since and `sha256sum -c`
    #[arg(long, value_name = "INDEX")]
    write_index: Option<PathBuf>,

    /// List the files of one folder that were added, removed or changed since this index
    #[arg(long, value_name = "INDEX")]
    since: Option<PathBuf>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

/// Where a worker finds a file.
type Place = (Rc<OwnedFd>, Vec<u8>);

enum Target {
    Named,
    InFolder(Place),
    /// In a folder, and not opened.
    Skipped,
    Unreadable,
}

enum Found {
    Examined(Kind, Examined),
    Refused(ItemError),
    Skipped,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    let Arguments { files, write_index, since, json, .. } = arguments;
    if write_index.is_none() && since.is_none() {
        return crate::as_operator(async |gate, permit| describe(arguments, gate, permit).await)?;
    }
    match &files[..] {
        [folder] if folder.is_dir() => {
            index::run(folder, write_index.as_deref(), since.as_deref(), *json)
        }
        _ => Err("--write-index and --since are about one folder; name one that exists".into()),
    }
}

async fn describe(arguments: &Arguments, gate: Rc<Gate>, permit: Permit) -> Result<Status, String> {
    let mut targets = Vec::new();
    for path in &arguments.files {
        if path.is_dir() {
            targets.extend(targets_in(&Folder::list(&gate, path).await?));
        } else {
            targets.push((path.clone(), Target::Named));
        }
    }
    let examiner = Rc::new(Examiner::new(&gate));
    let jobs = targets.into_iter().map(|(path, target)| {
        let examiner = Rc::clone(&examiner);
        let kind = kind_named(&path, arguments.type_name.as_deref());
        async move { (look_at(&examiner, permit, &path, target, kind).await, path) }
    });
    let mut screen = Screen::new(arguments.json);
    terminal::in_parallel(jobs, |(found, path)| screen.print(&path, found)).await;
    if arguments.files.iter().any(|path| path.is_dir()) {
        screen.print_total();
    }
    Ok(screen.status())
}

fn targets_in(folder: &Folder) -> impl Iterator<Item = (PathBuf, Target)> {
    folder.entries.iter().map(|entry| {
        let target = match entry.kind {
            EntryKind::File => Target::InFolder((Rc::clone(&folder.opened), entry.path.clone())),
            EntryKind::LinkOrSpecial => Target::Skipped,
            EntryKind::Unreadable => Target::Unreadable,
        };
        (folder.join(&entry.path), target)
    })
}

fn kind_named(path: &Path, type_name: Option<&str>) -> Option<Kind> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Some(match type_name.unwrap_or(&extension) {
        "text" | "txt" | "md" | "log" => Kind::Text,
        "table" | "csv" | "tsv" | "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Kind::Table(None),
        "document" | "docx" | "docm" | "odt" => Kind::Document,
        "pdf" => Kind::Pdf,
        "image" | "png" | "jpg" | "jpeg" | "gif" | "webp" | "tif" | "tiff" => Kind::Image,
        "file" => Kind::File,
        _ => return None,
    })
}

async fn look_at(
    examiner: &Examiner,
    permit: Permit,
    path: &Path,
    target: Target,
    kind: Option<Kind>,
) -> Found {
    let unread = |cause: Cause| Found::Refused(Reason::Job(JobError::Refused(cause.into())).into());
    let (folder, name) = match target {
        Target::Skipped => return Found::Skipped,
        Target::Unreadable => return unread(Cause::Unreadable),
        Target::InFolder(place) => place,
        Target::Named => match paths::locate(path, Guard::Ordinary) {
            Ok((folder, name)) => (Rc::new(folder), name),
            Err(error) => return unread(error.cause()),
        },
    };
    let examine = async |kind| {
        let (folder, name) = (Rc::clone(&folder), name.clone());
        let subject = Subject::File { folder, name, guard: Guard::Ordinary, wants_pictures: false };
        let examination = examiner.examine(kind, subject).await.map_err(ItemError::from);
        match examination.and_then(|it| permit.reveal(it).expect("this is the operator's permit")) {
            Ok(examined) => Found::Examined(kind, examined),
            Err(error) => Found::Refused(error),
        }
    };
    let first = examine(kind.unwrap_or(Kind::File)).await;
    let Some(by_content) = kind_by_content(&first).filter(|_| kind.is_none()) else { return first };
    match examine(by_content).await {
        // Its name promised nothing else.
        Found::Refused(error) if error.reason == Reason::Format(FormatError::NotDeclaredType) => {
            first
        }
        counted => counted,
    }
}

/// For a file that has been hashed: the kind that may count it.
fn kind_by_content(hashed: &Found) -> Option<Kind> {
    let Found::Examined(_, Examined { facts: Facts::File(file), .. }) = hashed else { return None };
    let kind = file.format.map_or(Some(Kind::Text), |format| format.counted_as())?;
    (file.bytes <= kind.max_file_bytes()).then_some(kind)
}
