//! Excel workbooks. A sheet is the rectangle from A1 to its last cell with a
//! value, which is what saving it as CSV would give.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};

use guichet_protocol::evidence::{Dialect, Encoding, FormatError, TableFacts, TableNote};
use quick_xml::events::{BytesStart, Event};
use zip::{CompressionMethod, ZipArchive};

use super::grid::{Filled, Grid, MAX_COLUMNS, MAX_ROWS, looks_like_formula};
use super::text::Text;
use guichet_text::decode;

const MAX_SHEETS: usize = 64;
const MAX_PART_BYTES: usize = 100_000_000;
const MAX_TOTAL_BYTES: usize = 200_000_000;

/// The container of `.xls` files, and of workbooks that have a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(COMPOUND_FILE)
}

pub fn facts(bytes: &[u8]) -> Result<TableFacts, FormatError> {
    if bytes.starts_with(COMPOUND_FILE) {
        let name: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let is_locked = memchr::memmem::find(bytes, &name).is_some();
        return Err(if is_locked {
            FormatError::NeedsPassword
        } else {
            FormatError::UnsupportedFormat
        });
    }
    let mut package = Package::open(bytes)?;
    let (sheets, strings) = package.workbook()?;
    let strings =
        strings.map(|part| shared_strings(&package.part(&part)?)).transpose()?.unwrap_or_default();

    let mut grid = Grid::new(Dialect::Xlsx, Encoding::Utf8);
    for part in sheets.iter().take(MAX_SHEETS) {
        read_sheet(&package.part(part)?, &strings, &mut grid)?;
    }
    grid.0.notes.extend((sheets.len() > MAX_SHEETS).then_some(TableNote::SheetLimit));
    grid.finish()
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's index in the archive, by lower-case name: part names ignore case.
    parts: HashMap<Vec<u8>, usize>,
    expanded: usize,
}

struct Relationship {
    id: String,
    kind: String,
    part: String,
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| FormatError::Damaged)?;
        let names = archive.file_names_raw().map(|name| normal_name(&decode::text(name).text));
        let parts: HashMap<_, _> = names.zip(0..).collect();
        // Of two parts with one name, or two archives in one file, programs read different ones.
        if archive.has_duplicate_names() || parts.len() != archive.len() || archive.offset() != 0 {
            return Err(FormatError::Damaged);
        }
        Ok(Self { archive, parts, expanded: 0 })
    }

    fn has(&self, name: &str) -> bool {
        self.parts.contains_key(&normal_name(name))
    }

    fn part(&mut self, name: &str) -> Result<Vec<u8>, FormatError> {
        let index = *self.parts.get(&normal_name(name)).ok_or(FormatError::Damaged)?;
        let entry = self.archive.by_index_data(index).map_err(|_| FormatError::Damaged)?;
        let size = usize::try_from(entry.size()).unwrap_or(usize::MAX);
        self.expanded = self.expanded.saturating_add(size);
        if size > MAX_PART_BYTES || self.expanded > MAX_TOTAL_BYTES {
            return Err(FormatError::ExpansionLimit);
        }
        if entry.encrypted() {
            return Err(FormatError::NeedsPassword);
        }
        if !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) {
            return Err(FormatError::UnsupportedFormat);
        }
        let file = self.archive.by_index(index).map_err(|_| FormatError::Damaged)?;
        let mut part = Vec::with_capacity(size);
        // Asking for one byte more reaches the CRC check, and shows a size that was understated.
        let read = file.take(size as u64 + 1).read_to_end(&mut part);
        if read.is_ok_and(|read| read == size) { Ok(part) } else { Err(FormatError::Damaged) }
    }

    /// The parts that hold the sheets, in the workbook's order, and the shared strings.
    fn workbook(&mut self) -> Result<(Vec<String>, Option<String>), FormatError> {
        let main = if self.has("_rels/.rels") {
            let mut listed = self.relationships("")?.into_iter();
            listed.find(|it| it.kind.ends_with("/officeDocument")).ok_or(FormatError::Damaged)?.part
        } else if self.has("xl/workbook.xml") {
            "xl/workbook.xml".into()
        } else {
            return Err(if self.has("mimetype") {
                FormatError::UnsupportedFormat
            } else {
                FormatError::NotDeclaredType
            });
        };
        if main.ends_with(".bin") {
            return Err(FormatError::UnsupportedFormat);
        }
        let (mut is_workbook, mut ids) = (false, Vec::new());
        walk(&self.part(&main)?, |step| {
            match step {
                Step::Open("workbook", _) => is_workbook = true,
                Step::Open("sheet", tag) if ids.len() <= MAX_SHEETS => {
                    let id = attribute(tag, "id").ok_or(FormatError::Damaged)?;
                    // A macro module is listed as a sheet, with no part.
                    if !id.is_empty() {
                        ids.push(id);
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        if !is_workbook {
            return Err(FormatError::NotDeclaredType);
        }
        let related = self.relationships(&main)?;
        let part = |id: &String| {
            related
                .iter()
                .find(|it| it.id == *id)
                .map(|it| it.part.clone())
                .ok_or(FormatError::Damaged)
        };
        let strings =
            related.iter().find(|it| it.kind.ends_with("/sharedStrings") && self.has(&it.part));
        Ok((ids.iter().map(part).collect::<Result<_, _>>()?, strings.map(|it| it.part.clone())))
    }

    fn relationships(&mut self, of: &str) -> Result<Vec<Relationship>, FormatError> {
        let (folder, name) = of.rsplit_once('/').unwrap_or(("", of));
        let mut found = Vec::new();
        walk(&self.part(&format!("{folder}/_rels/{name}.rels"))?, |step| {
            if let Step::Open("Relationship", tag) = step {
                let [id, kind, target] =
                    ["Id", "Type", "Target"].map(|name| attribute(tag, name).unwrap_or_default());
                let part =
                    if target.starts_with('/') { target } else { format!("{folder}/{target}") };
                found.push(Relationship { id, kind, part });
            }
            Ok(())
        })?;
        Ok(found)
    }
}

fn normal_name(name: &str) -> Vec<u8> {
    let mut steps = Vec::new();
    for step in name.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/").to_ascii_lowercase().into_bytes()
}

/// All that is kept of a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Nothing,
    Value,
    Formula,
}

impl Content {
    fn of(text: &[u8]) -> Self {
        match text {
            [] => Self::Nothing,
            _ if looks_like_formula(text) => Self::Formula,
            _ => Self::Value,
        }
    }
}

fn shared_strings(xml: &[u8]) -> Result<Vec<Content>, FormatError> {
    let (mut strings, mut text) = (Vec::new(), Vec::new());
    walk(xml, |step| {
        match step {
            Step::Text("t", more) => text.extend(more),
            Step::Close("si") => strings.push(Content::of(&std::mem::take(&mut text))),
            _ => {}
        }
        Ok(())
    })?;
    Ok(strings)
}

fn read_sheet(xml: &[u8], strings: &[Content], grid: &mut Grid) -> Result<(), FormatError> {
    // Rows and cells may leave out their position, and then follow the one before.
    let (mut row, mut column, mut rows, mut columns) = (0u32, 0u32, 0, 0);
    let (mut is_shared, mut has_formula, mut text) = (false, false, Vec::new());
    let (mut filled, mut formulas) = (Filled::default(), HashSet::new());
    walk(xml, |step| {
        match step {
            Step::Open("row", tag) => {
                let stated = attribute(tag, "r")
                    .map(|number| number.parse().map_err(|_| FormatError::Damaged));
                (row, column) = (stated.transpose()?.unwrap_or(row.saturating_add(1)), 0);
            }
            Step::Open("c", tag) => {
                let stated =
                    attribute(tag, "r").map(|name| position(&name).ok_or(FormatError::Damaged));
                (row, column) =
                    stated.transpose()?.unwrap_or((row.max(1), column.saturating_add(1)));
                (is_shared, has_formula) = (attribute(tag, "t").as_deref() == Some("s"), false);
                text.clear();
            }
            Step::Open("f", _) => has_formula = true,
            Step::Text("v" | "t", more) => text.extend(more),
            Step::Close("c") => {
                let shared =
                    || strings.get(str::from_utf8(&text).ok()?.trim().parse::<usize>().ok()?);
                let content = match () {
                    () if has_formula => Content::Formula,
                    () if is_shared && !text.is_empty() => *shared().ok_or(FormatError::Damaged)?,
                    () => Content::of(&text),
                };
                if content != Content::Nothing {
                    (rows, columns) = (rows.max(row), columns.max(column));
                    filled.add(row, column);
                }
                if content == Content::Formula && row <= MAX_ROWS && column <= MAX_COLUMNS {
                    formulas.insert((row, column));
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    let lengths = vec![columns.min(MAX_COLUMNS); rows.min(MAX_ROWS) as usize];
    grid.add_sheet(&lengths, &filled, &formulas);
    grid.0.notes.extend((rows > MAX_ROWS).then_some(TableNote::RowLimit));
    grid.0.notes.extend((columns > MAX_COLUMNS).then_some(TableNote::ColumnLimit));
    Ok(())
}

/// `B7` is row 7, column 2.
fn position(name: &str) -> Option<(u32, u32)> {
    let (letters, digits) = name.split_at(name.bytes().take_while(u8::is_ascii_alphabetic).count());
    let letter = |byte: u8| u32::from(byte.to_ascii_uppercase() - b'A' + 1);
    let column = letters
        .bytes()
        .try_fold(0u32, |column, byte| column.checked_mul(26)?.checked_add(letter(byte)))?;
    Some((digits.parse().ok()?, column)).filter(|(row, column)| *row > 0 && *column > 0)
}

/// Names come without their namespace prefix, which writers choose freely.
enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    /// With the name of the element around it.
    Text(&'a str, &'a [u8]),
    Close(&'a str),
}

/// Visits a whole XML document. No entity is ever defined or expanded.
fn walk(
    xml: &[u8],
    mut visit: impl FnMut(Step) -> Result<(), FormatError>,
) -> Result<(), FormatError> {
    const MAX_DEPTH: usize = 256;
    let xml = Text::read(xml).map_err(|_| FormatError::Damaged)?.content;
    let mut reader = quick_xml::Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<BytesStart> = Vec::new();
    let mut has_root = false;
    loop {
        let around = open.last().map_or("", local_name);
        match reader.read_event().map_err(|_| FormatError::Damaged)? {
            Event::Start(tag) if open.len() < MAX_DEPTH => {
                visit(Step::Open(local_name(&tag), &tag))?;
                open.push(tag);
                has_root = true;
            }
            Event::End(_) => {
                visit(Step::Close(around))?;
                open.pop();
            }
            Event::Text(text) => visit(Step::Text(around, text.as_bytes()))?,
            Event::CData(text) => visit(Step::Text(around, text.as_bytes()))?,
            Event::GeneralRef(reference) => {
                let c = reference.resolve_char_ref().ok().flatten().unwrap_or('&');
                visit(Step::Text(around, c.encode_utf8(&mut [0; 4]).as_bytes()))?;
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

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let found = attributes
        .with_checks(false)
        .flatten()
        .find(|it| it.key.local_name().into_inner() == name)?;
    Some(found.value.into_owned())
}
