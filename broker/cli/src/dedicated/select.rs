//! `guichet select`. The operator opens the file, and the account stores what it
//! reads from that descriptor: it is never given a path to open.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use guichet_protocol::Guard;
use guichet_protocol::export::{Judgement, MAX_FILE_BYTES, RevocationState, SignatureState};
use guichet_sandbox::os;
use nix::errno::Errno;
use nix::fcntl::{OFlag, renameat};
use nix::unistd::{UnlinkatFlags, fsync, unlinkat};

use super::{Name, handover};
use crate::findings::why_unjudged;
use crate::terminal::{counted, shown};
use crate::{Status, verify};
use guichet_checks::ChecksFile;
use guichet_core::StartError;
use guichet_exports::Detached;
use guichet_exports::{ExportError, Selection, wording};
use guichet_sandbox::paths;
use guichet_server::Settings;

const INCOMING: &str = ".incoming";

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration /etc/guichet/NAME.toml
    name: Name,

    /// The file or the folder to hand over, or - for standard input
    file: PathBuf,

    /// What the file is. A new export drops the detached files of the one before
    #[arg(long = "as", value_name = "KIND", default_value = "export")]
    slot: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Slot {
    Export,
    Signature,
    Revocation,
    RevocationSignature,
    /// A checks file
    Checks,
    /// The folder that the checks read
    Evidence,
    /// The folder of the configuration's one evidence root
    Root,
}

impl Slot {
    fn path(self, settings: &Settings) -> Option<&Path> {
        let path = match self {
            Self::Export => settings.exports.current.as_ref(),
            Self::Signature => settings.exports.detached.signature.first(),
            Self::Revocation => settings.exports.detached.revocation.as_ref(),
            Self::RevocationSignature => settings.exports.detached.signature.get(1),
            // Without a fixed folder, a member's checks could read all that the account holds.
            // With a browser, they read no file.
            Self::Checks => {
                let bound =
                    settings.checks.checks_folder.as_ref().or(settings.browser.browser.as_ref());
                bound.and(settings.checks.checks.as_ref())
            }
            Self::Evidence => settings.checks.checks_folder.as_ref(),
            Self::Root => {
                let entries = Vec::from_iter(settings.evidence.root_entries());
                let [(.., only)] = entries[..] else { return None };
                return only.split_once('=').map(|(_, path)| Path::new(path));
            }
        };
        path.map(PathBuf::as_path)
    }
}

pub fn run(Arguments { name, file, slot }: &Arguments) -> Result<Status, String> {
    let settings = name.settings()?;
    let target = slot.path(&settings).ok_or_else(|| {
        format!("{} has no place for `--as {}`", name.config(), super::word(*slot))
    })?;
    if matches!(slot, Slot::Evidence | Slot::Root) {
        return handover::run(&name.selecting(*slot), file, target);
    }
    let input = if file == Path::new("-") {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open(file)
    };
    let input = input.map_err(|error| format!("{}: {error}", shown(file)))?;
    if !super::is_account() {
        return super::run_as_account(&name.selecting(*slot), Some(input));
    }

    let mut bytes = Vec::new();
    input
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("nothing was selected: {error}"))?;
    if !(1..=MAX_FILE_BYTES).contains(&bytes.len()) {
        return Err(format!(
            "nothing was selected: the file must have 1 to {MAX_FILE_BYTES} bytes"
        ));
    }
    let stored = Stored::at(target)?;
    let not_stored = |error| format!("nothing was selected: {error}");
    if *slot == Slot::Checks {
        let checks =
            parse_checks(&bytes, &settings).map_err(|it| format!("nothing was selected: {it}"))?;
        stored.receive(&bytes).map_err(not_stored)?;
        commit(&settings, *slot, &stored)?;
        say!("Selected {}. Reconnect the server in the host.", counted(checks, "check"));
        return Ok(Status::Yes);
    }
    stored.receive(&bytes).map_err(not_stored)?;
    let admitted = admit(&settings, *slot, &target.with_file_name(INCOMING));
    // Selecting one export twice must not push the real previous one out.
    let is_new =
        !paths::read(target, Guard::Private, MAX_FILE_BYTES).is_ok_and(|known| known == bytes);
    if admitted.is_ok() && is_new {
        commit(&settings, *slot, &stored)?;
    } else {
        let _ = unlinkat(&stored.folder, INCOMING, UnlinkatFlags::NoRemoveDir);
    }
    let is_valid = admitted.map_err(|problem| format!("nothing was selected: {problem}"))?;
    say!(
        "{}",
        if is_new {
            "Selected. Reconnect the server in the host; your own copy is untouched, and an agent can read it."
        } else {
            "That file is selected already."
        }
    );
    verify::verify_all(vec![name.selection()?.without_previous()], false)?;
    Ok(is_valid.into())
}

/// Returns the number of checks.
fn parse_checks(bytes: &[u8], settings: &Settings) -> Result<usize, String> {
    if bytes.len() > guichet_checks::MAX_BYTES {
        return Err("the file is larger than 1 MiB".into());
    }
    let file = ChecksFile::parse(bytes).map_err(crate::checks::explain)?;
    file.require_kind(settings.browser.browser.is_some())?;
    Ok(file.checks.len())
}

/// Refuses a file that is not what `slot` takes, since storing it would drop
/// others. A damaged export is let in, as `false`: the agent may be asked about it.
fn admit(settings: &Settings, slot: Slot, incoming: &Path) -> Result<bool, String> {
    let mut detached = Detached::default();
    match slot {
        Slot::Export | Slot::Checks | Slot::Evidence | Slot::Root => {}
        Slot::Signature => detached.signature.push(incoming.into()),
        Slot::Revocation => detached.revocation = Some(incoming.into()),
        Slot::RevocationSignature => {
            detached.signature.push(incoming.into());
            detached.revocation.clone_from(&settings.exports.detached.revocation);
        }
    }
    let export =
        settings.exports.current.as_deref().filter(|_| slot != Slot::Export).unwrap_or(incoming);
    let selection = Selection::named(export, None, &detached);
    let judged =
        crate::as_operator(async |gate, permit| selection.inspect(&gate, permit, None).await)?;
    let Judgement { current, provenance, .. } =
        judged.map(|findings| findings.judgement).map_err(|unjudged| match unjudged {
            ExportError::Start(StartError::Path { .. }) => {
                "select the export first, then its revocation, then signatures".into()
            }
            other => why_unjudged(other),
        })?;
    if let Some(reason) = current.reasons.iter().find(|reason| reason.is_another_kind_of_file()) {
        Err(format!("{} A detached file takes --as.", wording::reason(*reason)))
    } else if provenance.signature == SignatureState::Invalid
        || provenance.revocation == RevocationState::Invalid
        || (slot == Slot::RevocationSignature && provenance.revocation != RevocationState::Signed)
    {
        Err(format!("the file is not a valid {} for the current export", super::word(slot)))
    } else {
        Ok(current.is_valid())
    }
}

/// Puts the received file in its place.
fn commit(settings: &Settings, slot: Slot, target: &Stored) -> Result<(), String> {
    let is_export = slot == Slot::Export;
    let previous =
        settings.exports.previous.as_deref().filter(|_| is_export).map(Stored::at).transpose()?;
    let detached =
        settings.exports.detached.signature.iter().chain(&settings.exports.detached.revocation);
    let outdated = detached
        .filter(|_| is_export)
        .map(|path| Stored::at(path))
        .collect::<Result<Vec<_>, _>>()?;
    let unless_absent = |result| if result == Err(Errno::ENOENT) { Ok(()) } else { result };
    let attempt = || -> io::Result<()> {
        // Before its revocation goes, so that a crash cannot leave it looking sound.
        if let Some(previous) = &previous {
            unless_absent(renameat(
                &target.folder,
                &target.name[..],
                &previous.folder,
                &previous.name[..],
            ))?;
        } else if is_export {
            unless_absent(target.remove())?;
        }
        outdated.iter().try_for_each(|file| unless_absent(file.remove()))?;
        renameat(&target.folder, INCOMING, &target.folder, &target.name[..])?;
        Ok(fsync(&target.folder)?)
    };
    attempt().map_err(|error| format!("the file could not be stored: {error}"))
}

/// A name in one of the account's private folders.
struct Stored {
    folder: OwnedFd,
    name: Vec<u8>,
}

impl Stored {
    fn at(path: &Path) -> Result<Self, String> {
        let _ = path.parent().map(paths::private_folder_or_new);
        let explain = |error| format!("{}: {}", shown(path), StartError::in_file("select")(error));
        let (folder, name) = paths::locate(path, Guard::Private).map_err(explain)?;
        Ok(Self { folder, name })
    }

    /// Nothing is moved or removed until the new file is whole on disk. The lock
    /// lasts as long as the folder is open.
    fn receive(&self, bytes: &[u8]) -> io::Result<()> {
        os::flock(self.folder.as_fd(), nix::libc::LOCK_EX)?;
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_TRUNC;
        let incoming = paths::open_file(&self.folder, INCOMING.as_bytes(), flags, Guard::Private);
        let mut incoming = incoming.map_err(|cause| io::Error::other(cause.code()))?;
        incoming.write_all(bytes)?;
        incoming.sync_all()
    }

    fn remove(&self) -> nix::Result<()> {
        unlinkat(&self.folder, &self.name[..], UnlinkatFlags::NoRemoveDir)
    }
}
