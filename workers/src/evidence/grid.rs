//! What CSV and XLSX share: the limits of a table, and what looks like a formula.

use std::collections::{BTreeSet, HashSet};

use guichet_protocol::evidence::{
    Cell, Dialect, Encoding, FormatError, MAX_LISTED, Sheet, TableFacts, TableRemark,
};

use crate::count;

pub const MAX_ROWS: u32 = 10_000;
pub const MAX_COLUMNS: u32 = 256;

pub struct Grid(pub TableFacts);

/// The rows and the columns of one sheet that hold a value.
#[derive(Default)]
pub struct Filled {
    rows: BTreeSet<u32>,
    columns: BTreeSet<u32>,
}

impl Filled {
    pub fn add(&mut self, row: u32, column: u32) {
        if row <= MAX_ROWS && column <= MAX_COLUMNS {
            self.rows.insert(row);
            self.columns.insert(column);
        }
    }
}

impl Grid {
    pub fn new(dialect: Dialect, encoding: Encoding) -> Self {
        let (sheets, layout, notes, remarks) = Default::default();
        Self(TableFacts {
            dialect,
            encoding,
            sheets,
            cells: 0,
            formulas: 0,
            layout,
            notes,
            remarks,
        })
    }

    /// `lengths` has one for each row. `formulas` holds rows and columns, from 1.
    pub fn add_sheet(&mut self, lengths: &[u32], filled: &Filled, formulas: &HashSet<(u32, u32)>) {
        let facts = &mut self.0;
        let sheet = Sheet {
            rows: count(lengths.len()),
            columns: lengths.iter().copied().max().unwrap_or(0),
        };
        facts.sheets.push(sheet);
        facts.cells += lengths.iter().sum::<u32>();
        facts.formulas += count(formulas.len());
        if facts.cells as usize > MAX_LISTED {
            facts.layout.clear();
        } else {
            for (row, &length) in (1..).zip(lengths) {
                let cell = |column| Cell {
                    ends_row: column == length,
                    is_formula: formulas.contains(&(row, column)),
                };
                facts.layout.extend((1..=length).map(cell));
            }
        }
        let remarks = [
            (count(filled.rows.len()) < sheet.rows, TableRemark::EmptyRows),
            (count(filled.columns.len()) < sheet.columns, TableRemark::EmptyColumns),
            (lengths.iter().any(|length| *length != sheet.columns), TableRemark::UnevenRows),
        ];
        facts
            .remarks
            .extend(remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)));
    }

    pub fn finish(self) -> Result<TableFacts, FormatError> {
        if self.0.cells == 0 { Err(FormatError::NoCells) } else { Ok(self.0) }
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
