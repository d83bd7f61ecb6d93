//! XLSX and ODS workbooks, cell by cell. calamine reads them, once their archive has passed.

use std::io::Cursor;
use std::ops::ControlFlow;

use calamine::{Data, DataRef, Ods, OdsError, Reader, Xlsx, XlsxError};
use guichet_protocol::evidence::FormatError;

use super::package::{Expansion, Package};

const ODS_TYPE: &[u8] = b"application/vnd.oasis.opendocument.spreadsheet";

pub enum Workbook<'a> {
    Xlsx(Box<Xlsx<Cursor<&'a [u8]>>>),
    Ods(Box<Ods<Cursor<&'a [u8]>>>),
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
    pub fn open(bytes: &'a [u8], limits: Expansion) -> Result<Self, FormatError> {
        let mut package = Package::open(bytes, limits)?;
        let is_open_document = package.has("mimetype");
        if package.has("xl/workbook.bin")
            || (is_open_document && !package.part("mimetype")?.starts_with(ODS_TYPE))
        {
            return Err(FormatError::UnsupportedFormat);
        }
        let names = package.names();
        if !is_open_document && !names.iter().any(|name| name.contains("workbook")) {
            return Err(FormatError::NotDeclaredType);
        }
        let mut read_later =
            names.iter().filter(|it| it.ends_with(".xml") || it.ends_with(".rels"));
        read_later.try_for_each(|name| package.verify(name))?;
        if is_open_document {
            let book = Ods::new(Cursor::new(bytes)).map_err(|error| match error {
                OdsError::Password => FormatError::NeedsPassword,
                _ => FormatError::Damaged,
            })?;
            Ok(Self::Ods(book.into()))
        } else {
            Ok(Self::Xlsx(Xlsx::new(Cursor::new(bytes)).map_err(|_| FormatError::Damaged)?.into()))
        }
    }

    /// In the workbook's order, hidden ones included.
    pub fn sheet_names(&self) -> Vec<String> {
        match self {
            Self::Xlsx(book) => book.sheet_names(),
            Self::Ods(book) => book.sheet_names(),
        }
    }

    /// Visits the cells that hold a value or a formula, in the file's order.
    pub fn visit(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut(Cell) -> ControlFlow<()>,
    ) -> Result<(), FormatError> {
        let mut stops_at = |(row, column): (u32, u32), value: Data, is_formula: bool| {
            let (row, column) = (row.saturating_add(1), column.saturating_add(1));
            let is_blank = matches!(&value, Data::Empty) || value == "";
            (is_formula || !is_blank) && visit(Cell { row, column, value, is_formula }).is_break()
        };
        match self {
            Self::Xlsx(book) => {
                let mut cells = match book.worksheet_cells_reader(sheet) {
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
            Self::Ods(book) => {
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
