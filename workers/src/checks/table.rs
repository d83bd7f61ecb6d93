//! Fills one source's table, and remembers where each row came from.

use guichet_protocol::checks::{Column, MAX_SOURCE_ROWS, Place};
use rusqlite::Statement;
use rusqlite::types::ValueRef;

use super::Problem;
use super::values::{self, Cell, Value};

pub struct Table<'a> {
    pub columns: &'a [Column],
    insert: Statement<'a>,
    places: Places,
}

#[derive(Default)]
pub struct Places {
    /// Each file or sheet, and how many rows came before it.
    parts: Vec<(usize, Place)>,
    /// Each row's number in its part, or 0 where rows have none.
    numbers: Vec<u32>,
    /// Whether every text is ASCII, with no NUL.
    pub is_ascii: bool,
}

impl Places {
    pub fn row_count(&self) -> usize {
        self.numbers.len()
    }

    /// SQLite numbers a table's rows from 1, in the order in which they were added.
    pub fn of(&self, rowid: i64) -> Option<Place> {
        let index = usize::try_from(rowid).ok()?.checked_sub(1)?;
        let (_, part) =
            self.parts[..self.parts.partition_point(|(first, _)| *first <= index)].last()?;
        Some(Place { row: Some(*self.numbers.get(index)?).filter(|row| *row > 0), ..part.clone() })
    }
}

impl<'a> Table<'a> {
    pub fn new(columns: &'a [Column], insert: Statement<'a>) -> Self {
        Self { columns, insert, places: Places { is_ascii: true, ..Places::default() } }
    }

    pub fn finish(self) -> Places {
        self.places
    }

    /// The rows that follow come from this file, or from this sheet of it.
    pub fn begin(&mut self, file: &str, sheet: Option<&str>) {
        let place = Place { file: file.into(), sheet: sheet.map(Into::into), row: None };
        self.places.parts.push((self.places.row_count(), place));
    }

    /// Puts the place in front of a problem. `row` is 0 for one with the whole file or sheet.
    pub fn at(&self, row: u32, problem: &str) -> Problem {
        let part = self.places.parts.last().map(|(_, part)| part.clone()).unwrap_or_default();
        format!("{}: {problem}", Place { row: (row > 0).then_some(row), ..part })
    }

    /// `cells` has one for each column.
    pub fn push<'c>(
        &mut self,
        row: u32,
        cells: impl IntoIterator<Item = Cell<'c>>,
    ) -> Result<(), Problem> {
        if self.places.row_count() == MAX_SOURCE_ROWS {
            return Err(self.at(row, "a source may have 5,000,000 rows, and this one has more"));
        }
        for ((position, column), cell) in (1_usize..).zip(self.columns).zip(cells) {
            let value = values::convert(&cell, column)
                .map_err(|problem| self.at(row, &format!("`{}` {problem}", column.name)))?;
            if let Value::Text(text) = &value {
                self.places.is_ascii &=
                    text.bytes().fold(true, |all, byte| all & (1..128).contains(&byte));
            }
            let value = match &value {
                Value::Null => ValueRef::Null,
                Value::Text(text) => ValueRef::Text(text.as_bytes()),
                Value::Integer(number) => ValueRef::Integer(*number),
                Value::Real(number) => ValueRef::Real(*number),
            };
            self.insert
                .raw_bind_parameter(position, value)
                .map_err(|error| self.at(row, &error.to_string()))?;
        }
        self.insert.raw_execute().map_err(|error| self.at(row, &error.to_string()))?;
        self.places.numbers.push(row);
        Ok(())
    }

    /// As [`Table::push`], for a format with fixed columns. The operator may have closed some.
    pub fn push_named(&mut self, row: u32, cells: &[(&str, Cell)]) -> Result<(), Problem> {
        let cell = |column: &Column| {
            cells
                .iter()
                .find(|(name, _)| *name == column.name)
                .map_or(Cell::Empty, |(_, cell)| cell.clone())
        };
        self.push(row, self.columns.iter().map(cell))
    }
}
