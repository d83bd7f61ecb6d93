//! Finds the header: the first row that holds every declared column.

use guichet_protocol::checks::{Column, Kind};

use crate::checks::Problem;
use crate::checks::text::{header_key, quoted};
use crate::checks::values::{self, Cell};

/// How far down the header may lie.
pub const MAX_ROWS_ABOVE: u32 = 1000;

pub struct Header {
    pub row: u32,
    /// Up to its last cell that is not blank.
    pub width: usize,
    /// For each declared column, its position in a row, and its header as written.
    columns: Vec<(usize, String)>,
}

pub struct Search<'a> {
    columns: &'a [Column],
    keys: Vec<String>,
    /// The row that has the most of the columns: how many, and what to tell the operator.
    nearest: Option<(usize, String)>,
}

impl<'a> Search<'a> {
    pub fn new(columns: &'a [Column]) -> Self {
        Self {
            columns,
            keys: columns.iter().map(|it| header_key(&it.from)).collect(),
            nearest: None,
        }
    }

    pub fn try_row(&mut self, row: u32, cells: &[Cell]) -> Result<Option<Header>, Problem> {
        let texts: Vec<_> = cells.iter().map(Cell::text).collect();
        let keys: Vec<_> = texts.iter().map(|text| header_key(text)).collect();
        let lacking = self.columns.iter().zip(&self.keys).filter(|(_, key)| !keys.contains(key));
        let lacking: Vec<_> = lacking.map(|(column, _)| quoted(&column.from)).collect();
        if !lacking.is_empty() {
            let found = self.columns.len() - lacking.len();
            if self.nearest.as_ref().is_none_or(|(most, _)| found > *most) {
                let held =
                    Vec::from_iter(texts.iter().take(30).map(|text| quoted(text))).join(", ");
                self.nearest = Some((
                    found,
                    format!("row {row} lacks {}, and has {held}", lacking.join(", ")),
                ));
            }
            return Ok(None);
        }
        let locate = |(column, key): (&Column, &String)| {
            let alike = Vec::from_iter((0..keys.len()).filter(|at| keys[*at] == *key));
            let exact =
                Vec::from_iter(alike.iter().copied().filter(|at| texts[*at] == column.from));
            match (&alike[..], &exact[..]) {
                ([at], _) | (_, [at]) => Ok((*at, texts[*at].to_string())),
                _ => Err(format!(
                    "row {row} has {} more than once; rename one, or spell it exactly in `from`",
                    quoted(&column.from)
                )),
            }
        };
        let columns = self.columns.iter().zip(&self.keys).map(locate).collect::<Result<_, _>>()?;
        let width = texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1);
        Ok(Some(Header { row, width, columns }))
    }

    pub fn why_none(self) -> Problem {
        match self.nearest {
            None => "it is empty, and has no header".into(),
            Some((_, nearest)) => {
                format!("no row holds every declared column (give a header in `from`): {nearest}")
            }
        }
    }
}

impl Header {
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|(position, _)| *position)
    }

    /// Sorting a table can put rows above its header, where they would pass for a title.
    pub fn refuse_row_above<'a>(
        &self,
        columns: &[Column],
        cell_at: impl Fn(usize) -> Cell<'a>,
    ) -> Result<(), &'static str> {
        let fits = |(column, position)| values::convert(&cell_at(position), column).is_ok();
        // "Exported, 2026-01-05" is a title, though it fits a name and a date.
        let is_telling = |(column, position): (&Column, usize)| {
            let is_narrow = column.kind == Kind::Boolean || column.values.is_some();
            (is_narrow || (column.kind != Kind::Text && columns.len() > 2))
                && !cell_at(position).is_blank()
        };
        let cells = || columns.iter().zip(self.positions());
        if cells().all(fits) && cells().any(is_telling) {
            return Err("it looks like a row of data, and lies above the header; move it below");
        }
        Ok(())
    }

    /// Where files were joined, the second header would otherwise pass for a row.
    pub fn refuse_repeat<'a>(
        &self,
        cell_at: impl Fn(usize) -> Cell<'a>,
    ) -> Result<(), &'static str> {
        if self.columns.iter().all(|(position, written)| cell_at(*position).text() == *written) {
            return Err(
                "it repeats the header; remove it, or keep the parts apart and join them with a glob",
            );
        }
        Ok(())
    }
}
