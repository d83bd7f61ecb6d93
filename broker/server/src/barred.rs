//! What the evidence toolset must not give, because of the other flags.

use std::path::PathBuf;

use guichet_core::{journal, ledger};

use crate::Settings;

impl Settings {
    /// The files that no evidence root may give, each with its flag. The journal and the ledger hold
    /// outcomes and answers. An export has a row for each reference, which would give its counters away.
    pub fn barred_paths(&self) -> Vec<(&'static str, PathBuf)> {
        let in_journal = |folder: &PathBuf| {
            [journal::FILE_NAME, ledger::FILE_NAME].map(|name| ("--journal", folder.join(name)))
        };
        let mut paths: Vec<_> = self.core.journal.iter().flat_map(in_journal).collect();
        if !self.exports.gives_counters() {
            paths.extend(self.exports.paths().map(|(flag, path)| (flag, path.to_owned())));
        }
        paths
    }
}
