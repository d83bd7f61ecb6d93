//! Words a judgement as the tools' results, beside the schemas that they fit.

use guichet_protocol::export::{
    ChangeCounts, Judgement, Obstacle, Reason, RevocationState, SignatureState, Warning,
};
use serde_json::{Value, json};

use super::wording;
use crate::mcp::schema::{all, boolean, counter, list, object, one_of, string};

const PREVIOUS_MISSING: &str = "previous_missing";
const SEEMS_SWAPPED: &str = "seems_swapped";
const FEW_QUESTIONS_MATCH: &str = "few_questions_match";

const CURRENT_REVOKED: &str = "current_revoked";

/// The first thing to say of an export. A revoked one is still intact, so its `valid` stays true.
#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    Revoked,
    Valid,
    Invalid,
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

    /// For the journal.
    pub fn code(self) -> &'static str {
        match self {
            Self::Revoked => "revoked",
            Self::Valid => "valid",
            Self::Invalid => "invalid",
        }
    }
}

pub fn verdict(judgement: &Judgement) -> Value {
    let Judgement { current, provenance, .. } = judgement;
    let checks = current.checks;
    let mut result = json!({});
    if Heading::of(judgement) == Heading::Revoked {
        result["revoked"] = true.into();
    }
    let integrity = json!({
        "valid": current.is_valid(),
        "checks": {
            "schema": checks.schema,
            "fingerprint": checks.fingerprint,
            "links": checks.links,
            "invariants": checks.invariants,
        },
    });
    crate::merge(&mut result, integrity);
    if let Some(archive) = checks.archive {
        result["checks"]["manifest"] = archive.manifest.into();
        result["checks"]["sidecars"] = archive.sidecars.into();
    }
    if let Some(counts) = current.counts {
        result["counts"] = json!({
            "questions": counts.questions,
            "evidenceReferences": counts.evidence_references,
            "reservations": counts.reservations,
        });
    }
    let mut advice = Vec::new();
    if !current.is_valid() {
        result["reasons"] = json!(current.reasons);
        advice.push(wording::INVALID);
    }
    advice.extend(current.reasons.iter().map(|reason| wording::reason(*reason)));
    advice.extend(wording::revocation(provenance.revocation));
    advice.extend(wording::signature(provenance.signature));
    advice.extend(current.warnings.iter().map(|warning| wording::warning(*warning)));
    advice.extend(
        current.counts.filter(|counts| counts.reservations > 0).map(|_| wording::RESERVATIONS),
    );

    result["warnings"] = json!(current.warnings);
    result["signature"] = json!(provenance.signature);
    result["revocation"] = json!(provenance.revocation);
    result["advice"] = advice.into();
    result["limitation"] = wording::VERDICT_LIMITATION.into();
    result
}

pub fn verdict_schema() -> Value {
    let checks = object(
        all("schema fingerprint links invariants", boolean()),
        all("manifest sidecars", boolean()),
    );
    object(
        [
            ("valid", boolean()),
            ("checks", checks),
            ("warnings", list(one_of(Warning::ALL))),
            ("signature", one_of(SignatureState::ALL)),
            ("revocation", one_of(RevocationState::ALL)),
            ("advice", list(string())),
            ("limitation", string()),
        ],
        [
            ("counts", object(all("questions evidenceReferences reservations", counter()), [])),
            ("reasons", list(one_of(Reason::ALL))),
            ("revoked", boolean()),
        ],
    )
}

/// It has no comparison when `--allow-missing` let the server start without its previous export.
pub fn comparison(judgement: &Judgement) -> Value {
    let comparison = judgement.comparison.as_ref();
    let reasons: Vec<_> = match comparison {
        Some(found) => {
            found.obstacles.iter().map(|it| (it.code(), wording::obstacle(*it))).collect()
        }
        None => vec![(PREVIOUS_MISSING, wording::PREVIOUS_MISSING)],
    };
    let warnings = comparison_warnings(judgement);

    let mut result = json!({ "comparable": reasons.is_empty() });
    if let Some(counts) = comparison.and_then(|found| found.counts) {
        result["counts"] = json!(counts);
    }
    if !reasons.is_empty() {
        result["reasons"] = reasons.iter().map(|(code, _)| *code).collect();
    }
    if let Some(pair) = comparison.and_then(|found| found.pair) {
        result["sameCaseId"] = pair.same_case_id.into();
    }
    result["warnings"] = warnings.iter().map(|(code, _)| *code).collect();
    result["advice"] = reasons.iter().chain(&warnings).map(|(_, sentence)| *sentence).collect();
    result["limitation"] = wording::COMPARISON_LIMITATION.into();
    result
}

/// Each code with its sentence.
pub fn comparison_warnings(judgement: &Judgement) -> Vec<(&'static str, &'static str)> {
    let comparison = judgement.comparison.as_ref();
    // Equal titles are weak evidence of one dossier, since there is a default title.
    let few_match = |ChangeCounts { added, removed, changed, unchanged }| {
        changed + unchanged < added.min(removed)
    };
    [
        (Heading::of(judgement) == Heading::Revoked, CURRENT_REVOKED, wording::CURRENT_REVOKED),
        (
            comparison.and_then(|found| found.pair).is_some_and(|pair| pair.seems_swapped),
            SEEMS_SWAPPED,
            wording::SEEMS_SWAPPED,
        ),
        (
            comparison.and_then(|found| found.counts).is_some_and(few_match),
            FEW_QUESTIONS_MATCH,
            wording::FEW_QUESTIONS_MATCH,
        ),
    ]
    .into_iter()
    .filter_map(|(applies, code, sentence)| applies.then_some((code, sentence)))
    .collect()
}

pub fn comparison_schema() -> Value {
    let reasons: Vec<_> =
        Obstacle::ALL.iter().map(|it| it.code()).chain([PREVIOUS_MISSING]).collect();
    object(
        [
            ("comparable", boolean()),
            ("warnings", list(one_of([CURRENT_REVOKED, SEEMS_SWAPPED, FEW_QUESTIONS_MATCH]))),
            ("advice", list(string())),
            ("limitation", string()),
        ],
        [
            ("counts", object(all("added removed changed unchanged", counter()), [])),
            ("reasons", list(one_of(reasons))),
            ("sameCaseId", boolean()),
        ],
    )
}
