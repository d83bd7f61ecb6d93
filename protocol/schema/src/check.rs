//! Holds JSON to a derived schema: the lengths and ranges that its Rust type does not enforce.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Mismatch {
    /// Its keys, joined by dots. Of the caller's text it holds at most a plain key that is unknown.
    pub key: String,
    pub mistake: Mistake,
    /// What the schema takes there, as "an integer from 1 to 200". For an unknown key, the known ones.
    pub wanted: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mistake {
    Missing,
    Unknown,
    Wrong,
}

impl Mismatch {
    pub(super) fn of_whole() -> Self {
        Self { key: String::new(), mistake: Mistake::Wrong, wanted: "as the schema says".into() }
    }
}

/// A sentence about the likeliest cause. It repeats nothing that the caller sent.
pub fn explain(mismatches: &[Mismatch]) -> String {
    let unknown = mismatches.iter().find(|it| it.mistake == Mistake::Unknown);
    let Some(Mismatch { key, mistake, wanted }) = unknown.or(mismatches.first()) else {
        return String::new();
    };
    match mistake {
        Mistake::Unknown => format!("An argument is unknown. This tool takes: {wanted}."),
        Mistake::Missing => format!("`{key}` is required: {wanted}."),
        Mistake::Wrong => format!("`{key}` must be {wanted}."),
    }
}

/// Every key at fault, in the schema's order. Null members are dropped, since hosts send them for
/// absent ones, and `1.0` becomes `1`, since JSON has one kind of number.
pub fn check(schema: &Value, value: &mut Value) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    check_at("", schema, value, &mut mismatches);
    mismatches.dedup();
    mismatches
}

fn check_at(key: &str, schema: &Value, value: &mut Value, found: &mut Vec<Mismatch>) {
    let inner = |name: &str| if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
    if let (true, Some(number)) = (value.is_f64() && schema["type"] == "integer", value.as_f64()) {
        *value = format!("{number}").parse::<i64>().map_or(value.take(), Value::from);
    }
    if !fits(schema, value) {
        return found.push(Mismatch {
            key: key.into(),
            mistake: Mistake::Wrong,
            wanted: wanted(schema),
        });
    }
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) => {
            items.iter_mut().for_each(|item| check_at(key, &schema["items"], item, found))
        }
        (Value::Object(members), Some(known)) => {
            members.retain(|name, member| !member.is_null() || !known.contains_key(name));
            for (name, rule) in known {
                match members.get_mut(name) {
                    Some(member) => check_at(&inner(name), rule, member, found),
                    None if list(&schema["required"]).any(|required| required == name) => {
                        found.push(Mismatch {
                            key: inner(name),
                            mistake: Mistake::Missing,
                            wanted: wanted(rule),
                        });
                    }
                    None => {}
                }
            }
            for name in members.keys().filter(|name| !known.contains_key(*name)).take(MAX_UNKNOWN) {
                let wanted = Vec::from_iter(known.keys().map(String::as_str)).join(", ");
                found.push(Mismatch {
                    key: inner(as_key(name)),
                    mistake: Mistake::Unknown,
                    wanted,
                });
            }
        }
        _ => {}
    }
}

const MAX_UNKNOWN: usize = 32;

/// What does not look like a key may be a value in the wrong place.
fn as_key(name: &str) -> &str {
    let is_plain =
        name.len() <= 40 && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    if is_plain { name } else { "?" }
}

fn list(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn fits(schema: &Value, value: &Value) -> bool {
    let is_of = |kind: &str| schema["type"] == kind;
    let is_within = |size: f64, least: &str, most: &str| {
        schema[least].as_f64().is_none_or(|least| size >= least)
            && schema[most].as_f64().is_none_or(|most| size <= most)
    };
    schema["enum"].as_array().is_none_or(|listed| listed.contains(value))
        && match value {
            Value::Null => false,
            Value::Bool(_) => is_of("boolean"),
            Value::Number(number) => number.as_f64().is_some_and(|size| {
                (is_of("number") || (is_of("integer") && number.is_i64()))
                    && is_within(size, "minimum", "maximum")
            }),
            Value::String(text) => {
                is_of("string") && is_within(text.chars().count() as f64, "minLength", "maxLength")
            }
            Value::Array(items) => {
                is_of("array") && is_within(items.len() as f64, "minItems", "maxItems")
            }
            Value::Object(_) => is_of("object"),
        }
}

fn wanted(schema: &Value) -> String {
    let range = |least: &str, most: &str| {
        Some(format!("{} to {}", schema[least].as_f64()?, schema[most].as_f64()?))
    };
    match (schema["type"].as_str(), range("minimum", "maximum"), range("minLength", "maxLength")) {
        _ if schema["enum"].is_array() => {
            format!("one of {}", Vec::from_iter(list(&schema["enum"])).join(", "))
        }
        (Some("integer"), Some(range), _) => format!("an integer from {range}"),
        (Some("number"), Some(range), _) => format!("a number from {range}"),
        (Some("string"), _, Some(range)) => format!("a string of {range} characters"),
        (Some("boolean"), ..) => "true or false".into(),
        (Some(kind), ..) => format!("of type {kind}"),
        (None, ..) => Mismatch::of_whole().wanted,
    }
}
