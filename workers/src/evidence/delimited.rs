//! CSV and its relatives.
//!
//! The csv crate skips blank lines, which here are rows, and does not tell of a
//! quote that is never closed.

use std::collections::{BTreeMap, HashSet};

use guichet_protocol::evidence::{Dialect, FormatError, TableFacts, TableFormat, TableNote};

use super::grid::{Filled, Grid, MAX_COLUMNS, MAX_ROWS, looks_like_formula};
use super::text::Text;

/// Where two fit equally, the earlier wins, as the rarer inside a value.
const DELIMITERS: [(u8, Dialect); 4] = [
    (b'\t', Dialect::Tab),
    (b';', Dialect::Semicolon),
    (b',', Dialect::Comma),
    (b'|', Dialect::Pipe),
];
const SAMPLE_ROWS: usize = 200;

pub fn facts(bytes: &[u8], format: Option<TableFormat>) -> Result<TableFacts, FormatError> {
    let Text { content, encoding, has_nul_bytes } = Text::read(bytes)?;
    let text = content.as_bytes();
    if text.starts_with(b"%PDF-") {
        return Err(FormatError::NotDeclaredType);
    }
    let (text, (delimiter, dialect), is_ambiguous) = match declared_delimiter(text) {
        Some((rest, declared)) => (rest, declared, false),
        None => {
            let (guessed, is_ambiguous) = guess_delimiter(text, format);
            (text, guessed, is_ambiguous)
        }
    };

    let mut grid = Grid::new(dialect, encoding);
    let (mut lengths, mut filled, mut formulas) = (Vec::new(), Filled::default(), HashSet::new());
    let mut rows = Rows::new(text, delimiter);
    let mut has_long_row = false;
    for (number, row) in (1..=MAX_ROWS).zip(rows.by_ref()) {
        has_long_row |= row.length > MAX_COLUMNS;
        lengths.push(row.length.min(MAX_COLUMNS));
        for (column, value) in
            (1..).zip(row.values).filter(|(_, value)| !value.trim_ascii().is_empty())
        {
            filled.add(number, column);
            formulas.extend(looks_like_formula(value).then_some((number, column)));
        }
    }
    grid.add_sheet(&lengths, &filled, &formulas);
    let notes = [
        (!rows.rest.is_empty(), TableNote::RowLimit),
        (has_long_row, TableNote::ColumnLimit),
        (rows.has_unclosed_quote, TableNote::UnclosedQuote),
        (is_ambiguous, TableNote::AmbiguousDelimiter),
        (has_nul_bytes, TableNote::NulBytes),
    ];
    grid.0.notes.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
    grid.finish()
}

/// Excel's first line `sep=;`, which is no row.
fn declared_delimiter(text: &[u8]) -> Option<(&[u8], (u8, Dialect))> {
    let [declared, rest @ ..] = text.strip_prefix(b"sep=")? else { return None };
    let rest = [&b"\r\n"[..], b"\n", b"\r"].iter().find_map(|end| rest.strip_prefix(*end))?;
    Some((rest, DELIMITERS.into_iter().find(|(delimiter, _)| delimiter == declared)?))
}

/// The delimiter that cuts the most rows, and the most evenly, and whether another does as well.
fn guess_delimiter(text: &[u8], format: Option<TableFormat>) -> ((u8, Dialect), bool) {
    let default = DELIMITERS[if format == Some(TableFormat::Tsv) { 0 } else { 2 }];
    let is_allowed = |dialect| {
        format.is_none_or(|format| (format == TableFormat::Tsv) == (dialect == Dialect::Tab))
    };
    let fit = |candidate: (u8, Dialect)| {
        let mut rows = Rows::new(text, candidate.0);
        let sample: Vec<_> = rows
            .by_ref()
            .take(SAMPLE_ROWS)
            .filter(|row| !row.is_blank)
            .map(|row| row.length)
            .collect();
        let titles = sample.iter().take_while(|length| **length == 1).count();
        let mut by_length = BTreeMap::<u32, usize>::new();
        sample[titles..].iter().for_each(|length| *by_length.entry(*length).or_default() += 1);
        let uncut = by_length.remove(&1).unwrap_or(0);
        let cut: usize = by_length.values().sum();
        // A semicolon in one sentence does not make a column.
        let is_plausible = candidate == default || (cut >= uncut && (cut > 1 || titles == 0));
        let agreeing = by_length.into_values().max().filter(|_| is_plausible)?;
        Some((cut, agreeing, rows.stray_quotes == 0))
    };
    let candidates = DELIMITERS.into_iter().filter(|(_, dialect)| is_allowed(*dialect));
    let fits: Vec<_> =
        candidates.filter_map(|candidate| Some((fit(candidate)?, candidate))).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max();
    let mut winners = fits.iter().filter(|(fit, _)| Some(*fit) == best);
    (winners.next().map_or(default, |(_, candidate)| *candidate), winners.next().is_some())
}

struct Row<'a> {
    length: u32,
    is_blank: bool,
    /// Those of the columns that are kept.
    values: Vec<&'a [u8]>,
}

struct Rows<'a> {
    rest: &'a [u8],
    delimiter: u8,
    has_unclosed_quote: bool,
    /// Cells with a quote that quotes nothing, as the wrong delimiter leaves them.
    stray_quotes: usize,
}

impl<'a> Rows<'a> {
    fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self { rest: text, delimiter, has_unclosed_quote: false, stray_quotes: 0 }
    }

    /// The next cell's value, without its outer quotes. Only a quote that opens a
    /// cell quotes: one further in, as in `5" disk`, is a character like another.
    fn cell(&mut self) -> &'a [u8] {
        let quoted = self.rest.strip_prefix(b"\"").map(|inside| {
            let mut quotes = memchr::memchr_iter(b'"', inside).peekable();
            let mut close = quotes.next();
            while close.is_some_and(|at| quotes.next_if_eq(&(at + 1)).is_some()) {
                close = quotes.next();
            }
            self.has_unclosed_quote |= close.is_none();
            self.rest = close.map_or(&[], |at| &inside[at + 1..]);
            &inside[..close.unwrap_or(inside.len())]
        });
        let end =
            memchr::memchr3(self.delimiter, b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
        let (bare, rest) = self.rest.split_at(end);
        self.rest = rest;
        self.stray_quotes += usize::from(bare.contains(&b'"'));
        quoted.filter(|value| !value.is_empty()).unwrap_or(bare)
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        let is_blank = matches!(self.rest.first()?, b'\n' | b'\r');
        let mut row = Row { length: 0, is_blank, values: Vec::new() };
        loop {
            row.length += 1;
            let value = self.cell();
            row.values.extend((row.length <= MAX_COLUMNS).then_some(value));
            match self.rest.split_off_first() {
                Some(byte) if *byte == self.delimiter => {}
                Some(b'\r') if self.rest.starts_with(b"\n") => {
                    self.rest = &self.rest[1..];
                    return Some(row);
                }
                _ => return Some(row),
            }
        }
    }
}
