//! What a toolset gives the server.

use std::pin::Pin;

use serde_json::{Map, Value, json};

pub trait Toolset {
    fn tools(&self) -> Vec<Tool>;

    /// How the model is to act on each outcome. Hosts cut the whole at 2 KB.
    fn instructions(&self) -> &'static str;

    /// `tool` is one of [`Toolset::tools`].
    fn call(&self, tool: &str, arguments: Map<String, Value>) -> Answer;

    /// Called for every message from the host, before it is handled.
    fn message_arrived(&self) {}

    fn max_line_bytes(&self) -> usize {
        super::MAX_LINE_BYTES
    }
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
    pub output: Value,
}

impl Tool {
    pub(super) fn definition(&self) -> Value {
        json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.input.clone().unwrap_or_else(|| schema::object([], [])),
            "outputSchema": self.output,
            "annotations": {
                "title": self.title,
                "readOnlyHint": true,
                "destructiveHint": false,
                "idempotentHint": true,
                "openWorldHint": false,
            },
        })
    }
}

pub struct Outcome {
    /// For the journal.
    pub code: &'static str,
    /// The most that this says about private material; `None` if it holds content.
    pub bits: Option<u32>,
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

    pub fn boolean() -> Value {
        json!({ "type": "boolean" })
    }

    pub fn counter() -> Value {
        json!({ "type": "integer", "minimum": 0 })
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
