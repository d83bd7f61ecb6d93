//! `run/tabs.json`: which server opened which tab, so that a later one can close what
//! an earlier one left. It holds no address and no title.

use std::cell::RefCell;

use guichet_vault::desktop::process_start_time;
use guichet_vault::{Folder, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

const NAME: &str = "tabs.json";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 64 << 10;
const MAX_ENTRIES: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub target_id: String,
    pub pid: u32,
    /// The process's start time, to tell it from a later process with the same id.
    pub started: u64,
    pub instance: String,
}

#[derive(Deserialize)]
struct Contents {
    schema_version: u32,
    tabs: Vec<Entry>,
}

/// This server's entries.
pub struct TabFile {
    pid: u32,
    started: u64,
    /// As the vault has them.
    recorded: RefCell<Vec<Entry>>,
}

impl TabFile {
    pub fn of_this_server() -> Self {
        let pid = std::process::id();
        Self { pid, started: process_start_time(pid).unwrap_or(0), recorded: RefCell::default() }
    }

    pub fn is_this_servers(&self, entry: &Entry) -> bool {
        entry.pid == self.pid
    }

    /// `targets` are all the tabs of the connection `instance`.
    pub async fn record(
        &self,
        root: impl FnOnce() -> Result<Folder>,
        instance: &str,
        targets: impl Iterator<Item = String>,
    ) -> Result<()> {
        let entry = |target_id| Entry {
            target_id,
            pid: self.pid,
            started: self.started,
            instance: instance.into(),
        };
        let own: Vec<_> = targets.map(entry).collect();
        self.recorded.borrow_mut().retain(|entry| entry.instance == instance);
        if *self.recorded.borrow() != own {
            let replace_own = |all: &mut Vec<Entry>| {
                all.retain(|entry| entry.instance != instance);
                all.extend(own.iter().cloned());
            };
            edit(&root()?, replace_own).await?;
            self.recorded.replace(own);
        }
        Ok(())
    }
}

/// A damaged file reads as empty.
pub fn read(root: &Folder) -> Result<Vec<Entry>> {
    let bytes = root.folder("run")?.read(NAME, MAX_BYTES).unwrap_or_default();
    let contents = serde_json::from_slice::<Contents>(&bytes).ok();
    Ok(contents.filter(|it| it.schema_version == VERSION).map(|it| it.tabs).unwrap_or_default())
}

pub async fn edit(root: &Folder, change: impl FnOnce(&mut Vec<Entry>)) -> Result<()> {
    root.in_turn(async || {
        let mut tabs = read(root)?;
        change(&mut tabs);
        let newest = &tabs[tabs.len().saturating_sub(MAX_ENTRIES)..];
        let contents = json!({ "schema_version": VERSION, "tabs": newest });
        root.folder("run")?.replace(NAME, contents.to_string().as_bytes())
    })
    .await
}
