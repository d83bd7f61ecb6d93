//! Token files that say `value` and `type`, as Style Dictionary and Tokens Studio long did.
//! They are rewritten in the standard's words, and then read as any other.

use serde_json::{Map, Value};

use super::members;
use super::sheets::type_of;

/// `None` if it holds no such token. Without `is_expected`, at least one `value` must have a `type`.
pub fn modernized(document: &Value, is_expected: bool) -> Option<Value> {
    let mut found = 0;
    let tree = group(document, is_expected, None, &mut found);
    match found {
        0 => None,
        _ if is_expected => Some(tree),
        _ => modernized(document, true),
    }
}

fn group(object: &Value, is_expected: bool, inherited: Option<&str>, found: &mut usize) -> Value {
    let mut tree = Map::new();
    let inherited = object["type"].as_str().or(inherited);
    for (name, child) in members(object) {
        let kind = child["type"].as_str().or(inherited);
        let is_token = match &child["value"] {
            Value::String(_) | Value::Number(_) => kind.is_some() || is_expected,
            Value::Null => false,
            composite => child["type"].is_string() && composite.get("value").is_none(),
        };
        *found += usize::from(is_token);
        let converted = match child {
            _ if name.starts_with('$') => child.clone(),
            _ if is_token => token(name, child, kind),
            Value::Object(_) => group(child, is_expected, inherited, found),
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
        Value::String(text) => text.replace(".value}", "}").into(),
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
