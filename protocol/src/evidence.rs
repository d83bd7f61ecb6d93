//! The evidence workers' job and replies. Each worker holds one file.
//!
//! It sends [`Pictures`] if they were asked for, then one [`Parsed`].

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{FileName, PolicyName, Reply};

/// The most locations that one result lists one by one.
pub const MAX_LISTED: usize = 400;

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
        }
    }

    pub fn max_bytes(self) -> usize {
        match self {
            Self::Text => 1_000_000,
            Self::Table(_) => 5_000_000,
            Self::Pdf | Self::Image => 25_000_000,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parsed<T> {
    Flaw(FormatError),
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
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TextFacts {
    pub lines: u32,
    pub encoding: Encoding,
    pub has_nul_bytes: bool,
}

closed_list! {
    pub enum Encoding {
        Utf8 = "utf-8",
        Utf16 = "utf-16",
        /// Or any other encoding of one byte a character: the counts are the same.
        Windows1252 = "windows-1252",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TableFacts {
    pub dialect: Dialect,
    pub encoding: Encoding,
    pub sheets: Vec<Sheet>,
    pub cells: u32,
    pub formulas: u32,
    /// Every cell, row by row and sheet by sheet; empty past [`MAX_LISTED`] cells.
    pub layout: Vec<Cell>,
    pub notes: BTreeSet<TableNote>,
    pub remarks: BTreeSet<TableRemark>,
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
    }
}

closed_list! {
    pub enum TableNote {
        RowLimit = "TABLE_ROW_LIMIT",
        ColumnLimit = "TABLE_COLUMN_LIMIT",
        SheetLimit = "TABLE_SHEET_LIMIT",
        UnclosedQuote = "TABLE_UNCLOSED_QUOTE",
        AmbiguousDelimiter = "TABLE_DELIMITER_AMBIGUOUS",
        NulBytes = "TEXT_NUL_BYTES",
    }
}

closed_list! {
    /// Why a table may count more than a person would. Nothing is wrong with it.
    pub enum TableRemark {
        EmptyRows = "counts_empty_rows",
        EmptyColumns = "counts_empty_columns",
        UnevenRows = "rows_differ_in_length",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PdfFacts {
    pub pages: Vec<Page>,
}

closed_list! {
    pub enum Page {
        Text = "text",
        /// Images or drawings, and no text: a scan, usually.
        Graphics = "graphics",
        Blank = "blank",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImageFacts {
    pub format: ImageFormat,
    /// As stored, before any orientation.
    pub width: u32,
    pub height: u32,
    /// EXIF's 1 to 8, or 0 for none.
    pub orientation: u8,
    /// False for a JPEG coding that the decoder lacks.
    pub is_decoded: bool,
}

closed_list! {
    pub enum ImageFormat {
        Png = "image/png",
        Jpeg = "image/jpeg",
    }
}

/// Content. It crosses only for a root named by `--show-pixels`.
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
