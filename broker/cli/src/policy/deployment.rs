//! What one set of flags grants, in plain words.

use guichet_checks::ChecksFile;
use guichet_exports::Selection;
use guichet_policy::{Grant, PolicyName};
use guichet_protocol::Guard;
use guichet_protocol::checks::Source;
use guichet_server::Settings;

use crate::terminal::{counted, inert, shown};

pub struct Deployment<'a> {
    settings: &'a Settings,
    /// `None` without `--checks`.
    pub checks: Option<Result<ChecksFile, String>>,
}

impl<'a> Deployment<'a> {
    pub fn of(settings: &'a Settings) -> Self {
        let folder = settings.checks.checks_folder.as_deref();
        let read = |path| crate::checks::read(path, Guard::Ordinary, folder);
        Self { settings, checks: settings.checks.checks.as_deref().map(read) }
    }

    pub fn checks_file(&self) -> Option<&ChecksFile> {
        self.checks.as_ref()?.as_ref().ok()
    }

    /// Whether it has a process under that policy.
    pub fn runs(&self, policy: PolicyName) -> bool {
        use PolicyName::*;
        let settings = self.settings;
        match policy {
            Broker => true,
            CatalogBuild => false,
            Catalog => settings.catalog.catalog.is_some(),
            Chromium | Counter | Driver | Keeper | Reader | Usher => {
                settings.browser.browser.is_some()
            }
            Export => settings.exports.current.is_some(),
            Document | File | Image | Pdf | Table | Text => settings.evidence.is_on(),
            Index => settings.evidence.walks(),
            Query => settings.checks.is_on(),
            QueryCompile => self.checks_file().is_some_and(|file| file.ask.is_some()),
        }
    }

    /// What these settings grant, a row for each thing.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let (settings, mut rows) = (self.settings, Vec::new());
        match Selection::granted(&settings.exports) {
            None => rows
                .push(("exports", "none is selected: only the two public tools are listed".into())),
            Some(selection) => {
                rows.extend(
                    selection
                        .files()
                        .map(|(flag, path, _)| (flag, format!("{}, read once", shown(path)))),
                );
                let counters = if settings.grants().has(Grant::Counters) {
                    "and counters"
                } else {
                    "but no counter"
                };
                rows.push(("the agent gets", format!("verdicts and reasons, {counters}")));
                let (seconds, messages) = settings.exports.session_limits();
                rows.push((
                    "session",
                    format!("{} or {}", counted(seconds, "second"), counted(messages, "message")),
                ));
            }
        }
        if let Some(profile) = &settings.browser.browser {
            let gets = "masked PAGES (content) of the origins that it admits, and actions there";
            rows.push(("browser", format!("{}: {gets}", shown(profile))));
        }
        if settings.evidence.is_on() {
            rows.push(("evidence", "hashes and counts of inline items".into()));
        }
        for (.., entry) in settings.evidence.root_entries() {
            let shows_pixels =
                settings.evidence.show_pixels.iter().any(|id| entry.starts_with(&format!("{id}=")));
            let gets = if shows_pixels {
                "hashes, counts and PICTURES (content)"
            } else {
                "hashes and counts"
            };
            rows.push(("root", format!("{}: {gets} of any file beneath it", inert(entry))));
        }
        for entry in &settings.evidence.index {
            let gets = "how many files of that root were added, removed and changed since";
            rows.push(("index", format!("{}: {gets}", inert(entry))));
        }
        for id in &settings.evidence.list_root {
            rows.push(("listed root", format!("{}: the NAMES (content) of its files", inert(id))));
        }
        rows.extend(self.checks_rows());
        if let Some(pack) = &settings.catalog.catalog {
            rows.push(("catalog", format!("{}: all of its TEXT (content)", shown(pack))));
        }
        let otherwise = if settings.browser.browser.is_some() {
            "only the browser's, in its vault"
        } else {
            "none"
        };
        rows.push(("journal", settings.core.journal.as_deref().map_or(otherwise.into(), shown)));
        let budget = settings
            .core
            .budget
            .map(|budget| format!("{budget}, in bits, for all bounded replies together"));
        rows.push(("budget", budget.unwrap_or("none: each restart can give a fresh reply".into())));
        rows
    }

    fn checks_rows(&self) -> Vec<(&'static str, String)> {
        let Some(file) = self.checks_file() else { return Vec::new() };
        let (checks, bits) = (counted(file.checks.len(), "check"), counted(file.bits(), "bit"));
        let addresses =
            Vec::from_iter(file.sources.iter().filter_map(|it| Some(&it.page.as_ref()?.address)));
        let (place, when) = match addresses.len() {
            0 => (shown(&file.folder), "each time that the files change"),
            _ => ("what the browser fetches".into(), "at each run"),
        };
        let mut rows = vec![(
            "checks",
            format!("{checks} on {place}: their outcomes cost {bits} in all, {when}"),
        )];
        rows.extend(
            addresses.into_iter().map(|address| ("they read", crate::terminal::inert(address))),
        );
        let Some(ask) = &file.ask else { return rows };
        let (budget, seconds) = (counted(ask.budget, "bit"), ask.duration.as_secs_f64());
        rows.push((
            "questions",
            format!("the agent's own, for 2 bits each or more with a count, up to {budget} in all; each takes {seconds} s"),
        ));
        let open = |source: &Source| {
            let columns = Vec::from_iter(source.columns.iter().map(|column| column.name.as_str()));
            ("open to them", format!("{}: {}", source.name, columns.join(", ")))
        };
        rows.extend(ask.sources.iter().map(open));
        rows
    }
}
