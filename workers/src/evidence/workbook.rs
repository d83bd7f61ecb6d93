//! The counts of a workbook. A sheet is the rectangle from A1 to its last cell with a value,
//! which is what saving it as CSV would give.

use std::ops::ControlFlow;

use calamine::DataType;
use guichet_protocol::evidence::{Dialect, Encoding, FormatError, TableFacts};

use super::EXPANSION;
use super::grid::{Grid, Tally, looks_like_formula};
use crate::readers::workbook::{Cell, Workbook};

const MAX_SHEETS: usize = 10_000;
/// Excel's own limits.
const MAX_ROWS: u32 = 1_048_576;
const MAX_COLUMNS: u32 = 16_384;

pub fn facts(bytes: &[u8]) -> Result<TableFacts, FormatError> {
    let mut book = Workbook::open(bytes, EXPANSION, MAX_SHEETS)?;
    let sheets = book.sheet_names().len();
    if sheets > MAX_SHEETS {
        return Err(FormatError::ExpansionLimit);
    }
    let dialect = if matches!(book, Workbook::Ods(..)) { Dialect::Ods } else { Dialect::Xlsx };
    let mut grid = Grid::new(dialect, Encoding::Utf8);
    for sheet in 0..sheets {
        grid.add_sheet(&tally(&mut book, sheet)?);
    }
    Ok(grid.finish())
}

fn tally(book: &mut Workbook, sheet: usize) -> Result<Tally, FormatError> {
    let (mut tally, mut rows, mut columns) = (Tally::default(), 0, 0);
    let is_too_large = |rows, columns| rows > MAX_ROWS || columns > MAX_COLUMNS;
    book.visit(sheet, |Cell { row, column, value, is_formula }| {
        (rows, columns) = (rows.max(row), columns.max(column));
        if is_too_large(rows, columns) {
            return ControlFlow::Break(());
        }
        let may_run = value.get_string().is_some_and(|text| looks_like_formula(text.as_bytes()));
        tally.add_value(row, column, is_formula || may_run);
        ControlFlow::Continue(())
    })?;
    if is_too_large(rows, columns) {
        return Err(FormatError::ExpansionLimit);
    }
    tally.add_rows(rows, columns);
    Ok(tally)
}
