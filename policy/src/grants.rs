//! What the operator turns on.

use std::collections::BTreeSet;

use serde::Serialize;

guichet_protocol::closed_list! {
    /// A rule with `when` applies only while that grant is in effect.
    pub enum Grant {
        /// On unless `--disclose verdict`.
        Counters = "counters",
        Journal = "journal",
        /// Implied by each toolset that starts workers after the broker's sandbox is applied.
        Workers = "workers",
        Browser = "browser",
        Evidence = "evidence",
        ShowPixels = "show_pixels",
        /// Comes with `--index` and with `--list-root`.
        Walking = "walking",
        ListNames = "list_names",
        Catalog = "catalog",
        Checks = "checks",
        /// Lasts until the export worker, which starts with the server, has ended.
        Starting = "starting",
        /// The command line. No flag of `serve` gives it.
        Operator = "operator",
    }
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
