//! The arguments of `review_evidence`. Their types give the schema, and this checks what a schema
//! cannot say: which fields go together.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_core::schema::{self, Mismatch, Mistake};
use guichet_protocol::closed_list;
use guichet_protocol::evidence::{ImageFormat, Kind, TableFormat};
use guichet_protocol::index::sha256_of_hex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{ItemError, Reason};

pub const SCHEME: &str = "filesystem://";
const MAX_ITEMS: usize = 20;
const MAX_ID: usize = 128;
const MAX_OBJECTIVE: usize = 4_000;
const MAX_REFERENCE: usize = 2_048;

closed_list! {
    pub enum Type {
        Text = "text",
        Table = "table",
        Pdf = "pdf",
        Image = "image",
        Screenshot = "screenshot",
        Document = "document",
        File = "file",
    }
}

closed_list! {
    pub enum Role {
        AssignmentBrief = "assignment_brief",
        Rubric = "rubric",
        TeacherInstructions = "teacher_instructions",
        Solution = "solution",
        Requirement = "requirement",
        Policy = "policy",
        Record = "record",
        Other = "other",
    }
}

closed_list! {
    pub enum MimeType {
        Pdf = "application/pdf",
        Png = "image/png",
        Jpeg = "image/jpeg",
        Gif = "image/gif",
        Webp = "image/webp",
        Tiff = "image/tiff",
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnError {
    Stop,
    Continue,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum References {
    Each,
    Ranges,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PlaceKind {
    Filesystem,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(
    dead_code,
    reason = "`Request::parse` reads the others first, since their faults outrank the rest"
)]
struct Arguments {
    #[schemars(length(min = 1, max = MAX_ID))]
    review_id: String,
    #[schemars(length(min = 1, max = MAX_OBJECTIVE))]
    objective: String,
    #[schemars(length(max = MAX_ITEMS))]
    evidence: Option<Vec<ItemArguments>>,
    limits: Option<Limits>,
    /// With `continue`, a bad item goes in `errors` and the others are kept.
    on_error: Option<OnError>,
    /// With `ranges`, a file gets a range instead of each line, cell or page. The reply is much shorter.
    references: Option<References>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Limits {
    #[schemars(range(min = 1, max = MAX_ITEMS))]
    max_evidence_items: Option<usize>,
    #[schemars(range(min = 1, max = MAX_OBJECTIVE))]
    max_objective_length: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ItemArguments {
    /// Unique in the call.
    #[schemars(length(min = 1, max = MAX_ID))]
    id: String,
    role: Role,
    /// `document` is DOCX or ODT. `file` is any file, which is hashed and not counted.
    r#type: Type,
    /// A SHA-256 in hex. An item with another is the error `hash_mismatch`.
    #[schemars(length(min = 64, max = 64))]
    expected_hash: Option<String>,
    /// A file. Then give no content, mimeType or format.
    filesystem: Option<Place>,
    /// Inline text or table.
    content: Option<String>,
    /// Any other inline item: standard base64, padded.
    content_base64: Option<String>,
    /// Required with an inline image.
    mime_type: Option<MimeType>,
    /// For an inline table. Detected if left out.
    format: Option<TableFormat>,
    /// A label for an inline item. Never opened.
    #[schemars(length(min = 1, max = MAX_REFERENCE))]
    reference: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Place {
    kind: PlaceKind,
    root_id: String,
    /// From the root, with `/` and without `.` or `..`.
    #[schemars(length(min = 1, max = MAX_REFERENCE))]
    relative_path: String,
}

pub fn schema(root_ids: &[&str]) -> Value {
    let mut schema = schema::input::<Arguments>();
    let item = &mut schema["properties"]["evidence"]["items"];
    item["properties"]["filesystem"]["properties"]["rootId"]["description"] = match root_ids {
        [] => "No root is granted, so only inline items work.".into(),
        ids => format!("One of: {}.", ids.join(", ")).into(),
    };
    schema
}

pub struct Request {
    pub id: String,
    /// `onError: "continue"`. Without it, no item here is an error.
    pub goes_on: bool,
    pub wants_ranges: bool,
    pub items: Vec<Result<Item, ItemError>>,
}

pub struct Item {
    pub source: Source,
    pub kind: Kind,
    /// `None` for an item that is only metadata.
    pub payload: Option<Payload>,
    pub declared_format: Option<ImageFormat>,
    pub expected_hash: Option<[u8; 32]>,
}

/// How the result names an item.
pub struct Source {
    pub id: String,
    pub type_name: &'static str,
    pub role: Role,
    pub reference: String,
}

pub enum Payload {
    Inline(Vec<u8>),
    File { root: String, path: String },
}

impl Request {
    /// An error comes with its item's index, if it has one.
    pub fn parse(arguments: Map<String, Value>) -> Result<Self, (Option<usize>, Box<ItemError>)> {
        let mut arguments = Value::Object(arguments);
        schema::loosen(&schema::input::<Arguments>(), &mut arguments);
        let goes_on = arguments["onError"] == "continue";
        // Each item is checked by itself, so that a bad one need not end the call.
        let listed = arguments
            .get_mut("evidence")
            .and_then(Value::as_array_mut)
            .map(std::mem::take)
            .unwrap_or_default();
        if let Some(index) = listed.iter().position(has_unsupported_type).filter(|_| !goes_on) {
            let error = ItemError::at("type", Reason::UnsupportedType);
            return Err((Some(index), error.in_item(sound_id(&listed[index])).into()));
        }
        let limits: Limits = schema::parse(arguments["limits"].clone()).unwrap_or_default();
        let objective = arguments["objective"].as_str().map_or(0, |text| text.chars().count());
        for (field, size, most) in [
            ("evidence", listed.len(), limits.max_evidence_items.unwrap_or(MAX_ITEMS)),
            ("objective", objective, limits.max_objective_length.unwrap_or(MAX_OBJECTIVE)),
        ] {
            if size > most {
                let error = ItemError::at(field, Reason::OverLimit);
                return Err((None, ItemError { limit: Some(most as u64), ..error }.into()));
            }
        }

        let Arguments { review_id: id, references, .. } =
            schema::parse(arguments).map_err(|found| (None, first_of(&found).into()))?;
        let mut ids = Vec::new();
        let parse = |item| {
            let id = sound_id(&item);
            Item::parse(item, &mut ids).map_err(|error| error.in_item(id))
        };
        let items: Vec<_> = listed.into_iter().map(parse).collect();
        let wants_ranges = matches!(references, Some(References::Ranges));
        let first_error = items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some((Some(index), item.as_ref().err()?.clone().into())));
        match first_error {
            Some(first) if !goes_on => Err(first),
            _ => Ok(Self { id, goes_on, wants_ranges, items }),
        }
    }
}

fn first_of(mismatches: &[Mismatch]) -> ItemError {
    let Some(Mismatch { key, mistake, wanted }) = mismatches.first() else {
        return Reason::UnknownField.into();
    };
    // An unknown key that does not look like a field name is reported as `?`.
    let field = key.rsplit('.').next().filter(|field| !["", "?"].contains(field));
    match mistake {
        Mistake::Unknown => {
            ItemError { field: field.map(Into::into), ..Reason::UnknownField.into() }
        }
        _ => ItemError {
            wanted: Some(wanted.as_str().into()),
            ..ItemError::at(field.unwrap_or("evidence"), Reason::InvalidField)
        },
    }
}

fn sound_id(item: &Value) -> Option<String> {
    let is_sound = |id: &&str| (1..=MAX_ID).contains(&id.chars().count()) && is_label(id);
    item["id"].as_str().filter(is_sound).map(Into::into)
}

fn is_label(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_control())
}

fn has_unsupported_type(item: &Value) -> bool {
    item["type"].as_str().is_some_and(|name| Type::ALL.iter().all(|known| known.code() != name))
}

impl Item {
    fn parse(item: Value, earlier_ids: &mut Vec<String>) -> Result<Self, ItemError> {
        if has_unsupported_type(&item) {
            return Err(ItemError::at("type", Reason::UnsupportedType));
        }
        if let Some(id) = sound_id(&item) {
            if earlier_ids.contains(&id) {
                return Err(ItemError::at("id", Reason::DuplicateId));
            }
            earlier_ids.push(id);
        }
        let item: ItemArguments = schema::parse(item).map_err(|found| first_of(&found))?;
        if let Some(field) = item.misfit() {
            return Err(ItemError::at(field, Reason::InvalidField));
        }
        let kind = match item.r#type {
            Type::Text => Kind::Text,
            Type::Table => Kind::Table(item.format),
            Type::Pdf => Kind::Pdf,
            Type::Image | Type::Screenshot => Kind::Image,
            Type::Document => Kind::Document,
            Type::File => Kind::File,
        };
        let is_declared =
            |format: &ImageFormat| item.mime_type.is_some_and(|it| it.code() == format.code());
        let declared_format = ImageFormat::ALL.iter().copied().find(is_declared);
        let expected_hash = item.expected_hash.as_deref().and_then(sha256_of_hex);
        let decode = |text| STANDARD.decode(text).ok().filter(|bytes| !bytes.is_empty());
        let binary = item
            .content_base64
            .map(|text| decode(text).ok_or(ItemError::at("contentBase64", Reason::InvalidField)));
        let inline = binary.transpose()?.or(item.content.map(String::into_bytes));
        if kind == Kind::Image && inline.is_some() && declared_format.is_none() {
            return Err(ItemError::at("mimeType", Reason::InvalidField));
        } else if inline.as_ref().is_some_and(|bytes| bytes.len() as u64 > kind.max_inline_bytes())
        {
            return Err(ItemError::too_large(kind.max_inline_bytes()));
        } else if item.filesystem.is_none() && item.reference.as_deref().is_some_and(claims_a_file)
        {
            return Err(ItemError::at("reference", Reason::ReservedReference));
        }
        let file =
            item.filesystem.map(|Place { kind: PlaceKind::Filesystem, root_id, relative_path }| {
                Payload::File { root: root_id, path: relative_path }
            });
        let source = Source {
            reference: item.reference.unwrap_or_else(|| format!("inline://{}", item.id)),
            id: item.id,
            type_name: item.r#type.code(),
            role: item.role,
        };
        let payload = file.or(inline.map(Payload::Inline));
        Ok(Self { source, kind, payload, declared_format, expected_hash })
    }
}

impl ItemArguments {
    /// The first field that holds a forbidden character, or does not go with the item's type or source.
    fn misfit(&self) -> Option<&'static str> {
        let is_text = |text: &str| {
            !text.bytes().any(|byte| byte.is_ascii_control() && !b"\t\n\r".contains(&byte))
        };
        let (file, is_textual) =
            (self.filesystem.as_ref(), matches!(self.r#type, Type::Text | Type::Table));
        let (takes_text, takes_bytes) =
            (file.is_none() && is_textual, file.is_none() && !is_textual);
        let fits_type = |mime_type| match mime_type {
            MimeType::Pdf => takes_bytes && self.r#type == Type::Pdf,
            _ => takes_bytes && matches!(self.r#type, Type::Image | Type::Screenshot),
        };
        // An item that is skipped would seem to have the hash that was expected.
        let has_bytes = file.is_some() || self.content.is_some() || self.content_base64.is_some();
        let is_hash = |text| has_bytes && sha256_of_hex(text).is_some();
        let fields = [
            ("id", is_label(&self.id)),
            ("reference", self.reference.as_deref().is_none_or(is_label)),
            ("rootId", file.is_none_or(|file| is_root_id(&file.root_id))),
            (
                "relativePath",
                file.is_none_or(|file| {
                    is_label(&file.relative_path) && stays_beneath(&file.relative_path)
                }),
            ),
            ("expectedHash", self.expected_hash.as_deref().is_none_or(is_hash)),
            ("format", self.format.is_none() || (takes_text && self.r#type == Type::Table)),
            ("mimeType", self.mime_type.is_none_or(fits_type)),
            ("content", self.content.as_deref().is_none_or(|text| takes_text && is_text(text))),
            ("contentBase64", self.content_base64.is_none() || takes_bytes),
        ];
        fields.into_iter().find(|(_, fits)| !fits).map(|(field, _)| field)
    }
}

pub fn is_root_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.len() <= 32
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

fn stays_beneath(path: &str) -> bool {
    let has_drive =
        matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    !has_drive
        && !path.starts_with('/')
        && !path.contains('\\')
        && path.split('/').all(|step| step != "." && step != "..")
}

/// Ignores letter case, and any leading spaces or invisible characters.
fn claims_a_file(reference: &str) -> bool {
    let visible =
        reference.bytes().filter(u8::is_ascii_graphic).map(|byte| byte.to_ascii_lowercase());
    visible.take(SCHEME.len()).eq(SCHEME.bytes())
}
