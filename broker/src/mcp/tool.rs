//! What a toolset gives the server.

use std::pin::Pin;

use serde_json::{Map, Value, json};

use super::Caller;

pub trait Toolset {
    fn tools(&self) -> Vec<Tool>;

    /// How the model is to act on each outcome. Hosts cut the whole at 2 KB.
    fn instructions(&self) -> &'static str;

    /// `tool` is one of [`Toolset::tools`].
    fn call(&self, tool: &str, arguments: Map<String, Value>, caller: Caller) -> Answer;

    fn reach(&self, _tool: &str) -> Reach {
        Reach::ReadsHere
    }

    /// Called for every message from the host, before it is handled.
    fn message_arrived(&self) {}

    fn max_line_bytes(&self) -> usize {
        super::MAX_LINE_BYTES
    }
}

/// What a tool's annotations tell the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    ReadsHere,
    ReadsElsewhere,
    ActsElsewhere,
}

pub enum Answer {
    Now(Outcome),
    /// Dropped unfinished if the call is cancelled.
    Later(Pin<Box<dyn Future<Output = Outcome>>>),
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// `None` for a tool that refuses any argument.
    pub input: Option<Value>,
    /// Null for a tool whose results are text only.
    pub output: Value,
}

impl Tool {
    pub(super) fn definition(&self, reach: Reach) -> Value {
        let mut definition = json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.input.clone().unwrap_or_else(|| schema::object([], [])),
            "annotations": {
                "title": self.title,
                "readOnlyHint": reach != Reach::ActsElsewhere,
                "destructiveHint": reach == Reach::ActsElsewhere,
                "idempotentHint": reach == Reach::ReadsHere,
                "openWorldHint": reach != Reach::ReadsHere,
            },
        });
        if !self.output.is_null() {
            definition["outputSchema"] = self.output.clone();
        }
        definition
    }
}

pub struct Outcome {
    /// For the journal.
    pub code: &'static str,
    /// The most that this says about private material; `None` if it holds content.
    pub bits: Option<u32>,
    /// For the journal, from a tool that takes several items: how many of them were denied.
    pub denied: Option<usize>,
    pub is_error: bool,
    pub payload: Value,
    /// Whether `payload` fits the tool's output schema.
    pub is_structured: bool,
    /// Content items to follow the text.
    pub images: Vec<Value>,
}

impl Outcome {
    pub fn result(code: &'static str, payload: Value) -> Self {
        Self {
            code,
            bits: Some(0),
            denied: None,
            is_error: false,
            payload,
            is_structured: true,
            images: Vec::new(),
        }
    }

    /// Text only: some hosts drop an error's structure, and others hold it to the schema.
    pub fn error(code: &'static str, message: &str) -> Self {
        let payload = json!({ "error": code, "message": message });
        Self { is_error: true, is_structured: false, ..Self::result(code, payload) }
    }

    pub fn busy() -> Self {
        Self::error("busy", "Too many calls are in progress. Wait for one, then call again.")
    }

    pub(super) fn into_result(self) -> Value {
        let text = json!({ "type": "text", "text": self.payload.to_string() });
        let content: Value = std::iter::once(text).chain(self.images).collect();
        let mut result = json!({ "content": content });
        if self.is_structured {
            result["structuredContent"] = self.payload;
        }
        if self.is_error {
            result["isError"] = true.into();
        }
        result
    }
}

/// JSON Schema in the subset that every host takes: no `$ref`, and no combinator.
pub mod schema {
    use serde_json::{Map, Value, json};

    pub fn object<'a>(
        required: impl IntoIterator<Item = (&'a str, Value)>,
        optional: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Value {
        let owned = |(name, schema): (&str, Value)| (name.to_owned(), schema);
        let mut properties: Map<_, _> = required.into_iter().map(owned).collect();
        let names: Vec<_> = properties.keys().cloned().collect();
        properties.extend(optional.into_iter().map(owned));
        let mut schema =
            json!({ "type": "object", "properties": properties, "additionalProperties": false });
        if !names.is_empty() {
            schema["required"] = names.into();
        }
        schema
    }

    /// Members of one type, from their names.
    pub fn all(names: &str, schema: Value) -> Vec<(&str, Value)> {
        names.split_whitespace().map(|name| (name, schema.clone())).collect()
    }

    pub fn about(mut schema: Value, description: &str) -> Value {
        schema["description"] = description.into();
        schema
    }

    pub fn boolean() -> Value {
        json!({ "type": "boolean" })
    }

    pub fn counter() -> Value {
        json!({ "type": "integer", "minimum": 0 })
    }

    pub fn integer<N: serde::Serialize>(least: N, most: N) -> Value {
        json!({ "type": "integer", "minimum": least, "maximum": most })
    }

    /// Its length is in characters.
    pub fn text(least: usize, most: usize) -> Value {
        json!({ "type": "string", "minLength": least, "maxLength": most })
    }

    pub fn string() -> Value {
        json!({ "type": "string" })
    }

    pub fn one_of(words: impl serde::Serialize) -> Value {
        json!({ "type": "string", "enum": words })
    }

    pub fn list(items: Value) -> Value {
        json!({ "type": "array", "items": items })
    }
}
