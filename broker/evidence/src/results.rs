//! What `review_evidence` gives. Hosts dislike `oneOf`, so each type is flat, with optional members.

use guichet_protocol::evidence::{Dialect, Encoding, Format, ImageFormat, TableRemark};
use schemars::JsonSchema;
use serde::Serialize;

use crate::request::Role;

/// There is no clock in a result: the same input gives the same bytes.
pub const EPOCH: &str = "1970-01-01T00:00:00.000Z";

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub ok: bool,
    pub request_id: Option<String>,
    pub status: Option<&'static str>,
    pub findings: Option<Vec<Finding>>,
    pub normalized_evidence: Option<Vec<Normalized>>,
    pub metadata: Option<Metadata>,
    pub errors: Option<Vec<ErrorReport>>,
    pub skipped: Option<Vec<Skipped>>,
    /// The result had no room for the items from this one on. Ask for them in another call.
    pub next_index: Option<usize>,
    #[serde(flatten)]
    pub error: ErrorReport,
    pub limitation: &'static str,
}

/// Nothing is judged, so there never is one.
#[derive(Serialize, JsonSchema)]
pub struct Finding {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub server_name: &'static str,
    pub server_version: &'static str,
    pub generated_at: &'static str,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ErrorReport {
    pub code: Option<&'static str>,
    pub message: Option<&'static str>,
    pub index: Option<usize>,
    pub id: Option<String>,
    pub reason: Option<&'static str>,
    pub field: Option<String>,
    pub wanted: Option<String>,
    pub limit: Option<u64>,
    pub content_hash: Option<String>,
    pub format: Option<Format>,
    pub advice: Option<&'static str>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Skipped {
    pub index: usize,
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Normalized {
    pub source: Cited,
    pub content_hash: String,
    pub matches_expected_hash: Option<bool>,
    pub format: Option<Format>,
    pub extraction: Extraction,
    pub references: Vec<Reference>,
    pub visual_payload: Option<Visual>,
    pub visual_payloads: Option<Vec<Visual>>,
    pub warnings: Vec<Warning>,
    pub role: Role,
    pub counts: Counts,
    pub read_as: Option<ReadAs>,
}

#[derive(Serialize, JsonSchema)]
pub struct Cited {
    pub id: String,
    pub r#type: &'static str,
    pub reference: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Extraction {
    pub extractor: &'static str,
    pub extractor_version: &'static str,
    pub generated_at: &'static str,
    pub partial: bool,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    pub kind: &'static str,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
    pub sheet_name: Option<String>,
    pub row: Option<u32>,
    pub column: Option<u32>,
    pub cell: Option<String>,
    pub range: Option<String>,
    pub start_sheet: Option<usize>,
    pub end_sheet: Option<usize>,
    pub start_paragraph: Option<u32>,
    pub end_paragraph: Option<u32>,
    pub page_number: Option<usize>,
    pub start_page: Option<usize>,
    pub end_page: Option<usize>,
    pub page_count: Option<usize>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub mime_type: Option<&'static str>,
    pub exif_orientation: Option<u8>,
    pub display_width: Option<u32>,
    pub display_height: Option<u32>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Visual {
    pub mime_type: ImageFormat,
    pub width: u32,
    pub height: u32,
    pub byte_length: usize,
    pub sha256: String,
    pub content_index: usize,
    pub page_number: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Warning {
    pub code: &'static str,
    pub message: String,
    pub count: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub lines: Option<u32>,
    pub rows: Option<u64>,
    pub columns: Option<u32>,
    pub cells: Option<u64>,
    pub pages: Option<u32>,
    pub pages_without_text: Option<u32>,
    pub paragraphs: Option<u32>,
    pub words: Option<u32>,
    pub tables: Option<u32>,
    pub images: Option<u32>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub frames: Option<u32>,
    pub bytes: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReadAs {
    pub encoding: Encoding,
    pub dialect: Option<Dialect>,
    pub sheets: Option<u32>,
    pub remarks: Option<Vec<TableRemark>>,
}
