//! One line of the journal, and how it is chained to the line before.

use guichet_protocol::sha256_hex;
use serde::Deserialize;
use serde_json::{Value, json};

pub const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Link {
    pub seq: u64,
    pub prev: String,
    /// The hash of any partial line that a crash left between the previous line and this one.
    pub torn: Option<String>,
}

impl Link {
    pub fn first() -> Self {
        Self { seq: 1, prev: "0".repeat(64), torn: None }
    }
}

/// The members that every line has. Others are covered by the hash, and not read.
#[derive(Deserialize)]
pub struct Line {
    pub version: u32,
    #[serde(flatten)]
    pub link: Link,
    pub hash: String,
}

impl Line {
    pub fn next(self) -> Link {
        Link { seq: self.link.seq.saturating_add(1), prev: self.hash, torn: None }
    }

    /// Whether `text`, from which this line was parsed, still matches the hash that it states.
    pub fn is_intact(&self, text: &[u8]) -> bool {
        let covered =
            text.strip_suffix(b"\n").unwrap_or(text).strip_suffix(closing(&self.hash).as_bytes());
        covered.is_some_and(|covered| sha256_hex(covered) == self.hash)
    }
}

pub fn read(text: &[u8]) -> Option<Line> {
    serde_json::from_slice(text).ok()
}

pub fn write(link: &Link, fields: Value) -> String {
    let mut line = json!({ "version": VERSION, "seq": link.seq, "time": crate::timestamp() });
    crate::merge(&mut line, fields);
    if let Some(torn) = &link.torn {
        line["torn"] = torn.as_str().into();
    }
    line["prev"] = link.prev.as_str().into();
    let mut covered = in_ascii(&line.to_string());
    covered.pop();
    format!("{covered}{}\n", closing(&sha256_hex(&covered)))
}

/// Escapes non-ASCII characters, so that none can control a terminal or look like a line break.
fn in_ascii(json: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7F) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}

fn closing(hash: &str) -> String {
    format!(r#","hash":"{hash}"}}"#)
}

/// Whether a crash could have left `text`: the beginning of a line, perhaps with
/// the zeros of blocks that never reached the disk.
pub fn is_torn(text: &[u8]) -> bool {
    const OPENING: &[u8] = br#"{"version":"#;
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let written = text.split(|byte| *byte == 0).next().unwrap_or_default();
    let stops_short =
        serde_json::from_slice::<serde::de::IgnoredAny>(written).is_err_and(|error| error.is_eof());
    !text.is_empty()
        && stops_short
        && (written.starts_with(OPENING) || OPENING.starts_with(written))
}
