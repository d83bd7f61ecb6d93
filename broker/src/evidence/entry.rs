//! Words a worker's numbers as one entry of `normalizedEvidence`.

use guichet_policy::hex;
use guichet_protocol::evidence::{Cell, ImageFacts, Page, Picture, TableFacts, TableNote};
use serde_json::{Value, json};

use super::examiner::{Examined, Facts};

/// There is no clock in a result: the same input gives the same bytes.
pub const EPOCH: &str = "1970-01-01T00:00:00.000Z";

const FORMULA: &str = "CELL_FORMULA_LITERAL";
const NO_TEXT: &str = "PDF_PAGE_TEXT_UNAVAILABLE";

pub struct Source {
    pub id: String,
    pub type_name: &'static str,
    pub role: &'static str,
    pub reference: String,
}

pub struct Entry {
    pub source: Source,
    sha256: [u8; 32],
    facts: Facts,
    pub pictures: Vec<Picture>,
    /// Whether the root allows pictures, and some were left out all the same.
    pub lacks_pictures: bool,
    detail: Detail,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Each line, cell or page, and each warning.
    Listed,
    /// One range, or one for each sheet. Warnings are counted.
    Ranges,
    /// One range of sheets.
    Sheets,
}

impl Entry {
    pub fn new(source: Source, Examined { sha256, facts, pictures }: Examined) -> Self {
        let lacks_pictures = matches!(&facts, Facts::Pdf(pdf) if (1..without_text(&pdf.pages).count()).contains(&pictures.len()));
        Self { source, sha256, facts, pictures, lacks_pictures, detail: Detail::Listed }
    }

    pub fn reference_count(&self) -> usize {
        match (&self.facts, self.detail) {
            (Facts::Text(text), Detail::Listed) => text.lines as usize,
            (Facts::Pdf(pdf), Detail::Listed) => pdf.pages.len(),
            (Facts::Table(table), Detail::Listed) => table.cells as usize,
            (Facts::Table(table), Detail::Ranges) => {
                table.sheets.iter().filter(|sheet| sheet.rows > 0).count()
            }
            _ => 1,
        }
    }

    /// Takes the next step towards a single reference.
    pub fn abridge(&mut self) {
        self.detail = if self.detail == Detail::Listed { Detail::Ranges } else { Detail::Sheets };
    }

    pub fn to_json(&self) -> Value {
        let (extractor, version) = match self.facts {
            Facts::Text(_) => ("text-normalizer", "1.0.0"),
            Facts::Table(_) => ("table-normalizer", "1.0.0"),
            Facts::Pdf(_) => ("hayro", "0.9"),
            Facts::Image(_) => ("image-normalizer", "1.0.0"),
        };
        let Source { id, type_name, role, reference } = &self.source;
        let mut entry = json!({
            "source": { "id": id, "type": type_name, "reference": reference },
            "contentHash": hex(&self.sha256),
            "extraction": { "extractor": extractor, "extractorVersion": version, "generatedAt": EPOCH, "partial": self.is_partial() },
            "references": self.references(),
            "warnings": self.warnings(),
            "role": role,
            "counts": self.counts(),
        });
        match &self.facts {
            Facts::Text(text) => entry["readAs"] = json!({ "encoding": text.encoding }),
            Facts::Table(table) => {
                entry["readAs"] = json!({ "encoding": table.encoding, "dialect": table.dialect, "sheets": table.sheets.len(), "remarks": table.remarks });
            }
            _ => {}
        }
        entry
    }

    fn is_partial(&self) -> bool {
        match &self.facts {
            Facts::Text(_) => false,
            Facts::Table(table) => {
                table.notes.iter().any(|note| *note != TableNote::AmbiguousDelimiter)
            }
            Facts::Pdf(pdf) => without_text(&pdf.pages).next().is_some(),
            Facts::Image(image) => !image.is_decoded,
        }
    }

    fn counts(&self) -> Value {
        match &self.facts {
            Facts::Text(text) => json!({ "lines": text.lines }),
            Facts::Table(TableFacts { sheets, cells, .. }) => json!({
                "rows": sheets.iter().map(|sheet| sheet.rows).sum::<u32>(),
                "columns": sheets.iter().map(|sheet| sheet.columns).max(),
                "cells": cells,
            }),
            Facts::Pdf(pdf) => {
                json!({ "pages": pdf.pages.len(), "pagesWithoutText": without_text(&pdf.pages).count() })
            }
            Facts::Image(image) => json!({ "width": image.width, "height": image.height }),
        }
    }

    fn references(&self) -> Vec<Value> {
        let lines = |first, last| json!({ "kind": "text", "startLine": first, "endLine": last });
        match (&self.facts, self.detail) {
            (Facts::Text(text), Detail::Listed) => {
                (1..=text.lines).map(|line| lines(line, line)).collect()
            }
            (Facts::Text(text), _) => vec![lines(1, text.lines)],
            (Facts::Pdf(pdf), Detail::Listed) => {
                let count = pdf.pages.len();
                (1..=count)
                    .map(|page| json!({ "kind": "pdf", "pageNumber": page, "pageCount": count }))
                    .collect()
            }
            (Facts::Pdf(pdf), _) => {
                vec![
                    json!({ "kind": "pdf", "startPage": 1, "endPage": pdf.pages.len(), "pageCount": pdf.pages.len() }),
                ]
            }
            (Facts::Table(table), Detail::Listed) => {
                let reference = |((sheet, row, column), _)| json!({ "kind": "table", "sheetName": format!("Sheet{sheet}"), "row": row, "column": column, "cell": cell_name(row, column) });
                cells(table).map(reference).collect()
            }
            (Facts::Table(table), Detail::Ranges) => {
                let filled = (1..).zip(&table.sheets).filter(|(_, sheet)| sheet.rows > 0);
                filled
                    .map(|(number, sheet): (u32, _)| {
                        let range = format!("A1:{}", cell_name(sheet.rows, sheet.columns));
                        json!({ "kind": "table", "sheetName": format!("Sheet{number}"), "range": range })
                    })
                    .collect()
            }
            (Facts::Table(table), Detail::Sheets) => {
                vec![json!({ "kind": "table", "startSheet": 1, "endSheet": table.sheets.len() })]
            }
            (Facts::Image(image), _) => vec![image_reference(image)],
        }
    }

    fn warnings(&self) -> Vec<Value> {
        let warning = |code: &str, message: &str| json!({ "code": code, "message": message });
        let counted = |code: &str, what: &str, count: usize| {
            (count > 0).then(
                || json!({ "code": code, "message": format!("{what}: {count}."), "count": count }),
            )
        };
        let mut warnings = Vec::new();
        match (&self.facts, self.detail) {
            (Facts::Table(table), Detail::Listed) => {
                for ((sheet, row, column), _) in cells(table).filter(|(_, cell)| cell.is_formula) {
                    let place = format!("Sheet{sheet}!{}", cell_name(row, column));
                    warnings.push(warning(FORMULA, &format!("{place} could be taken for a formula; it was not evaluated.")));
                }
            }
            (Facts::Table(table), _) => {
                warnings.extend(counted(FORMULA, "Cells that could be taken for a formula, and were not evaluated", table.formulas as usize));
            }
            (Facts::Pdf(pdf), Detail::Listed) => {
                for (number, page) in without_text(&pdf.pages) {
                    let holds = if page == Page::Blank { "is blank" } else { "has only images or drawings, as a scan does" };
                    warnings.push(warning(NO_TEXT, &format!("Page {number} has no text: it {holds}.")));
                }
            }
            (Facts::Pdf(pdf), _) => warnings.extend(counted(NO_TEXT, "Pages without text", without_text(&pdf.pages).count())),
            (Facts::Image(image), _) if !image.is_decoded => warnings.push(warning(
                "IMAGE_NOT_DECODED",
                "The decoder lacks this JPEG coding. The size is the header's, and the pixels were not checked.",
            )),
            _ => {}
        }
        if let Facts::Table(table) = &self.facts {
            warnings
                .extend(table.notes.iter().map(|note| warning(note.code(), note_message(*note))));
        }
        if self.lacks_pictures {
            let message = "Not every picture is shown: a call returns four, and a PDF only its first four pages without text.";
            warnings.push(warning("IMAGE_VISUAL_PAYLOAD_LIMIT", message));
        }
        warnings
    }
}

fn without_text(pages: &[Page]) -> impl Iterator<Item = (u32, Page)> {
    (1..).zip(pages.iter().copied()).filter(|(_, page)| *page != Page::Text)
}

/// Each cell of a small table, with its sheet, row and column.
fn cells(table: &TableFacts) -> impl Iterator<Item = ((u32, u32, u32), &Cell)> {
    let rows = (1..)
        .zip(&table.sheets)
        .flat_map(|(number, sheet)| (1..=sheet.rows).map(move |row| (number, row)));
    rows.zip(table.layout.split_inclusive(|cell| cell.ends_row))
        .flat_map(|((sheet, row), cells)| (1..).map(move |column| (sheet, row, column)).zip(cells))
}

/// Row 7, column 28 is `AB7`.
fn cell_name(row: u32, mut column: u32) -> String {
    let mut name = row.to_string();
    while let Some(from_zero) = column.checked_sub(1) {
        name.insert(0, char::from(b'A' + (from_zero % 26) as u8));
        column = from_zero / 26;
    }
    name
}

fn image_reference(image: &ImageFacts) -> Value {
    let mut reference = json!({ "kind": "image", "width": image.width, "height": image.height, "mimeType": image.format });
    if image.orientation != 0 {
        // Orientations 5 to 8 involve a quarter turn.
        let (width, height) = if image.orientation >= 5 {
            (image.height, image.width)
        } else {
            (image.width, image.height)
        };
        reference["exifOrientation"] = image.orientation.into();
        reference["displayWidth"] = width.into();
        reference["displayHeight"] = height.into();
    }
    reference
}

fn note_message(note: TableNote) -> &'static str {
    match note {
        TableNote::RowLimit => "Rows past 10,000 were dropped.",
        TableNote::ColumnLimit => "Columns past 256 were dropped.",
        TableNote::SheetLimit => "Sheets past 64 were dropped.",
        TableNote::UnclosedQuote => {
            "A quote is never closed, so the rest of the file counted as one cell."
        }
        TableNote::AmbiguousDelimiter => {
            "Two delimiters fit equally well. `readAs` says which was used."
        }
    }
}
