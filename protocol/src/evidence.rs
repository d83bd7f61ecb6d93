//! The evidence workers' job and replies. Each worker holds one file.
//!
//! It sends [`Pictures`] if they were asked for, then one [`Parsed`].

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{FileName, PolicyName, Reply};

/// The most locations that one result lists one by one.
pub const MAX_LISTED: usize = 400;
/// The most sheets for which a result gives separate ranges.
pub const MAX_LISTED_SHEETS: usize = 64;
pub const MAX_PAGES: u32 = 10_000;
/// The most pixels in an image, or in a PDF page rendered at 72 dpi.
pub const MAX_PIXELS: u64 = 100_000_000;
/// A row of delimited text is held whole while it is counted.
pub const MAX_ROW_BYTES: usize = 5_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    pub kind: Kind,
    pub source: Source,
    pub wants_pictures: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Source {
    Inline(Vec<u8>),
    File(FileName),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Text,
    Table(Option<TableFormat>),
    Pdf,
    Image,
    Document,
    /// Any bytes. They are hashed, and not counted.
    File,
}

closed_list! {
    pub enum TableFormat {
        Csv = "csv",
        Tsv = "tsv",
    }
}

impl Kind {
    pub fn policy(self) -> PolicyName {
        match self {
            Self::Text => PolicyName::Text,
            Self::Table(_) => PolicyName::Table,
            Self::Pdf => PolicyName::Pdf,
            Self::Image => PolicyName::Image,
            Self::Document => PolicyName::Document,
            Self::File => PolicyName::File,
        }
    }

    pub fn max_file_bytes(self) -> u64 {
        match self {
            Self::Text | Self::Table(_) => 1 << 30,
            Self::Pdf | Self::Image | Self::Document => 500 << 20,
            Self::File => 64 << 30,
        }
    }

    pub fn max_inline_bytes(self) -> u64 {
        match self {
            Self::Text => 1_000_000,
            Self::Table(_) => 5_000_000,
            Self::Pdf | Self::Image | Self::Document | Self::File => 25_000_000,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parsed<T> {
    Flaw { error: FormatError, format: Option<Format> },
    Facts(T),
}

impl<T: Serialize + DeserializeOwned> Reply for Parsed<T> {
    const NAME: &'static str = "parsed";
}

closed_list! {
    /// Why a file gives no facts.
    pub enum FormatError {
        NotDeclaredType = "not_declared_type",
        Damaged = "damaged",
        NeedsPassword = "needs_password",
        UnsupportedFormat = "unsupported_format",
        NoCells = "no_cells",
        PageLimit = "page_limit",
        PixelLimit = "pixel_limit",
        ExpansionLimit = "expansion_limit",
        RowLimit = "row_limit",
    }
}

closed_list! {
    /// What a file's first bytes say that it is.
    pub enum Format {
        Pdf = "pdf",
        Png = "png", Jpeg = "jpeg", Gif = "gif", Webp = "webp", Tiff = "tiff", Heif = "heif",
        Docx = "docx", Xlsx = "xlsx", Pptx = "pptx", Odt = "odt", Ods = "ods", Odp = "odp",
        /// The container of `.doc`, `.xls` and `.msg`, and of office files that have a password.
        Ole = "ole",
        Rtf = "rtf",
        Zip = "zip", Gzip = "gz", Bzip2 = "bz2", Xz = "xz", Zstd = "zst", SevenZip = "7z",
        Rar = "rar", Tar = "tar",
        Sqlite = "sqlite",
        Mp4 = "mp4", Mov = "mov", Webm = "webm",
    }
}

impl Format {
    /// The kind of worker that counts it, if any does.
    pub fn counted_as(self) -> Option<Kind> {
        match self {
            Self::Pdf => Some(Kind::Pdf),
            Self::Png | Self::Jpeg | Self::Gif | Self::Webp | Self::Tiff => Some(Kind::Image),
            Self::Docx | Self::Odt => Some(Kind::Document),
            Self::Xlsx | Self::Ods => Some(Kind::Table(None)),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileFacts {
    pub bytes: u64,
    pub format: Option<Format>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TextFacts {
    pub lines: u32,
    pub encoding: Encoding,
    pub notes: BTreeSet<Note>,
}

closed_list! {
    pub enum Encoding {
        Utf8 = "utf-8",
        Utf16 = "utf-16",
        /// Or any other single-byte encoding: the counts are the same.
        Windows1252 = "windows-1252",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TableFacts {
    pub dialect: Dialect,
    pub encoding: Encoding,
    /// Rows and cells are added up over the sheets. `columns` is that of the widest.
    pub rows: u64,
    pub columns: u32,
    pub cells: u64,
    pub formulas: u64,
    pub sheet_count: u32,
    /// Those of a workbook; empty past [`MAX_LISTED_SHEETS`].
    pub sheets: Vec<Sheet>,
    /// Every cell, row by row and sheet by sheet, if the table [is small](Self::is_small).
    pub layout: Vec<Cell>,
    pub notes: BTreeSet<Note>,
    pub remarks: BTreeSet<TableRemark>,
}

impl TableFacts {
    pub fn is_workbook(&self) -> bool {
        matches!(self.dialect, Dialect::Xlsx | Dialect::Ods)
    }

    pub fn has_few_sheets(&self) -> bool {
        self.sheet_count as usize <= MAX_LISTED_SHEETS
    }

    /// Whether each cell can be cited.
    pub fn is_small(&self) -> bool {
        self.cells <= MAX_LISTED as u64 && self.has_few_sheets()
    }

    /// Delimited text is one sheet, whose size is that of the table.
    pub fn listed_sheets(&self) -> Vec<Sheet> {
        if self.is_workbook() {
            return self.sheets.clone();
        }
        vec![Sheet { rows: u32::try_from(self.rows).unwrap_or(0), columns: self.columns }]
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sheet {
    pub rows: u32,
    pub columns: u32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Cell {
    pub ends_row: bool,
    pub is_formula: bool,
}

closed_list! {
    pub enum Dialect {
        Comma = "comma",
        Semicolon = "semicolon",
        Tab = "tab",
        Pipe = "pipe",
        Xlsx = "xlsx",
        Ods = "ods",
        /// Another delimiter, which the file's first line declares.
        Declared = "declared",
    }
}

closed_list! {
    /// Why the counts of a text or a table may be wrong.
    pub enum Note {
        UnclosedQuote = "TABLE_UNCLOSED_QUOTE",
        AmbiguousDelimiter = "TABLE_DELIMITER_AMBIGUOUS",
        NulBytes = "TEXT_NUL_BYTES",
        MixedEncodings = "TEXT_MIXED_ENCODINGS",
    }
}

closed_list! {
    /// Why a table's counts may be higher than a person would expect. These are not errors.
    pub enum TableRemark {
        EmptyRows = "counts_empty_rows",
        EmptyColumns = "counts_empty_columns",
        UnevenRows = "rows_differ_in_length",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PdfFacts {
    pub page_count: u32,
    pub without_text: u32,
    /// Empty past [`MAX_LISTED`] pages.
    pub pages: Vec<Page>,
}

closed_list! {
    pub enum Page {
        Text = "text",
        /// Images or drawings, and no text: a scan, usually.
        Graphics = "graphics",
        /// Only comments, stamps or form fields.
        Annotations = "annotations",
        /// The page draws something that the parser could not interpret.
        Undrawn = "undrawn",
        Blank = "blank",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DocumentFacts {
    pub is_open_document: bool,
    /// The paragraphs of the body that hold text, including those in tables.
    pub paragraphs: u32,
    pub words: u32,
    pub tables: u32,
    pub images: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImageFacts {
    pub format: ImageFormat,
    /// As stored, before any orientation.
    pub width: u32,
    pub height: u32,
    /// The EXIF orientation from 1 to 8, or 0 for none.
    pub orientation: u8,
    /// The pages of a TIFF, or the frames of an animation. The other facts are about the first.
    pub frames: u32,
    /// False if the decoder does not support the image's encoding.
    pub is_decoded: bool,
}

closed_list! {
    pub enum ImageFormat {
        Png = "image/png",
        Jpeg = "image/jpeg",
        Gif = "image/gif",
        Webp = "image/webp",
        Tiff = "image/tiff",
    }
}

/// This is content. It is sent only for a root named by `--show-pixels`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pictures {
    pub pictures: Vec<Picture>,
}

impl Reply for Pictures {
    const NAME: &'static str = "pictures";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Picture {
    pub page: Option<u32>,
    pub format: ImageFormat,
    pub width: u32,
    pub height: u32,
    pub base64: String,
}
