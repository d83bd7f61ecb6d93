//! The vault's journal: the server's hash chain, with the browser's fields added.

use std::cell::{Cell, RefCell};

use guichet_core::journal::{Journal, LastLine};
use guichet_core::mcp::Client;
use guichet_protocol::Cause;
use guichet_vault::{Code, Folder, Profile, Result, desktop};
use nix::fcntl::OFlag;
use nix::unistd::gethostname;
use serde_json::{Value, json};

pub const JOURNAL_FILE: &str = "operations.jsonl";
const ROTATED_PREFIX: &str = "operations-";
const FOLDER: &str = "journal";
const GRANTS_FILE: &str = "profile-origins.json";
const MAX_GRANTS_BYTES: usize = 1 << 20;
const ROTATION_BYTES: u64 = 64 << 20;

pub struct Log {
    pid: u32,
    host: String,
    user: String,
    /// The file is opened afresh for each line, and must still hold the one before.
    last_line: RefCell<Option<LastLine>>,
    /// Of the latest call.
    client: RefCell<Value>,
    /// The profile's grants, as last compared with the vault's record of them.
    grants: RefCell<Value>,
    /// The keys that then differed.
    changed_keys: RefCell<Vec<String>>,
    /// The calls whose last line could not be written.
    missed: Cell<u32>,
}

impl Log {
    pub fn new() -> Self {
        Self {
            pid: std::process::id(),
            host: gethostname().unwrap_or_default().to_string_lossy().into(),
            user: desktop::user_name(),
            last_line: RefCell::default(),
            client: RefCell::default(),
            grants: RefCell::default(),
            changed_keys: RefCell::default(),
            missed: Cell::default(),
        }
    }

    pub fn set_client(&self, client: &Client) {
        self.client.replace(json!({ "name": client.name, "version": client.version }));
    }

    pub fn changed_keys(&self) -> Vec<String> {
        self.changed_keys.borrow().clone()
    }

    pub fn missed(&self) -> u32 {
        self.missed.get()
    }

    pub fn note_missed(&self) {
        self.missed.set(self.missed.get().saturating_add(1));
    }

    /// Fails if no line could be written, before anything is done that would need one.
    pub async fn check(&self, root: &Folder, profile: &Profile) -> Result<()> {
        let check = async || {
            let folder = root.folder(FOLDER)?;
            self.open(&folder).await?;
            self.record_changes(&folder, profile.grants()).await
        };
        root.in_turn(check).await
    }

    /// `fields` come first, and `last` after the server's own.
    pub async fn write(&self, root: &Folder, fields: Value, last: Value) -> Result<()> {
        let write =
            async || self.append(&self.open(&root.folder(FOLDER)?).await?, fields, last).await;
        root.in_turn(write).await
    }

    pub async fn event(&self, root: &Folder, event: &str, changes: Value) -> Result<()> {
        self.write(root, json!({ "event": event, "changes": changes }), json!({})).await
    }

    async fn append(&self, journal: &Journal, fields: Value, last: Value) -> Result<()> {
        let mut line = json!({ "ts": guichet_core::timestamp().replace('Z', "+00:00") });
        let author =
            json!({ "client": *self.client.borrow(), "host": self.host, "user": self.user });
        [fields, author, last].into_iter().for_each(|more| guichet_core::merge(&mut line, more));
        let written = journal.append(line).await.map_err(|_| Code::JournalUnavailable)?;
        self.last_line.replace(Some(written));
        Ok(())
    }

    /// Our last line must be in the journal, or in a file that another server has since set aside.
    fn require_last_line(&self, folder: &Folder) -> Result<()> {
        let Some(last_line) = &*self.last_line.borrow() else { return Ok(()) };
        let holds_it = |name: &str| {
            folder.file(name, OFlag::O_RDONLY).is_ok_and(|file| last_line.is_in(&file))
        };
        let is_set_aside = |name: &String| name.starts_with(ROTATED_PREFIX) && holds_it(name);
        if holds_it(JOURNAL_FILE) || folder.names()?.iter().any(is_set_aside) {
            return Ok(());
        }
        Err(Code::JournalUnavailable.saying(
            "The vault's journal was cut short, replaced or removed while this server ran, and nothing is \
             done without it. The operator finds out why, then reconnects the server.",
        ))
    }

    /// A full journal file is rotated. The next file begins with the old file's last hash.
    async fn open(&self, folder: &Folder) -> Result<Journal> {
        let open = || folder.file(JOURNAL_FILE, OFlag::O_RDWR | OFlag::O_APPEND | OFlag::O_CREAT);
        let file = open()?;
        self.require_last_line(folder)?;
        let is_full = file.metadata().is_ok_and(|file| file.len() >= ROTATION_BYTES);
        let journal = Journal::in_file(file, self.pid);
        if !is_full {
            return Ok(journal);
        }
        let head = journal.head().map_err(|_| Code::JournalUnavailable)?;
        let name =
            format!("{ROTATED_PREFIX}{}.jsonl", guichet_core::timestamp().replace([':', '-'], ""));
        folder.rename(JOURNAL_FILE, &name)?;
        let journal = Journal::in_file(open()?, self.pid);
        self.append(
            &journal,
            json!({ "event": "rotated", "changes": { "file": name, "head": head } }),
            json!({}),
        )
        .await?;
        Ok(journal)
    }

    async fn record_changes(&self, folder: &Folder, mut now: Value) -> Result<()> {
        now["schema_version"] = 1.into();
        if *self.grants.borrow() == now {
            return Ok(());
        }
        let recorded = folder.read(GRANTS_FILE, MAX_GRANTS_BYTES);
        if recorded != Err(Cause::Missing) {
            // A record that cannot be read must not hide a change.
            let before = recorded
                .ok()
                .and_then(|bytes| guichet_vault::json::parse(&bytes).ok())
                .unwrap_or_default();
            let only_in = |these: &Value, those: &Value| -> Vec<Value> {
                let is_in_those =
                    |entry: &&Value| those.as_array().is_some_and(|those| those.contains(entry));
                these
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|entry| !is_in_those(entry))
                    .cloned()
                    .collect()
            };
            // An earlier release recorded fewer lists.
            let is_new_and_empty = |key: &str, list: &Value| {
                before.is_object() && before[key].is_null() && *list == json!([])
            };
            let lists = now.as_object().into_iter().flatten();
            let differing =
                lists.filter(|(key, list)| before[key] != **list && !is_new_and_empty(key, list));
            let changes: serde_json::Map<_, _> = differing
                .map(|(key, list)| (key.clone(), json!({ "added": only_in(list, &before[key]), "removed": only_in(&before[key], list) })))
                .collect();
            if !changes.is_empty() {
                self.changed_keys.replace(changes.keys().cloned().collect());
                self.append(
                    &self.open(folder).await?,
                    json!({ "event": "profile_changed", "changes": changes }),
                    json!({}),
                )
                .await?;
            }
        }
        folder.replace(GRANTS_FILE, now.to_string().as_bytes())?;
        self.grants.replace(now);
        Ok(())
    }
}
