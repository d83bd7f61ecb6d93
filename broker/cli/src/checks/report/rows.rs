//! One check's failing rows, as CSV that a spreadsheet shows as it is.

use std::io;

use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use crate::checks::results::{Examined, text};
use crate::checks::since::Row;

/// Without it, Excel takes the file for the machine's own encoding.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

const PLACE_COLUMNS: [&str; 3] = ["source_file", "source_sheet", "source_row"];

pub fn file_name(id: &str) -> String {
    format!("{id}.csv")
}

/// Without their places, since a row that has only moved is the same row.
pub fn read(bytes: &[u8]) -> io::Result<Vec<Row>> {
    let mut file = csv::Reader::from_reader(bytes);
    let mut names = Vec::<String>::new();
    for name in file.headers()?.iter().skip(PLACE_COLUMNS.len()) {
        // A join can give two columns one name.
        names.push(if names.iter().any(|it| it == name) {
            format!("{name} {}", names.len() + 1)
        } else {
            name.into()
        });
    }
    let row = |record: csv::Result<csv::StringRecord>| {
        Ok(names
            .iter()
            .cloned()
            .zip(record?.iter().skip(PLACE_COLUMNS.len()).map(Into::into))
            .collect())
    };
    file.records().map(row).collect()
}

pub fn write(check: &Examined) -> io::Result<Vec<u8>> {
    let start = Vec::from(BYTE_ORDER_MARK);
    let mut file = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(start);
    let place_names = PLACE_COLUMNS.map(String::from);
    file.write_record(place_names.into_iter().chain(check.columns.iter().map(|it| as_text(it))))?;
    for row in &check.rows {
        let place = row.place.clone().unwrap_or_default();
        let place = [place.file.into(), place.sheet.into(), place.row.into()];
        file.write_record(place.iter().chain(&row.cells).map(|cell| match cell {
            Value::String(words) => as_text(words),
            other => text(other),
        }))?;
    }
    file.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet runs a cell that begins with one of these signs, unless an apostrophe comes first.
fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text.into() }
}
