//! `--since`: what has changed since an earlier report.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use guichet_protocol::checks::{MAX_LISTED_ROWS, Outcome};
use guichet_protocol::sha256_hex;
use serde::{Deserialize, Serialize};

use super::report::{PREDICATE_TYPE, STATEMENT, rows};
use super::results::{Examined, Results};
use crate::terminal::{counted, shown};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// A failing row, by its columns' names.
pub type Row = BTreeMap<String, String>;

pub struct Earlier {
    time: String,
    sha256: String,
    checks: Vec<(Finding, Vec<Row>)>,
}

#[derive(Deserialize)]
struct Statement {
    #[serde(rename = "predicateType")]
    kind: String,
    predicate: Predicate,
}

#[derive(Deserialize)]
struct Predicate {
    time: String,
    results: Vec<Finding>,
    files: Vec<Resource>,
}

#[derive(Deserialize)]
struct Finding {
    id: String,
    each: String,
    must: String,
    outcome: Outcome,
    examined: u64,
    failing: u64,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    digest: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Changes {
    /// Of the earlier run.
    pub time: String,
    /// Of its statement.
    pub sha256: String,
    /// Only those of which something has changed.
    pub checks: Vec<Change>,
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub id: String,
    /// `None` for a check that only one of the two runs has.
    pub was: Option<Outcome>,
    pub now: Option<Outcome>,
    /// Then and now.
    pub examined: [u64; 2],
    pub rule_changed: bool,
    /// False unless both runs have listed all their failing rows.
    pub rows_compared: bool,
    pub newly_failing: Vec<Row>,
    pub no_longer_failing: Vec<Row>,
}

impl Earlier {
    /// `path` is a report's folder, or a file in it. Each CSV file must match its digest in the statement.
    pub fn read(path: &Path) -> Result<Self, String> {
        let folder = if path.is_file() { path.parent().unwrap_or(path) } else { path };
        let refuse = |name: &str, problem: &dyn std::fmt::Display| {
            format!("--since: {}: {problem}", shown(&folder.join(name)))
        };
        let read = |name: &str| {
            let mut bytes = Vec::new();
            let file = File::open(folder.join(name));
            let read = file.and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
            read.map(|_| bytes).map_err(|error| refuse(name, &error))
        };
        let bytes = read(STATEMENT)?;
        let statement =
            serde_json::from_slice(&bytes).ok().filter(|it: &Statement| it.kind == PREDICATE_TYPE);
        let Predicate { time, results, files } = statement
            .ok_or_else(|| {
                refuse(STATEMENT, &"it is not from a Guichet report, or has over 64 MiB")
            })?
            .predicate;
        let failing_rows = |finding: &Finding| {
            let name = rows::file_name(&finding.id);
            if finding.outcome != Outcome::Fail {
                return Ok(Vec::new());
            }
            let listed = files.iter().find(|file| file.name == name && !name.contains('/'));
            let bytes = listed.map(|_| read(&name)).transpose()?.unwrap_or_default();
            if listed.and_then(|file| file.digest.get("sha256")) != Some(&sha256_hex(&bytes)) {
                return Err(refuse(&name, &"it has been changed since that report was written"));
            }
            rows::read(&bytes).map_err(|error| refuse(&name, &error))
        };
        let checks =
            results.into_iter().map(|finding| failing_rows(&finding).map(|rows| (finding, rows)));
        Ok(Self { time, sha256: sha256_hex(&bytes), checks: checks.collect::<Result<_, _>>()? })
    }

    pub fn compare(mut self, results: &Results) -> Result<Changes, String> {
        let mut checks = Vec::new();
        for check in &results.checks {
            let at = self.checks.iter().position(|(finding, _)| finding.id == check.id);
            checks.push(Change::of(check, at.map(|at| self.checks.remove(at)))?);
        }
        let dropped =
            self.checks.into_iter().filter(|(it, _)| !results.not_run.contains_key(&it.id));
        checks.extend(dropped.map(|(finding, _)| Change {
            was: Some(finding.outcome),
            ..Change::named(&finding.id)
        }));
        checks.retain(Change::is_any);
        Ok(Changes { time: self.time, sha256: self.sha256, checks })
    }
}

impl Change {
    fn named(id: &str) -> Self {
        let (was, now, examined, rule_changed, rows_compared, newly_failing, no_longer_failing) =
            Default::default();
        Self {
            id: id.into(),
            was,
            now,
            examined,
            rule_changed,
            rows_compared,
            newly_failing,
            no_longer_failing,
        }
    }

    fn of(check: &Examined, earlier: Option<(Finding, Vec<Row>)>) -> Result<Self, String> {
        let mut change = Self { now: Some(check.outcome), ..Self::named(&check.id) };
        let Some((then, old_rows)) = earlier else { return Ok(change) };
        // By way of CSV, so that both are written alike.
        let new_rows =
            rows::write(check).and_then(|bytes| rows::read(&bytes)).map_err(|it| it.to_string())?;
        let is_whole = |outcome, failing, rows: &[Row]| {
            outcome != Outcome::Error && failing == rows.len() as u64
        };
        change.was = Some(then.outcome);
        change.examined = [then.examined, check.examined];
        change.rule_changed = (&then.each, &then.must) != (&check.each, &check.must);
        change.rows_compared = is_whole(then.outcome, then.failing, &old_rows)
            && is_whole(check.outcome, check.failing, &new_rows);
        if change.rows_compared {
            change.newly_failing = without(&new_rows, &old_rows);
            change.no_longer_failing = without(&old_rows, &new_rows);
        }
        Ok(change)
    }

    fn is_any(&self) -> bool {
        self.was != self.now
            || self.rule_changed
            || self.examined[0] != self.examined[1]
            || (!self.rows_compared && self.now == Some(Outcome::Fail))
            || !(self.newly_failing.is_empty() && self.no_longer_failing.is_empty())
    }

    pub fn sentence(&self) -> String {
        let (Some(was), Some(now)) = (self.was, self.now) else {
            return if self.was.is_none() {
                "It is new."
            } else {
                "It is no longer in the checks file."
            }
            .into();
        };
        let mut sentences = vec![match was == now {
            true => format!("Still {}.", now.code()),
            false => format!("Was {}, and is now {}.", was.code(), now.code()),
        }];
        let has_error = [was, now].contains(&Outcome::Error);
        if let ([then, now], false) = (self.examined, has_error)
            && then != now
        {
            sentences.push(format!("It examined {}, and now {now}.", counted(then, "row")));
        }
        sentences.extend(self.rule_changed.then(|| "Its rule has changed.".into()));
        if !self.rows_compared && !has_error {
            sentences.push(format!(
                "Its rows are not compared, since a report lists at most {MAX_LISTED_ROWS}."
            ));
        }
        sentences.join(" ")
    }

    /// A header, then up to `most` rows, each after what became of it. Empty if no row has changed.
    pub fn grid(&self, most: usize) -> Vec<Vec<String>> {
        let new = self.newly_failing.iter().map(|row| ("newly failing", row));
        let gone = self.no_longer_failing.iter().map(|row| ("no longer failing", row));
        let rows = Vec::from_iter(new.chain(gone).take(most));
        let names =
            std::collections::BTreeSet::from_iter(rows.iter().flat_map(|(_, row)| row.keys()));
        let header = ["change".into()].into_iter().chain(names.iter().map(|name| (*name).clone()));
        let line = |(word, row): &(&str, &Row)| {
            let cells = names.iter().map(|name| row.get(*name).cloned().unwrap_or_default());
            [(*word).into()].into_iter().chain(cells).collect()
        };
        rows.first().map(|_| header.collect()).into_iter().chain(rows.iter().map(line)).collect()
    }

    pub fn row_count(&self) -> usize {
        self.newly_failing.len() + self.no_longer_failing.len()
    }
}

/// A row that comes twice counts twice.
fn without(rows: &[Row], others: &[Row]) -> Vec<Row> {
    let mut left = BTreeMap::<Row, usize>::new();
    others.iter().for_each(|row| *left.entry(row.clone()).or_default() += 1);
    let is_new = |row: &&Row| match left.get_mut(*row) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    rows.iter().filter(is_new).cloned().collect()
}
