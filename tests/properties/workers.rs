//! What workers parse with code of our own: ZIP and JSON.

use std::sync::LazyLock;

use guichet_protocol::evidence::Parsed;
use guichet_protocol::export::{Findings, Reason, Role};
use guichet_workers::internals::{Json, examine_export, parse_json, xlsx_facts};
use serde_json::Value;

use super::{assert_believed, fixtures, small_files};

fn judged(files: &[(Role, &[u8])]) -> Findings {
    let findings = examine_export(files);
    assert_believed("export", &findings.judgement);
    assert_believed("export", &findings);
    findings
}

/// Whether it is a valid export. If so, it is also the same as itself.
fn is_valid_export(bytes: &[u8]) -> bool {
    let verdict = judged(&[(Role::Current, bytes)]).judgement.current;
    assert_eq!(verdict.is_valid(), verdict.counts.is_some());
    if verdict.is_valid() {
        let twice = judged(&[(Role::Current, bytes), (Role::Previous, bytes)]);
        let counts = twice.judgement.comparison.unwrap().counts;
        assert!(counts.is_none_or(|counts| counts.added + counts.removed + counts.changed == 0));
    }
    verdict.is_valid()
}

pub fn zip_seeds() -> Vec<Vec<u8>> {
    [small_files("delivery", "zip"), small_files("tables", "xlsx")].concat()
}

pub fn zip(bytes: &[u8]) -> bool {
    let table = xlsx_facts(bytes);
    let is_table = table.is_ok();
    let flaw = |error| Parsed::Flaw { error, format: None };
    assert_believed("table", &table.map_or_else(flaw, Parsed::Facts));
    let is_valid = is_valid_export(bytes);
    if is_valid && bytes.starts_with(b"PK") {
        assert!(
            !is_valid_export(&[bytes, b"\0"].concat())
                && !is_valid_export(&bytes[..bytes.len() - 1])
        );
    }
    is_valid || is_table
}

pub fn json_seeds() -> Vec<Vec<u8>> {
    small_files("delivery", "json")
}

/// Our parser agrees with serde_json, but for the differences that it exists for.
pub fn json(bytes: &[u8]) -> bool {
    static SIGNED: LazyLock<Vec<u8>> =
        LazyLock::new(|| std::fs::read(fixtures().join("delivery/detached/delivery.zip")).unwrap());
    let is_valid = is_valid_export(bytes);
    if memchr::memmem::find(bytes, b"questions").is_none() {
        let detached =
            [Role::Signature, Role::Revocation, Role::TrustKey].map(|role| (role, bytes));
        judged(&[&[(Role::Current, SIGNED.as_slice())], &detached[..]].concat());
    }
    let Ok(text) = str::from_utf8(bytes) else { return is_valid };
    match (parse_json(text), serde_json::from_str::<Value>(text)) {
        (Ok(ours), Ok(theirs)) => assert!(is_same(&ours, &theirs)),
        (Err(failure), Ok(_)) => assert_ne!(failure.reason, Reason::InvalidJson),
        // Unpaired surrogates, and numbers out of range.
        (Ok(_), Err(_)) => drop(serde_json::from_str::<serde::de::IgnoredAny>(text).unwrap()),
        (Err(_), Err(_)) => return false,
    }
    true
}

fn is_same(ours: &Json, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Json::Null, Value::Null) => true,
        (Json::Bool(ours), Value::Bool(theirs)) => ours == theirs,
        // serde_json does not round to the nearest.
        (Json::Number(ours), Value::Number(theirs)) => {
            (ours - theirs.as_f64().unwrap()).abs() <= ours.abs() * 1e-14 + f64::MIN_POSITIVE
        }
        (Json::Text(_), Value::String(theirs)) => ours.as_str() == theirs,
        (Json::List(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Json::Object(members), Value::Object(theirs)) => {
            members.len() == theirs.len()
                && theirs.iter().all(|(name, b)| is_same(&ours[name.as_str()], b))
        }
        _ => false,
    }
}
