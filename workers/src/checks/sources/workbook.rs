//! XLSX and ODS sources.

use std::ops::ControlFlow::{self, Break, Continue};

use calamine::{Data, ExcelDateTime};
use guichet_protocol::checks::Source;
use jiff::civil::Date;

use super::header::{Header, MAX_ROWS_ABOVE, Search};
use super::{EXPANSION, explain};
use crate::checks::Problem;
use crate::checks::table::Table;
use crate::checks::text::{self, quoted};
use crate::checks::values::Cell;
use crate::readers::workbook::{self, Workbook};

/// Excel's own limit.
const MAX_COLUMNS: u32 = 16_384;

pub fn open(bytes: &[u8]) -> Result<Workbook<'_>, &'static str> {
    Workbook::open(bytes, EXPANSION, usize::MAX).map_err(explain)
}

pub fn load(file: &str, bytes: &[u8], source: &Source, table: &mut Table) -> Result<(), Problem> {
    let mut book = open(bytes).map_err(|problem| table.at(0, problem))?;
    let (sheet, header) = find_sheet(&mut book, source).map_err(|problem| table.at(0, &problem))?;
    table.begin(file, Some(&book.sheet_names()[sheet]));
    // A merged cell's value is in its first row alone. In any other column, that is an error anyway.
    if source.columns.iter().any(|column| column.optional) {
        let merged = book.merged_rows(sheet).map_err(|error| table.at(0, explain(error)))?;
        if let Some(row) = merged.into_iter().find(|row| *row > header.row) {
            return Err(table
                .at(row, "a cell is merged with those below it; unmerge it, and fill each row"));
        }
    }
    let mut push = |number: u32, cells: &[Cell]| {
        let cell_at = |position: usize| cells.get(position).cloned().unwrap_or(Cell::Empty);
        if number < header.row {
            return header
                .refuse_row_above(table.columns, cell_at)
                .map_err(|it| table.at(number, it));
        } else if number == header.row || cells.iter().all(Cell::is_blank) {
            return Ok(());
        }
        header.refuse_repeat(cell_at).map_err(|problem| table.at(number, problem))?;
        table.push(number, header.positions().map(cell_at))
    };
    let stopped =
        rows(&mut book, sheet, |number, cells| push(number, cells).map_or_else(Break, Continue));
    stopped.map_err(|problem| table.at(0, &problem))?.map_or(Ok(()), Err)
}

/// The position of the named sheet, or else of the only one that has the columns.
fn find_sheet(book: &mut Workbook, source: &Source) -> Result<(usize, Header), Problem> {
    let all = book.sheet_names();
    let listed =
        |names: Vec<&String>| Vec::from_iter(names.into_iter().map(|it| quoted(it))).join(", ");
    let is_meant = |name: &&String| {
        source.sheet.as_ref().is_none_or(|it| text::same(it, text::trim(name)) || it == *name)
    };
    if !all.iter().any(|name| is_meant(&name)) {
        return Err(format!(
            "no sheet has the name in `sheet`; it has {}",
            listed(all.iter().collect())
        ));
    }
    let (mut search, mut found) = (Search::new(&source.columns), Vec::new());
    for (sheet, _) in all.iter().enumerate().filter(|(_, name)| is_meant(name)) {
        let header = rows(book, sheet, |number, cells| match search.try_row(number, cells) {
            Ok(None) if number < MAX_ROWS_ABOVE => Continue(()),
            found => Break(found),
        })?;
        found.extend(header.transpose()?.flatten().map(|header| (sheet, header)));
    }
    if found.len() > 1 {
        let names = listed(found.iter().map(|(sheet, _)| &all[*sheet]).collect());
        return Err(format!("several sheets have the columns ({names}); choose one with `sheet`"));
    }
    found.pop().ok_or_else(|| search.why_none())
}

/// Visits each row that has a cell, until `visit` breaks. Returns what it broke with.
pub fn rows<T>(
    book: &mut Workbook,
    sheet: usize,
    mut visit: impl FnMut(u32, &[Cell<'static>]) -> ControlFlow<T>,
) -> Result<Option<T>, Problem> {
    let (mut number, mut cells, mut stopped, mut is_disordered) = (0, Vec::new(), None, false);
    let visited = book.visit(sheet, |found| {
        if found.row > number && !cells.is_empty() {
            stopped = visit(number, &cells).break_value();
            cells.clear();
        }
        let position = found.column as usize - 1;
        is_disordered = found.row < number || position < cells.len() || found.column > MAX_COLUMNS;
        if stopped.is_some() || is_disordered {
            return Break(());
        }
        number = found.row;
        cells.resize(position, Cell::Empty);
        cells.push(cell(found));
        Continue(())
    });
    visited.map_err(explain)?;
    if is_disordered {
        return Err("its cells are out of order; open it in a spreadsheet and save it again".into());
    }
    Ok(stopped.or_else(|| (!cells.is_empty()).then(|| visit(number, &cells).break_value())?))
}

fn cell(found: workbook::Cell) -> Cell<'static> {
    match found.value {
        Data::Empty if found.is_formula => Cell::Fault("a formula without its result".into()),
        Data::Empty => Cell::Empty,
        Data::Int(number) => Cell::Integer(number),
        Data::Float(number) => Cell::Real(number),
        Data::Bool(truth) => Cell::Boolean(truth),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            Cell::Text(text.into())
        }
        Data::DateTime(moment) => date(moment).map_or(Cell::Real(moment.as_f64()), Cell::Date),
        Data::Error(error) => Cell::Fault(error.to_string()),
    }
}

/// `None` for a duration, a time of day alone, or a day that never was.
fn date(moment: ExcelDateTime) -> Option<Date> {
    // Up to the year 9999.
    (moment.is_datetime() && (1.0..2_958_466.0).contains(&moment.as_f64())).then_some(())?;
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}
