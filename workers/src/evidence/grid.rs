//! What delimited text and workbooks share: the counts of a sheet, and what looks like a formula.

use std::collections::HashSet;

use guichet_protocol::evidence::{
    Cell, Dialect, Encoding, MAX_LISTED, Sheet, TableFacts, TableRemark,
};

/// The counts of one sheet. It holds places only while they are few enough to be listed.
#[derive(Default)]
pub struct Tally {
    size: Sheet,
    cells: u64,
    lengths: Vec<u32>,
    formulas: u64,
    /// Rows and columns, from 1.
    formula_places: HashSet<(u32, u32)>,
    filled_rows: u32,
    last_filled_row: u32,
    is_column_filled: Vec<bool>,
}

impl Tally {
    pub fn rows(&self) -> u32 {
        self.size.rows
    }

    pub fn add_rows(&mut self, rows: u32, length: u32) {
        if rows == 0 {
            return;
        }
        self.size = Sheet { rows: self.size.rows + rows, columns: self.size.columns.max(length) };
        self.cells += u64::from(rows) * u64::from(length);
        if self.cells <= MAX_LISTED as u64 {
            self.lengths.extend((0..rows).map(|_| length));
        }
    }

    /// Values come row by row.
    pub fn add_value(&mut self, row: u32, column: u32, is_formula: bool) {
        self.filled_rows += u32::from(row != self.last_filled_row);
        self.last_filled_row = row;
        let columns = self.is_column_filled.len().max(column as usize);
        self.is_column_filled.resize(columns, false);
        self.is_column_filled[column as usize - 1] = true;
        self.formulas += u64::from(is_formula);
        if is_formula && self.formula_places.len() < MAX_LISTED {
            self.formula_places.insert((row, column));
        }
    }

    fn layout(&self) -> impl Iterator<Item = Cell> {
        (1..).zip(&self.lengths).flat_map(move |(row, &length)| {
            (1..=length).map(move |column| Cell {
                ends_row: column == length,
                is_formula: self.formula_places.contains(&(row, column)),
            })
        })
    }

    fn remarks(&self) -> impl Iterator<Item = TableRemark> {
        let Sheet { rows, columns } = self.size;
        let filled_columns = self.is_column_filled.iter().filter(|is_filled| **is_filled).count();
        let remarks = [
            (self.filled_rows < rows, TableRemark::EmptyRows),
            (filled_columns < columns as usize, TableRemark::EmptyColumns),
            (self.cells < u64::from(rows) * u64::from(columns), TableRemark::UnevenRows),
        ];
        remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark))
    }
}

/// The counts of a whole table.
pub struct Grid(TableFacts);

impl Grid {
    pub fn new(dialect: Dialect, encoding: Encoding) -> Self {
        let (rows, columns, cells, formulas, sheet_count) = Default::default();
        let (sheets, layout, notes, remarks) = Default::default();
        Self(TableFacts {
            dialect,
            encoding,
            rows,
            columns,
            cells,
            formulas,
            sheet_count,
            sheets,
            layout,
            notes,
            remarks,
        })
    }

    pub fn add_sheet(&mut self, tally: &Tally) {
        let facts = &mut self.0;
        facts.rows += u64::from(tally.size.rows);
        facts.columns = facts.columns.max(tally.size.columns);
        facts.cells += tally.cells;
        // A faulty workbook may give one cell twice.
        facts.formulas += tally.formulas.min(tally.cells);
        facts.sheet_count += 1;
        facts.sheets.push(tally.size);
        facts.remarks.extend(tally.remarks());
        if facts.is_small() {
            facts.layout.extend(tally.layout());
        }
    }

    pub fn finish(self) -> TableFacts {
        let Self(mut facts) = self;
        if !facts.is_small() {
            facts.layout.clear();
        }
        if !(facts.is_workbook() && facts.has_few_sheets()) {
            facts.sheets.clear();
        }
        facts
    }
}

/// Whether a spreadsheet that imports `value` might run it. Spaces in front hide nothing.
pub fn looks_like_formula(value: &[u8]) -> bool {
    match value.trim_ascii() {
        [b'=' | b'+' | b'@', ..] => true,
        [b'-', rest @ ..] => !is_amount(rest),
        _ => false,
    }
}

/// Digits as any locale writes them, with perhaps an exponent or a unit's sign:
/// `1 234,5 €`, `$1,234.50`, `1.5e-3`, `12%`. None of that can call a function.
fn is_amount(text: &[u8]) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_digit() || b".,' $%".contains(byte) || !byte.is_ascii();
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| is_part(byte)).count());
    let is_exponent = match rest {
        [] => true,
        [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => {
            !power.is_empty() && power.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    };
    is_exponent && digits.iter().any(u8::is_ascii_digit)
}
