//! Judges the likely type of each column from its values.

use std::collections::{BTreeMap, BTreeSet};

use guichet_protocol::checks::{Column, Kind};
use guichet_text::words::{identifier_words, words};
use indexmap::IndexMap;
use serde_json::Value;

use super::{SAMPLE_ROWS, same_header, string};
use crate::checks::values::{self, Cell, dates};
use crate::checks::{Problem, sources, text};
use crate::secrets;

const MAX_COLUMNS: usize = 100;
/// The header is looked for among so many rows.
const HEADER_ROWS: usize = 30;
/// A closed list has at most so many values, each of which comes this often on average.
const MAX_LISTED: usize = 6;
const LEAST_REPEATS: usize = 4;
/// What files say in place of a date, a number or a boolean.
const NO_VALUE: [&str; 10] = [
    "n/a",
    "never",
    "none",
    "null",
    "unknown",
    "-",
    "not_supported",
    "no_information",
    "jamais",
    "nie",
];
const DATE_FORMATS: [&str; 5] = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"];
/// A column with one of these words in its header is never listed, however few its values.
const PRIVATE_WORDS: &str = "name user username login owner manager assignee author by email mail \
    password secret token key pin salary nom responsable";
/// With those, words that make a row of plain text a header.
const USUAL_WORDS: &str = "id role status state type team group department title description date \
    account system asset host control severity category question answer statut rolle rol nombre";
/// The keywords that are likely as headers, and that SQL takes as names only in quotes.
const KEYWORDS: &str = "add all and as case check commit default delete each else exists from group \
    in index is join limit not null on or order primary references rowid select set table then to \
    transaction unique update using values when where";

pub struct Sample<'a> {
    pub headers: Vec<String>,
    rows: Vec<Vec<Cell<'a>>>,
}

impl<'a> Sample<'a> {
    /// The header is the first of the fullest rows near the top, if it does not look like data.
    pub fn of_grid(mut rows: Vec<Vec<Cell<'a>>>) -> Result<Self, Problem> {
        let filled = |row: &Vec<Cell>| row.iter().filter(|cell| !cell.is_blank()).count();
        rows.retain(|row| filled(row) > 0);
        let most = rows.iter().take(HEADER_ROWS).map(filled).max().ok_or("it is empty")?;
        let above = rows.iter().take_while(|row| filled(row) < most - most / 4).count();
        let mut rows = rows.split_off(above);
        let headers: Vec<String> = rows.remove(0).iter().map(|cell| cell.text().into()).collect();
        let recurs = |(at, header): (usize, &String)| {
            !header.is_empty()
                && rows.iter().any(|row| row.get(at).is_some_and(|cell| cell.text() == *header))
        };
        let is_data = |header: &String| {
            looks_like_data(header)
                || ["yes", "true", "false"].iter().any(|it| text::same(it, header))
        };
        let is_usual = |header: &String| {
            let usual = || USUAL_WORDS.split(' ').chain(PRIVATE_WORDS.split(' '));
            identifier_words(header).iter().any(|word| usual().any(|it| it == word))
        };
        // In a table of plain words alone, the first row may be a person's.
        let differs = headers.iter().any(is_usual)
            || rows
                .iter()
                .take(HEADER_ROWS)
                .flatten()
                .any(|cell| is_data(&cell.text().into_owned()));
        if !differs || headers.iter().any(is_data) || headers.iter().enumerate().any(recurs) {
            return Err("no row looks like a header; add one, or declare the source by hand".into());
        }
        Ok(Self { headers, rows })
    }

    pub fn of_rows(headers: &[String], rows: &'a [Vec<String>]) -> Self {
        let cells = |row: &'a Vec<String>| row.iter().map(|cell| cell.as_str().into()).collect();
        Self { headers: headers.into(), rows: rows.iter().map(cells).collect() }
    }

    /// The members of the objects, and those of the objects directly in them.
    pub fn of_objects(objects: &'a [Value]) -> Self {
        let objects = &objects[..objects.len().min(SAMPLE_ROWS)];
        let mut columns = IndexMap::<String, BTreeMap<usize, Cell>>::new();
        for (row, object) in objects.iter().enumerate() {
            for (name, value) in object.as_object().into_iter().flatten() {
                let found = match value {
                    Value::Object(inner) if is_plain_member(name) => Vec::from_iter(
                        inner
                            .iter()
                            .filter(|(it, _)| is_plain_member(it))
                            .map(|(it, value)| (format!("$.{name}.{it}"), value)),
                    ),
                    _ => vec![(name.clone(), value)],
                };
                for (header, value) in
                    found.into_iter().filter(|(header, _)| !looks_like_data(header))
                {
                    columns.entry(header).or_default().insert(row, sources::json_cell(value));
                }
            }
        }
        // A member that few rows have may be named after data.
        columns.retain(|_, cells| {
            cells.len() * 5 >= objects.len() && (cells.len() > 1 || objects.len() == 1)
        });
        let row = |row| {
            columns.values().map(|cells| cells.get(&row).cloned().unwrap_or(Cell::Empty)).collect()
        };
        Self { rows: (0..objects.len()).map(row).collect(), headers: columns.into_keys().collect() }
    }

    /// The lines of the source's `columns` table.
    pub fn declarations(&self) -> String {
        let (mut names, mut lines) = (BTreeSet::new(), String::new());
        let is_usable = |header: &String| {
            !header.is_empty() && self.headers.iter().filter(|it| *it == header).count() == 1
        };
        for (at, header) in
            self.headers.iter().enumerate().filter(|(_, it)| is_usable(it)).take(MAX_COLUMNS)
        {
            let cells =
                Vec::from_iter(self.rows.iter().map(|row| row.get(at).unwrap_or(&Cell::Empty)));
            let name = identifier(header, "column", &mut names);
            let (column, remark) = judge(header, &cells);
            let is_found_by_name = !header.starts_with('$')
                && same_header(&name, header)
                && self.headers.iter().filter(|other| same_header(other, header)).count() == 1;
            let from = (!is_found_by_name).then_some(header.as_str());
            lines += &format!("{name} = {}{remark}\n", declaration(&column, from));
        }
        lines
    }
}

fn looks_like_data(header: &str) -> bool {
    header.contains('@') && !header.starts_with('@')
        || header.len() > 100
        || header.parse::<f64>().is_ok()
        || dates::parse(header).is_some()
        || dates::needs_format(header)
        || secrets::find(header).next().is_some()
}

pub fn is_plain_member(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A name for SQL that is not yet `taken`.
pub fn identifier(text: &str, fallback: &str, taken: &mut BTreeSet<String>) -> String {
    let mut name = words(text).join("_");
    name.retain(|c| c.is_ascii());
    name.truncate(32);
    name = name.trim_matches('_').into();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.starts_with("sqlite") {
        name = format!("{fallback}_{name}").trim_end_matches('_').into();
    } else if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        name.push('_');
    }
    let mut candidates =
        [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

/// The narrowest declaration that every cell fits, and a comment for the reader.
fn judge(header: &str, cells: &[&Cell]) -> (Column, &'static str) {
    let is_present = |word: &&str| cells.iter().any(|cell| text::same(&cell.text(), word));
    let missing = Vec::from_iter(NO_VALUE.into_iter().filter(is_present).map(String::from));
    let has_blanks = cells.iter().any(|cell| cell.is_blank());
    let typed = |kind| Column {
        optional: has_blanks || !missing.is_empty(),
        missing: missing.clone(),
        ..Column::new("", kind)
    };
    let fits = |column: &Column| {
        let mut values = cells.iter().map(|cell| values::convert(cell, column));
        values.clone().all(|value| value.is_ok())
            && values.any(|value| value != Ok(values::Value::Null))
    };
    // `007` is a code, and not the number 7.
    let is_code = cells
        .iter()
        .any(|cell| matches!(cell.text().as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]));
    let kinds = [Kind::Boolean, Kind::Number, Kind::Date]
        .into_iter()
        .filter(|kind| *kind != Kind::Number || !is_code);
    if let Some(column) = kinds.map(typed).find(fits) {
        return (column, "");
    }
    let formats =
        DATE_FORMATS.map(|format| Column { format: Some(format.into()), ..typed(Kind::Date) });
    let marks = ['.', ','].map(|mark| Column { decimal: Some(mark), ..typed(Kind::Number) });
    let mut fitting = Vec::from_iter(
        formats.into_iter().chain(marks.into_iter().filter(|_| !is_code)).filter(fits),
    );
    let plain = Column { optional: has_blanks, ..Column::new("", Kind::Text) };
    match (fitting.pop(), fitting.is_empty()) {
        (Some(only), true) => (only, ""),
        (Some(Column { kind: Kind::Date, .. }), false) => (
            plain,
            "  # Review: a date, but is the day first? Set type = \"date\", and format = \"%d/%m/%Y\" or \"%m/%d/%Y\".",
        ),
        (Some(_), false) => (
            plain,
            "  # Review: a number, but which mark is decimal? Set type = \"number\", and decimal = \".\" or \",\".",
        ),
        (None, _) => match closed_list(header, cells) {
            None => (plain, ""),
            values => (
                Column { values, ..plain },
                "  # Review: these values come from the file. With `ask`, the agent sees them.",
            ),
        },
    }
}

fn closed_list(header: &str, cells: &[&Cell]) -> Option<Vec<String>> {
    let is_private =
        identifier_words(header).iter().any(|word| PRIVATE_WORDS.split(' ').any(|it| it == word));
    let is_label = |value: &str| {
        value.len() <= 24
            && value.chars().all(|c| c.is_alphabetic() || " _-".contains(c))
            && !looks_like_data(value)
    };
    let (mut values, mut count) = (BTreeMap::new(), 0);
    for value in cells.iter().map(|cell| cell.text()).filter(|value| !value.is_empty()) {
        (is_label(&value) && !is_private).then_some(())?;
        values.entry(text::folded(&value)).or_insert(value.into_owned());
        (values.len() <= MAX_LISTED).then_some(())?;
        count += 1;
    }
    (values.len() > 1 && count >= values.len() * LEAST_REPEATS)
        .then(|| values.into_values().collect())
}

fn declaration(column: &Column, from: Option<&str>) -> String {
    let list = |words: &Vec<String>| {
        format!("[{}]", Vec::from_iter(words.iter().map(|it| string(it))).join(", "))
    };
    let keys = [
        ("from", from.map(string)),
        ("type", Some(string(column.kind.code()))),
        ("format", column.format.as_deref().map(string)),
        ("decimal", column.decimal.map(|mark| string(&mark.to_string()))),
        ("optional", column.optional.then(|| "true".into())),
        ("missing", Some(&column.missing).filter(|words| !words.is_empty()).map(list)),
        ("values", column.values.as_ref().map(list)),
    ];
    let keys = Vec::from_iter(
        keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))),
    );
    if keys.len() == 1 { string(column.kind.code()) } else { format!("{{ {} }}", keys.join(", ")) }
}
