//! `guichet verify`.

mod triage;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_protocol::export::{Findings, ReportCheck, RevocationState, Role, SignatureState};
use serde_json::json;

use super::findings::{details_json, merged, print_problems, print_unjudged, question_row, row};
use super::terminal::{self, counted, inert, shown};
use super::{Status, dedicated};
use guichet_exports::Detached;
use guichet_exports::results::Heading;
use guichet_exports::{Selection, results, wording};

#[derive(clap::Args)]
pub struct Arguments {
    /// Delivery exports, as JSON or ZIP, or one folder that holds them and their detached files
    #[arg(value_name = "FILE", required_unless_present = "dedicated")]
    files: Vec<PathBuf>,

    /// Verify the export that was selected for this configuration; asks for your password
    #[arg(long, value_name = "NAME", conflicts_with_all = ["files", "signature", "revocation", "trust_key"])]
    dedicated: Option<dedicated::Name>,

    #[command(flatten)]
    detached: Detached,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    if let Some(name) = &arguments.dedicated {
        return if dedicated::is_account() {
            verify_all(vec![name.selection()?.without_previous()], arguments.json)
        } else {
            dedicated::run_as_account(&name.inspection("verify", arguments.json), None)
        };
    }
    if let [folder] = &arguments.files[..]
        && folder.is_dir()
    {
        let Detached { signature, revocation, trust_key } = &arguments.detached;
        if !signature.is_empty() || revocation.is_some() {
            return Err(
                "--signature and --revocation are about one export; put those files in the folder"
                    .into(),
            );
        }
        return triage::run(folder, trust_key.as_deref(), arguments.json);
    }
    if arguments.files.len() > 1 && arguments.detached != Detached::default() {
        return Err(
            "--signature, --revocation and --trust-key are about one export; name only that one"
                .into(),
        );
    }
    let selections =
        arguments.files.iter().map(|file| Selection::named(file, None, &arguments.detached));
    verify_all(selections.collect(), arguments.json)
}

pub fn verify_all(selections: Vec<Selection>, as_json: bool) -> Result<Status, String> {
    let mut status = Status::Yes;
    crate::as_operator(async |gate, permit| {
        let jobs = selections.into_iter().map(|selection| {
            let gate = Rc::clone(&gate);
            async move { (selection.inspect(&gate, permit, None).await, selection) }
        });
        let report = |(result, selection): (Result<Findings, _>, Selection)| {
            let path = selection.path(Role::Current).unwrap_or(Path::new(""));
            status = status.max(match result {
                Ok(findings) => {
                    print(path, &findings, selection.path(Role::TrustKey).is_some(), as_json).into()
                }
                Err(unjudged) => {
                    print_unjudged(path, &unjudged, as_json);
                    Status::DriverError
                }
            });
        };
        terminal::in_parallel(jobs, report).await;
    })?;
    Ok(status)
}

fn is_signed_as_asked(signature: SignatureState, wants_trust: bool) -> bool {
    match signature {
        SignatureState::Trusted => true,
        SignatureState::Invalid => false,
        // Or else leaving the signature out would pass where a stranger's fails.
        SignatureState::Absent | SignatureState::Untrusted => !wants_trust,
    }
}

/// Returns whether the file can be relied on.
fn print(path: &Path, findings: &Findings, wants_trust: bool, as_json: bool) -> bool {
    let provenance = findings.judgement.provenance;
    let is_signed_as_asked = is_signed_as_asked(provenance.signature, wants_trust);
    let is_valid = match &findings.report_check {
        Some(check) => print_report(path, findings, check, as_json),
        None => print_export(path, findings, is_signed_as_asked, as_json),
    };
    if !as_json && wants_trust && provenance.signature == SignatureState::Absent {
        row("signature", "absent, although --trust-key asks for one. Add --signature FILE.");
    }
    is_valid && is_signed_as_asked && provenance.revocation == RevocationState::Absent
}

fn export_json(path: &Path, findings: &Findings) -> serde_json::Value {
    let mut line =
        merged(results::verdict(&findings.judgement), details_json(path, &findings.files[0]));
    line["signingKey"] = json!(findings.signing_key);
    line
}

fn print_export(path: &Path, findings: &Findings, is_signed_as_asked: bool, as_json: bool) -> bool {
    let (judgement, details) = (&findings.judgement, &findings.files[0]);
    let is_valid = judgement.current.is_valid();
    if as_json {
        say!("{}", export_json(path, findings));
        return is_valid;
    }
    let heading = match Heading::of(judgement) {
        Heading::Revoked => "REVOKED, do not send it or rely on it",
        Heading::Invalid => "NOT VALID, do not send it or rely on it",
        Heading::Valid if judgement.provenance.revocation == RevocationState::Invalid => {
            "valid, BUT the revocation given cannot be checked"
        }
        Heading::Valid if !is_signed_as_asked => "valid, BUT NOT SIGNED as asked",
        Heading::Valid => "valid",
    };
    say!("{}: {heading}", shown(path));
    if let (Some(fingerprint), Some(counts)) = (&details.fingerprint, judgement.current.counts) {
        row("fingerprint", &inert(fingerprint));
        let references = counted(counts.evidence_references, "evidence reference");
        let reservations = counted(counts.reservations, "reservation");
        row(
            "holds",
            &format!("{}, {references}, {reservations}", counted(counts.questions, "question")),
        );
        question_row("reservations", &details.questions_with_reservations, "");
    }
    print_problems(details);
    let provenance = judgement.provenance;
    if let Some(sentence) = wording::signature(provenance.signature) {
        row("signature", &format!("{}. {sentence}", provenance.signature.code()));
    }
    if let Some(thumbprint) = &findings.signing_key {
        row("signing key", &format!("{} (RFC 7638 thumbprint)", inert(thumbprint)));
    }
    if let Some(sentence) = wording::revocation(provenance.revocation) {
        row("revocation", &format!("{}. {sentence}", provenance.revocation.code()));
    }
    is_valid
}

fn print_report(path: &Path, findings: &Findings, check: &ReportCheck, as_json: bool) -> bool {
    let (details, is_valid) = (&findings.files[0], check.summary.is_some());
    if as_json {
        let mut line = json!({ "kind": "change_report", "valid": is_valid });
        match check.summary {
            Some(summary) => line["counts"] = json!(summary),
            None => {
                line["reasons"] =
                    details.failures.iter().map(|failure| failure.reason.code()).collect()
            }
        }
        say!("{}", merged(line, details_json(path, details)));
    } else if let Some(summary) = check.summary {
        say!("{}: valid change report", shown(path));
        row("states", &super::compare::summary(summary));
        row(
            "note",
            "A report is checked against its own fingerprint, and not against the two exports.",
        );
    } else {
        say!("{}: NOT a valid change report", shown(path));
        print_problems(details);
    }
    is_valid
}
