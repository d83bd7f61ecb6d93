//! `guichet catalog`: a worker reads and parses, and this writes what it returns.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use guichet_catalog as catalog;
use guichet_core::{JobError, StartError};
use guichet_protocol::catalog::{
    Built, Counts, Exported, Pack, Published, Remark, Task, is_invisible,
};
use guichet_protocol::{Cause, Reply};
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

use super::Status;
use super::terminal::{self, counted, inert, shown};

/// A real token set bends one rule in dozens of places.
const SHOWN_ALIKE: usize = 3;
const INDEX: &str = "registry.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read a design system's folder, and seal it into one file for `serve --catalog`
    Build(Build),
    /// Write llms.txt and a shadcn registry in r/, for assistants that do not run this server
    Export {
        /// A pack, or `builtin`
        pack: PathBuf,
        /// Made if it does not exist
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Build {
    /// Holds tokens, style sheets, Markdown pages, a registry, a manifest or TypeScript
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The pack to write, or to check
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,

    /// Write nothing; fail if the pack is stale or a component has no page
    #[arg(long)]
    check: bool,

    /// Show every remark, and not only the first few of each kind
    #[arg(long)]
    verbose: bool,
}

pub fn run(command: &Command) -> Result<Status, String> {
    match command {
        Command::Build(arguments) => build(arguments),
        Command::Export { pack, folder } => export(pack, folder),
    }
}

fn build(Build { folder, output, check, verbose }: &Build) -> Result<Status, String> {
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    let opened = open(folder, flags, Mode::empty())
        .map_err(|it| format!("{}: {}", shown(folder), it.desc()))?;
    let built: Built = work(Task::Build, &[opened.as_fd()])?;
    print_remarks("warning", &built.warnings, *verbose);
    print_remarks("error", &built.errors, *verbose);
    if built.unlisted > 0 {
        terminal::complain(&format!("and {} more, not listed", built.unlisted));
    }
    let Some(pack) = &built.pack else {
        terminal::complain(&format!(
            "{}, so no pack was made",
            counted(built.errors.len(), "error")
        ));
        return Ok(Status::No);
    };
    if *check {
        return compare(pack, output, &built.pageless);
    }
    replace(output, pack)?;
    say!("{}: {}", shown(output), summary(&built.counts));
    Ok(Status::Yes)
}

fn compare(fresh: &str, path: &Path, pageless: &[String]) -> Result<Status, String> {
    let existing = path.exists().then(|| catalog::read_pack(path, "--output"));
    let existing = existing.transpose().map_err(|unusable| unusable.to_string())?;
    // Line by line, since Git may have changed the line ends.
    let is_current = matches!(&existing, Some(Pack::Text(text)) if text.lines().eq(fresh.lines()));
    match existing {
        _ if is_current => say!("{}: up to date", shown(path)),
        Some(_) => say!("{}: STALE; build it again without --check", shown(path)),
        None => say!("{}: MISSING; build it without --check", shown(path)),
    }
    for slug in pageless {
        say!("{0}: NO PAGE; write components/{0}.md", inert(slug));
    }
    Ok((is_current && pageless.is_empty()).into())
}

fn export(path: &Path, folder: &Path) -> Result<Status, String> {
    let pack = catalog::read_pack(path, "PACK").map_err(|unusable| unusable.to_string())?;
    let (llms, registry, items) = match work(Task::Export(pack), &[])? {
        Exported::Files { llms, registry, items } => (llms, registry, items),
        Exported::Flaw(flaw) => {
            return Err(format!("{}: {}", shown(path), catalog::flaw(flaw)));
        }
    };
    let mut files = vec![("llms.txt".into(), llms), (format!("r/{INDEX}"), registry)];
    for Published { path, text } in items {
        if is_plain_path(&path) {
            files.push((format!("r/{path}"), text));
        } else {
            terminal::complain(&format!(
                "warning: {}: cannot be a file of the registry; left out",
                inert(&path)
            ));
        }
    }
    for (name, mut text) in files {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap_or(folder))
            .map_err(|error| format!("{}: {error}", shown(folder)))?;
        text.retain(|c| !is_invisible(c));
        replace(&file, &text)?;
        say!("{}", shown(&file));
    }
    Ok(Status::Yes)
}

/// A pack may come from anyone, and its export is put on a web server. So a path from it stays
/// beneath `r/`, is not hidden, and is of no kind that a server would run or show as a page.
fn is_plain_path(path: &str) -> bool {
    let is_plain_step =
        |step: &str| !step.is_empty() && !step.starts_with('.') && !step.contains(is_invisible);
    path.split('/').all(is_plain_step)
        && path != INDEX
        && [".css", ".json", ".jsx", ".md", ".ts", ".tsx"].iter().any(|end| path.ends_with(end))
}

fn work<R: Reply>(task: Task, directories: &[BorrowedFd]) -> Result<R, String> {
    let worded = |error| match error {
        JobError::Refused(refusal) if refusal.cause == Cause::TooLarge => {
            "the folder has over 100,000 entries, or over 64 MiB of JSON, CSS and Markdown; name \
             the design system's own folder"
                .into()
        }
        JobError::Refused(refusal) if refusal.input.is_some() => {
            "the folder cannot be listed by this user".into()
        }
        other => StartError::from(other).to_string(),
    };
    crate::as_operator(async |gate, permit| catalog::run(&gate, permit, task, directories).await)?
        .map_err(worded)
}

/// By way of a new file, so that nobody reads half of one.
fn replace(path: &Path, text: &str) -> Result<(), String> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(format!("{}: is not a regular file, so it was left alone", shown(path)));
    }
    let new = path.with_added_extension(format!("{}.new", std::process::id()));
    let write = || -> io::Result<()> {
        let mut file = File::create_new(&new)?;
        let written = file.write_all(text.as_bytes()).and_then(|()| fs::rename(&new, path));
        written.inspect_err(|_| drop(fs::remove_file(&new)))
    };
    write().map_err(|error| format!("{}: {error}", shown(path)))
}

fn print_remarks(level: &str, remarks: &[Remark], verbose: bool) {
    let mut seen = HashMap::<&str, usize>::new();
    for Remark { file, place, message } in remarks {
        let times = *seen.entry(message).and_modify(|times| *times += 1).or_insert(1);
        let alike = || remarks.iter().filter(|other| other.message == *message).count();
        if verbose || times <= SHOWN_ALIKE {
            let parts = [level, file, place, message].into_iter().filter(|part| !part.is_empty());
            terminal::complain(&parts.map(inert).collect::<Vec<_>>().join(": "));
        } else if times == SHOWN_ALIKE + 1 {
            let more = alike() - SHOWN_ALIKE;
            terminal::complain(&format!("{level}: {more} more with --verbose: {}", inert(message)));
        }
    }
}

fn summary(counts: &Counts) -> String {
    let Counts { tokens, themes, components, sections, decisions } = *counts;
    let parts = [
        (tokens, "token"),
        (themes, "theme"),
        (components, "component"),
        (sections, "section"),
        (decisions, "decision"),
    ];
    parts.map(|(count, noun)| counted(count, noun)).join(", ")
}
