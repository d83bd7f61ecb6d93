//! The counts of a CSV or TSV file. A blank line is a row of one cell.

use std::collections::HashSet;

use guichet_protocol::evidence::{Dialect, FormatError, TableFacts, TableFormat, TableNote};

use super::grid::{Filled, Grid, MAX_COLUMNS, MAX_ROWS, looks_like_formula};
use super::text::Text;
use crate::count;
use crate::readers::delimited::{DELIMITERS, Rows, declared_delimiter, guess_delimiter};

pub fn facts(bytes: &[u8], format: Option<TableFormat>) -> Result<TableFacts, FormatError> {
    let Text { content, encoding, has_nul_bytes } = Text::read(bytes)?;
    if content.starts_with("%PDF-") {
        return Err(FormatError::NotDeclaredType);
    }
    let declared = declared_delimiter(&content).filter(|(_, it)| DELIMITERS.contains(it));
    let (text, (delimiter, is_ambiguous)) = match (declared, format) {
        (Some((rest, declared)), _) => (rest, (declared, false)),
        (None, None) => (&*content, guess_delimiter(&content, &DELIMITERS, b',')),
        (None, Some(TableFormat::Tsv)) => (&*content, (b'\t', false)),
        (None, Some(_)) => (&*content, guess_delimiter(&content, b";,|", b',')),
    };

    let mut grid = Grid::new(dialect(delimiter), encoding);
    let (mut lengths, mut filled, mut formulas) = (Vec::new(), Filled::default(), HashSet::new());
    let mut rows = Rows::new(text, delimiter);
    let (mut has_long_row, mut has_unclosed_quote) = (false, false);
    while let Some(row) = rows.next().filter(|row| row.number <= MAX_ROWS) {
        let length = count(row.cells.len());
        has_long_row |= length > MAX_COLUMNS;
        has_unclosed_quote |= row.may_hide_rows();
        lengths.resize(row.number as usize - 1, 1);
        lengths.push(length.min(MAX_COLUMNS));
        let values = (1..=MAX_COLUMNS).zip(row.cells).filter(|(_, it)| !it.trim_ascii().is_empty());
        for (column, value) in values {
            filled.add(row.number, column);
            formulas.extend(looks_like_formula(value.as_bytes()).then_some((row.number, column)));
        }
    }
    lengths.resize(rows.passed().min(MAX_ROWS) as usize, 1);
    grid.add_sheet(&lengths, &filled, &formulas);
    let notes = [
        (rows.passed() > MAX_ROWS, TableNote::RowLimit),
        (has_long_row, TableNote::ColumnLimit),
        (has_unclosed_quote, TableNote::UnclosedQuote),
        (is_ambiguous, TableNote::AmbiguousDelimiter),
        (has_nul_bytes, TableNote::NulBytes),
    ];
    grid.0.notes.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
    grid.finish()
}

fn dialect(delimiter: u8) -> Dialect {
    match delimiter {
        b'\t' => Dialect::Tab,
        b';' => Dialect::Semicolon,
        b'|' => Dialect::Pipe,
        _ => Dialect::Comma,
    }
}
