//! Tells what a file that is not a valid export is, or what happened to it.
//!
//! Nothing here makes a file valid: it only chooses the reason.

use guichet_protocol::export::Reason;

use super::json::{self, Value};
use super::zip::Directory;

const MAX_MANIFEST_BYTES: usize = 5_000_000;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// By the first bytes of a file that is not a ZIP.
pub fn other_file(bytes: &[u8]) -> Option<Reason> {
    let head = &bytes[..bytes.len().min(1024)];
    match head.trim_ascii_start() {
        _ if is_utf16(head) => Some(Reason::Utf16),
        [0xD0, 0xCF, 0x11, 0xE0, ..] | [b'{', b'\\', b'r', b't', b'f', ..] => {
            Some(Reason::OfficeDocument)
        }
        [] | [b'{' | b'[', ..] => None,
        _ if memchr::memmem::find(head, b"%PDF-").is_some() => Some(Reason::PdfDocument),
        _ => match head.strip_prefix(BOM) {
            Some(rest) if rest.trim_ascii_start().starts_with(b"{") => Some(Reason::ByteOrderMark),
            _ => Some(Reason::NotAnExport),
        },
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, _, 0, ..] | [0, b'{', 0, ..])
}

/// For a document whose `formatVersion` is neither V4 nor V5.
pub fn other_json(root: &Value) -> Option<Reason> {
    let format = root["formatVersion"].as_str();
    let version_of =
        |kind: &str| format.strip_prefix(kind).and_then(|number| number.parse::<u32>().ok());
    let is_blackproof =
        root["product"].as_str() == "BLACKPROOF" || format.starts_with("blackproof");
    match version_of("blackproof-proofpack-delivery-v") {
        Some(..4) => Some(Reason::OlderVersion),
        Some(6..) => Some(Reason::NewerVersion),
        _ if version_of("blackproof-proofpack-v").is_some() => Some(Reason::MasterDossier),
        // The manifest of a backup, once it is unzipped.
        _ if is_a_backups_manifest(root) => Some(Reason::Backup),
        _ if !is_blackproof => Some(Reason::NotAnExport),
        _ if format.starts_with("blackproof-delivery-")
            || root.get("manifestVersion").is_some() =>
        {
            Some(Reason::DetachedFile)
        }
        _ if !format.contains("delivery") && root.get("deliveryId").is_none() => {
            Some(Reason::NotAnExport)
        }
        _ => None,
    }
}

fn is_a_backups_manifest(root: &Value) -> bool {
    root["version"].as_str().starts_with("blackproof-local-backup-v")
}

/// Whether the ZIP's own manifest says that it is a backup.
fn is_a_backup(directory: &Directory) -> Option<bool> {
    let records: Vec<_> = directory.records.iter().collect();
    let at = records.iter().position(|record| is_named(record.header.name, "manifest.json"))?;
    if records[at].header.size > MAX_MANIFEST_BYTES || !records[at].can_be_expanded() {
        return None;
    }
    let manifest = records[at].expand(&directory.locate(&records).ok()?[at]).ok()?;
    Some(is_a_backups_manifest(&json::decode(&manifest).and_then(json::parse).ok()?))
}

/// In whichever folder, since a ZIP that was unzipped and zipped again gains one.
fn is_named(path: &[u8], name: &str) -> bool {
    path.rsplit(|byte| b"/\\".contains(byte)).next() == Some(name.as_bytes())
}

/// For a ZIP that holds the files `names`, which are not the five of a Delivery.
pub fn other_archive(directory: &Directory, names: &[&[u8]]) -> Option<Reason> {
    let has = |wanted: &str| names.iter().any(|path| is_named(path, wanted));
    if has("[Content_Types].xml") || has("mimetype") {
        Some(Reason::OfficeDocument)
    } else if has("master.json") && is_a_backup(directory) == Some(true) {
        Some(Reason::Backup)
    } else if has("proofpack.json") {
        Some(Reason::MasterDossier)
    } else if matches!(names, [only] if only.ends_with(b".zip")) {
        Some(Reason::ZippedAgain)
    } else {
        None
    }
}

/// What an editor did to `bytes`, if undoing it gives the original back, and
/// `otherwise` if it does not.
pub fn resaving(
    bytes: &[u8],
    is_original: impl Fn(&[u8]) -> bool,
    otherwise: Reason,
) -> Vec<Reason> {
    if is_utf16(bytes) {
        return vec![Reason::Utf16];
    }
    let (mut reasons, bytes) = match bytes.strip_prefix(BOM) {
        Some(rest) if is_original(rest) => return vec![Reason::ByteOrderMark],
        Some(rest) => (vec![Reason::ByteOrderMark], rest),
        None => (Vec::new(), bytes),
    };
    if !bytes.contains(&b'\r') {
        return vec![otherwise];
    }
    let mut with_line_feeds = Vec::with_capacity(bytes.len());
    for (position, byte) in bytes.iter().enumerate() {
        match (byte, bytes.get(position + 1)) {
            (b'\r', Some(b'\n')) => {}
            (b'\r', _) => with_line_feeds.push(b'\n'),
            _ => with_line_feeds.push(*byte),
        }
    }
    reasons.push(Reason::LineEndsConverted);
    if is_original(&with_line_feeds) { reasons } else { vec![otherwise] }
}
