//! `guichet checks`: the outcomes with their failing rows, for the operator.

mod examine;
mod init;
mod pages;
mod report;
mod results;
mod screen;
mod since;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use guichet_checks::{ChecksFile, FileError};
use guichet_core::{Gate, StartError};
use guichet_protocol::{Cause, Guard};

use crate::terminal::{inert, shown};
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
    /// Print a checks file for what a folder holds, or a page
    Init {
        /// The folder of the evidence; with --browser or --dedicated, a page's address
        #[arg(value_name = "FOLDER")]
        place: PathBuf,

        /// Load the page in the browser that this profile describes
        #[arg(long, value_name = "PROFILE")]
        browser: Option<PathBuf>,

        /// Load the page in this configuration's browser; asks for your password
        #[arg(long, value_name = "NAME", conflicts_with = "browser")]
        dedicated: Option<dedicated::Name>,
    },
    /// The dedicated account's side of `--dedicated`
    #[command(hide = true)]
    Relay { name: dedicated::Name },
}

/// What the dedicated account is asked for.
#[derive(serde::Serialize, serde::Deserialize)]
enum Relayed {
    Run(Request),
    Draft { address: String },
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

    /// Read the checks' pages in the browser that this profile describes
    #[arg(long, value_name = "PROFILE", conflicts_with = "dedicated")]
    browser: Option<PathBuf>,

    /// Also show which outcomes and failing rows have changed since this report
    #[arg(long, value_name = "OLD_REPORT")]
    since: Option<PathBuf>,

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
        Command::Init { place, browser, dedicated } => {
            let address = place.to_string_lossy().into_owned();
            let draft = match (browser, dedicated) {
                (Some(profile), _) => init::of_page(profile, &address)?,
                (_, Some(name)) => {
                    dedicated::exchange(&name.relaying_checks(), &Relayed::Draft { address })?
                }
                (None, None) => init::of_folder(place)?,
            };
            draft.lines().for_each(|line| say!("{}", inert(line)));
            Ok(Status::Yes)
        }
        Command::Relay { name } => relay(name),
    }
}

fn run_checks(arguments: &Arguments) -> Result<Status, String> {
    let Arguments { file, ids, dedicated, browser, since, as_of, json, report, sign } = arguments;
    // Before the work, which may be long.
    let report = report.as_deref().map(|it| Report::prepare(it, sign.as_deref())).transpose()?;
    let earlier = since.as_deref().map(since::Earlier::read).transpose()?;
    let mut request = Request {
        ids: ids.clone(),
        as_of: as_of.clone().unwrap_or_else(guichet_checks::today),
        wants_all_rows: *json || report.is_some() || earlier.is_some(),
        wants_digests: report.is_some(),
    };
    let mut results: Results = match (dedicated, file) {
        (Some(name), first_id) => {
            request.ids.extend(first_id.iter().map(|id| id.to_string_lossy().into_owned()));
            dedicated::exchange(&name.relaying_checks(), &Relayed::Run(request))?
        }
        (None, path) => {
            let path = path.as_deref().ok_or("name a checks file")?;
            let file = read(path, Guard::Ordinary, None)?;
            examine(Gate::for_operator()?, (&file, browser.as_deref()), &request)?
        }
    };
    results.since = earlier.map(|earlier| earlier.compare(&results)).transpose()?;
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
    let settings = name.settings()?;
    let (flags, profile) = (settings.checks, settings.browser.browser);
    let request = serde_json::from_reader(io::stdin().take(MAX_REQUEST_BYTES));
    let answer = match request.map_err(|error| format!("the request cannot be read: {error}"))? {
        Relayed::Run(request) => {
            let path = flags.checks.ok_or("this configuration has no `checks`")?;
            let file = read(&path, Guard::Unalterable, flags.checks_folder.as_deref())?;
            serde_json::json!(examine(
                Gate::for_operator()?,
                (&file, profile.as_deref()),
                &request
            )?)
        }
        Relayed::Draft { address } => {
            init::of_page(&profile.ok_or("this configuration has no `browser`")?, &address)?.into()
        }
    };
    say!("{answer}");
    Ok(Status::Yes)
}
