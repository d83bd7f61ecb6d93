//! Token files that say `value` and `type`, as Style Dictionary and Tokens Studio long did.
//! They are rewritten in the standard's words, and then read as any other.

use serde_json::{Map, Value};

use super::members;
use super::sheets::type_of;

/// Told the name of a token that is left out, and why.
type Warn<'w> = &'w dyn Fn(&str, &str);

/// `None` if it holds no such token. Without `is_expected`, at least one `value` must have a `type`.
pub fn modernized(document: &Value, is_expected: bool, warn: Warn) -> Option<Value> {
    has_token(document, is_expected, false).then(|| group(document, None, warn))
}

fn has_token(object: &Value, is_expected: bool, is_typed: bool) -> bool {
    let is_typed = is_typed || object["type"].is_string();
    members(object).filter(|(name, _)| !name.starts_with('$')).any(|(_, child)| {
        (is_token(child) && (is_expected || is_typed || child["type"].is_string()))
            || has_token(child, is_expected, is_typed)
    })
}

fn is_token(object: &Value) -> bool {
    match &object["value"] {
        Value::String(_) | Value::Number(_) => true,
        Value::Null => false,
        composite => object["type"].is_string() && composite.get("value").is_none(),
    }
}

fn group(object: &Value, inherited: Option<&str>, warn: Warn) -> Value {
    let mut tree = Map::new();
    let inherited = object["type"].as_str().or(inherited);
    for (name, child) in members(object) {
        let is_modified = members(&child["$extensions"]).any(|(_, it)| it["modify"].is_object());
        let is_leaf = !members(child).any(|(_, member)| member.is_object());
        let converted = match child {
            _ if name.starts_with('$') => child.clone(),
            _ if is_modified => {
                warn(
                    name,
                    "has a colour modifier, which is not computed; left out, so add the built CSS",
                );
                continue;
            }
            _ if is_token(child) => token(name, child, child["type"].as_str().or(inherited)),
            _ if is_leaf && child["type"].is_string() => {
                warn(name, "has a `type` but no `value`; left out");
                continue;
            }
            Value::Object(_) => group(child, inherited, warn),
            _ => continue,
        };
        tree.insert(name.clone(), converted);
    }
    tree.into()
}

fn token(name: &str, old: &Value, kind: Option<&str>) -> Value {
    let mut value = modern_value(&old["value"]);
    let is_alias = value.as_str().is_some_and(|text| text.starts_with('{'));
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let kind = kind.map(standard_type).or((!is_alias).then(|| type_of(name, &written)));
    if kind == Some("dimension") && written.parse::<f64>().is_ok_and(|number| number != 0.0) {
        value = format!("{written}px").into();
    }
    let description = old.get("description").or(old.get("comment")).cloned();
    let all = [
        ("$value", Some(value)),
        ("$type", kind.map(Value::from)),
        ("$description", description),
        ("$deprecated", old.get("deprecated").cloned()),
    ];
    all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn modern_value(value: &Value) -> Value {
    match value {
        Value::String(text) => as_css(&text.replace(".value}", "}")).into(),
        Value::Array(items) => items.iter().map(modern_value).collect(),
        Value::Object(parts) => {
            let part = |(key, part): (&String, &Value)| {
                let is_length =
                    ["x", "y", "blur", "spread", "width", "fontSize"].contains(&key.as_str());
                let number = part.as_f64().or_else(|| part.as_str()?.parse().ok());
                match (key.as_str(), number.filter(|_| is_length)) {
                    ("type", _) => ("inset".into(), Value::from(part == "innerShadow")),
                    (key, number) => (
                        match key {
                            "x" | "y" => format!("offset{}", key.to_uppercase()),
                            other => other.into(),
                        },
                        number.map_or_else(|| modern_value(part), |it| format!("{it}px").into()),
                    ),
                }
            };
            parts.iter().map(part).collect()
        }
        other => other.clone(),
    }
}

/// Tokens Studio writes `{space} * 2` and `rgba({blue}, 0.5)`, which CSS spells otherwise.
fn as_css(text: &str) -> String {
    let faded =
        text.strip_prefix("rgba({").and_then(|rest| rest.strip_suffix(')')?.split_once("},"));
    let opacity =
        faded.and_then(|(alias, opacity)| Some((alias, opacity.trim().parse::<f64>().ok()?)));
    let is_sum = text.contains('{')
        && !text.contains('(')
        && [" * ", " + ", " - ", "} / "].iter().any(|it| text.contains(it));
    match opacity {
        Some((alias, opacity)) => format!(
            "color-mix(in srgb, {{{alias}}} {}%, transparent)",
            (opacity * 1e4).round() / 100.0
        ),
        None if is_sum => format!("calc({text})"),
        None => text.into(),
    }
}

fn standard_type(kind: &str) -> &str {
    match kind {
        "borderRadius" | "borderWidth" | "fontSize" | "fontSizes" | "paragraphSpacing" | "size"
        | "sizing" | "spacing" => "dimension",
        "boxShadow" => "shadow",
        "fontFamilies" => "fontFamily",
        "fontWeights" => "fontWeight",
        "opacity" => "number",
        "time" => "duration",
        other => other,
    }
}
