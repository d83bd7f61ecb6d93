//! Runs checks for the operator, in the same worker that answers the model.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::rc::Rc;

use guichet_checks::{Check, ChecksFile, Folder};
use guichet_core::supervisor::program;
use guichet_core::{Gate, JobError, Permit};
use guichet_policy::PolicyName;
use guichet_protocol::checks::{Finding, MAX_LISTED_ROWS, Task, Work};
use guichet_protocol::{Fault, sha256_hex};
use serde::{Deserialize, Serialize};

use super::pages;
use super::results::{Examined, Program, ReadSource, Results};
use super::screen::SHOWN_ROWS;
use crate::terminal::{Clock, inert, shown};

pub type Operator = (Rc<Gate>, Permit);

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// Empty for all.
    pub ids: Vec<String>,
    pub as_of: String,
    pub wants_all_rows: bool,
    pub wants_digests: bool,
}

impl Request {
    pub fn for_the_screen() -> Self {
        let as_of = guichet_checks::today();
        Self { ids: Vec::new(), as_of, wants_all_rows: false, wants_digests: false }
    }
}

pub fn day(text: &str) -> Result<String, &'static str> {
    let midnight = humantime::parse_rfc3339(&format!("{text}T00:00:00Z"));
    midnight.map(|_| text.into()).map_err(|_| "a day is written as 2026-03-31")
}

/// `profile` is the browser's, for checks that read pages.
pub fn examine(
    operator: Operator,
    (file, profile): (&ChecksFile, Option<&Path>),
    request: &Request,
) -> Result<Results, String> {
    let checks = file.selected(&request.ids);
    let checks = checks.map_err(|id| format!("no check has the id `{}`", inert(id)))?;
    if checks.is_empty() {
        return Err("the file has no check; add one under `[[checks]]`".into());
    }
    file.require_kind(profile.is_some())?;
    let others = file.checks.iter().filter(|it| checks.iter().all(|run| run.id != it.id));
    let mut results = Results {
        title: file.title.clone(),
        started: guichet_core::timestamp(),
        as_of: day(&request.as_of)?,
        checks_sha256: file.sha256.clone(),
        program: request.wants_digests.then(|| hashes(&operator.0)).flatten(),
        sources: Vec::new(),
        checks: Vec::new(),
        not_run: others.map(|check| (check.id.clone(), check.controls.clone())).collect(),
        since: None,
    };
    let mut work = file.work(&checks, request.as_of.clone());
    let heard = guichet_core::block_on(async {
        let (folder, captures): (Box<dyn AsFd>, _) = match profile {
            Some(profile) => {
                let (folder, captures) =
                    pages::fetch(profile, &operator.0, &mut work.sources).await?;
                (Box::new(folder), captures)
            }
            None => {
                let refuse = |problem| format!("the folder {} {problem}", shown(&file.folder));
                (Box::new(Folder::open(&file.folder).map_err(refuse)?), Vec::new())
            }
        };
        let heard = hear(operator, (work, folder.as_fd()), &checks, request, &mut results).await;
        let kept = results.sources.iter_mut().zip(captures).filter(|_| request.wants_digests);
        kept.for_each(|(source, captures)| source.captures = captures);
        Ok::<_, String>(heard)
    })??;
    if let Err(error) = heard {
        for check in &checks[results.checks.len()..] {
            results.checks.push(examined(check, &[], Finding::error(explain(error)), Vec::new()));
        }
    }
    Ok(results)
}

/// Adds to `results` for as long as the worker answers.
async fn hear(
    (gate, permit): Operator,
    (work, folder): (Work, BorrowedFd<'_>),
    checks: &[&Check],
    request: &Request,
    results: &mut Results,
) -> Result<(), JobError> {
    let names = Vec::from_iter(work.sources.iter().map(|source| source.name.clone()));
    let listed_rows = if request.wants_all_rows { MAX_LISTED_ROWS } else { SHOWN_ROWS.into() };
    let task = Task::Examine { work, listed_rows, wants_digests: request.wants_digests };
    let (clock, folders) = (Clock::start(), [folder]);
    let starting = gate.start(permit, guichet_protocol::Task::Checks(task), &folders);
    let (mut worker, _) = clock.during("Reading the files", starting).await?;
    for (number, name) in (1..).zip(&names) {
        let step = format!("Loading source {number} of {}: {name}", names.len());
        let loaded = clock.during(&step, worker.receive()).await?;
        results.sources.push(ReadSource { name: name.clone(), loaded, captures: Vec::new() });
    }
    for (number, check) in (1..).zip(checks) {
        let step = format!("Running check {number} of {}: {}", checks.len(), check.id);
        let finding: Finding = clock.during(&step, worker.receive()).await?;
        let rows = serde_json::from_str(&finding.rows).map_err(|_| Fault::BadReply)?;
        results.checks.push(examined(check, &names, finding, rows));
    }
    Ok(())
}

fn examined(
    check: &Check,
    sources: &[String],
    Finding { outcome, examined, failing, message, columns, .. }: Finding,
    rows: Vec<guichet_protocol::checks::FailingRow<serde_json::Value>>,
) -> Examined {
    let (id, title, controls) = (check.id.clone(), check.title.clone(), check.controls.clone());
    let (each, must) = (check.query.each.clone(), check.query.must.clone());
    let sources = sources.iter().filter(|name| check.query.mentions(name)).cloned().collect();
    Examined {
        id,
        title,
        controls,
        each,
        must,
        sources,
        outcome,
        examined,
        failing,
        message,
        columns,
        rows,
    }
}

pub fn explain(error: JobError) -> String {
    match error {
        JobError::Fault(fault) if fault.may_pass() => format!(
            "the worker was stopped ({}), as it is past its limit of time or memory, which \
             `guichet policy explain query` gives; run the checks one at a time to find the cause",
            fault.code()
        ),
        other => other.advice().into(),
    }
}

fn hashes(gate: &Gate) -> Option<Program> {
    Some(Program {
        release: env!("CARGO_PKG_VERSION").into(),
        guichet_sha256: program::sha256(&File::open(program::OWN_EXECUTABLE).ok()?)?,
        worker_sha256: gate.supervisor.worker_sha256()?,
        query_policy_sha256: sha256_hex(guichet_policy::text(PolicyName::Query)),
        all_policies_sha256: guichet_policy::SHA256.into(),
    })
}
