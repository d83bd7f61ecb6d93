//! The export worker: BLACKPROOF Delivery files, as JSON or ZIP.
//!
//! Labels such as S5 or Z3 are the rules listed in `docs/exports.md`.

mod annex;
mod archive;
mod canonical;
mod compare;
mod delivery;
mod hidden;
pub mod json;
mod manifest;
mod provenance;
mod recognize;
mod report;
mod shape;
mod text;
mod time;
mod verify;
mod zip;

use guichet_protocol::Refusal;
use guichet_protocol::export::{
    Audience, Details, Findings, Judgement, MAX_FILE_BYTES, Notice, Place, Reason, Role, Rule,
    Task, Violation,
};

use crate::input::{self, Input};
use crate::{count, life};
pub use verify::Unpacked;

/// The limit on a signature, a revocation or a key.
const MAX_DETACHED_BYTES: usize = 131_072;

pub fn serve(task: &Task, worker: life::Unsealed) -> Result<(), Refusal> {
    let inputs = worker.read_and_seal(|directories| {
        let read = |(position, (role, file)): (u8, &(Role, _))| {
            let limit = match role {
                Role::Current | Role::Previous => MAX_FILE_BYTES,
                Role::Signature | Role::Revocation | Role::TrustKey => MAX_DETACHED_BYTES,
            };
            input::read(directories, file, limit)
                .map_err(|cause| Refusal::of_input(position, cause))
        };
        (0..).zip(&task.files).map(read).collect::<Result<Vec<Input>, _>>()
    })?;
    let files: Vec<_> = task.files.iter().map(|(role, _)| *role).zip(inputs).collect();
    match &task.audience {
        Audience::Model { counters } => {
            let mut judgement = examine(&files, None).judgement;
            if !counters {
                judgement.current.counts = None;
                if let Some(comparison) = &mut judgement.comparison {
                    comparison.counts = None;
                }
            }
            life::send(&judgement);
        }
        Audience::Operator { report_time } => {
            life::send(&examine_for_operator(&files, report_time.as_deref()));
        }
    }
    Ok(())
}

pub fn examine_for_operator(files: &[(Role, Input)], report_time: Option<&str>) -> Findings {
    let mut findings = examine(files, report_time);
    if findings.judgement.comparison.is_none() {
        report::verify_instead(&files[0].1, &mut findings);
        findings.claim = provenance::claim(&files[0].1);
    }
    findings
}

fn examine(files: &[(Role, Input)], report_time: Option<&str>) -> Findings {
    let with_role =
        |wanted| files.iter().filter(move |(role, _)| *role == wanted).map(|(_, input)| input);
    let unpack = |role| with_role(role).next().map(Unpacked::new);

    let current = unpack(Role::Current).expect("every job names a current export");
    let current = current.verify();
    let signatures: Vec<_> = with_role(Role::Signature).collect();
    let (provenance, signing_key) = provenance::judge(
        current.delivery.as_ref(),
        &signatures,
        with_role(Role::Revocation).next(),
        with_role(Role::TrustKey).next(),
    );
    let mut findings = Findings {
        judgement: Judgement { current: current.verdict, provenance, comparison: None },
        files: vec![current.details],
        changes: None,
        report_check: None,
        report: None,
        signing_key,
        claim: None,
    };

    for warning in
        with_role(Role::TrustKey).flat_map(|key| provenance::trust_key_warnings(key, &signatures))
    {
        findings.judgement.current.warnings.insert(warning);
        findings.files[0].notices.push(Notice { warning, place: Place::default() });
    }

    let Some(previous) = unpack(Role::Previous) else { return findings };
    let previous = previous.verify();
    let compared = compare::compare(previous.delivery.as_ref(), current.delivery.as_ref());
    let [in_previous, in_current] = compared.repeated;
    findings.files[0].repeated_questions = in_current;
    findings.files.push(Details { repeated_questions: in_previous, ..previous.details });
    findings.judgement.comparison = Some(compared.comparison);
    if let Some(difference) = compared.difference {
        findings.changes = Some(difference.numbers());
        findings.report = report_time.map(|time| report::write(&difference, time));
    }
    findings
}

/// The beginning of a text that only names something for the operator.
fn label(text: &str) -> String {
    text.chars().take(120).collect()
}

fn failure(rule: Rule, reason: Reason) -> Violation {
    Violation { rule, reason, place: Place::default() }
}

/// The line, from 1, on which `offset` lies.
fn line_at(bytes: &[u8], offset: usize) -> u32 {
    count(memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1)
}
