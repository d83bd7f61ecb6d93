//! What CSV and XLSX share: the limits of a table, and what looks like a formula.

use std::collections::BTreeSet;

use guichet_protocol::evidence::{Cell, Dialect, Encoding, Flaw, MAX_LISTED, Sheet, TableFacts};

pub const MAX_ROWS: u32 = 10_000;
pub const MAX_COLUMNS: u32 = 256;

pub struct Grid(pub TableFacts);

impl Grid {
    pub fn new(dialect: Dialect, encoding: Encoding) -> Self {
        let (sheets, layout, notes) = (Vec::new(), Vec::new(), BTreeSet::new());
        Self(TableFacts { dialect, encoding, sheets, cells: 0, formulas: 0, layout, notes })
    }

    pub fn add_sheet(&mut self) {
        self.0.sheets.push(Sheet::default());
    }

    /// Adds a row to the last sheet. The caller counts its formulas.
    pub fn add_row(&mut self, length: u32, is_formula: impl Fn(u32) -> bool) {
        let Some(sheet) = self.0.sheets.last_mut() else { return };
        *sheet = Sheet { rows: sheet.rows + 1, columns: sheet.columns.max(length) };
        self.0.cells += length;
        if self.0.cells as usize <= MAX_LISTED {
            let cell = |column| Cell { ends_row: column == length, is_formula: is_formula(column) };
            self.0.layout.extend((1..=length).map(cell));
        } else {
            self.0.layout.clear();
        }
    }

    pub fn finish(self) -> Result<TableFacts, Flaw> {
        if self.0.cells == 0 { Err(Flaw::NoCells) } else { Ok(self.0) }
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
