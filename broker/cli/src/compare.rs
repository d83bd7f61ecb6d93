//! `guichet compare`.

use std::path::{Path, PathBuf};

use guichet_protocol::export::{ChangeCounts, Comparison, Findings, Report, Role};
use serde_json::json;

use super::dedicated::retrieve::Kept;
use super::findings::{
    self, details_json, merged, print_problems, print_unjudged, question_row, row,
};
use super::terminal::{inert, shown};
use super::{Status, dedicated};
use guichet_exports::Detached;
use guichet_exports::{Selection, results, wording};

#[derive(clap::Args)]
pub struct Arguments {
    /// The earlier export
    #[arg(required_unless_present = "dedicated")]
    previous: Option<PathBuf>,

    /// The later export
    #[arg(required_unless_present = "dedicated")]
    current: Option<PathBuf>,

    /// Compare the exports that were selected for this configuration; asks for your password
    #[arg(long, value_name = "NAME", conflicts_with_all = ["previous", "current"])]
    dedicated: Option<dedicated::Name>,

    /// Write a change report, which holds answers in clear, to this new file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    let selection = match (&arguments.dedicated, &arguments.current) {
        (Some(name), _) if dedicated::is_account() => name.selection()?,
        (Some(name), _) => {
            let status =
                dedicated::run_as_account(&name.inspection("compare", arguments.json), None)?;
            return match arguments.report.as_deref().filter(|_| status == Status::Yes) {
                Some(report) => dedicated::retrieve::fetch(name, Kept::Report, report),
                None => Ok(status),
            };
        }
        (None, current) => {
            let current = current.as_ref().ok_or("name two exports")?;
            Selection::named(current, arguments.previous.as_deref(), &Detached::default())
        }
    };
    compare(&selection, arguments.report.as_deref(), arguments.json)
}

fn compare(selection: &Selection, report: Option<&Path>, as_json: bool) -> Result<Status, String> {
    let (Some(current), Some(previous)) =
        (selection.path(Role::Current), selection.path(Role::Previous))
    else {
        return Err(wording::PREVIOUS_MISSING.into());
    };
    let report_time = report.map(|_| guichet_core::timestamp());
    let findings = match crate::as_operator(async |gate, permit| {
        selection.inspect(&gate, permit, report_time).await
    })? {
        Ok(findings) => findings,
        Err(unjudged) => {
            print_unjudged(current, &unjudged, as_json);
            return Ok(Status::DriverError);
        }
    };
    let comparison = findings.judgement.comparison.as_ref().ok_or("the worker did not compare")?;
    if as_json {
        print_json([current, previous], &findings);
    } else {
        print([current, previous], &findings, comparison);
    }
    if let Some((path, report)) = report.zip(findings.report.as_ref()) {
        (report_text(report).and_then(|text| super::new_file::write(path, text.as_bytes())))
            .map_err(|problem| format!("{}: no report was written: {problem}", shown(path)))?;
        if !as_json {
            row("report", &format!("{} (it holds answers in clear)", shown(path)));
        }
    }
    Ok(comparison.is_comparable().into())
}

pub fn summary(ChangeCounts { added, removed, changed, unchanged }: ChangeCounts) -> String {
    format!("{added} added, {removed} removed, {changed} changed, {unchanged} unchanged")
}

/// `paths` are in the order of [`Findings::files`].
fn print(paths: [&Path; 2], findings: &Findings, comparison: &Comparison) {
    for ((side, path), details) in
        ["current", "previous"].iter().zip(paths).zip(&findings.files).rev()
    {
        let verdict = if details.failures.is_empty() { "valid" } else { "NOT VALID" };
        say!("{side} {}: {verdict}", shown(path));
        if let Some(fingerprint) = &details.fingerprint {
            row("fingerprint", &inert(fingerprint));
        }
        question_row("reservations", &details.questions_with_reservations, "");
        question_row("same text", &details.repeated_questions, "");
        print_problems(details);
    }
    match comparison.counts {
        Some(counts) => say!("comparable: {}", summary(counts)),
        None => say!("NOT COMPARABLE"),
    }
    for obstacle in &comparison.obstacles {
        row("why", &format!("{} ({})", wording::obstacle(*obstacle), obstacle.code()));
    }
    if let Some(changes) = &findings.changes {
        question_row("added", &changes.added, "");
        question_row("removed", &changes.removed, " of the previous export");
        question_row("changed", &changes.answer_changed, ": the answer");
        question_row("changed", &changes.reservation_changed, ": the reservation");
        question_row("changed", &changes.evidence_changed, ": the references");
        if !changes.added.is_empty() && !changes.removed.is_empty() {
            row("note", "A reworded question counts as one removed and one added.");
        }
    }
    for (_, sentence) in results::comparison_warnings(&findings.judgement) {
        row("warning", sentence);
    }
}

fn print_json(paths: [&Path; 2], findings: &Findings) {
    let mut line = results::comparison(&findings.judgement);
    for ((side, path), details) in
        ["current", "previous"].iter().zip(paths).zip(&findings.files).rev()
    {
        let own = json!({ "valid": details.failures.is_empty(), "repeatedQuestions": details.repeated_questions });
        line[side] = merged(details_json(path, details), own);
    }
    if let Some(changes) = &findings.changes {
        line["questions"] = json!({
            "added": changes.added,
            "removed": changes.removed,
            "answerChanged": changes.answer_changed,
            "reservationChanged": changes.reservation_changed,
            "evidenceChanged": changes.evidence_changed,
        });
    }
    say!("{line}");
}

pub fn report_text(report: &Report) -> Result<&str, String> {
    match report {
        Report::Text(text) => Ok(text),
        Report::Unfit(rule) => Err(format!(
            "a change report cannot hold these exports: there is too much, or a text is too long or blank (rule {}: {})",
            rule.code(),
            findings::rule(*rule)
        )),
    }
}
