//! `guichet supplier`: several suppliers' exports under one configuration, without root.
//!
//! A configuration's paths, and sudo's rules, are fixed. So the folder that they name is that of the
//! supplier in use, and the others wait beside it. One exchange of two folders changes the supplier.
//! Each folder holds its supplier's name, so no crash can put a wrong name on an export.

use std::fs;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use guichet_core::StartError;
use guichet_sandbox::{kernel, os, paths};
use guichet_server::Settings;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};

use super::Name;
use crate::Status;
use crate::terminal::shown;

const NAME_FILE: &str = ".supplier";
const MAX_SUPPLIERS: usize = 1_000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a supplier, and use it. The exports of the one in use are kept
    Add(Choice),
    /// Make a supplier's exports the ones that the server and the other commands see
    Use(Choice),
    /// List the suppliers
    List {
        /// The configuration /etc/guichet/NAME.toml
        name: Name,
    },
    /// The account's side of the other three
    #[command(hide = true)]
    Relay { name: Name },
}

#[derive(clap::Args)]
pub struct Choice {
    /// The configuration /etc/guichet/NAME.toml
    name: Name,
    /// Up to 32 lower-case letters, digits and hyphens
    supplier: Name,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Add(String),
    Use(String),
    List,
}

/// Every supplier, with the one in use first.
type Answer = Result<Vec<String>, String>;

pub fn run(command: &Command) -> Result<Status, String> {
    let (name, request) = match command {
        Command::Add(Choice { name, supplier }) => (name, Request::Add(supplier.0.clone())),
        Command::Use(Choice { name, supplier }) => (name, Request::Use(supplier.0.clone())),
        Command::List { name } => (name, Request::List),
        Command::Relay { name } => return relay(name),
    };
    let suppliers = super::exchange::<Answer>(&name.relaying_supplier(), &request)??;
    for (position, supplier) in suppliers.iter().enumerate() {
        say!("{supplier}{}", if position == 0 { " (in use)" } else { "" });
    }
    match request {
        Request::Add(_) => say!("Now select its export: guichet select {} FILE", name.0),
        Request::Use(_) => say!("Reconnect the server in the host."),
        Request::List => {}
    }
    Ok(Status::Yes)
}

fn relay(name: &Name) -> Result<Status, String> {
    if !super::is_account() {
        return Err("only the dedicated account runs this".into());
    }
    let request =
        serde_json::from_reader(io::stdin().take(1024)).map_err(|_| "that is no request")?;
    let answer: Answer = Store::of(name).and_then(|store| store.answer(request));
    say!("{}", serde_json::json!(answer));
    Ok(Status::Yes)
}

/// `None` until a supplier has been added.
pub fn in_use(settings: &Settings) -> Option<String> {
    name_in(settings.exports.current.as_ref()?.parent()?)
}

fn name_in(folder: &Path) -> Option<String> {
    Some(fs::read_to_string(folder.join(NAME_FILE)).ok()?.parse::<Name>().ok()?.0)
}

struct Store {
    in_use: PathBuf,
    shelf: PathBuf,
    /// The supplier of the folder that has no name of its own.
    first: String,
}

impl Store {
    fn of(name: &Name) -> Result<Self, String> {
        let settings = name.settings()?;
        let current = settings.exports.current.as_deref();
        let in_use =
            current.and_then(Path::parent).ok_or(format!("{} has no `current`", name.config()))?;
        // A file that stayed behind would be taken for the next supplier's.
        let mut selected = settings.exports.paths().filter(|(flag, _)| *flag != "--trust-key");
        let stays = [&settings.core.journal, &settings.exports.detached.trust_key];
        if selected.any(|(_, path)| path.parent() != Some(in_use))
            || stays.into_iter().flatten().any(|path| path.starts_with(in_use))
        {
            return Err(format!(
                "{} must keep the exports and their detached files in one folder, and nothing else there",
                name.config()
            ));
        }
        let shelf = in_use.with_added_extension("suppliers");
        Ok(Self { in_use: in_use.into(), shelf, first: name.0.clone() })
    }

    fn answer(&self, request: Request) -> Answer {
        // The second lock is the one that `select` takes.
        let _locks = [lock(&self.shelf)?, lock(&self.in_use)?];
        let suppliers = self.suppliers()?;
        let folder_of = |wanted: &str| suppliers.iter().find(|(name, _)| name == wanted);
        let folder = match &request {
            Request::List => self.in_use.clone(),
            Request::Use(name) => {
                folder_of(name).ok_or("there is no such supplier; add it first")?.1.clone()
            }
            Request::Add(name) if folder_of(name).is_some() => {
                return Err("that supplier exists; choose it with `guichet supplier use`".into());
            }
            Request::Add(_) if suppliers.len() >= MAX_SUPPLIERS => {
                return Err("a configuration may have 1,000 suppliers".into());
            }
            Request::Add(name) => self.new_folder(&name.parse()?)?,
        };
        if folder != self.in_use {
            if name_in(&self.in_use).is_none() {
                label(&self.in_use, &self.first)?;
            }
            renameat_with(CWD, &folder, CWD, &self.in_use, RenameFlags::EXCHANGE)
                .map_err(|error| format!("the supplier was not changed: {error}"))?;
        }
        Ok(self.suppliers()?.into_iter().map(|(name, _)| name).collect())
    }

    /// Each with its folder: the one in use, then the others by name.
    fn suppliers(&self) -> Result<Vec<(String, PathBuf)>, String> {
        let folders = fs::read_dir(&self.shelf)
            .map_err(|error| format!("{}: {error}", shown(&self.shelf)))?;
        let named = |folder: PathBuf| Some((name_in(&folder)?, folder));
        let mut suppliers =
            Vec::from_iter(folders.flatten().filter_map(|entry| named(entry.path())));
        suppliers.sort();
        let in_use = name_in(&self.in_use).unwrap_or_else(|| self.first.clone());
        suppliers.insert(0, (in_use, self.in_use.clone()));
        Ok(suppliers)
    }

    fn new_folder(&self, supplier: &Name) -> Result<PathBuf, String> {
        let folder = self.shelf.join(kernel::random_hex::<8>());
        label(&folder, &supplier.0).map(|()| folder)
    }
}

fn open(folder: &Path) -> Result<std::os::fd::OwnedFd, String> {
    paths::private_folder_or_new(folder)
        .map_err(|error| format!("{}: {}", shown(folder), StartError::in_file("supplier")(error)))
}

/// It lasts as long as the folder is open.
fn lock(folder: &Path) -> Result<std::os::fd::OwnedFd, String> {
    let opened = open(folder)?;
    os::flock(opened.as_fd(), nix::libc::LOCK_EX).map_err(|error| error.to_string())?;
    Ok(opened)
}

fn label(folder: &Path, supplier: &str) -> Result<(), String> {
    let opened = open(folder)?;
    let written = paths::replace(opened.as_fd(), NAME_FILE.as_bytes(), supplier.as_bytes());
    let is_on_disk = written.is_ok() && nix::unistd::fsync(&opened).is_ok();
    is_on_disk.then_some(()).ok_or_else(|| format!("{}: it cannot be written", shown(folder)))
}
