//! Refuses a judgement whose fields contradict each other or the job. The policy only checks each
//! field by itself.

use guichet_protocol::export::{
    Comparison, Judgement, Obstacle, RevocationState, Role, SignatureState, Verdict,
};

/// `given` are the roles of the job's files, and `counters` is whether it asked for counters.
pub fn is_coherent(judgement: &Judgement, given: &[Role], counters: bool) -> bool {
    let Judgement { current, comparison, .. } = judgement;
    verdict_holds(current, counters)
        && provenance_holds(judgement, given)
        && comparison.is_some() == given.contains(&Role::Previous)
        && comparison.iter().all(|comparison| comparison_holds(comparison, current, counters))
}

fn verdict_holds(verdict: &Verdict, counters: bool) -> bool {
    let is_valid_by_its_checks = verdict.is_valid() == verdict.checks.all_pass();
    let has_counts_if_due = verdict.counts.is_some() == (counters && verdict.is_valid());
    let has_enough_questions =
        verdict.counts.is_none_or(|counts| counts.questions >= counts.reservations.max(1));
    is_valid_by_its_checks && has_counts_if_due && has_enough_questions
}

fn provenance_holds(Judgement { current, provenance, .. }: &Judgement, given: &[Role]) -> bool {
    let (signature, revocation) = (provenance.signature, provenance.revocation);
    let matches_the_files = given.contains(&Role::Signature)
        == (signature != SignatureState::Absent)
        && given.contains(&Role::Revocation) == (revocation != RevocationState::Absent)
        && (given.contains(&Role::Signature) || revocation != RevocationState::Signed);
    let is_about_a_valid_export = signature > SignatureState::Invalid || revocation.is_revoked();
    let is_about_the_key = signature == SignatureState::Trusted
        || provenance.unusable_trust_key
        || current.warnings.iter().any(|warning| warning.is_about_the_trusted_key());
    matches_the_files
        && (current.is_valid() || !is_about_a_valid_export)
        && (given.contains(&Role::TrustKey) || !is_about_the_key)
}

fn comparison_holds(comparison: &Comparison, current: &Verdict, counters: bool) -> bool {
    let is_blocked_by = |obstacle| comparison.obstacles.contains(&obstacle);
    let are_both_valid = current.is_valid() && !is_blocked_by(Obstacle::PreviousInvalid);
    let adds_up = comparison.counts.zip(current.counts).is_none_or(|(changes, counts)| {
        changes.added + changes.changed + changes.unchanged == counts.questions
    });
    is_blocked_by(Obstacle::CurrentInvalid) != current.is_valid()
        && comparison.pair.is_some() == are_both_valid
        && comparison.counts.is_some() == (counters && comparison.is_comparable())
        && adds_up
}
