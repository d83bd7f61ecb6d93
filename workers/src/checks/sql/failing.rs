//! Counts the rows for which `must` is not true, and keeps the first of them, in one pass.

use guichet_protocol::checks::FailingRow;
use guichet_text::words::cut;
use rusqlite::functions::{Aggregate, Context};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::functions::{PURE, refusal};
use crate::checks::Problem;
use crate::checks::table::Places;
use crate::secrets;

/// Takes the value of `must`.
pub const FAILS: &str = "guichet_fails";
/// An aggregate. Takes how many rows to keep, the `rowid`, and then the row.
pub const KEEP: &str = "guichet_keep";
/// The declared type of a boolean column.
pub const BOOLEAN: &str = "BOOLEAN";

const MAX_CELL_CHARACTERS: usize = 1000;
/// With their places, the rows must fit one reply.
const MAX_KEPT_BYTES: usize = 16_000_000;
const MAX_LISTED_BYTES: usize = 30_000_000;

/// A column of `each`.
pub struct Selected {
    pub name: String,
    pub shown: String,
    pub is_boolean: bool,
}

impl Selected {
    pub fn quoted(&self) -> String {
        format!("\"{}\"", self.name.replace('"', "\"\""))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Kept {
    count: u64,
    rows: Vec<(Option<i64>, Vec<Value>)>,
    #[serde(skip)]
    bytes: usize,
}

struct Keep;

pub fn add(database: &Connection) -> Result<()> {
    database.create_aggregate_function(KEEP, -1, PURE, Keep)?;
    database.create_scalar_function(FAILS, 1, PURE, |call| match call.get_raw(0) {
        ValueRef::Null => Ok(true),
        ValueRef::Integer(number) => Ok(number == 0),
        ValueRef::Real(number) => Ok(number == 0.0),
        // SQLite would take 'yes' for false, and '2026-01-01' for true.
        ValueRef::Text(_) | ValueRef::Blob(_) => Err(refusal(
            "`must` gives text, and not true or false; compare it, or declare the column as a boolean",
        )),
    })
}

impl Aggregate<Kept, String> for Keep {
    fn init(&self, _: &mut Context) -> Result<Kept> {
        Ok(Kept::default())
    }

    fn step(&self, call: &mut Context, kept: &mut Kept) -> Result<()> {
        kept.count += 1;
        // A query may call this function itself, with too few arguments.
        if call.len() >= 2
            && kept.count <= call.get::<u32>(0)?.into()
            && kept.bytes < MAX_KEPT_BYTES
        {
            let cells = Vec::from_iter((2..call.len()).map(|at| shown(call.get_raw(at))));
            kept.bytes += cells.iter().map(|cell| cell.to_string().len()).sum::<usize>();
            kept.rows.push((call.get(1)?, cells));
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, kept: Option<Kept>) -> Result<String> {
        serde_json::to_string(&kept.unwrap_or_default())
            .map_err(|error| refusal(&error.to_string()))
    }
}

/// A report goes to other people, so it says where a secret is, and does not repeat it.
fn shown(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            cut(secrets::masked(&String::from_utf8_lossy(bytes)), MAX_CELL_CHARACTERS).into()
        }
    }
}

/// The number of failing rows, and those that were kept, as a reply has them.
pub fn read(
    kept: &str,
    columns: &[Selected],
    places: Option<&Places>,
) -> Result<(u64, String), Problem> {
    let Kept { count, rows, .. } = serde_json::from_str(kept).map_err(|error| error.to_string())?;
    let typed = |(cell, column): (Value, &Selected)| match cell.as_i64() {
        Some(truth @ (0 | 1)) if column.is_boolean => Value::Bool(truth == 1),
        _ => cell,
    };
    let mut bytes = 0;
    let rows = rows.into_iter().map_while(|(rowid, cells)| {
        let place = places.zip(rowid).and_then(|(places, rowid)| places.of(rowid));
        let row = FailingRow { place, cells: cells.into_iter().zip(columns).map(typed).collect() };
        let row = serde_json::to_string(&row).ok()?;
        bytes += row.len() + 1;
        (bytes < MAX_LISTED_BYTES).then_some(row)
    });
    Ok((count, format!("[{}]", Vec::from_iter(rows).join(","))))
}
