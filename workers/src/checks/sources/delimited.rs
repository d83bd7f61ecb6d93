//! CSV sources. The header settles the delimiter.

use super::header::{Header, MAX_ROWS_ABOVE, Search};
use crate::checks::Problem;
use crate::checks::table::Table;
use crate::checks::values::Cell;
use crate::readers::delimited::{DELIMITERS, Rows, declared_delimiter};

/// Once one delimiter has found a header, another is tried only this much further.
const ROWS_PAST_A_HEADER: u32 = 10;

pub fn load(text: &str, table: &mut Table) -> Result<(), Problem> {
    // DOS programs end a file with Control-Z.
    let text = text.trim_end_matches('\u{1A}');
    let (text, delimiters) = match declared_delimiter(text) {
        Some((rest, declared)) => (rest, vec![declared]),
        None => (text, DELIMITERS.into()),
    };
    let (delimiter, header) =
        find_header(text, delimiters, table).map_err(|it| table.at(0, &it))?;
    let mut rows = Rows::new(text, delimiter);
    let mut usual_length = None;
    while let Some(row) = rows.next() {
        let cell_at = |position| cell(row.cells.get(position).unwrap_or_default());
        let (number, length) = (row.number, row.cells.len());
        let refuse = |table: &Table, problem: &str| Err(table.at(number, problem));
        if row.may_hide_rows() {
            return refuse(
                table,
                "a quote is not closed, and would hide the rows after it; correct the file",
            );
        } else if number < header.row {
            header
                .refuse_row_above(table.columns, cell_at)
                .or_else(|problem| refuse(table, problem))?;
            continue;
        } else if number == header.row || (0..length).all(|at| cell_at(at).is_blank()) {
            continue;
        } else if length < header.width {
            let width = header.width;
            return refuse(
                table,
                &format!("it is cut short: the header has {width} cells, and it has {length}"),
            );
        }
        // Some programs end every row with a delimiter. In one row alone, it has shifted the cells.
        let has_surplus = (header.width..length).any(|at| !cell_at(at).is_blank());
        if has_surplus || length != *usual_length.get_or_insert(length) {
            return refuse(
                table,
                "it has more cells than the header or another row; a value that holds the delimiter needs quotes",
            );
        }
        header.refuse_repeat(cell_at).or_else(|problem| refuse(table, problem))?;
        table.push(number, header.positions().map(cell_at))?;
    }
    Ok(())
}

/// Of the delimiters that give a header, the one that gives the widest. A title can pass for the
/// header of a single column, under the wrong delimiter.
fn find_header(
    text: &str,
    mut delimiters: Vec<u8>,
    table: &Table,
) -> Result<(u8, Header), Problem> {
    // The likeliest first, which spares the others their long search.
    let start = &text.as_bytes()[..text.len().min(4096)];
    delimiters.sort_by_key(|it| std::cmp::Reverse(memchr::memchr_iter(*it, start).count()));
    let (mut search, mut best) = (Search::new(table.columns), None::<(u8, Header)>);
    for delimiter in delimiters {
        let last =
            best.as_ref().map_or(MAX_ROWS_ABOVE, |(_, header)| header.row + ROWS_PAST_A_HEADER);
        let mut rows = Rows::new(text, delimiter);
        while let Some(row) = rows.next().filter(|row| row.number <= last) {
            if let Some(header) =
                search.try_row(row.number, &Vec::from_iter(row.cells.iter().map(cell)))?
            {
                if best.as_ref().is_none_or(|(_, best)| header.width > best.width) {
                    best = Some((delimiter, header));
                }
                break;
            }
        }
    }
    best.ok_or_else(|| search.why_none())
}

/// Takes off the quotes that the csv crate leaves: those after a space, as in `a, "b"`, and those
/// of `="007"`, which keeps Excel from making a number.
pub fn cell(text: &str) -> Cell<'_> {
    let after_prefix = text.strip_prefix([' ', '=']).map(str::trim_ascii);
    let inside = after_prefix.and_then(|rest| rest.strip_prefix('"')?.strip_suffix('"'));
    match inside {
        Some(inside) => Cell::Text(inside.replace("\"\"", "\"").into()),
        None => text.into(),
    }
}
