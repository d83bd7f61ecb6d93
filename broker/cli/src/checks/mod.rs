//! `guichet checks`: the outcomes with their failing rows, for the operator.

mod examine;
mod report;
mod results;
mod screen;

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use guichet_checks::{ChecksFile, FileError, Folder};
use guichet_core::{Gate, JobError, StartError};
use guichet_protocol::checks::{Draft, Task};
use guichet_protocol::{Cause, Guard};

use crate::terminal::{self, inert, shown};
use crate::{Status, dedicated};
pub use examine::{Operator, Request, examine};
use report::Report;
pub use results::Results;
pub use screen::print_details;

const MAX_REQUEST_BYTES: u64 = 65_536;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each outcome with its failing rows; exit 1 if any fails or is empty, and 2 on an error
    Run(Arguments),
    /// Print a checks file for what a folder holds
    Init {
        /// The folder of the evidence
        folder: PathBuf,
    },
    /// The dedicated account's side of `run --dedicated`
    #[command(hide = true)]
    Relay { name: dedicated::Name },
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The checks file; leave it out with --dedicated
    #[arg(required_unless_present = "dedicated")]
    file: Option<PathBuf>,

    /// Run only these checks
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// Run the checks that were selected for this configuration; asks for your password
    #[arg(long, value_name = "NAME")]
    dedicated: Option<dedicated::Name>,

    /// The day to which `age_days` counts, instead of today in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = examine::day)]
    as_of: Option<String>,

    /// Print one JSON object for each check
    #[arg(long)]
    json: bool,

    /// Write a page, an in-toto statement, OSCAL results and the failing rows to this new folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,

    /// Sign the report with this SSH key
    #[arg(long, value_name = "SSH_KEY", requires = "report")]
    sign: Option<PathBuf>,
}

pub fn run(command: &Command) -> Result<Status, String> {
    match command {
        Command::Run(arguments) => run_checks(arguments),
        Command::Init { folder } => init(folder),
        Command::Relay { name } => relay(name),
    }
}

fn run_checks(arguments: &Arguments) -> Result<Status, String> {
    let Arguments { file, ids, dedicated, as_of, json, report, sign } = arguments;
    // Before the work, which may be long.
    let report = report.as_deref().map(|it| Report::prepare(it, sign.as_deref())).transpose()?;
    let mut request = Request {
        ids: ids.clone(),
        as_of: as_of.clone().unwrap_or_else(guichet_checks::today),
        wants_all_rows: *json || report.is_some(),
        wants_digests: report.is_some(),
    };
    let results = match (dedicated, file) {
        (Some(name), first_id) => {
            request.ids.extend(first_id.iter().map(|id| id.to_string_lossy().into_owned()));
            dedicated::exchange(&name.relaying_checks(), &request)?
        }
        (None, path) => {
            let path = path.as_deref().ok_or("name a checks file")?;
            examine(Gate::for_operator()?, &read(path, Guard::Ordinary, None)?, &request)?
        }
    };
    // First, so that a closed pipe does not cost the report.
    let written = report.map(|report| report.write(&results)).transpose();
    if *json {
        screen::print_json(&results);
    } else {
        screen::print(&results);
    }
    written?.iter().filter(|_| !json).for_each(|note| say!("{note}"));
    Ok(results.status())
}

/// The message may name the path and quote the file.
pub fn read(path: &Path, guard: Guard, folder: Option<&Path>) -> Result<ChecksFile, String> {
    ChecksFile::read(path, guard, folder).map_err(|it| format!("{}: {}", shown(path), explain(it)))
}

pub fn explain(error: FileError) -> String {
    match error {
        FileError::Path(error) if error.cause() == Cause::WrongType => {
            "it is not a file; for a folder, `guichet checks init` drafts one".into()
        }
        FileError::Path(error) => StartError::in_file("checks")(error).to_string(),
        FileError::Mistake(message) => inert(&message),
        FileError::Syntax { line, message } => format!("line {line}: {}", inert(&message)),
    }
}

fn relay(name: &dedicated::Name) -> Result<Status, String> {
    let flags = name.settings()?.checks;
    let path = flags.checks.ok_or("this configuration has no `checks`")?;
    let request = serde_json::from_reader(io::stdin().take(MAX_REQUEST_BYTES));
    let request = request.map_err(|error| format!("the request cannot be read: {error}"))?;
    let file = read(&path, Guard::Unalterable, flags.checks_folder.as_deref())?;
    say!("{}", serde_json::json!(examine(Gate::for_operator()?, &file, &request)?));
    Ok(Status::Yes)
}

fn init(path: &Path) -> Result<Status, String> {
    let folder = Folder::open(path).map_err(|problem| format!("{} {problem}", shown(path)))?;
    let absolute = guichet_sandbox::paths::resolved(path);
    let absolute = absolute.to_str().filter(|text| inert(text) == *text);
    let absolute = absolute.ok_or("the folder's path is not plain text; rename it")?;
    let drafted = crate::as_operator(async |gate, permit| {
        let drafting = async {
            let task = guichet_protocol::Task::Checks(Task::Draft);
            let (worker, _) = gate.start(permit, task, &[folder.as_fd()]).await?;
            Ok::<_, JobError>(worker.answer::<Draft>().await?)
        };
        terminal::Clock::start().during("Reading the folder", drafting).await
    })?;
    let Draft { text } = drafted.map_err(examine::explain)?;
    // A JSON string without control characters is a TOML string too.
    let folder = serde_json::json!(absolute);
    say!("{}", include_str!("heading.toml").replace("\"@folder@\"", &folder.to_string()));
    text.trim_start().lines().for_each(|line| say!("{}", inert(line)));
    Ok(Status::Yes)
}
