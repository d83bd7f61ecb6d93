//! `exception add`, `remove` and `list`: the profile's `harmless_requests`.

use std::io::{BufRead, BufReader};
use std::path::Path;

use guichet_browser::JOURNAL_FILE;
use guichet_helpers::error::{Result, refuse};
use guichet_text::secrets::REDACTED;
use guichet_vault::profile::append;
use guichet_vault::requests::{RequestPattern, split_query};
use guichet_vault::{Profile, Vault};
use nix::fcntl::OFlag;
use serde_json::Value;

use super::terminal::{agrees, ask};

const LIST: &str = "harmless_requests";
const MAX_OFFERED: usize = 20;
/// The results in the journal of a request that was not sent.
const REFUSALS: &[&str] =
    &["read_only", "no_call", "not_asked", "denied", "expired", "unavailable"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let a request be sent without a question, even on a read-only site
    Add {
        /// As "POST https://app.example.com/api/search"; without it, choose among the journal's refusals
        request: Option<String>,
    },
    /// Guard it again
    Remove {
        /// As `list` prints it
        request: Option<String>,
    },
    /// Print the exceptions
    List,
}

pub fn run(path: &Path, command: Command) -> Result<()> {
    let profile = Profile::read(path)?;
    let listed = &profile.harmless_requests;
    match command {
        Command::Add { request } => {
            let entry = match request {
                Some(typed) => parse(&typed)?,
                None => {
                    say!("The latest requests that were refused:");
                    choose(&refused(&profile)?)?
                }
            };
            if !agrees(
                &format!(
                    "Are you sure that {entry} never changes anything, whatever data it sends?"
                ),
                "no",
            )? {
                return Err(refuse("cancelled", "The exception was not added."));
            }
            let mut json = Profile::read_json(path)?;
            append(&mut json, LIST, &entry);
            Profile::write(path, &json)?;
            say!("Added {entry}. A running server sees it at once.");
        }
        Command::Remove { request } => {
            let entry = request.map_or_else(|| choose(listed), |typed| parse(&typed))?;
            if !listed.contains(&entry) {
                return Err(refuse(
                    "exception_unknown",
                    "There is no such exception. See `guichet-setup exception list`.",
                ));
            }
            let mut json = Profile::read_json(path)?;
            json[LIST] =
                listed.iter().filter(|other| **other != entry).map(ToString::to_string).collect();
            Profile::write(path, &json)?;
            say!("Removed {entry}.");
        }
        Command::List if listed.is_empty() => say!("No exception."),
        Command::List => listed.iter().for_each(|entry| say!("{entry}")),
    }
    Ok(())
}

fn parse(typed: &str) -> Result<RequestPattern> {
    RequestPattern::parse(typed).map_err(|why| {
        refuse(
            "bad_request",
            format!(
                "That is not a request ({why}). Type it as POST https://app.example.com/api/search."
            ),
        )
    })
}

fn choose(offered: &[RequestPattern]) -> Result<RequestPattern> {
    (1..).zip(offered).for_each(|(number, entry): (u32, _)| say!("{number:>4}  {entry}"));
    if offered.is_empty() {
        say!("      none");
    }
    let typed = ask("Its number, or a method and an address with * for what varies", "")?;
    let numbered = typed.parse().ok().and_then(|number: usize| offered.get(number.checked_sub(1)?));
    numbered.cloned().map_or_else(|| parse(&typed), Ok)
}

/// The latest first, and none that is an exception already.
fn refused(profile: &Profile) -> Result<Vec<RequestPattern>> {
    let root = Vault::at(&profile.secrets_dir).open(profile)?;
    let Ok(journal) = root.folder("journal")?.file(JOURNAL_FILE, OFlag::O_RDONLY) else {
        return Ok(Vec::new());
    };
    let mut latest = Vec::new();
    for line in BufReader::new(journal).split(b'\n') {
        let entry = serde_json::from_slice(&line?).ok().and_then(|line| refusal_in(&line));
        if let Some(entry) = entry.filter(|entry| !profile.harmless_requests.contains(entry)) {
            latest.retain(|earlier| *earlier != entry);
            latest.insert(0, entry);
            latest.truncate(MAX_OFFERED);
        }
    }
    Ok(latest)
}

fn refusal_in(line: &Value) -> Option<RequestPattern> {
    let text = |key: &str| line["changes"][key].as_str();
    if line["event"] != "request" || !REFUSALS.contains(&text("result")?) {
        return None;
    }
    // A star that a page wrote would widen the exception.
    let path = text("path").filter(|path| !path.contains('*'))?.replace(REDACTED, "*");
    // Only the operator can say that everything beneath a path is harmless.
    if split_query(&path).0.trim_end_matches('/').ends_with('*') {
        return None;
    }
    RequestPattern::parse(&format!("{} {}{path}", text("method")?, text("origin")?)).ok()
}
