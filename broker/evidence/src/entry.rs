//! Turns a worker's counters into one entry of `normalizedEvidence`.

use guichet_protocol::evidence::{
    Cell, Format, ImageFacts, Note, Page, Picture, TableFacts, TextFacts,
};
use guichet_protocol::hex;

use crate::examiner::{Examined, Facts};
use crate::request::Source;
use crate::results::{
    Cited, Counts, EPOCH, Extraction, Normalized, ReadAs, Reference, Visual, Warning,
};

const FORMULA: &str = "CELL_FORMULA_LITERAL";
const NO_TEXT: &str = "PDF_PAGE_TEXT_UNAVAILABLE";

pub struct Entry {
    pub source: Source,
    sha256: [u8; 32],
    facts: Facts,
    pub pictures: Vec<Picture>,
    /// Whether the root allows pictures, and some were left out all the same.
    pub lacks_pictures: bool,
    /// Describes the pictures that the result has room for.
    pub visuals: Vec<Visual>,
    /// The request gave a hash, and the file has it.
    pub has_expected_hash: bool,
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
        let lacks_pictures = matches!(&facts, Facts::Pdf(pdf) if (1..pdf.without_text as usize).contains(&pictures.len()));
        let has_many_sheets = matches!(&facts, Facts::Table(table) if !table.has_few_sheets());
        Self {
            source,
            sha256,
            facts,
            pictures,
            lacks_pictures,
            visuals: Vec::new(),
            has_expected_hash: false,
            detail: if has_many_sheets { Detail::Sheets } else { Detail::Listed },
        }
    }

    pub fn reference_count(&self) -> usize {
        match (&self.facts, self.detail) {
            (Facts::Text(text), Detail::Listed) => text.lines as usize,
            (Facts::Pdf(pdf), Detail::Listed) => pdf.page_count as usize,
            (Facts::Table(table), Detail::Listed) => {
                usize::try_from(table.cells).unwrap_or(usize::MAX)
            }
            (Facts::Table(table), Detail::Ranges) => {
                table.listed_sheets().iter().filter(|sheet| sheet.rows > 0).count()
            }
            _ => 1,
        }
    }

    /// Makes the references one step coarser, towards a single reference.
    pub fn abridge(&mut self) {
        self.detail = if self.detail == Detail::Listed { Detail::Ranges } else { Detail::Sheets };
    }

    pub fn normalized(&self) -> Normalized {
        let (extractor, version) = match self.facts {
            Facts::Text(_) => ("text-normalizer", "1.0.0"),
            Facts::Table(_) => ("table-normalizer", "1.0.0"),
            Facts::Pdf(_) => ("hayro", "0.9"),
            Facts::Image(_) => ("image-normalizer", "1.0.0"),
            Facts::Document(_) => ("document-normalizer", "1.0.0"),
            Facts::File(_) => ("sha256", "1.0.0"),
        };
        let Source { id, type_name, role, reference } = &self.source;
        let is_of_pages = self.visuals.first().is_some_and(|first| first.page_number.is_some());
        Normalized {
            source: Cited { id: id.clone(), r#type: type_name, reference: reference.clone() },
            content_hash: hex(&self.sha256),
            matches_expected_hash: self.has_expected_hash.then_some(true),
            format: self.format(),
            extraction: Extraction {
                extractor,
                extractor_version: version,
                generated_at: EPOCH,
                partial: self.is_partial(),
            },
            references: self.references(),
            visual_payload: self.visuals.first().cloned(),
            visual_payloads: is_of_pages.then(|| self.visuals.clone()),
            warnings: self.warnings(),
            role: *role,
            counts: self.counts(),
            read_as: self.read_as(),
        }
    }

    /// The other kinds of file give their format in `readAs` or in their references.
    fn format(&self) -> Option<Format> {
        match &self.facts {
            Facts::File(file) => file.format,
            Facts::Document(document) if document.is_open_document => Some(Format::Odt),
            Facts::Document(_) => Some(Format::Docx),
            _ => None,
        }
    }

    fn read_as(&self) -> Option<ReadAs> {
        match &self.facts {
            Facts::Text(text) => {
                Some(ReadAs { encoding: text.encoding, dialect: None, sheets: None, remarks: None })
            }
            Facts::Table(table) => Some(ReadAs {
                encoding: table.encoding,
                dialect: Some(table.dialect),
                sheets: Some(table.sheet_count),
                remarks: Some(table.remarks.iter().copied().collect()),
            }),
            Facts::Pdf(_) | Facts::Image(_) | Facts::Document(_) | Facts::File(_) => None,
        }
    }

    fn notes(&self) -> Vec<Note> {
        match &self.facts {
            Facts::Text(TextFacts { notes, .. }) | Facts::Table(TableFacts { notes, .. }) => {
                notes.iter().copied().collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_partial(&self) -> bool {
        match &self.facts {
            Facts::Pdf(pdf) => pdf.without_text > 0,
            Facts::Image(image) => !image.is_decoded,
            _ => self.notes().iter().any(|note| *note != Note::AmbiguousDelimiter),
        }
    }

    fn counts(&self) -> Counts {
        let none = Counts::default();
        match &self.facts {
            Facts::Text(text) => Counts { lines: Some(text.lines), ..none },
            Facts::Table(table) => Counts {
                rows: Some(table.rows),
                columns: Some(table.columns),
                cells: Some(table.cells),
                ..none
            },
            Facts::Pdf(pdf) => Counts {
                pages: Some(pdf.page_count),
                pages_without_text: Some(pdf.without_text),
                ..none
            },
            Facts::Image(image) => Counts {
                width: Some(image.width),
                height: Some(image.height),
                frames: Some(image.frames).filter(|frames| *frames > 1),
                ..none
            },
            Facts::Document(document) => Counts {
                paragraphs: Some(document.paragraphs),
                words: Some(document.words),
                tables: Some(document.tables),
                images: Some(document.images),
                ..none
            },
            Facts::File(file) => Counts { bytes: Some(file.bytes), ..none },
        }
    }

    fn references(&self) -> Vec<Reference> {
        let of = |kind| Reference { kind, ..Reference::default() };
        let lines =
            |first, last| Reference { start_line: Some(first), end_line: Some(last), ..of("text") };
        let in_sheet =
            |number: u32| Reference { sheet_name: Some(format!("Sheet{number}")), ..of("table") };
        match (&self.facts, self.detail) {
            (Facts::File(_) | Facts::Text(TextFacts { lines: 0, .. }), _) => Vec::new(),
            (Facts::Document(document), _) if document.paragraphs == 0 => Vec::new(),
            (Facts::Document(document), _) => vec![Reference {
                start_paragraph: Some(1),
                end_paragraph: Some(document.paragraphs),
                ..of("document")
            }],
            (Facts::Text(text), Detail::Listed) => {
                (1..=text.lines).map(|line| lines(line, line)).collect()
            }
            (Facts::Text(text), _) => vec![lines(1, text.lines)],
            (Facts::Pdf(pdf), Detail::Listed) => {
                let page = |number| Reference {
                    page_number: Some(number),
                    page_count: Some(pdf.pages.len()),
                    ..of("pdf")
                };
                (1..=pdf.pages.len()).map(page).collect()
            }
            (Facts::Pdf(pdf), _) => {
                let page_count = Some(pdf.page_count as usize);
                vec![Reference {
                    start_page: Some(1),
                    end_page: page_count,
                    page_count,
                    ..of("pdf")
                }]
            }
            (Facts::Table(table), Detail::Listed) => {
                let cell = |((sheet, row, column), _)| Reference {
                    row: Some(row),
                    column: Some(column),
                    cell: Some(cell_name(row, column)),
                    ..in_sheet(sheet)
                };
                cells(table).map(cell).collect()
            }
            (Facts::Table(table), Detail::Ranges) => {
                let filled = (1..).zip(table.listed_sheets()).filter(|(_, sheet)| sheet.rows > 0);
                filled
                    .map(|(number, sheet)| Reference {
                        range: Some(format!("A1:{}", cell_name(sheet.rows, sheet.columns))),
                        ..in_sheet(number)
                    })
                    .collect()
            }
            (Facts::Table(table), Detail::Sheets) => vec![Reference {
                start_sheet: Some(1),
                end_sheet: Some(table.sheet_count as usize),
                ..of("table")
            }],
            (Facts::Image(image), _) => vec![image_reference(image)],
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let warning = |code, message: &str| Warning { code, message: message.into(), count: None };
        let counted = |code, what: &str, count: u64| {
            (count > 0).then(|| Warning {
                code,
                message: format!("{what}: {count}."),
                count: Some(count),
            })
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
                warnings.extend(counted(FORMULA, "Cells that could be taken for a formula, and were not evaluated", table.formulas));
            }
            (Facts::Pdf(pdf), Detail::Listed) => {
                for (number, page) in without_text(&pdf.pages) {
                    warnings.push(warning(NO_TEXT, &format!("Page {number} has no text: it {}.", holds(page))));
                }
            }
            (Facts::Pdf(pdf), _) => warnings.extend(counted(NO_TEXT, "Pages without text", pdf.without_text.into())),
            (Facts::Image(image), _) if !image.is_decoded => warnings.push(warning(
                "IMAGE_NOT_DECODED",
                "This encoding is not supported. The size comes from the header, and the pixels were not checked.",
            )),
            _ => {}
        }
        warnings
            .extend(self.notes().into_iter().map(|note| warning(note.code(), note_message(note))));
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

fn holds(page: Page) -> &'static str {
    match page {
        Page::Text | Page::Graphics => "has only images or drawings, as a scan does",
        Page::Annotations => "has only annotations or form fields, which may hold some",
        Page::Undrawn => "draws something that could not be read",
        Page::Blank => "is blank",
    }
}

/// Each cell of a small table, with its sheet, row and column.
fn cells(table: &TableFacts) -> impl Iterator<Item = ((u32, u32, u32), &Cell)> {
    let rows = (1..)
        .zip(table.listed_sheets())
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

fn image_reference(image: &ImageFacts) -> Reference {
    let orientation = Some(image.orientation).filter(|orientation| *orientation != 0);
    // Orientations 5 to 8 involve a quarter turn.
    let (width, height) = if image.orientation >= 5 {
        (image.height, image.width)
    } else {
        (image.width, image.height)
    };
    Reference {
        kind: "image",
        width: Some(image.width),
        height: Some(image.height),
        mime_type: Some(image.format.code()),
        exif_orientation: orientation,
        display_width: orientation.map(|_| width),
        display_height: orientation.map(|_| height),
        ..Reference::default()
    }
}

fn note_message(note: Note) -> &'static str {
    match note {
        Note::MixedEncodings => {
            "The file begins as UTF-16, and has lines in another encoding, which were not counted. \
             Two programs may have written to it."
        }
        Note::UnclosedQuote => {
            "A quote is never closed, so the rest of the file counted as one cell."
        }
        Note::AmbiguousDelimiter => {
            "Two delimiters fit equally well. `readAs` says which was used."
        }
        Note::NulBytes => {
            "NUL bytes were skipped, so the counts may be wrong. The file may be UTF-16 without a \
             byte-order mark, or damaged."
        }
    }
}
