//! JSON and JSON Lines sources.

use std::collections::HashMap;

use guichet_protocol::checks::{Column, Source};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::distinct::Distinct;
use crate::checks::Problem;
use crate::checks::table::Table;
use crate::checks::text::{header_key, quoted};
use crate::checks::values::Cell;

/// A tree takes many times the memory of its text. A top-level list and lines are read an item at a time.
const MAX_TREE_BYTES: usize = 256 << 20;
const NO_ROW: &str =
    "no row was found; check `rows`, or set `may_be_empty = true` if that is usual";

pub fn load(text: &str, is_lines: bool, source: &Source, table: &mut Table) -> Result<(), Problem> {
    let selector = source.rows.as_deref().map(Selector::new).transpose()?;
    let mut reader = Reader::new(&source.columns)?;
    // `line` numbers the rows of JSON Lines. Other rows are numbered as they come.
    let mut take = |table: &mut Table, line: Option<u32>, json: &str| {
        let tree = parse(json, line.is_some()).map_err(|it| table.at(line.unwrap_or(0), &it))?;
        let Some(selector) = &selector else { return reader.push(table, line, &tree) };
        let rows = selector.rows(&tree);
        if rows.is_empty() && !selector.reaches_a_list(&tree) && !source.may_be_empty {
            return Err(table.at(line.unwrap_or(0), NO_ROW));
        }
        rows.into_iter().try_for_each(|row| reader.push(table, line, row))
    };
    if is_lines {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_ascii().is_empty());
        lines.try_for_each(|(number, line)| take(table, Some(number), line))?;
    } else if selector.is_some() {
        take(table, None, text)?;
    } else if text.trim_ascii_start().starts_with('[') {
        let items: Vec<&RawValue> =
            serde_json::from_str(text).map_err(|it| table.at(0, &not_json(&it, false)))?;
        items.iter().try_for_each(|item| take(table, None, item.get()))?;
    } else {
        parse(text, false).map_err(|problem| table.at(0, &problem))?;
        return Err(table.at(0, "it is no list; say where its rows are, as `rows = \"$.users[*]\"`, or `rows = \"$\"` for one row"));
    }
    if text.trim_ascii().is_empty() && !source.may_be_empty {
        return Err(table.at(0, NO_ROW));
    }
    reader.finish().map_err(|problem| table.at(0, &problem))
}

fn parse(json: &str, is_line: bool) -> Result<Value, Problem> {
    if json.len() > MAX_TREE_BYTES {
        return Err(
            "JSON of over 256 MiB must be a top-level list without `rows`, or JSON Lines".into()
        );
    }
    match serde_json::from_str(json) {
        Ok(Distinct(tree)) => Ok(tree),
        Err(error) if error.is_data() => Err(error.to_string()),
        Err(error) => Err(not_json(&error, is_line)),
    }
}

fn not_json(error: &serde_json::Error, is_line: bool) -> Problem {
    let other = if is_line {
        "one document needs `format = \"json\"`"
    } else {
        "a value on each line needs `format = \"jsonl\"`"
    };
    format!("it is not JSON ({error}); it may be cut short, and {other}")
}

fn path(key: &str, text: &str) -> Result<JsonPath, Problem> {
    JsonPath::parse(text).map_err(|error| format!("`{key} = {text:?}` is no JSONPath: {error}"))
}

struct Selector {
    path: JsonPath,
    /// For `$.users[*]`, this is `$.users`. For a path that ends in a name, it is `None`.
    list: Option<JsonPath>,
}

impl Selector {
    fn new(text: &str) -> Result<Self, Problem> {
        let before_brackets = text.rmatch_indices('[').map(|(at, _)| &text[..at]);
        let list =
            before_brackets.filter(|_| text.ends_with(']')).find_map(|it| JsonPath::parse(it).ok());
        Ok(Self { path: path("rows", text)?, list })
    }

    /// A path that ends in the name of a list means its items.
    fn rows<'a>(&self, tree: &'a Value) -> Vec<&'a Value> {
        let items = |node: &'a Value| match node {
            Value::Array(items) if self.list.is_none() => items.as_slice(),
            node => std::slice::from_ref(node),
        };
        self.path.query(tree).into_iter().flat_map(items).collect()
    }

    /// Tells a list that is empty from a path that is misspelt.
    fn reaches_a_list(&self, tree: &Value) -> bool {
        self.list.as_ref().unwrap_or(&self.path).query(tree).iter().any(|node| node.is_array())
    }
}

enum Origin {
    /// By its [`header_key`].
    Member(String),
    Path(JsonPath),
}

struct Reader<'a> {
    columns: &'a [Column],
    origins: Vec<Origin>,
    /// For each column, whether any row had it.
    was_seen: Vec<bool>,
    /// The key of each member name that was met, since rows repeat them.
    keys: HashMap<String, String>,
    rows: u32,
}

impl<'a> Reader<'a> {
    fn new(columns: &'a [Column]) -> Result<Self, Problem> {
        let origin = |column: &Column| match column.from.as_bytes() {
            [b'$'] | [b'$', b'.' | b'[', ..] => path("from", &column.from).map(Origin::Path),
            _ => Ok(Origin::Member(header_key(&column.from))),
        };
        let origins = columns.iter().map(origin).collect::<Result<_, _>>()?;
        Ok(Self {
            columns,
            origins,
            was_seen: vec![false; columns.len()],
            keys: HashMap::new(),
            rows: 0,
        })
    }

    fn push(&mut self, table: &mut Table, line: Option<u32>, row: &Value) -> Result<(), Problem> {
        self.rows += 1;
        let (number, mut cells) = (line.unwrap_or(self.rows), Vec::new());
        for ((column, origin), was_seen) in
            self.columns.iter().zip(&self.origins).zip(&mut self.was_seen)
        {
            let found = match (origin, row) {
                (Origin::Path(path), _) => path.query(row).all(),
                (Origin::Member(key), Value::Object(members)) => {
                    member(members, column, key, &mut self.keys)
                }
                (Origin::Member(_), _) => {
                    return Err(table.at(number, "it is no object; check `rows`, or take the value itself with `from = \"$\"`"));
                }
            };
            let name = &column.name;
            cells.push(match found[..] {
                [value] => cell(value),
                [] if column.optional => Cell::Empty,
                [] => {
                    let problem = format!(
                        "`{name}` is missing; give its name in `from`, or set `optional = true`"
                    );
                    return Err(table.at(number, &problem));
                }
                _ => {
                    return Err(table.at(
                        number,
                        &format!("`{name}` has several values; make `from` name one"),
                    ));
                }
            });
            *was_seen |= !found.is_empty();
        }
        table.push(number, cells)
    }

    /// An optional column that is misspelt would otherwise be NULL in every row.
    fn finish(self) -> Result<(), Problem> {
        let mut columns = self.columns.iter().zip(self.was_seen);
        match columns.find(|(column, was_seen)| self.rows > 0 && !was_seen && !column.may_be_absent)
        {
            None => Ok(()),
            Some((column, _)) => Err(format!(
                "no row has {}; check `from`, or set `may_be_absent = true` if that is usual",
                quoted(&column.from)
            )),
        }
    }
}

fn member<'v>(
    members: &'v Map<String, Value>,
    column: &Column,
    key: &str,
    keys: &mut HashMap<String, String>,
) -> Vec<&'v Value> {
    if let Some(exact) = members.get(&column.from) {
        return vec![exact];
    }
    let mut has_key = |name: &String| match keys.get(name) {
        Some(known) => known == key,
        None => keys.entry(name.clone()).or_insert(header_key(name)) == key,
    };
    members.iter().filter(|(name, _)| has_key(name)).map(|(_, value)| value).collect()
}

/// A list or an object becomes its JSON text, for `json_each` and `->>`.
pub fn cell(value: &Value) -> Cell<'_> {
    match value {
        Value::Null => Cell::Empty,
        Value::Bool(truth) => Cell::Boolean(*truth),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => Cell::Integer(integer),
            (None, Some(real)) if number.is_f64() => Cell::Real(real),
            _ => Cell::Text(number.to_string().into()),
        },
        Value::Array(_) | Value::Object(_) => Cell::Text(value.to_string().into()),
    }
}
