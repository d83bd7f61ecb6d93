//! The rows that a page reader has found, as it writes them for the query worker: one JSON line for
//! each view of each page.

use serde::{Deserialize, Serialize};

use super::Problem;
use super::text::header_key;

pub const SETTINGS: [&str; 3] = ["section", "label", "value"];

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    /// Counts the source's pages from 1.
    pub page: u32,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many the page says that there are.
    pub stated_rows: Option<usize>,
}

impl Rows {
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    pub fn parse(bytes: &[u8]) -> Result<Vec<Self>, Problem> {
        let lines = serde_json::Deserializer::from_slice(bytes).into_iter();
        lines.collect::<Result<_, _>>().map_err(|_| "its copy in the vault is damaged".into())
    }
}

/// For each of `wanted`, a position among `columns` that has its name.
pub fn find_columns(columns: &[String], wanted: &[String]) -> Vec<Option<usize>> {
    let keys = Vec::from_iter(columns.iter().map(|column| header_key(column)));
    wanted.iter().map(|name| keys.iter().position(|key| *key == header_key(name))).collect()
}
