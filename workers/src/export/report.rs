//! Change reports (P): writes one from a comparison, and verifies one.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use guichet_protocol::export::{
    ChangeCounts, Findings, MAX_FILE_BYTES, Reason, Report, ReportCheck, Rule, Violation,
};

use super::compare::{Change, Difference, Matched, references};
use super::delivery::{Delivery, at_member};
use super::json::{self, Value};
use super::shape::{FINGERPRINT, PRODUCT, STRICT_TIME, Shape, identifier};
use super::{canonical, count, time};
use crate::input::Input;

const VERSION: &str = "blackproof-delivery-change-report-v1";

const REPORT: Shape = Shape::Object(&[
    ("product", PRODUCT),
    ("formatVersion", Shape::OneOf(&[VERSION])),
    ("previous", EXPORT),
    ("current", EXPORT),
    ("case", Shape::Object(&[("title", Shape::Prose(160)), ("framework", Shape::Prose(240))])),
    ("generatedAt", STRICT_TIME),
    (
        "summary",
        Shape::Object(&[
            ("added", COUNT),
            ("removed", COUNT),
            ("changed", COUNT),
            ("unchanged", COUNT),
        ]),
    ),
    ("changes", Shape::List { of: &CHANGE, min: 0, max: 1_000 }),
    ("fingerprint", FINGERPRINT),
]);

const EXPORT: Shape = Shape::Object(&[
    ("deliveryId", identifier("delivery_")),
    ("fingerprint", FINGERPRINT),
    ("generatedAt", STRICT_TIME),
]);
const COUNT: Shape = Shape::Integer { max: 250 };
const ANSWER: Shape = Shape::Optional(&Shape::Prose(10_000));
const RESERVATION: Shape = Shape::Optional(&Shape::Prose(5_000));
const EVIDENCE: Shape = Shape::Optional(&Shape::List { of: &Shape::Prose(240), min: 0, max: 250 });

const CHANGE: Shape = Shape::Object(&[
    ("question", Shape::Prose(10_000)),
    ("kind", Shape::Prose(32)),
    ("previousAnswer", ANSWER),
    ("currentAnswer", ANSWER),
    ("previousReservation", RESERVATION),
    ("currentReservation", RESERVATION),
    ("previousEvidence", EVIDENCE),
    ("currentEvidence", EVIDENCE),
]);

/// Each kind of entry, with the members that it may have. Only reservations are optional.
const KINDS: [(Change, &str, &[&str]); 5] = [
    (Change::Added, "added", &["currentAnswer", "currentReservation", "currentEvidence"]),
    (Change::Removed, "removed", &["previousAnswer", "previousReservation", "previousEvidence"]),
    (Change::Answer, "answer-changed", &["previousAnswer", "currentAnswer"]),
    (Change::Reservation, "reservation-changed", &["previousReservation", "currentReservation"]),
    (Change::Evidence, "evidence-changed", &["previousEvidence", "currentEvidence"]),
];

/// If `input` is a change report, says so in `findings`, with its own failure if it has one.
pub fn verify_instead(input: &Input, findings: &mut Findings) {
    if !findings.judgement.current.reasons.contains(&Reason::DetachedFile) {
        return;
    }
    let Ok(root) = json::decode(&input.bytes).and_then(json::parse) else { return };
    if root["formatVersion"].as_str() == VERSION {
        let checked = verify(&root);
        findings.report_check = Some(ReportCheck { summary: checked.as_ref().ok().copied() });
        findings.files[0].failures = checked.err().into_iter().collect();
    }
}

fn verify(root: &Value) -> Result<ChangeCounts, Violation> {
    let broken = |rule, member: &str| at_member(rule, Reason::SchemaViolation, None, member);
    REPORT.check(root).map_err(|found| {
        found.failure(
            if found.is_under("summary") { Rule::P2 } else { Rule::P1 },
            Reason::SchemaViolation,
        )
    })?;

    let (mut added, mut removed, mut changed) = (0, 0, HashSet::new());
    for (position, entry) in (1..).zip(root["changes"].items()) {
        match kind_of(entry).ok_or_else(|| broken(Rule::P1, &format!("changes[{position}]")))? {
            Change::Added => added += 1,
            Change::Removed => removed += 1,
            _ => drop(changed.insert(entry["question"].text().key())),
        }
    }
    let stated = |member| root["summary"][member].integer().unwrap_or_default();
    let counts = ChangeCounts {
        added,
        removed,
        changed: count(changed.len()),
        unchanged: stated("unchanged"),
    };
    if [stated("added"), stated("removed"), stated("changed")] != [added, removed, counts.changed] {
        return Err(broken(Rule::P2, "summary"));
    }
    if !canonical::is_sealed(root, "fingerprint") {
        return Err(at_member(Rule::P3, Reason::FingerprintMismatch, None, "fingerprint"));
    }
    Ok(counts)
}

/// The kind of an entry that has the members of its kind, and no other.
fn kind_of(entry: &Value) -> Option<Change> {
    let (change, _, members) = KINDS.iter().find(|(_, kind, _)| *kind == entry["kind"].as_str())?;
    let present = members.iter().filter(|member| entry.get(member).is_some()).count();
    let is_complete =
        members.iter().all(|member| member.ends_with("Reservation") || entry.get(member).is_some());
    let differs = !matches!(members, [before, after] if entry[before] == entry[after]);
    (is_complete && differs && entry.members().len() == present + 2).then_some(*change)
}

/// A report that passes its own verification, or else the rule that it would break.
pub fn write(difference: &Difference, now: &str) -> Report {
    let counts = difference.counts();
    let number = |count: u32| Value::Number(count.into());
    let case = &difference.current.root["case"];
    let changes = difference.questions.iter().flat_map(|question| {
        let changes = question.changes();
        let kinds = KINDS.iter().filter(move |(change, ..)| changes.contains(change));
        kinds.map(move |(_, kind, members)| entry(question, kind, members))
    });
    let mut report = object([
        ("product", Value::Text("BLACKPROOF".into())),
        ("formatVersion", Value::Text(VERSION.into())),
        ("previous", export(difference.previous)),
        ("current", export(difference.current)),
        (
            "case",
            object([("title", copy(&case["title"])), ("framework", copy(&case["framework"]))]),
        ),
        ("generatedAt", Value::Text(now.into())),
        (
            "summary",
            object([
                ("added", number(counts.added)),
                ("removed", number(counts.removed)),
                ("changed", number(counts.changed)),
                ("unchanged", number(counts.unchanged)),
            ]),
        ),
        ("changes", Value::List(changes.collect())),
    ]);
    let fingerprint = canonical::seal(&report, "fingerprint");
    if let Value::Object(members) = &mut report {
        members.push(("fingerprint".into(), Value::Text(fingerprint.into())));
    }
    match verify(&report).map(|_| canonical::indented(&report) + "\n") {
        Ok(text) if text.len() <= MAX_FILE_BYTES => Report::Text(text),
        Ok(_) => Report::Unfit(Rule::N2),
        Err(failure) => Report::Unfit(failure.rule),
    }
}

fn entry<'a>(question: &Matched<'a>, kind: &'a str, members: &[&'a str]) -> Value<'a> {
    let shown =
        question.current.or(question.previous).map(|(_, shown)| ("question", copy(&shown["text"])));
    let values = members.iter().filter_map(|member| {
        let (_, side) =
            if member.starts_with("previous") { question.previous } else { question.current }?;
        let value = if member.ends_with("Evidence") {
            Value::List(references(side).into_iter().map(Value::Text).collect())
        } else if member.ends_with("Answer") {
            copy(&side["answer"])
        } else {
            Some(copy(&side["reservation"])).filter(|reservation| !reservation.text().is_blank())?
        };
        Some((*member, value))
    });
    object(shown.into_iter().chain([("kind", Value::Text(kind.into()))]).chain(values))
}

fn export<'a>(Delivery { root }: &'a Delivery) -> Value<'a> {
    // A Delivery may spell its time loosely, and a report may not.
    let generated = root["generatedAt"].as_str();
    const YEAR_10000: u64 = 253_402_300_800_000;
    let in_utc = (time::instant(generated).filter(|_| !time::is_strict(generated)))
        .and_then(|instant| u64::try_from(instant).ok().filter(|instant| *instant < YEAR_10000))
        .map(|instant| {
            humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(instant))
        });
    object([
        ("deliveryId", copy(&root["deliveryId"])),
        ("fingerprint", copy(&root["fingerprint"])),
        (
            "generatedAt",
            Value::Text(in_utc.map_or(generated.into(), |time| time.to_string().into())),
        ),
    ])
}

fn copy<'a>(text: &'a Value) -> Value<'a> {
    Value::Text(text.text().borrowed())
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Value<'a> {
    Value::Object(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
}
