//! `run/tabs.json`: which server opened which tab, so that a later one can close what
//! an earlier one left. It holds no address and no title.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::failure::Result;
use super::vault::Folder;

const NAME: &str = "tabs.json";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 64 << 10;
const MAX_ENTRIES: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub target_id: String,
    pub pid: u32,
    /// The process's start time, which a later one with its number does not share.
    pub started: u64,
    pub instance: String,
}

#[derive(Deserialize)]
struct Contents {
    schema_version: u32,
    tabs: Vec<Entry>,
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
