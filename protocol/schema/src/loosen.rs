//! Hosts bend a tool's arguments on their way from the model. This straightens them.

use serde_json::Value;

/// Of the commas and brackets in one string. It bounds the memory of what the string spells.
const MAX_PUNCTUATION: usize = 100_000;

/// Drops null members, and reads a string as JSON where the schema wants something else.
pub fn loosen(schema: &Value, value: &mut Value) {
    if let (Some(text), Some(wanted)) = (value.as_str(), schema["type"].as_str())
        && wanted != "string"
        && text.bytes().filter(|byte| b",[{".contains(byte)).count() <= MAX_PUNCTUATION
        && let Ok(spelled) = serde_json::from_str(text)
    {
        *value = spelled;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| loosen(&schema["items"], item)),
        Value::Object(members) => {
            members
                .iter_mut()
                .for_each(|(name, member)| loosen(&schema["properties"][name], member));
            members.retain(|_, member| !member.is_null());
        }
        _ => {}
    }
}
