//! Makes one statement of a check's `each` and `must`.

use guichet_protocol::checks::{Column, Query};
use guichet_text::words::cut;

use super::failing::{self, Selected};
use super::tokens::{self, Token};
use super::{Engine, FOLD, functions, traps};
use crate::checks::Problem;

/// In `must`, the name of the row that is examined.
pub const EACH: &str = "each";
const ROWID: &str = "guichet_rowid";

pub struct Statement {
    /// Takes how many failing rows to keep. Gives the number of rows, and what [`failing::read`] takes.
    pub sql: String,
    pub columns: Vec<Selected>,
    /// The source to which each row's `rowid` belongs.
    pub located_in: Option<String>,
}

impl Statement {
    /// `declared` are the columns of the sources that the query names.
    pub fn new(engine: &Engine, query: &Query, declared: &[&Column]) -> Result<Self, Problem> {
        let (each, must) =
            (tokens::split(&query.each, "each")?, tokens::split(&query.must, "must")?);
        let prepare = |sql: &str, key: &str| {
            engine.database.prepare(sql).map_err(|error| match engine.explain(&error) {
                problem if problem.starts_with("source ") => problem,
                problem => format!("`{key}`: {problem}"),
            })
        };
        if !each[0].is_any(&["select", "with", "values"]) {
            return Err("`each` must be a SELECT: a query can only read its sources".into());
        }
        // As it was written, so that a message quotes the author's own words.
        prepare(&tokens::joined(&each), "each")?;
        let both = [&each[..], &must[..]].concat();
        let aliases =
            Vec::from_iter(both.windows(2).filter(|pair| pair[0].is("as")).map(|pair| pair[1]));
        traps::refuse(&each, declared, &aliases).and(traps::refuse(&must, declared, &aliases))?;
        functions::refuse_the_clock(&both)?;

        let rows = |each: &[Token], more: &str| {
            format!("select * from ({})", with_columns(each, declared, more))
        };
        let selected = prepare(&rows(&each, ""), "each")?;
        let columns = Vec::from_iter(selected.columns().map(|column| Selected {
            name: column.name().into(),
            shown: cut(column.name().replace(&format!(" collate {FOLD}"), "").trim().into(), 200),
            is_boolean: column.decl_type() == Some(failing::BOOLEAN),
        }));
        let (more, located_in) = locate(engine, &each, |more| rows(&each, more)).unzip();

        let each_sql = with_columns(&each, declared, more.as_deref().unwrap_or_default());
        let quoted =
            columns.iter().map(|column| format!(", \"{}\"", column.name.replace('"', "\"\"")));
        let kept = format!(
            "?1, {}{}",
            if more.is_some() { ROWID } else { "null" },
            String::from_iter(quoted)
        );
        let sql = |alias: &str, must: &str| {
            let (keep, fails) = (failing::KEEP, failing::FAILS);
            format!(
                "select count(*), {keep}({kept}) filter (where {fails}(({must}))) from ({each_sql}) as \"{alias}\""
            )
        };
        // In a WHERE clause SQLite refuses an aggregate, which would be about all rows and not each.
        let condition = |alias: &str| {
            format!("select 1 from ({each_sql}) as \"{alias}\" where ({})", tokens::joined(&must))
        };
        let alias = engine
            .database
            .prepare(&condition(EACH))
            .err()
            .and_then(|error| missing_table(&error, &each));
        let alias = alias.as_deref().unwrap_or(EACH);
        prepare(&condition(alias), "must")?;
        let sql = sql(alias, &folding(&must, &must, declared));
        prepare(&sql, "must")?;
        Ok(Self { sql, columns, located_in })
    }
}

/// Without the statement, which rusqlite would add and which is not the author's.
pub fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// People also call the examined row by the name that `each` gave its table, as in `leavers.email`.
fn missing_table(error: &rusqlite::Error, each: &[Token]) -> Option<String> {
    let message = message(error);
    let (table, _) = message.strip_prefix("no such column: ")?.split_once('.')?;
    // After a join, `a.email` could quietly be read as the `email` of `b`.
    let from = each.iter().skip_while(|token| !(token.depth == 0 && token.is("from")));
    let mut from = from
        .filter(|token| token.depth == 0)
        .take_while(|token| !token.is_any(&["where", "group", "order"]));
    let is_alone = !from.clone().any(|token| token.is_any(&["join", ","]));
    (is_alone && from.any(|token| token.names(table))).then(|| table.replace('"', ""))
}

/// `part` of the piece `whole`. A piece that names an `exact` column is left as it is.
fn folding(part: &[Token], whole: &[Token], declared: &[&Column]) -> String {
    let is_exact =
        |token: &Token| declared.iter().any(|column| column.exact && token.names(&column.name));
    if whole.iter().any(is_exact) {
        tokens::joined(part)
    } else {
        tokens::joined_with_folding(part)
    }
}

/// `each`, with `more` after the columns that it selects.
fn with_columns(each: &[Token], declared: &[&Column], more: &str) -> String {
    let (columns, rest) = each.split_at(from_position(each).unwrap_or(each.len()));
    format!("{}{more} {}", folding(columns, each, declared), folding(rest, each, declared))
}

fn from_position(each: &[Token]) -> Option<usize> {
    each.iter().position(|token| token.depth == 0 && token.is("from"))
}

/// The column that gives each row's place, and its source: that of the first table, if `each`
/// makes no row from several.
fn locate(
    engine: &Engine,
    each: &[Token],
    rows: impl Fn(&str) -> String,
) -> Option<(String, String)> {
    let from = from_position(each)?;
    let merges = each.iter().any(|token| {
        token.depth == 0
            && token.is_any(&["distinct", "group", "having", "union", "intersect", "except"])
    });
    let sums = each[..from]
        .windows(2)
        .any(|pair| functions::is_aggregate(pair[0].text) && pair[1].is("("));
    // The table's own name, or the one that it is given with or without AS.
    each[from + 1..].iter().take(3).filter(|_| !merges && !sums).find_map(|table| {
        let more = format!(", {}.rowid as {ROWID}", table.text);
        let statement = engine.database.prepare(&rows(&more)).ok()?;
        let source = statement.columns_with_metadata().last()?.table_name()?.to_ascii_lowercase();
        Some((more, source))
    })
}
