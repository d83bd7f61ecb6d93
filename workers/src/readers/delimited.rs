//! CSV and its relatives. The csv crate splits the cells. This adds what it passes over in
//! silence: blank lines, and quotes that are out of place.

use std::collections::BTreeMap;

use csv::StringRecord;

/// Where two fit equally, the earlier wins, as the rarer inside a value.
pub const DELIMITERS: [u8; 4] = *b"\t;,|";
const SAMPLE_ROWS: usize = 200;

pub struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// Where the last row ended.
    offset: usize,
    number: u32,
}

pub struct Row<'a> {
    /// From 1, with blank lines counted, as a spreadsheet does it.
    pub number: u32,
    pub cells: &'a StringRecord,
    /// With its quotes, and the first byte of its line ending.
    pub written: &'a str,
    /// Nothing follows `written`.
    pub ends_the_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Sound,
    /// A cell that is not quoted holds a quote, as in `5" disk`.
    Inside,
    /// A quoted cell goes on after its closing quote.
    Broken,
    Unclosed,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        // The csv crate would skip a second byte-order mark, and so shift every offset.
        let text = text.trim_start_matches('\u{FEFF}');
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes());
        Self { text, reader, record: StringRecord::new(), offset: 0, number: 0 }
    }

    /// The next row that is not a blank line.
    pub fn next(&mut self) -> Option<Row<'_>> {
        // Text that is UTF-8 already, in rows of any length, can give no error.
        let has_row = self.reader.read_record(&mut self.record).ok()?;
        let end = usize::try_from(self.reader.position().byte()).ok()?;
        let written = self.text[self.offset..end].trim_start_matches(['\r', '\n']);
        let bytes = self.text.as_bytes();
        let ends_blank_line = |at: &usize| !(bytes[*at] == b'\n' && bytes[..*at].ends_with(b"\r"));
        let blank_lines = (self.offset..end - written.len()).filter(ends_blank_line).count();
        self.number += crate::count(blank_lines) + u32::from(has_row);
        self.offset = end;
        let ends_the_text = end == self.text.len();
        has_row.then_some(Row { number: self.number, cells: &self.record, written, ends_the_text })
    }

    /// How many rows have been passed, blank lines included.
    pub fn passed(&self) -> u32 {
        self.number
    }
}

impl Row<'_> {
    /// Found by writing each quoted cell again, and comparing that with the file.
    pub fn quoting(&self) -> Quoting {
        let (mut rest, mut quoting) = (self.written, Quoting::Sound);
        for cell in self.cells.iter().take_while(|_| self.written.contains('"')) {
            let mut length = cell.len();
            if let Some(inside) = rest.strip_prefix('"') {
                let escaped = cell.replace('"', "\"\"");
                match inside.strip_prefix(&escaped) {
                    Some("") => return Quoting::Unclosed,
                    Some(after) if after.starts_with('"') => length = escaped.len() + 2,
                    _ => return Quoting::Broken,
                }
            } else if cell.contains('"') {
                quoting = Quoting::Inside;
            }
            rest = rest.get(length + 1..).unwrap_or_default();
        }
        quoting
    }

    /// Whether a quote may have swallowed the rows that follow it.
    pub fn may_hide_rows(&self) -> bool {
        let line = self.written.trim_end_matches(['\r', '\n']).as_bytes();
        let spans_lines = memchr::memchr2(b'\r', b'\n', line).is_some();
        let is_last = line.len() == self.written.len();
        (spans_lines && self.quoting() == Quoting::Broken)
            || ((spans_lines || is_last || self.ends_in_a_line_break())
                && self.quoting() == Quoting::Unclosed)
    }

    fn ends_in_a_line_break(&self) -> bool {
        self.cells.as_slice().ends_with(['\r', '\n'])
    }
}

/// Excel's first line `sep=;`, which is no row. Returns what follows it, and its delimiter.
pub fn declared_delimiter(text: &str) -> Option<(&str, u8)> {
    let (line, rest) = text.split_at(text.find(['\r', '\n'])?);
    let unquoted = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
    let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter] = *unquoted.as_bytes() else {
        return None;
    };
    Some((rest.strip_prefix("\r\n").unwrap_or(&rest[1..]), delimiter))
}

/// For a file whose columns are not known: the delimiter that cuts the most rows, and the most
/// evenly, and whether another does as well.
pub fn guess_delimiter(text: &str, candidates: &[u8], default: u8) -> (u8, bool) {
    let fit = |candidate: u8| {
        let (mut rows, mut sample, mut is_well_quoted) =
            (Rows::new(text, candidate), Vec::new(), true);
        while let Some(row) = rows.next().filter(|row| row.number as usize <= SAMPLE_ROWS) {
            sample.push(row.cells.len());
            is_well_quoted &= matches!(row.quoting(), Quoting::Sound | Quoting::Unclosed);
        }
        let titles = sample.iter().take_while(|length| **length == 1).count();
        let mut by_length = BTreeMap::<usize, usize>::new();
        sample[titles..].iter().for_each(|length| *by_length.entry(*length).or_default() += 1);
        let uncut = by_length.remove(&1).unwrap_or(0);
        let cut: usize = by_length.values().sum();
        // A semicolon in one sentence does not make a column.
        let is_plausible = candidate == default || (cut >= uncut && (cut > 1 || titles == 0));
        let agreeing = by_length.into_values().max().filter(|_| is_plausible)?;
        Some((cut, agreeing, is_well_quoted))
    };
    let fits: Vec<_> =
        candidates.iter().filter_map(|candidate| Some((fit(*candidate)?, *candidate))).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max();
    let mut winners = fits.iter().filter(|(fit, _)| Some(*fit) == best);
    (winners.next().map_or(default, |(_, candidate)| *candidate), winners.next().is_some())
}
