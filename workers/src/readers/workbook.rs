//! XLSX and ODS workbooks, cell by cell. calamine reads them, once their archive has passed.

use std::io::{self, Cursor};
use std::ops::ControlFlow;

use calamine::{Data, DataRef, Ods, OdsError, Reader, Xlsx, XlsxError};
use guichet_protocol::evidence::FormatError;
use quick_xml::events::BytesStart;

use super::package::{Expansion, Package, Step, attribute, walk};
use super::xlsx;

const ODS_TYPE: &[u8] = b"application/vnd.oasis.opendocument.spreadsheet";

pub enum Workbook<'a> {
    /// With the names of its sheets, which calamine knows by their positions.
    Xlsx(Box<Xlsx<Cursor<Vec<u8>>>>, Vec<String>),
    Ods(Box<Ods<Cursor<&'a [u8]>>>, Box<Package<'a>>),
}

pub struct Cell {
    /// From 1.
    pub row: u32,
    pub column: u32,
    /// For a formula, the result that was saved with it. It is `Empty` if none was.
    pub value: Data,
    pub is_formula: bool,
}

impl<'a> Workbook<'a> {
    /// Of an XLSX, only the first `max_sheets` can be visited.
    pub fn open(
        bytes: &'a [u8],
        limits: Expansion,
        max_sheets: usize,
    ) -> Result<Self, FormatError> {
        let mut package = Package::open(bytes, limits)?;
        if xlsx::is_office_file(&package) {
            let (plain, names) = xlsx::repack(&mut package, max_sheets)?;
            let book = Xlsx::new(Cursor::new(plain)).map_err(|_| FormatError::Damaged)?;
            return Ok(Self::Xlsx(book.into(), names));
        } else if !package.has("mimetype") {
            return Err(FormatError::NotDeclaredType);
        } else if !package.part("mimetype")?.starts_with(ODS_TYPE) {
            return Err(FormatError::UnsupportedFormat);
        }
        // calamine stops short of a part's CRC, and has no limit on its size.
        let names = package.names();
        let mut read_later = names.iter().filter(|name| name.ends_with(".xml"));
        read_later.try_for_each(|name| package.expand(name, &mut io::sink()))?;
        match Ods::new(Cursor::new(bytes)) {
            Ok(book) => Ok(Self::Ods(book.into(), Package::open(bytes, limits)?.into())),
            Err(OdsError::Password) => Err(FormatError::NeedsPassword),
            Err(_) => Err(FormatError::Damaged),
        }
    }

    /// In the workbook's order, hidden ones included.
    pub fn sheet_names(&self) -> Vec<String> {
        match self {
            Self::Xlsx(_, names) => names.clone(),
            Self::Ods(book, _) => book.sheet_names(),
        }
    }

    /// The rows, from 1, in which a cell begins that spans several rows.
    pub fn merged_rows(&mut self, sheet: usize) -> Result<Vec<u32>, FormatError> {
        match self {
            Self::Xlsx(book, _) => {
                let merged =
                    book.merge_cells_by_sheet_id(sheet).map_err(|_| FormatError::Damaged)?;
                let tall = merged.into_iter().filter(|area| area.end.0 > area.start.0);
                Ok(tall.map(|area| area.start.0.saturating_add(1)).collect())
            }
            Self::Ods(_, package) => {
                let (mut sheets, mut row, mut found) = (0, 0_u32, Vec::new());
                let count = |tag: &BytesStart, name| {
                    attribute(tag, name).and_then(|it| it.parse().ok()).unwrap_or(1)
                };
                walk(&package.part("content.xml")?, |step| match step {
                    Step::Open("table", _) => (sheets, row) = (sheets + 1, 0),
                    Step::Open("table-row", tag) => {
                        row = row.saturating_add(count(tag, "number-rows-repeated"))
                    }
                    Step::Open("table-cell", tag)
                        if sheets == sheet + 1 && count(tag, "number-rows-spanned") > 1 =>
                    {
                        found.push(row)
                    }
                    _ => {}
                })?;
                Ok(found)
            }
        }
    }

    /// Visits the cells that hold a value or a formula, in the file's order. `sheet` is a position.
    pub fn visit(
        &mut self,
        sheet: usize,
        mut visit: impl FnMut(Cell) -> ControlFlow<()>,
    ) -> Result<(), FormatError> {
        let mut stops_at = |(row, column): (u32, u32), value: Data, is_formula: bool| {
            let (row, column) = (row.saturating_add(1), column.saturating_add(1));
            let is_blank = matches!(&value, Data::Empty) || value == "";
            (is_formula || !is_blank) && visit(Cell { row, column, value, is_formula }).is_break()
        };
        match self {
            Self::Xlsx(book, _) => {
                let mut cells = match book.worksheet_cells_reader(&sheet.to_string()) {
                    // A chart.
                    Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
                    cells => cells.map_err(|_| FormatError::Damaged)?,
                };
                while let Some(cell) =
                    cells.next_cell_with_formula_metadata().map_err(|_| FormatError::Damaged)?
                {
                    let value: DataRef = cell.value;
                    if stops_at(cell.pos, value.into(), cell.formula.is_some()) {
                        break;
                    }
                }
            }
            Self::Ods(book, _) => {
                let sheet = &book.sheet_names()[sheet];
                let values = book.worksheet_range(sheet).map_err(|_| FormatError::Damaged)?;
                let formulas = book.worksheet_formula(sheet).map_err(|_| FormatError::Damaged)?;
                let (top, left) = values.start().unwrap_or_default();
                for (row, column, value) in values.cells() {
                    let at = (top + crate::count(row), left + crate::count(column));
                    let is_formula = formulas.get_value(at).is_some_and(|text| !text.is_empty());
                    if stops_at(at, value.clone(), is_formula) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
