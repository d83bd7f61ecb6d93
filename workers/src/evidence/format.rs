//! Names a file's format by its first bytes. Nothing is checked beyond them.

use guichet_protocol::evidence::Format;
use memchr::memmem;

use crate::readers::{package, pdf};

const HEAD_BYTES: usize = 64 << 10;
/// In each byte order. infer knows only the older TIFF.
const BIG_TIFF: [&[u8]; 2] = [b"II+\0\x08\0", b"MM\0+\0\x08"];
/// Where a ZIP has the name of its first entry.
const FIRST_NAME: usize = 30;
const OFFICE_NAMES: [&str; 6] =
    ["[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/"];

pub fn of(bytes: &[u8]) -> Option<Format> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    if head.starts_with(package::COMPOUND_FILE) {
        return Some(Format::Ole);
    } else if BIG_TIFF.iter().any(|start| head.starts_with(start)) {
        return Some(Format::Tiff);
    }
    match infer::get(head).map(|found| found.extension()) {
        // infer asks only for the first three letters, with which a text may begin.
        Some("gif") if !head.starts_with(b"GIF8") => None,
        Some("jpg") => Some(Format::Jpeg),
        Some("tif") => Some(Format::Tiff),
        Some("zip") => Some(office_file(head).unwrap_or(Format::Zip)),
        Some(extension) => Format::ALL.iter().copied().find(|known| known.code() == extension),
        // A header after other bytes. A text may mention one, and then has no objects.
        None => (pdf::has_header(head) && memmem::find(head, b" 0 obj").is_some())
            .then_some(Format::Pdf),
    }
}

/// infer knows an office file only by the order in which Microsoft's programs store its parts.
fn office_file(head: &[u8]) -> Option<Format> {
    let first_name = head.get(FIRST_NAME..)?;
    OFFICE_NAMES.iter().find(|name| first_name.starts_with(name.as_bytes()))?;
    let folders = [("word/", Format::Docx), ("xl/", Format::Xlsx), ("ppt/", Format::Pptx)];
    let mut names =
        memmem::find_iter(head, b"PK\x03\x04").filter_map(|at| head.get(at + FIRST_NAME..));
    names.find_map(|name| {
        folders.iter().find(|(folder, _)| name.starts_with(folder.as_bytes())).map(|(_, it)| *it)
    })
}
