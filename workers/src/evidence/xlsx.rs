//! The counts of a workbook. A sheet is the rectangle from A1 to its last cell with a value,
//! which is what saving it as CSV would give.

use std::collections::HashSet;
use std::ops::ControlFlow;

use calamine::DataType;
use guichet_protocol::evidence::{Dialect, Encoding, FormatError, TableFacts, TableNote};

use super::grid::{Filled, Grid, MAX_COLUMNS, MAX_ROWS, looks_like_formula};
use crate::readers::package::Expansion;
use crate::readers::workbook::{Cell, Workbook};

const MAX_SHEETS: usize = 64;
const EXPANSION: Expansion =
    Expansion { max_part_bytes: 100_000_000, max_total_bytes: 200_000_000 };

pub fn facts(bytes: &[u8]) -> Result<TableFacts, FormatError> {
    let mut book = Workbook::open(bytes, EXPANSION, MAX_SHEETS)?;
    if matches!(book, Workbook::Ods(..)) {
        return Err(FormatError::UnsupportedFormat);
    }
    let (sheets, mut grid) = (book.sheet_names(), Grid::new(Dialect::Xlsx, Encoding::Utf8));
    for sheet in 0..sheets.len().min(MAX_SHEETS) {
        add_sheet(&mut book, sheet, &mut grid)?;
    }
    grid.0.notes.extend((sheets.len() > MAX_SHEETS).then_some(TableNote::SheetLimit));
    grid.finish()
}

fn add_sheet(book: &mut Workbook, sheet: usize, grid: &mut Grid) -> Result<(), FormatError> {
    let (mut rows, mut columns) = (0, 0);
    let (mut filled, mut formulas) = (Filled::default(), HashSet::new());
    book.visit(sheet, |Cell { row, column, value, is_formula }| {
        (rows, columns) = (rows.max(row), columns.max(column));
        filled.add(row, column);
        let may_run = value.get_string().is_some_and(|text| looks_like_formula(text.as_bytes()));
        if (is_formula || may_run) && row <= MAX_ROWS && column <= MAX_COLUMNS {
            formulas.insert((row, column));
        }
        ControlFlow::Continue(())
    })?;
    let lengths = vec![columns.min(MAX_COLUMNS); rows.min(MAX_ROWS) as usize];
    grid.add_sheet(&lengths, &filled, &formulas);
    grid.0.notes.extend((rows > MAX_ROWS).then_some(TableNote::RowLimit));
    grid.0.notes.extend((columns > MAX_COLUMNS).then_some(TableNote::ColumnLimit));
    Ok(())
}
