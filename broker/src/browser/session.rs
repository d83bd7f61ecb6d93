//! All that the toolset keeps from one call to the next.

use std::cell::{Cell, RefCell};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_policy::secrets::Secrets;
use guichet_policy::{Grant, Grants, Place, Policy};
use guichet_protocol::browser::driver::Document;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::admission::Discovery;
use super::counted::CountedTabs;
use super::failure::{Code, Result};
use super::link::Link;
use super::log::Log;
use super::origin::Origin;
use super::profile::{Limits, Profile};
use super::tabs::Tabs;
use super::usher::{self, Usher};
use super::vault::{Folder, Vault};
use crate::mcp::Caller;

const MAX_NOTICES: usize = 8;

pub struct Session {
    profile_path: PathBuf,
    /// The wall is computed once, so it covers only the folders that were there at the start.
    sees_profile: bool,
    /// What the wall opens for the vault, if anything.
    vault_rule: Option<Place>,
    /// With `secrets_dir` as the profile then had it.
    vault: Option<(PathBuf, Vault)>,
    pub usher: Usher,
    pub driver_policy: Policy,
    pub reader_policy: Policy,
    pub counter_policy: Policy,
    pub grants: Grants,
    pub log: Log,
    /// When this process started.
    pub started: u64,

    /// Calls take turns, and so do questions.
    pub call_turn: Mutex<()>,
    pub question_turn: Mutex<()>,
    /// Of the call in progress.
    pub caller: RefCell<Option<Caller>>,
    pub link: RefCell<Option<Rc<Link>>>,
    pub tabs: RefCell<Tabs>,
    pub secrets: RefCell<Secrets>,
    pub discovery: Discovery,
    pub counted: CountedTabs,
    /// For the next result.
    pub notices: RefCell<Vec<String>>,

    pub actions: Cell<u32>,
    pub pages: Cell<u32>,
    /// The call has counted its page, so its request does not count again.
    pub is_page_counted: Cell<bool>,
    pub last_action: Cell<Option<Instant>>,
    pub not_journaled: Cell<u32>,
}

impl Session {
    /// Also returns what the broker's wall must leave open. A fault of the profile is for `status` to tell.
    pub fn start(profile_path: &Path) -> std::io::Result<(Self, Vec<(Place, OwnedFd)>)> {
        let json = Profile::read_json(profile_path).unwrap_or_default();
        let secrets_dir =
            json["secrets_dir"].as_str().map(Path::new).filter(|path| path.is_absolute());
        let vault = secrets_dir.map(|path| (path.to_owned(), Vault::at(path)));
        let above = |place, path: &Path| {
            Some((
                place,
                open(
                    path.parent()?,
                    OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC,
                    Mode::empty(),
                )
                .ok()?,
            ))
        };
        let profile_folder = above(Place::ProfileFolder, profile_path);
        let vault_place = vault.as_ref().and_then(|(_, vault)| {
            if vault.parent_is_too_wide(profile_path) {
                Some((Place::Vault, vault.mounted_folder()?))
            } else {
                above(Place::VaultParent, &vault.point)
            }
        });
        let this = Self {
            profile_path: profile_path.into(),
            sees_profile: profile_folder.is_some(),
            vault_rule: vault_place.as_ref().map(|(place, _)| *place),
            vault,
            usher: Usher::start(profile_path)?,
            driver_policy: Policy::embedded("driver"),
            reader_policy: Policy::embedded("reader"),
            counter_policy: Policy::embedded("counter"),
            grants: [Grant::Browser].into_iter().collect(),
            log: Log::new(),
            started: usher::process_start_time(std::process::id()).unwrap_or(0),
            call_turn: Mutex::default(),
            question_turn: Mutex::default(),
            caller: RefCell::default(),
            link: RefCell::default(),
            tabs: RefCell::default(),
            secrets: RefCell::default(),
            discovery: Discovery::default(),
            counted: CountedTabs::default(),
            notices: RefCell::default(),
            actions: Cell::default(),
            pages: Cell::default(),
            is_page_counted: Cell::default(),
            last_action: Cell::default(),
            not_journaled: Cell::default(),
        };
        Ok((this, profile_folder.into_iter().chain(vault_place).collect()))
    }

    pub fn profile(&self) -> Result<Profile> {
        if !self.sees_profile {
            return Err(Code::NotConfigured.with("missing", ["profile"]));
        }
        let profile = Profile::read(&self.profile_path)?;
        self.vault(&profile)?;
        Ok(profile)
    }

    pub fn vault(&self, profile: &Profile) -> Result<&Vault> {
        let is_within_reach = |vault: &Vault| match self.vault_rule {
            Some(Place::VaultParent) => true,
            Some(_) => !vault.is_in_mount_table() || !vault.is_denied(),
            None => !vault.is_in_mount_table(),
        };
        match &self.vault {
            Some((stated, vault)) if *stated == profile.secrets_dir && is_within_reach(vault) => Ok(vault),
            _ => Err(Code::NotConfigured.saying(
                "The vault was made, moved or mounted after this server raised its sandbox. The operator restarts the server, by reconnecting it in the host.",
            )),
        }
    }

    /// Our folder in the vault. It must be dropped before anything is awaited.
    pub fn root(&self, profile: &Profile) -> Result<Folder> {
        self.vault(profile)?.open(profile)
    }

    pub fn notice(&self, text: impl Into<String>) {
        let (mut notices, text) = (self.notices.borrow_mut(), text.into());
        if notices.len() < MAX_NOTICES && !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn counters(&self, limits: Limits) -> Value {
        json!({
            "actions": self.actions.get(),
            "pages": self.pages.get(),
            "max_actions": limits.max_actions_per_session,
            "max_pages": limits.max_pages_per_session,
            "min_action_delay_ms": limits.min_action_delay_ms,
        })
    }

    /// An origin for the journal or a question, or one that no counted page can have chosen. A page
    /// can put a secret in a host name, so only one that the operator wrote out is shown unscrubbed.
    pub fn shown(&self, origin: &str, profile: &Profile) -> Value {
        match Origin::parse(origin) {
            Ok(parsed) if profile.writes_out(&parsed) => parsed.to_string().into(),
            Ok(parsed) => self.clean(&parsed.to_string(), 300).into(),
            Err(_) => (origin == "about:blank").then_some(origin).into(),
        }
    }

    /// What the model is told of an origin that the tab of `page` has gone to. If a counted page
    /// may have chosen it, that is null, unless the operator or the model wrote that very origin.
    pub fn told(&self, page: &Document, origin: &str, profile: &Profile) -> Value {
        let asked =
            self.tabs.borrow_mut().by_target(&page.tab).and_then(|tab| tab.asked_origin.clone());
        let is_known = |parsed: Origin| profile.writes_out(&parsed) || asked == Some(parsed);
        if self.counted.covers(page, profile) && !Origin::parse(origin).ok().is_none_or(is_known) {
            return Value::Null;
        }
        self.shown(origin, profile)
    }

    /// As [`Session::told`], for a frame or an earlier server's tab, where nobody watched which
    /// page chose the origin.
    pub fn told_of_unwatched(&self, origin: &str, profile: &Profile) -> Value {
        let is_known = Origin::parse(origin).ok().is_none_or(|parsed| profile.writes_out(&parsed));
        if is_known || profile.counted_origins.is_empty() {
            self.shown(origin, profile)
        } else {
            Value::Null
        }
    }

    pub fn clean(&self, text: &str, most: usize) -> String {
        self.secrets.borrow().clean(text, most)
    }
}
