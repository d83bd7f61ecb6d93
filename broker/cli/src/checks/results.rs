//! All that one run found. The screen and each file of a report are made from it.

use std::collections::BTreeMap;

use guichet_protocol::checks::{FailingRow, Loaded, Outcome, Proof};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::since::Changes;
use crate::Status;
use crate::terminal::counted;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub title: String,
    pub started: String,
    pub as_of: String,
    pub checks_sha256: String,
    /// `None` unless digests were asked for.
    pub program: Option<Program>,
    pub sources: Vec<ReadSource>,
    pub checks: Vec<Examined>,
    /// The file's other checks, each with its controls.
    pub not_run: BTreeMap<String, Vec<String>>,
    pub since: Option<Changes>,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub release: String,
    pub guichet_sha256: String,
    pub worker_sha256: String,
    pub query_policy_sha256: String,
    pub all_policies_sha256: String,
}

#[derive(Serialize, Deserialize)]
pub struct ReadSource {
    pub name: String,
    pub loaded: Loaded,
    /// Empty unless digests were asked for.
    pub captures: Vec<Capture>,
}

#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub proof: Proof,
    pub base64: String,
}

impl Capture {
    /// In the vault, and in a report.
    pub fn file_name(&self) -> &str {
        self.proof.path.rsplit('/').next().unwrap_or_default()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Examined {
    pub id: String,
    pub title: String,
    pub controls: Vec<String>,
    pub each: String,
    pub must: String,
    /// The names of those that it uses.
    pub sources: Vec<String>,
    pub outcome: Outcome,
    pub examined: u64,
    pub failing: u64,
    pub message: Option<String>,
    pub columns: Vec<String>,
    /// The first of the failing rows.
    pub rows: Vec<FailingRow<Value>>,
}

pub struct Control<'a> {
    pub name: &'a str,
    pub checks: Vec<&'a Examined>,
    /// The worst of its checks'. `None` if those passed, and another of its checks was not run.
    pub outcome: Option<Outcome>,
}

const WORST_FIRST: [Outcome; 4] = [Outcome::Fail, Outcome::Error, Outcome::Empty, Outcome::Pass];

impl Results {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.checks.iter().filter(|check| check.outcome == outcome).count()
    }

    pub fn status(&self) -> Status {
        match self.count(Outcome::Error) {
            0 => (self.count(Outcome::Pass) == self.checks.len()).into(),
            _ => Status::DriverError,
        }
    }

    /// "5 checks: 3 pass, 2 fail."
    pub fn summary(&self) -> String {
        let counts = Outcome::ALL.iter().map(|outcome| (self.count(*outcome), outcome.code()));
        let counts = counts.filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}"));
        let (all, counts) =
            (counted(self.checks.len(), "check"), Vec::from_iter(counts).join(", "));
        match self.not_run.len() {
            0 => format!("{all}: {counts}."),
            others => format!("{all}: {counts}. Not run: {}.", counted(others, "other check")),
        }
    }

    pub fn controls(&self) -> Vec<Control<'_>> {
        let mut by_name = BTreeMap::<&String, Vec<&Examined>>::new();
        for check in &self.checks {
            check.controls.iter().for_each(|name| by_name.entry(name).or_default().push(check));
        }
        let mut controls = Vec::new();
        for (name, checks) in by_name {
            let worst = WORST_FIRST.into_iter().find(|it| checks.iter().any(|c| c.outcome == *it));
            let is_whole = !self.not_run.values().any(|controls| controls.contains(name));
            let outcome = worst.filter(|worst| is_whole || *worst != Outcome::Pass);
            controls.push(Control { name, checks, outcome });
        }
        controls.sort_by_key(|control| by_numbers(control.name));
        controls
    }
}

/// Puts A.8.2 before A.8.12.
fn by_numbers(name: &str) -> Vec<Result<u32, &str>> {
    name.split('.').map(|part| part.parse().map_err(|_| part)).collect()
}

impl Examined {
    pub fn sentence(&self) -> String {
        let rows = counted(self.examined, "row");
        match self.outcome {
            Outcome::Pass => format!("The rule holds for all that was examined: {rows}."),
            Outcome::Fail => format!("The rule does not hold for {} of {rows}.", self.failing),
            Outcome::Empty => "The check selected no row, so nothing was shown.".into(),
            Outcome::Error => self.message.clone().unwrap_or_default(),
        }
    }

    pub fn has_places(&self) -> bool {
        self.rows.iter().any(|row| row.place.is_some())
    }

    /// A header, then up to `most` failing rows, each after its place if they have one.
    pub fn grid(&self, most: usize) -> Vec<Vec<String>> {
        let has_places = self.has_places();
        let header = has_places.then(|| "place".into()).into_iter().chain(self.columns.clone());
        let line = |row: &FailingRow<Value>| {
            let place = row.place.as_ref().map(ToString::to_string).unwrap_or_default();
            has_places.then_some(place).into_iter().chain(row.cells.iter().map(text)).collect()
        };
        [header.collect()].into_iter().chain(self.rows.iter().take(most).map(line)).collect()
    }
}

pub fn text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
