//! Turns the export worker's judgement into the results of the two private tools.

use guichet_core::schema::to_json;
use guichet_protocol::closed_list;
use guichet_protocol::export::{
    ChangeCounts, Judgement, Obstacle, Reason, RevocationState, SignatureState, Warning,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::Value;

use crate::wording;

const PREVIOUS_MISSING: &str = "previous_missing";

closed_list! {
    /// The headline of an export's verdict. A revoked export is still intact, so `valid` stays
    /// true.
    pub enum Heading {
        Revoked = "revoked",
        Valid = "valid",
        Invalid = "invalid",
    }
}

impl Heading {
    pub fn of(Judgement { current, provenance, .. }: &Judgement) -> Self {
        if provenance.revocation.is_revoked() {
            Self::Revoked
        } else if current.is_valid() {
            Self::Valid
        } else {
            Self::Invalid
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct VerdictResult {
    revoked: Option<bool>,
    valid: bool,
    checks: CheckResults,
    counts: Option<ExportCounts>,
    reasons: Option<Vec<Reason>>,
    warnings: Vec<Warning>,
    signature: SignatureState,
    revocation: RevocationState,
    advice: Vec<&'static str>,
    limitation: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct CheckResults {
    schema: bool,
    fingerprint: bool,
    links: bool,
    invariants: bool,
    manifest: Option<bool>,
    sidecars: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportCounts {
    questions: u32,
    evidence_references: u32,
    reservations: u32,
}

pub fn verdict(judgement: &Judgement) -> Value {
    let Judgement { current, provenance, .. } = judgement;
    let (checks, is_valid) = (current.checks, current.is_valid());
    let mut advice = Vec::from_iter((!is_valid).then_some(wording::INVALID));
    advice.extend(current.reasons.iter().map(|reason| wording::reason(*reason)));
    advice.extend(wording::revocation(provenance.revocation));
    advice.extend(wording::signature(provenance.signature));
    advice.extend(current.warnings.iter().map(|warning| wording::warning(*warning)));
    advice.extend(
        current.counts.filter(|counts| counts.reservations > 0).map(|_| wording::RESERVATIONS),
    );
    to_json(&VerdictResult {
        revoked: provenance.revocation.is_revoked().then_some(true),
        valid: is_valid,
        checks: CheckResults {
            schema: checks.schema,
            fingerprint: checks.fingerprint,
            links: checks.links,
            invariants: checks.invariants,
            manifest: checks.archive.map(|archive| archive.manifest),
            sidecars: checks.archive.map(|archive| archive.sidecars),
        },
        counts: current.counts.map(|counts| ExportCounts {
            questions: counts.questions,
            evidence_references: counts.evidence_references,
            reservations: counts.reservations,
        }),
        reasons: (!is_valid).then(|| current.reasons.iter().copied().collect()),
        warnings: current.warnings.iter().copied().collect(),
        signature: provenance.signature,
        revocation: provenance.revocation,
        advice,
        limitation: wording::VERDICT_LIMITATION,
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComparisonResult {
    comparable: bool,
    counts: Option<ChangeCounts>,
    #[schemars(default, schema_with = "obstacle_codes")]
    reasons: Option<Vec<&'static str>>,
    same_case_id: Option<bool>,
    warnings: Vec<ComparisonWarning>,
    advice: Vec<&'static str>,
    limitation: &'static str,
}

fn obstacle_codes(_: &mut SchemaGenerator) -> Schema {
    let codes: Vec<_> =
        Obstacle::ALL.iter().map(|it| it.code()).chain([PREVIOUS_MISSING]).collect();
    json_schema!({ "type": "array", "items": { "type": "string", "enum": codes } })
}

closed_list! {
    pub enum ComparisonWarning {
        CurrentRevoked = "current_revoked",
        SeemsSwapped = "seems_swapped",
        FewQuestionsMatch = "few_questions_match",
        FewAnswersMatch = "few_answers_match",
    }
}

/// The judgement has no comparison if `--allow-missing` let the server start without a previous
/// export.
pub fn comparison(judgement: &Judgement) -> Value {
    let comparison = judgement.comparison.as_ref();
    let (reasons, mut advice): (Vec<_>, Vec<_>) = match comparison {
        Some(found) => found.obstacles.iter().map(|it| (it.code(), wording::obstacle(*it))).unzip(),
        None => (vec![PREVIOUS_MISSING], vec![wording::PREVIOUS_MISSING]),
    };
    let (warnings, sentences): (Vec<_>, Vec<_>) =
        comparison_warnings(judgement).into_iter().unzip();
    advice.extend(sentences);
    to_json(&ComparisonResult {
        comparable: reasons.is_empty(),
        counts: comparison.and_then(|found| found.counts),
        reasons: Some(reasons).filter(|reasons| !reasons.is_empty()),
        same_case_id: comparison.and_then(|found| found.pair).map(|pair| pair.same_case_id),
        warnings,
        advice,
        limitation: wording::COMPARISON_LIMITATION,
    })
}

/// The warnings that apply to a comparison, each with its message.
pub fn comparison_warnings(judgement: &Judgement) -> Vec<(ComparisonWarning, &'static str)> {
    let comparison = judgement.comparison.as_ref();
    let pair = comparison.and_then(|found| found.pair).unwrap_or_default();
    // Equal titles do not show that two exports share a dossier, since there is a default title.
    let few_match = |ChangeCounts { added, removed, changed, unchanged }| {
        changed + unchanged < added.min(removed)
    };
    let few_match = comparison.and_then(|found| found.counts).is_some_and(few_match);
    let is_revoked = judgement.provenance.revocation.is_revoked();
    let warnings = [
        (is_revoked, (ComparisonWarning::CurrentRevoked, wording::CURRENT_REVOKED)),
        (pair.seems_swapped, (ComparisonWarning::SeemsSwapped, wording::SEEMS_SWAPPED)),
        (few_match, (ComparisonWarning::FewQuestionsMatch, wording::FEW_QUESTIONS_MATCH)),
        (pair.few_answers_match, (ComparisonWarning::FewAnswersMatch, wording::FEW_ANSWERS_MATCH)),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}
