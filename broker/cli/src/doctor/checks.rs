//! The checks file, its folder, and whether each check can run. No value of a source is shown.

use std::path::Path;

use guichet_protocol::Guard;
use guichet_protocol::checks::Outcome;
use guichet_server::Settings;

use super::{Examination, fine, line};
use crate::checks::{self, Request};
use crate::terminal::counted;

impl Examination {
    pub(super) fn checks(
        &mut self,
        path: &Path,
        settings: &Settings,
        gate: Option<checks::Operator>,
    ) {
        let faults = self.faults;
        self.path(
            "--checks",
            &std::path::absolute(path).unwrap_or_default(),
            Guard::Unalterable,
            false,
        );
        if self.faults > faults {
            return;
        }
        let folder = settings.checks.checks_folder.as_deref();
        let file = match checks::read(path, Guard::Unalterable, folder) {
            Ok(file) => file,
            Err(message) => return self.fault("--checks", &message, None),
        };
        let has_browser = settings.browser.browser.is_some();
        let usable =
            file.require_kind(has_browser).map_err(Into::into).and_then(|()| match has_browser {
                true => Ok(()),
                false => settings.checks.open_folder(&file).map(drop),
            });
        if let Err(unusable) = usable {
            return self.fault("--checks", &unusable.to_string(), None);
        } else if file.ask.is_some() && settings.core.journal.is_none() {
            self.fault("--checks", "`[ask]` needs --journal, which keeps its budget", None);
        }
        if has_browser {
            return line(
                "note",
                "--checks",
                "no page was loaded: `guichet checks run --browser` tries them",
            );
        }
        let Some(gate) = gate.filter(|_| !file.checks.is_empty()) else { return };
        match checks::examine(gate, (&file, None), &Request::for_the_screen()) {
            Err(message) => self.fault("--checks", &message, None),
            Ok(results) => {
                let errors = results.checks.iter().filter(|check| check.outcome == Outcome::Error);
                match &Vec::from_iter(errors.map(|check| check.id.as_str()))[..] {
                    [] => {
                        fine("worker", &format!("it ran {}", counted(file.checks.len(), "check")))
                    }
                    ids => {
                        let advice = "`guichet checks run` shows why";
                        line(
                            "note",
                            "worker",
                            &format!("`error` for {}: {advice}", ids.join(", ")),
                        );
                    }
                }
            }
        }
    }
}
