//! The one way to declare JSON: a Rust type. Its schema is derived from it, is shown to the host,
//! and is what a value is checked against before it becomes that type.

#![forbid(unsafe_code)]

mod check;
mod loosen;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use check::{Mismatch, Mistake, check, explain};
pub use loosen::loosen;

/// For a tool that takes no argument.
#[derive(serde::Deserialize, JsonSchema)]
pub struct Nothing {}

/// In the subset that every host takes: no `$ref`, and no combinator. The doc comments of the
/// members are their descriptions.
pub fn input<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    remove(&mut schema, "description");
    schema.to_value()
}

/// As [`input`], without descriptions.
pub fn output<T: JsonSchema>() -> Value {
    use schemars::transform::Transform;
    let mut schema = input::<T>();
    if let Ok(schema) = <&mut Schema>::try_from(&mut schema) {
        RecursiveTransform(|schema: &mut Schema| remove(schema, "description")).transform(schema);
    }
    schema
}

/// As [`parse`], for what a host sends: see [`loosen`].
pub fn arguments<T: JsonSchema + DeserializeOwned>(mut value: Value) -> Result<T, Vec<Mismatch>> {
    let schema = input::<T>();
    loosen(&schema, &mut value);
    parse_by(&schema, value)
}

pub fn parse<T: JsonSchema + DeserializeOwned>(value: Value) -> Result<T, Vec<Mismatch>> {
    parse_by(&input::<T>(), value)
}

fn parse_by<T: DeserializeOwned>(schema: &Value, mut value: Value) -> Result<T, Vec<Mismatch>> {
    match check(schema, &mut value) {
        mismatches if mismatches.is_empty() => {
            serde_json::from_value(value).map_err(|_| vec![Mismatch::of_whole()])
        }
        mismatches => Err(mismatches),
    }
}

/// An `Option` that is `None` is left out, as the schema has it.
pub fn to_json(value: &impl Serialize) -> Value {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(drop_nulls);
            }
            _ => {}
        }
    }
    let mut json = serde_json::to_value(value).unwrap_or_default();
    drop_nulls(&mut json);
    json
}

/// An `Option` is a member that may be left out, and a struct takes no member but its own.
fn simplify(schema: &mut Schema) {
    ["title", "format", "default"].into_iter().for_each(|key| remove(schema, key));
    for (key, null) in [("type", Value::from("null")), ("enum", Value::Null)] {
        if let Some(Value::Array(listed)) = schema.get_mut(key) {
            listed.retain(|item| *item != null);
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if schema.get("additionalProperties") == Some(&true.into()) {
        remove(schema, "additionalProperties");
    } else if schema.get("type").is_some_and(|kind| kind == "object") {
        schema.ensure_object().entry("properties").or_insert(serde_json::json!({}));
        schema.insert("additionalProperties".into(), false.into());
    }
}

/// Keeps the order of the other keys.
fn remove(schema: &mut Schema, key: &str) {
    schema.as_object_mut().map(|members| members.shift_remove(key));
}
