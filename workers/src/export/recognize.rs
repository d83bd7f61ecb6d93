//! Tells what a file that is not a valid export is, or what happened to it.
//!
//! Nothing here makes a file valid: it only chooses the reason.

use guichet_protocol::export::Reason;

use super::json::Value;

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
///
/// Master dossiers and backups have no published format, so they are told by
/// the words in their version, and by the members that encryption needs.
pub fn other_json(root: &Value) -> Option<Reason> {
    let format = root["formatVersion"].as_str().to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| format.contains(word));
    let has = |members: &[&str]| members.iter().any(|member| root.get(member).is_some());
    let version =
        format.strip_prefix("blackproof-proofpack-delivery-v").and_then(|n| n.parse::<u32>().ok());
    let is_blackproof =
        root["product"].as_str() == "BLACKPROOF" || format.starts_with("blackproof");
    match version {
        Some(..4) => Some(Reason::OlderVersion),
        Some(6..) => Some(Reason::NewerVersion),
        _ if has(&["ciphertext", "cipher", "kdf", "encryption"]) => Some(Reason::EncryptedBackup),
        _ if !is_blackproof => Some(Reason::NotAnExport),
        _ if says(&["backup", "encrypted"]) => Some(Reason::EncryptedBackup),
        _ if format.starts_with("blackproof-delivery-") || has(&["manifestVersion"]) => {
            Some(Reason::DetachedFile)
        }
        _ if says(&["master", "proofpack"]) && !says(&["delivery"]) => Some(Reason::MasterDossier),
        _ if !says(&["delivery"]) && !has(&["deliveryId"]) => Some(Reason::MasterDossier),
        _ => None,
    }
}

/// By the names in a ZIP that does not hold the five files.
pub fn other_archive(names: &[&[u8]]) -> Option<Reason> {
    let has = |wanted: &str| names.contains(&wanted.as_bytes());
    let has_like =
        |part: &str| names.iter().any(|name| memchr::memmem::find(name, part.as_bytes()).is_some());
    if has("[Content_Types].xml") || has("mimetype") {
        Some(Reason::OfficeDocument)
    } else if has_like("proofpack.json") && !has_like("delivery.json") {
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
