//! Makes exports for tests, with a sealer that shares no code with the product.

use guichet_protocol::sha256_hex;
use serde_json::{Value, json};

use super::fixture;

/// A valid export with these questions and answers.
pub fn with_answers<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    let mut export = basic();
    let question = |(number, (text, answer)): (usize, (&str, &str))| json!({ "id": format!("question_{number:032x}"), "text": text, "answer": answer, "evidence": [] });
    export["questions"] = pairs.into_iter().enumerate().map(question).collect();
    export
}

pub fn basic() -> Value {
    serde_json::from_slice(&fixture("valid/v5-basic.json")).unwrap()
}

pub fn canonical_without(document: &Value, member: &str) -> String {
    let mut rest = document.clone();
    rest.as_object_mut().unwrap().remove(member);
    rest.sort_all_objects();
    rest.to_string()
}

pub fn sealed(document: &Value) -> String {
    sealed_over(document, "fingerprint")
}

pub fn sealed_over(document: &Value, member: &str) -> String {
    let mut document = document.clone();
    document[member] =
        format!("bp_sha256_{}", sha256_hex(canonical_without(&document, member))).into();
    document.to_string()
}
