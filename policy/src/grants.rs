//! What the operator turns on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A rule with `when` waits for its grant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// On unless `--disclose verdict`.
    Counters,
    Journal,
    /// Comes with each toolset that starts workers after the wall is up.
    Workers,
    Browser,
    Evidence,
    ShowPixels,
    /// Comes with `--index` and with `--list-root`.
    Walking,
    ListNames,
    Catalog,
    Checks,
    /// Lasts until the export worker, which starts with the server, has ended.
    Starting,
    /// The command line. No flag of `serve` gives it.
    Operator,
}

impl Grant {
    pub const ALL: &[Self] = &[
        Self::Counters,
        Self::Journal,
        Self::Workers,
        Self::Browser,
        Self::Evidence,
        Self::ShowPixels,
        Self::Walking,
        Self::ListNames,
        Self::Catalog,
        Self::Checks,
        Self::Starting,
        Self::Operator,
    ];
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Grants(BTreeSet<Grant>);

impl Grants {
    pub fn all() -> Self {
        Grant::ALL.iter().copied().collect()
    }

    pub fn has(&self, grant: Grant) -> bool {
        self.0.contains(&grant)
    }

    /// Whether a rule with this `when` is in effect.
    pub fn admit(&self, when: Option<Grant>) -> bool {
        when.is_none_or(|grant| self.has(grant))
    }

    pub fn and(&self, more: Grant) -> Self {
        self.iter().chain([more]).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = Grant> {
        self.0.iter().copied()
    }
}

impl FromIterator<Grant> for Grants {
    fn from_iter<I: IntoIterator<Item = Grant>>(grants: I) -> Self {
        Self(grants.into_iter().collect())
    }
}
