//! The ZIP archive of an office document, and the XML in it.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Write};

use guichet_protocol::evidence::FormatError;
use guichet_text::decode;
use quick_xml::events::{BytesStart, Event};
use zip::{CompressionMethod, ZipArchive};

/// The container of `.xls` and `.doc` files, and of newer ones that have a password.
pub const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const MAX_DEPTH: usize = 256;

/// How far the parts that are read may expand.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub max_part_bytes: u64,
    pub max_total_bytes: u64,
}

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's index in the archive, by lower-case name: part names ignore case.
    parts: HashMap<String, usize>,
    limits: Expansion,
    expanded: u64,
}

/// A link from one part of the package to another.
pub struct Relationship {
    pub id: String,
    pub kind: String,
    pub part: String,
}

pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(COMPOUND_FILE)
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], limits: Expansion) -> Result<Self, FormatError> {
        if bytes.starts_with(COMPOUND_FILE) {
            let name: Vec<_> =
                "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            return Err(match memchr::memmem::find(bytes, &name) {
                Some(_) => FormatError::NeedsPassword,
                None => FormatError::UnsupportedFormat,
            });
        } else if !is_container(bytes) {
            return Err(FormatError::NotDeclaredType);
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| FormatError::Damaged)?;
        let names = archive.file_names_raw().map(|name| normal_name(&decode::text(name).text));
        let parts: HashMap<_, _> = names.zip(0..).collect();
        // Of two parts with one name, or two archives in one file, programs read different ones.
        if archive.has_duplicate_names() || parts.len() != archive.len() || archive.offset() != 0 {
            return Err(FormatError::Damaged);
        }
        Ok(Self { archive, parts, limits, expanded: 0 })
    }

    pub fn has(&self, name: &str) -> bool {
        self.parts.contains_key(&normal_name(name))
    }

    /// In lower case, and sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.parts.keys().cloned());
        names.sort();
        names
    }

    pub fn part(&mut self, name: &str) -> Result<Vec<u8>, FormatError> {
        let mut part = Vec::new();
        self.expand(name, &mut part).map(|()| part)
    }

    /// The name of the part that holds the workbook or the document.
    pub fn main_part(&mut self) -> Result<String, FormatError> {
        let mut listed = self.relationships("")?.into_iter();
        let main = listed.find(|it| it.kind.ends_with("/officeDocument"));
        main.map(|it| it.part).ok_or(FormatError::Damaged)
    }

    /// Those of the part `of`, or of the whole package if that is empty.
    pub fn relationships(&mut self, of: &str) -> Result<Vec<Relationship>, FormatError> {
        let (folder, name) = of.rsplit_once('/').unwrap_or(("", of));
        let mut found = Vec::new();
        walk(&self.part(&format!("{folder}/_rels/{name}.rels"))?, |step| {
            if let Step::Open("Relationship", tag) = step {
                let [id, kind, target] =
                    ["Id", "Type", "Target"].map(|it| attribute(tag, it).unwrap_or_default());
                let part =
                    if target.starts_with('/') { target } else { format!("{folder}/{target}") };
                found.push(Relationship { id, kind, part });
            }
        })?;
        Ok(found)
    }

    /// Fails unless the part has the size and the CRC that the archive states.
    pub fn expand(&mut self, name: &str, out: &mut impl Write) -> Result<(), FormatError> {
        let index = *self.parts.get(&normal_name(name)).ok_or(FormatError::Damaged)?;
        let entry = self.archive.by_index_data(index).map_err(|_| FormatError::Damaged)?;
        let size = entry.size();
        self.expanded = self.expanded.saturating_add(size);
        if size > self.limits.max_part_bytes || self.expanded > self.limits.max_total_bytes {
            return Err(FormatError::ExpansionLimit);
        }
        if entry.encrypted() {
            return Err(FormatError::NeedsPassword);
        }
        if !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) {
            return Err(FormatError::UnsupportedFormat);
        }
        let file = self.archive.by_index(index).map_err(|_| FormatError::Damaged)?;
        // Asking for one byte more reaches the CRC check, and shows a size that was understated.
        let copied = io::copy(&mut file.take(size + 1), out);
        if copied.is_ok_and(|copied| copied == size) { Ok(()) } else { Err(FormatError::Damaged) }
    }
}

fn normal_name(name: &str) -> String {
    let mut steps = Vec::new();
    for step in name.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/").to_ascii_lowercase()
}

/// Names come without their namespace prefix, which writers choose freely.
pub enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    /// With the name of the element around it.
    Text(&'a str, &'a str),
    Close(&'a str),
}

/// Visits a whole XML document. No entity is ever defined or expanded.
pub fn walk(xml: &[u8], mut visit: impl FnMut(Step)) -> Result<(), FormatError> {
    let decode::Decoded { text: xml, has_errors: false, .. } = decode::text(xml) else {
        return Err(FormatError::Damaged);
    };
    let mut reader = quick_xml::Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<BytesStart> = Vec::new();
    let mut has_root = false;
    loop {
        let around = open.last().map_or("", local_name);
        match reader.read_event().map_err(|_| FormatError::Damaged)? {
            Event::Start(tag) if open.len() < MAX_DEPTH => {
                visit(Step::Open(local_name(&tag), &tag));
                open.push(tag);
                has_root = true;
            }
            Event::End(_) => {
                visit(Step::Close(around));
                open.pop();
            }
            Event::Text(text) => visit(Step::Text(around, &text)),
            Event::CData(text) => visit(Step::Text(around, &text)),
            Event::GeneralRef(reference) => {
                let numbered = reference.resolve_char_ref().ok().flatten().map(String::from);
                let named = quick_xml::escape::resolve_xml_entity(&reference);
                visit(Step::Text(
                    around,
                    numbered.as_deref().or(named).ok_or(FormatError::Damaged)?,
                ));
            }
            Event::Eof if has_root && open.is_empty() => return Ok(()),
            Event::Eof | Event::Start(_) | Event::DocType(_) => return Err(FormatError::Damaged),
            _ => {}
        }
    }
}

fn local_name<'a>(tag: &'a BytesStart) -> &'a str {
    tag.local_name().into_inner()
}

pub fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let found = attributes
        .with_checks(false)
        .flatten()
        .find(|it| it.key.local_name().into_inner() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}
