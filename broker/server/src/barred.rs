//! The files that other flags put out of the evidence toolset's reach.

use std::path::PathBuf;

use guichet_core::{journal, ledger};

use crate::Settings;

impl Settings {
    /// The files that the agent may not reach through any root, each with the flag that names it.
    /// The journal and the ledger hold outcomes and answers. Exports are barred when their counters
    /// are withheld, since counting an export's rows would reveal how many references it has.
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
