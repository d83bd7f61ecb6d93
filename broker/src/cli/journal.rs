//! `guichet journal verify`.

use std::path::PathBuf;

use guichet_protocol::Guard;
use nix::fcntl::OFlag;
use serde_json::json;

use super::Status;
use super::findings::row;
use super::terminal::{counted, shown};
use crate::journal::verify::{Break, verify};
use crate::{journal, paths, remedy};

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
}

const UNKEYED: &str = "Keep this hash where the server's account cannot write, and give it to --head next \
    time. The chain has no key: without a kept hash it cannot show that its last lines were removed, or \
    that the whole was written afresh.";

pub fn run(Command::Verify { path, head, json }: &Command) -> Result<Status, String> {
    let mut inside =
        [crate::browser::JOURNAL_FILE, journal::FILE_NAME].map(|name| path.join(name)).into_iter();
    let path = match inside.find(|file| file.exists()) {
        None if path.is_dir() => path.join(journal::FILE_NAME),
        found => found.unwrap_or_else(|| path.clone()),
    };
    let located = paths::locate(&path, Guard::Ordinary).map_err(|fault| fault.cause());
    let opened = located.and_then(|(folder, name)| {
        paths::open_file(folder, &name, OFlag::O_RDONLY, Guard::Ordinary)
    });
    let file =
        opened.map_err(|cause| format!("{}: {}", shown(&path), remedy::path(cause, false).0))?;
    let walked = crate::block_on(async { Ok(verify(&file, head.as_deref()).await) })?
        .map_err(|error| format!("{}: {error}", shown(&path)))?;
    let (line, problem) = match walked {
        Err(Break { line, problem }) => (Some(line), format!("line {line} {problem}")),
        Ok(chain) if head.is_some() && !chain.has_anchor => (
            None,
            "no line has the hash given to --head: the journal was cut short or written afresh"
                .into(),
        ),
        Ok(chain) if *json => {
            say!(
                "{}",
                json!({ "intact": true, "lines": chain.lines, "head": chain.head, "torn": chain.torn })
            );
            return Ok(Status::Yes);
        }
        Ok(chain) => {
            say!("{}: intact, {}", shown(&path), counted(chain.lines, "line"));
            for line in chain.torn {
                row("torn", &format!("line {line} was cut short, as by a crash or a full disk"));
            }
            row("head", &chain.head);
            row("", UNKEYED);
            return Ok(Status::Yes);
        }
    };
    if *json {
        say!("{}", json!({ "intact": false, "line": line, "problem": problem }));
    } else {
        say!("{}: BROKEN: {problem}", shown(&path));
    }
    Ok(Status::No)
}
