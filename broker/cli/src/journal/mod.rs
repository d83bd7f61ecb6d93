//! `guichet journal`.

mod chain;
mod summary;
mod tally;

use std::path::{Path, PathBuf};

use guichet_core::ledger::{self, Budget};
use guichet_core::{journal, remedy};
use guichet_protocol::Guard;
use guichet_sandbox::paths;
use nix::fcntl::OFlag;
use serde_json::json;

use super::Status;
use super::findings::row;
use super::terminal::{counted, shown};
use chain::{Break, Chain};
pub use summary::print_question;
use tally::Tally;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find an edited, removed or reordered line, and print the head hash
    Verify {
        /// The journal's folder, or its file
        #[arg(value_name = "DIR")]
        path: PathBuf,
        /// A head hash that you kept earlier, and that the chain must still hold
        #[arg(long, value_name = "HASH")]
        head: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Say how many bits left, about what, and how much of the budget remains
    Summary {
        /// The journal's folder
        #[arg(value_name = "DIR")]
        path: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

const UNKEYED: &str = "Keep this hash where the server's account cannot write, and give it to --head next \
    time. The chain has no key: without a kept hash it cannot show that its last lines were removed, or \
    that the whole was written afresh.";

/// Why a journal cannot be relied on.
struct Broken {
    file: PathBuf,
    line: Option<u64>,
    problem: String,
}

pub fn run(command: &Command) -> Result<Status, String> {
    let (path, head, as_json) = match command {
        Command::Verify { path, head, json } => (path, head.as_deref(), *json),
        Command::Summary { path, json } => (path, None, *json),
    };
    let file = journal_file(path);
    match (read(&file, head)?, command) {
        (Ok((chain, _)), Command::Verify { .. }) => print_chain(&file, &chain, as_json),
        (Ok((_, tally)), Command::Summary { .. }) => summary::print(&tally, as_json),
        (Err(Broken { file, line, problem }), _) => {
            if as_json {
                say!(
                    "{}",
                    json!({ "intact": false, "line": line, "problem": problem, "file": file.to_string_lossy() })
                );
            } else {
                say!("{}: BROKEN: {problem}", shown(&file));
            }
            return Ok(Status::No);
        }
    }
    Ok(Status::Yes)
}

/// What a server with this budget could still charge to the ledger in `folder`.
pub fn bits_left(folder: &Path, budget: Budget) -> Result<u64, String> {
    let (file, mut tally) = (folder.join(ledger::FILE_NAME), Tally::default());
    if file.metadata().is_ok_and(|found| found.len() > ledger::MAX_BYTES) {
        return Err(format!(
            "{} is full; move its folder aside to begin a new journal and ledger",
            shown(&file)
        ));
    } else if file.exists() {
        let walked = walk(&file, None, |line| tally.add_ledger_line(line))?;
        walked.map_err(|broken| format!("{}: {}", shown(&file), broken.problem))?;
    }
    Ok(tally.bits_left(budget))
}

/// What the agent asked in its own words.
pub fn questions(folder: &Path) -> Result<Vec<serde_json::Value>, String> {
    let (_, tally) = read(&journal_file(folder), None)?.map_err(|broken| broken.problem)?;
    Ok(tally.questions)
}

fn journal_file(path: &Path) -> PathBuf {
    let mut inside =
        [guichet_browser::JOURNAL_FILE, journal::FILE_NAME].map(|name| path.join(name)).into_iter();
    match inside.find(|file| file.exists()) {
        None if path.is_dir() => path.join(journal::FILE_NAME),
        found => found.unwrap_or_else(|| path.into()),
    }
}

/// The journal, and then the ledger beside it, which only grows meanwhile.
fn read(file: &Path, head: Option<&str>) -> Result<Result<(Chain, Tally), Broken>, String> {
    let broken = |file: &Path, problem: &str| {
        Ok(Err(Broken { file: file.into(), line: None, problem: problem.into() }))
    };
    let mut tally = Tally::default();
    let chain = match walk(file, head, |line| tally.add_journal_line(line))? {
        Ok(chain) if head.is_some() && !chain.has_anchor => {
            return broken(
                file,
                "no line has the hash given to --head: the journal was cut short or written afresh",
            );
        }
        Ok(chain) => chain,
        Err(broken) => return Ok(Err(broken)),
    };
    // A journal under another name is a copy, and the ledger beside it may be another's.
    if file.ends_with(journal::FILE_NAME) {
        let (ledger, mut lines) = (file.with_file_name(ledger::FILE_NAME), 0);
        if ledger.exists() {
            match walk(&ledger, None, |line| tally.add_ledger_line(line))? {
                Ok(chain) => lines = chain.lines,
                Err(broken) => return Ok(Err(broken)),
            }
        }
        if lines < tally.last_ledger_line {
            return broken(
                &ledger,
                "the journal names a charge that the ledger lacks: the ledger was cut short or removed",
            );
        }
    }
    Ok(Ok((chain, tally)))
}

fn walk(
    path: &Path,
    head: Option<&str>,
    visit: impl FnMut(&[u8]) -> bool,
) -> Result<Result<Chain, Broken>, String> {
    let located = paths::locate(path, Guard::Ordinary).map_err(|error| error.cause());
    let opened = located.and_then(|(folder, name)| {
        paths::open_file(folder, &name, OFlag::O_RDONLY, Guard::Ordinary)
    });
    let file =
        opened.map_err(|cause| format!("{}: {}", shown(path), remedy::path(cause, false).0))?;
    let walked = guichet_core::block_on(chain::walk(&file, head, visit))?;
    let walked = walked.map_err(|error| format!("{}: {error}", shown(path)))?;
    Ok(walked.map_err(|Break { line, problem }| Broken {
        file: path.into(),
        line: Some(line),
        problem: format!("line {line} {problem}"),
    }))
}

fn print_chain(file: &Path, chain: &Chain, as_json: bool) {
    if as_json {
        return say!(
            "{}",
            json!({ "intact": true, "lines": chain.lines, "head": chain.head, "torn": chain.torn })
        );
    }
    say!("{}: intact, {}", shown(file), counted(chain.lines, "line"));
    for line in &chain.torn {
        row("torn", &format!("line {line} was cut short, as by a crash or a full disk"));
    }
    row("head", &chain.head);
    row("", UNKEYED);
}
