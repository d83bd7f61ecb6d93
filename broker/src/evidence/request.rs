//! Checks the arguments of `review_evidence`. Lengths are in UTF-16 units.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::evidence::{ImageFormat, Kind, TableFormat};
use serde_json::{Map, Value};

use super::roots::{SCHEME, is_root_id};
use super::{Failure, Reason, Source};

pub const MAX_ITEMS: usize = 20;
pub const MAX_ID: usize = 128;
pub const MAX_OBJECTIVE: usize = 4_000;
pub const MAX_REFERENCE: usize = 2_048;
pub const TYPES: &[&str] = &["text", "table", "pdf", "image", "screenshot"];
pub const ROLES: &[&str] = &[
    "assignment_brief",
    "rubric",
    "teacher_instructions",
    "solution",
    "requirement",
    "policy",
    "record",
    "other",
];
pub const FORMATS: &[&str] = &["csv", "tsv"];
pub const MIME_TYPES: &[&str] = &["application/pdf", "image/png", "image/jpeg"];
pub const ON_ERROR: &[&str] = &["stop", "continue"];

pub struct Request {
    pub id: String,
    /// `onError: "continue"`. Without it, no item here is an error.
    pub goes_on: bool,
    pub items: Vec<Result<Item, Failure>>,
}

pub struct Item {
    pub source: Source,
    pub kind: Kind,
    /// `None` for an item that is only metadata.
    pub payload: Option<Payload>,
    pub declared_format: Option<ImageFormat>,
}

pub enum Payload {
    Inline(Vec<u8>),
    File { root: String, path: String },
}

impl Request {
    /// A failure comes with its item's index, if it has one.
    pub fn parse(arguments: Map<String, Value>) -> Result<Self, (Option<usize>, Failure)> {
        let mut fields = Fields(arguments);
        let goes_on = fields.0.get("onError").is_some_and(|choice| choice == "continue");
        let listed =
            fields.0.get("evidence").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        // These two outrank every other fault, in this order.
        if let Some(index) = listed.iter().position(has_unsupported_type).filter(|_| !goes_on) {
            return Err((Some(index), Failure::at("type", Reason::UnsupportedType)));
        }
        let cap = |name, most: usize| {
            fields.0.get("limits").and_then(|limits| whole(&limits[name], most)).unwrap_or(most)
        };
        let objective = fields.0.get("objective").and_then(Value::as_str).map_or(0, units);
        if listed.len() > cap("maxEvidenceItems", MAX_ITEMS) {
            return Err((None, Failure::at("evidence", Reason::OverLimit)));
        } else if objective > cap("maxObjectiveLength", MAX_OBJECTIVE) {
            return Err((None, Failure::at("objective", Reason::OverLimit)));
        }

        let (id, listed) = envelope(&mut fields).map_err(|failure| (None, failure))?;
        let mut ids = Vec::new();
        let items: Vec<_> = listed.into_iter().map(|item| Item::parse(item, &mut ids)).collect();
        match items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some((Some(index), *item.as_ref().err()?)))
        {
            Some(first) if !goes_on => Err(first),
            _ => Ok(Self { id, goes_on, items }),
        }
    }
}

fn envelope(fields: &mut Fields) -> Result<(String, Vec<Value>), Failure> {
    let id = fields
        .required("reviewId", |id| string(id).filter(|id| (1..=MAX_ID).contains(&units(id))))?;
    fields.required("objective", |objective| string(objective).filter(|text| !text.is_empty()))?;
    fields.optional("onError", |choice| word(&choice, ON_ERROR))?;
    if let Some(mut limits) = fields.optional("limits", Fields::of)? {
        limits.optional("maxEvidenceItems", |cap| whole(&cap, MAX_ITEMS))?;
        limits.optional("maxObjectiveLength", |cap| whole(&cap, MAX_OBJECTIVE))?;
        limits.finish()?;
    }
    let listed = fields.optional("evidence", |list| {
        if let Value::Array(items) = list { Some(items) } else { None }
    })?;
    fields.finish()?;
    Ok((id, listed.unwrap_or_default()))
}

fn has_unsupported_type(item: &Value) -> bool {
    item["type"].as_str().is_some_and(|name| !TYPES.contains(&name))
}

impl Item {
    fn parse(item: Value, earlier_ids: &mut Vec<String>) -> Result<Self, Failure> {
        if has_unsupported_type(&item) {
            return Err(Failure::at("type", Reason::UnsupportedType));
        }
        let mut fields = Fields::of(item).ok_or(Failure::at("evidence", Reason::InvalidField))?;
        let id = fields.required("id", |id| label(id, MAX_ID))?;
        if earlier_ids.contains(&id) {
            return Err(Failure::at("id", Reason::DuplicateId));
        }
        earlier_ids.push(id.clone());
        let role = fields.required("role", |role| word(&role, ROLES))?;
        let type_name = fields.required("type", |name| word(&name, TYPES))?;
        let reference =
            fields.optional("reference", |reference| label(reference, MAX_REFERENCE))?;
        let file = fields.optional("filesystem", Fields::of)?.map(file_payload).transpose()?;

        let (is_inline, is_textual) = (file.is_none(), matches!(type_name, "text" | "table"));
        let format = fields.optional("format", |format| {
            word(&format, FORMATS).filter(|_| is_inline && type_name == "table")
        })?;
        let mime_type = fields.optional("mimeType", |name| {
            word(&name, MIME_TYPES).filter(|name| {
                is_inline && !is_textual && (*name == "application/pdf") == (type_name == "pdf")
            })
        })?;
        let is_text =
            |text: &String| !text.bytes().any(|b| b.is_ascii_control() && !b"\t\n\r".contains(&b));
        let text = fields.optional("content", |text| {
            string(text).filter(|text| is_inline && is_textual && is_text(text))
        })?;
        let binary = fields.optional("contentBase64", |text| {
            STANDARD
                .decode(string(text)?)
                .ok()
                .filter(|bytes| is_inline && !is_textual && !bytes.is_empty())
        })?;
        fields.finish()?;

        let kind = match type_name {
            "text" => Kind::Text,
            "table" => Kind::Table(
                format.map(|name| if name == "tsv" { TableFormat::Tsv } else { TableFormat::Csv }),
            ),
            "pdf" => Kind::Pdf,
            _ => Kind::Image,
        };
        let declared_format =
            ImageFormat::ALL.iter().copied().find(|format| Some(format.code()) == mime_type);
        let inline = binary.or(text.map(String::into_bytes));
        if kind == Kind::Image && inline.is_some() && declared_format.is_none() {
            return Err(Failure::at("mimeType", Reason::InvalidField));
        } else if inline.as_ref().is_some_and(|bytes| bytes.len() > kind.max_bytes()) {
            return Err(Reason::TooLarge.into());
        } else if is_inline && reference.as_deref().is_some_and(claims_a_file) {
            return Err(Failure::at("reference", Reason::ReservedReference));
        }
        let source = Source {
            reference: reference.unwrap_or_else(|| format!("inline://{id}")),
            id,
            type_name,
            role,
        };
        Ok(Self { source, kind, payload: file.or(inline.map(Payload::Inline)), declared_format })
    }
}

/// In any case, and behind any spaces or invisible characters.
fn claims_a_file(reference: &str) -> bool {
    let visible =
        reference.bytes().filter(u8::is_ascii_graphic).map(|byte| byte.to_ascii_lowercase());
    visible.take(SCHEME.len()).eq(SCHEME.bytes())
}

fn file_payload(mut fields: Fields) -> Result<Payload, Failure> {
    let stays_beneath = |path: &String| {
        let has_drive =
            matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        !has_drive
            && !path.starts_with('/')
            && !path.contains('\\')
            && path.split('/').all(|step| step != "." && step != "..")
    };
    fields.required("kind", |kind| word(&kind, &["filesystem"]))?;
    let root = fields.required("rootId", |id| string(id).filter(|id| is_root_id(id)))?;
    let path =
        fields.required("relativePath", |path| label(path, MAX_REFERENCE).filter(stays_beneath))?;
    fields.finish()?;
    Ok(Payload::File { root, path })
}

/// An object whose members are taken out one by one. Those left over are unknown.
struct Fields(Map<String, Value>);

impl Fields {
    fn of(value: Value) -> Option<Self> {
        if let Value::Object(members) = value { Some(Self(members)) } else { None }
    }

    fn optional<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        self.0
            .remove(name)
            .map(|value| read(value).ok_or(Failure::at(name, Reason::InvalidField)))
            .transpose()
    }

    fn required<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Result<T, Failure> {
        self.optional(name, read)?.ok_or(Failure::at(name, Reason::InvalidField))
    }

    fn finish(&self) -> Result<(), Failure> {
        if self.0.is_empty() { Ok(()) } else { Err(Reason::UnknownField.into()) }
    }
}

fn string(value: Value) -> Option<String> {
    if let Value::String(text) = value { Some(text) } else { None }
}

fn label(value: Value, most: usize) -> Option<String> {
    string(value).filter(|text| {
        (1..=most).contains(&units(text)) && !text.contains(|c: char| c.is_ascii_control())
    })
}

fn word(value: &Value, words: &[&'static str]) -> Option<&'static str> {
    words.iter().copied().find(|word| value == word)
}

/// From 1 to `most`, however it is spelled: JSON has one kind of number.
fn whole(value: &Value, most: usize) -> Option<usize> {
    (1..=most).find(|number| value.as_f64() == Some(*number as f64))
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}
