//! The index worker's jobs and replies. It is handed one folder, and parses none of its files.

mod file;

use serde::{Deserialize, Serialize};

use crate::{Cause, Reply};
pub use file::{Difference, Index, MAX_INDEX_BYTES, sha256_of_hex};

/// The most files and folders, counted together.
pub const MAX_ENTRIES: usize = 100_000;
pub const MAX_DEPTH: usize = 64;
/// The most bytes in all the paths together, so that an index fits in a job.
pub const MAX_PATH_BYTES: usize = 12_000_000;
pub const LIMITS: &str =
    "A folder may hold 100,000 files and folders, 64 deep, whose paths have 12 MB in all.";

/// From the handed folder, with `/`. A name need not be UTF-8.
pub type RelativePath = Vec<u8>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Answer with a [`Listing`] of part of the entries whose paths begin with `prefix`.
    List { prefix: RelativePath, offset: usize, limit: usize },
    /// Answer with [`Hashes`].
    Hash(Vec<RelativePath>),
    /// Answer with [`Compared`].
    Compare(Index),
}

/// This is content, since it holds file names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    /// How many entries match, or `None` for a folder past the limits.
    pub total: Option<u32>,
    /// Sorted by path.
    pub entries: Vec<Listed>,
}

impl Reply for Listing {
    const NAME: &'static str = "listing";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    #[serde(with = "in_hex")]
    pub path: RelativePath,
    pub kind: EntryKind,
    pub bytes: u64,
}

closed_list! {
    /// A folder that can be read has no entry of its own.
    pub enum EntryKind {
        File = "file",
        /// It is not followed or opened.
        LinkOrSpecial = "link_or_special",
        Unreadable = "unreadable",
    }
}

/// In the job's order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hashes {
    pub files: Vec<Hashed>,
}

impl Reply for Hashes {
    const NAME: &'static str = "hashes";
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hashed {
    Sha256([u8; 32]),
    Unread(Cause),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compared {
    /// `None` for a folder past the limits.
    pub counts: Option<Counts>,
}

impl Reply for Compared {
    const NAME: &'static str = "compared";
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Counts {
    pub added: u32,
    pub removed: u32,
    pub changed: u32,
    /// Files and folders that could not be read. They are in none of the other counts.
    pub unread: u32,
    /// Links and special files. No index holds them, so they are not compared.
    pub skipped: u32,
}

/// Paths are sent in hex, since a policy describes content as text and a path may not be UTF-8.
mod in_hex {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(path))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        hex::decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
