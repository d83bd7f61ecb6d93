//! `guichet retrieve`. The account writes the file to its standard output, and the operator's side
//! stores it: the account is never given a path to write.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use clap::ValueEnum;
use guichet_core::StartError;
use guichet_exports::wording;
use guichet_protocol::export::{MAX_FILE_BYTES, Role};
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::paths;

use super::Name;
use crate::findings::why_unjudged;
use crate::terminal::{complain, shown};
use crate::{Status, compare, new_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration /etc/guichet/NAME.toml
    name: Name,

    /// The new file to write
    file: PathBuf,

    /// What to get
    #[arg(long = "as", value_name = "KIND", default_value = "export")]
    kept: Kept,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kept {
    Export,
    /// The export that was selected before it
    Previous,
    Signature,
    Revocation,
    RevocationSignature,
    /// The change report between the two exports
    Report,
}

pub fn run(Arguments { name, file, kept }: &Arguments) -> Result<Status, String> {
    if !(super::is_account() && file == Path::new("-")) {
        return fetch(name, *kept, file);
    }
    let (bytes, mut output) = (read(name, *kept)?, io::stdout());
    output.write_all(&bytes).and_then(|()| output.flush()).map_err(|error| error.to_string())?;
    Ok(Status::Yes)
}

/// The operator's side.
pub fn fetch(name: &Name, kept: Kept, file: &Path) -> Result<Status, String> {
    let not_written = |problem| format!("{}: nothing was written: {problem}", shown(file));
    if file == Path::new("-") || file.symlink_metadata().is_ok() {
        return Err(not_written("name a file that does not exist yet".into()));
    }
    let (status, bytes) = super::feed(&name.retrieving(kept), Stdio::piped(), |_| Ok(()))?;
    if status == Status::Yes {
        new_file::write(file, &bytes).map_err(not_written)?;
        // Not on standard output, which may be the JSON of `compare`.
        complain(&format!("wrote {}. An agent can read it, so delete it after use.", shown(file)));
    }
    Ok(status)
}

fn read(name: &Name, kept: Kept) -> Result<Vec<u8>, String> {
    let (selection, flags) = (name.selection()?, name.settings()?.exports);
    let path = match kept {
        Kept::Export => flags.current.as_ref(),
        Kept::Previous => flags.previous.as_ref(),
        Kept::Signature => flags.detached.signature.first(),
        Kept::Revocation => flags.detached.revocation.as_ref(),
        Kept::RevocationSignature => flags.detached.signature.get(1),
        Kept::Report => return report(&selection),
    };
    let absent = || format!("no file has been selected as `{}`", super::word(kept));
    paths::read(path.ok_or_else(absent)?, Guard::Private, MAX_FILE_BYTES).map_err(|error| {
        let is_missing = error.cause() == Cause::Missing;
        if is_missing { absent() } else { StartError::in_file("retrieve")(error).to_string() }
    })
}

fn report(selection: &guichet_exports::Selection) -> Result<Vec<u8>, String> {
    selection.path(Role::Previous).ok_or(wording::PREVIOUS_MISSING)?;
    let time = Some(guichet_core::timestamp());
    let judged =
        crate::as_operator(async |gate, permit| selection.inspect(&gate, permit, time).await)?;
    let findings = judged.map_err(why_unjudged)?;
    let report =
        findings.report.ok_or("the exports cannot be compared; `guichet compare` says why")?;
    compare::report_text(&report).map(Into::into)
}
