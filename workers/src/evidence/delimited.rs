//! The counts of a CSV or TSV file, a few rows at a time. A blank line is a row of one cell.

use std::io::Read;

use guichet_protocol::evidence::{
    Dialect, FormatError, MAX_ROW_BYTES, Note, TableFacts, TableFormat,
};

use super::grid::{Grid, Tally, looks_like_formula};
use super::text::{self, Reading};
use crate::count;
use crate::readers::delimited::{DELIMITERS, Rows, declared_delimiter, guess_delimiter};

/// The delimiter is chosen on this much of the text.
const SAMPLE_BYTES: usize = 1 << 20;

pub fn facts(input: impl Read, format: Option<TableFormat>) -> Result<TableFacts, FormatError> {
    let mut counter = Counter { format, awaited_bytes: SAMPLE_BYTES, ..Counter::default() };
    let Reading { encoding, notes } = text::read(input, |piece, last| counter.take(piece, last))?;
    let mut grid = Grid::new(dialect(counter.delimiter), encoding);
    grid.add_sheet(&counter.tally);
    let mut facts = grid.finish();
    facts.notes.extend(notes);
    facts.notes.extend(counter.has_unclosed_quote.then_some(Note::UnclosedQuote));
    facts.notes.extend(counter.is_ambiguous.then_some(Note::AmbiguousDelimiter));
    if facts.cells == 0 { Err(FormatError::NoCells) } else { Ok(facts) }
}

#[derive(Default)]
struct Counter {
    format: Option<TableFormat>,
    delimiter: Option<u8>,
    is_ambiguous: bool,
    has_unclosed_quote: bool,
    /// Text that is not counted yet. It begins where a row does.
    pending: String,
    /// How long that must be before it is parsed, so that a long row is not parsed at every piece.
    awaited_bytes: usize,
    tally: Tally,
}

impl Counter {
    fn take(&mut self, piece: &str, is_last: bool) -> Result<(), FormatError> {
        self.pending += piece;
        if is_last || self.pending.len() >= self.awaited_bytes {
            let delimiter = match self.delimiter {
                Some(delimiter) => delimiter,
                None => self.choose_delimiter()?,
            };
            let unfinished = self.count_rows(delimiter, is_last)?;
            self.pending.drain(..self.pending.len() - unfinished);
            self.awaited_bytes = (2 * unfinished).min(MAX_ROW_BYTES + 1);
        }
        Ok(())
    }

    fn choose_delimiter(&mut self) -> Result<u8, FormatError> {
        let text = self.pending.as_str();
        if text.starts_with("%PDF-") {
            return Err(FormatError::NotDeclaredType);
        }
        let (rest, (delimiter, is_ambiguous)) = match (declared_delimiter(text), self.format) {
            (Some((rest, declared)), _) => (rest, (declared, false)),
            (None, None) => (text, guess_delimiter(text, &DELIMITERS, b',')),
            (None, Some(TableFormat::Tsv)) => (text, (b'\t', false)),
            (None, Some(TableFormat::Csv)) => (text, guess_delimiter(text, b";,|", b',')),
        };
        self.pending.drain(..text.len() - rest.len());
        (self.delimiter, self.is_ambiguous) = (Some(delimiter), is_ambiguous);
        Ok(delimiter)
    }

    /// Returns the length of the last row, if it may go on in the next piece.
    fn count_rows(&mut self, delimiter: u8, is_last: bool) -> Result<usize, FormatError> {
        let (mut rows, rows_before) = (Rows::new(&self.pending, delimiter), self.tally.rows());
        while let Some(row) = rows.next() {
            let number = rows_before + row.number;
            self.tally.add_rows(number - 1 - self.tally.rows(), 1);
            if row.written.len() > MAX_ROW_BYTES {
                return Err(FormatError::RowLimit);
            } else if row.ends_the_text && !is_last {
                return Ok(row.written.len());
            }
            self.has_unclosed_quote |= row.may_hide_rows();
            self.tally.add_rows(1, count(row.cells.len()));
            for (column, value) in (1..).zip(row.cells.as_byte_record()) {
                if !value.trim_ascii().is_empty() {
                    self.tally.add_value(number, column, looks_like_formula(value));
                }
            }
        }
        self.tally.add_rows(rows_before + rows.passed() - self.tally.rows(), 1);
        Ok(0)
    }
}

fn dialect(delimiter: Option<u8>) -> Dialect {
    match delimiter {
        Some(b',') | None => Dialect::Comma,
        Some(b'\t') => Dialect::Tab,
        Some(b';') => Dialect::Semicolon,
        Some(b'|') => Dialect::Pipe,
        Some(_) => Dialect::Declared,
    }
}
