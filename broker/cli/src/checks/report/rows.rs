//! One check's failing rows, as CSV that a spreadsheet shows as it is.

use std::io;

use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use crate::checks::results::{Examined, text};

/// Without it, Excel takes the file for the machine's own encoding.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub fn file_name(check: &Examined) -> String {
    format!("{}.csv", check.id)
}

pub fn write(check: &Examined) -> io::Result<Vec<u8>> {
    let start = Vec::from(BYTE_ORDER_MARK);
    let mut file = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(start);
    let place_names = ["source_file", "source_sheet", "source_row"].map(String::from);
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
