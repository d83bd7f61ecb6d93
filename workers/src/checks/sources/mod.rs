//! One reader for each format of source. Each gives every row to the table, or fails.

mod delimited;
mod distinct;
mod document;
mod header;
mod json;
mod office;
mod page;
mod pdf;
mod workbook;

use std::borrow::Cow;

use guichet_protocol::checks::{Format, MAX_SOURCE_BYTES, Source};
use guichet_protocol::evidence::FormatError;
use guichet_protocol::hex;
use guichet_text::decode::{self, Encoding};
use jiff::Timestamp;

use super::Problem;
use super::gather::{Content, Found};
use super::table::Table;
use super::values::{Cell, dates};
use crate::export::Unpacked;
use crate::input::Input;
use crate::readers::package::{self, Expansion};
pub use delimited::cell as delimited_cell;
pub use json::cell as json_cell;
pub use workbook::{open as open_workbook, rows as sheet_rows};

const EXPANSION: Expansion =
    Expansion { max_part_bytes: MAX_SOURCE_BYTES as u64, max_total_bytes: MAX_SOURCE_BYTES as u64 };

pub fn load(source: &Source, files: Vec<Found>, table: &mut Table) -> Result<(), Problem> {
    for Found { name, content } in files {
        table.begin(&name, None);
        let bytes = match content {
            Content::Bytes(bytes) => bytes,
            Content::Summary { bytes, modified, sha256 } => {
                list_file(&name, bytes, modified, &sha256, table)?;
                continue;
            }
        };
        if source.page.as_ref().is_some_and(|page| !page.is_download) {
            page::load(&name, &bytes, source, table)?;
            continue;
        }
        match source.format.or(Format::of_name(&name).filter(|it| *it != Format::Document)) {
            Some(Format::Csv) => {
                delimited::load(&text(&bytes, source).map_err(|it| table.at(0, &it))?, table)?
            }
            Some(Format::Xlsx | Format::Ods) => workbook::load(&name, &bytes, source, table)?,
            Some(format @ (Format::Json | Format::Jsonl)) => {
                let text = text(&bytes, source).map_err(|problem| table.at(0, &problem))?;
                json::load(&text, format == Format::Jsonl, source, table)?;
            }
            Some(Format::Document) => document::load(&name, bytes, source, table)?,
            Some(Format::Delivery) => load_delivery(&name, bytes, table)?,
            Some(Format::Files | Format::Fields) | None => {
                return Err(table.at(0, "its name does not say how to read it; set `format`"));
            }
        }
    }
    Ok(())
}

pub fn text<'a>(bytes: &'a [u8], source: &Source) -> Result<Cow<'a, str>, Problem> {
    if package::is_container(bytes) || bytes.starts_with(b"%PDF-") {
        return Err("it is an archive, a workbook or a PDF, and not text; set `format`".into());
    }
    let named = source.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
    let decoded = decode::text_in(named.unwrap_or(decode::UTF_8), bytes);
    // NULs are valid UTF-8, but in a text they mean another encoding, or a write that was lost.
    let suspect = if decoded.has_errors { char::REPLACEMENT_CHARACTER } else { '\0' };
    match decoded.text.find(suspect) {
        None => Ok(decoded.text),
        Some(at) => Err(format!(
            "line {} has bytes that are not text in this encoding; name the right one, as \
             `encoding = \"windows-1252\"` or `encoding = \"utf-16le\"`",
            decoded.text[..at].matches('\n').count() + 1
        )),
    }
}

pub fn explain(error: FormatError) -> &'static str {
    match error {
        FormatError::NotDeclaredType => "it is not of the format that its name or `format` says",
        FormatError::Damaged => "it is damaged, or was cut short; get the file again",
        FormatError::NeedsPassword => "it has a password; save a copy without one",
        FormatError::UnsupportedFormat => {
            "its format is not read; save it as XLSX, ODS, DOCX, ODT or PDF"
        }
        FormatError::NoCells => "it is empty",
        FormatError::RowLimit => "a row is too long",
        FormatError::PageLimit => "a PDF must have from 1 to 10,000 pages",
        FormatError::PixelLimit | FormatError::ExpansionLimit => {
            "it expands past the limit: 1 GiB for an office file, and for a PDF's pages 256 MB or eight times its size"
        }
    }
}

fn list_file(
    name: &str,
    bytes: u64,
    modified: i64,
    sha256: &[u8],
    table: &mut Table,
) -> Result<(), Problem> {
    let modified =
        Timestamp::from_second(modified).map_or(Cell::Empty, |it| Cell::Date(dates::in_utc(it)));
    let cells = [
        ("file", name.into()),
        ("bytes", Cell::Integer(bytes.cast_signed())),
        ("modified", modified),
        ("sha256", Cell::Text(hex(sha256).into())),
    ];
    table.push_named(0, &cells)
}

fn load_delivery(name: &str, bytes: Vec<u8>, table: &mut Table) -> Result<(), Problem> {
    let input = Input { oversized: bytes.len() > guichet_protocol::export::MAX_FILE_BYTES, bytes };
    let unpacked = Unpacked::new(&input);
    let delivery = unpacked.verify().delivery;
    let delivery = delivery
        .ok_or_else(|| table.at(0, "it is not a valid export; `guichet verify` says why"))?;
    for (number, question) in delivery.questions() {
        let cells = [
            ("file", name.into()),
            ("number", Cell::Integer(number.into())),
            ("question", question["text"].as_str().into()),
            ("answer", question["answer"].as_str().into()),
            ("reservation", question["reservation"].as_str().into()),
            ("references", Cell::Integer(crate::count(question["evidence"].items().len()).into())),
        ];
        table.push_named(number, &cells)?;
    }
    Ok(())
}
