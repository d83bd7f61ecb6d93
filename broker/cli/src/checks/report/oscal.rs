//! The results in NIST's OSCAL: an observation for each check, and a finding for each control.
//! They hold no row.

use std::collections::BTreeMap;

use guichet_protocol::checks::Outcome;
use serde_json::{Value, json};
use uuid::Uuid;

use super::rows;
use crate::checks::results::{Control, Examined, Results};
use crate::terminal::inert;

const OSCAL_VERSION: &str = "1.1.2";
const NAMESPACE: &str = "urn:guichet:checks:v1";

pub fn write(results: &Results) -> Value {
    let uuids = BTreeMap::from_iter(results.checks.iter().map(|it| (it.id.as_str(), new_uuid())));
    let observe =
        |check: &Examined| observation(check, &uuids[check.id.as_str()], &results.started);
    let mut result = json!({
        "uuid": new_uuid(),
        "title": plain(&results.title),
        "description": format!("{} Ages are counted to {}.", results.summary(), results.as_of),
        "start": results.started,
        "reviewed-controls": { "control-selections": [{ "description": "No check names a control." }] },
        "observations": Vec::from_iter(results.checks.iter().map(observe)),
    });
    // OSCAL allows no empty list.
    if let controls @ [_, ..] = &results.controls()[..] {
        let ids = Vec::from_iter(controls.iter().map(|it| json!({ "control-id": token(it.name) })));
        result["reviewed-controls"]["control-selections"] = json!([{ "include-controls": ids }]);
        result["findings"] = controls.iter().map(|control| finding(control, &uuids)).collect();
    }
    let plan = new_uuid();
    json!({
        "assessment-results": {
            "uuid": new_uuid(),
            "metadata": {
                "title": plain(&results.title),
                "last-modified": results.started,
                "version": results.as_of,
                "oscal-version": OSCAL_VERSION,
            },
            "import-ap": { "href": format!("#{plan}") },
            "results": [result],
            "back-matter": {
                "resources": [{
                    "uuid": plan,
                    "title": "The checks file, which stands for the assessment plan",
                    "props": [property("sha256", &results.checks_sha256)],
                }],
            },
        },
    })
}

fn observation(check: &Examined, uuid: &str, time: &str) -> Value {
    let mut observation = json!({
        "uuid": uuid,
        "title": plain(&check.title),
        "description": format!("The outcome is {}.", check.outcome.code()),
        "props": [
            property("check", &check.id),
            property("outcome", check.outcome.code()),
            property("examined", &check.examined.to_string()),
            property("failing", &check.failing.to_string()),
        ],
        "methods": ["TEST"],
        "collected": time,
    });
    if check.outcome == Outcome::Fail {
        let rows =
            json!({ "href": rows::file_name(&check.id), "description": "The failing rows." });
        observation["relevant-evidence"] = json!([rows]);
    }
    observation
}

fn finding(control: &Control, uuids: &BTreeMap<&str, String>) -> Value {
    let (state, reason, description) = match control.outcome {
        Some(Outcome::Pass) => ("satisfied", "pass", "Every check of this control passed."),
        Some(Outcome::Fail) => ("not-satisfied", "fail", "A check of this control failed."),
        Some(Outcome::Empty | Outcome::Error) | None => {
            ("not-satisfied", "other", "A check of this control was empty, an error, or not run.")
        }
    };
    let related = |check: &&Examined| json!({ "observation-uuid": uuids[check.id.as_str()] });
    json!({
        "uuid": new_uuid(),
        "title": plain(control.name),
        "description": description,
        "target": {
            "type": "objective-id",
            "target-id": token(control.name),
            "status": { "state": state, "reason": reason },
        },
        "related-observations": Vec::from_iter(control.checks.iter().map(related)),
    })
}

fn property(name: &str, value: &str) -> Value {
    json!({ "name": name, "ns": NAMESPACE, "value": value })
}

fn new_uuid() -> String {
    Uuid::new_v4().to_string()
}

/// OSCAL reads a title as one line of Markdown, which may not be empty.
fn plain(text: &str) -> String {
    let escaped = |c: char| if r"\`*_~^[]<>{}&".contains(c) { format!("\\{c}") } else { c.into() };
    let line = String::from_iter(inert(text.trim()).chars().map(escaped));
    if line.is_empty() { "Untitled".into() } else { line }
}

/// An OSCAL identifier has no colon or space, and begins with a letter or `_`.
fn token(name: &str) -> String {
    let token = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    if token.starts_with(|c: char| c.is_ascii_alphabetic()) { token } else { format!("_{token}") }
}
