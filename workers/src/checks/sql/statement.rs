//! Makes one statement of a check's `each` and `must`.

use guichet_protocol::checks::Query;
use guichet_text::words::cut;

use super::failing::{self, Selected};
use super::tokens::{self, Token};
use super::{Declared, Engine, FOLD, functions, traps};
use crate::checks::Problem;

/// In `must`, the name of the row that is examined.
pub const EACH: &str = "each";
const ROWID: &str = "guichet_rowid";
const RENAME: &str = "select the column under a name of its own, as in `b.mfa as b_mfa`";

pub struct Statement {
    /// Takes how many failing rows to keep. Gives the number of rows, and what [`failing::read`] takes.
    pub sql: String,
    pub columns: Vec<Selected>,
    /// The source to which each row's `rowid` belongs.
    pub located_in: Option<String>,
}

impl Statement {
    pub fn new(engine: &Engine, query: &Query, declared: &Declared) -> Result<Self, Problem> {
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
        traps::refuse(&each, &must, declared)?;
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
        let quoted = columns.iter().map(|column| format!(", {}", column.quoted()));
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
        prepare(&condition(alias), "must").map_err(|problem| {
            let names_a_table = problem.contains("no such column") && problem.contains('.');
            if names_a_table {
                format!("{problem}; `must` sees only what `each` selects, so {RENAME}")
            } else {
                problem
            }
        })?;
        if alias == EACH {
            refuse_ambiguity(engine, &columns, &each_sql, &must)?;
        }
        let sql = sql(alias, &folding(&must, declared));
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

/// `each`, with `more` after the columns that it selects.
fn with_columns(each: &[Token], declared: &Declared, more: &str) -> String {
    let (columns, rest) = each.split_at(from_position(each).unwrap_or(each.len()));
    format!("{}{more} {}", folding(columns, declared), folding(rest, declared))
}

fn folding(tokens: &[Token], declared: &Declared) -> String {
    let is_exact = |token: &Token| declared.iter().any(|(_, it)| it.exact && token.names(&it.name));
    tokens::joined_with_folding(tokens, is_exact)
}

/// After a join, SQLite calls the second `mfa` "mfa:1", and would take the first in silence. So
/// `must` has to compile without either.
fn refuse_ambiguity(
    engine: &Engine,
    columns: &[Selected],
    each: &str,
    must: &[Token],
) -> Result<(), Problem> {
    let is_repeated = |column: &&Selected| {
        let numbered = format!("{}:1", column.name);
        columns.iter().any(|other| other.name.eq_ignore_ascii_case(&numbered))
    };
    for repeated in columns.iter().filter(is_repeated) {
        let others = columns.iter().filter(|other| other.name != repeated.name);
        let others = Vec::from_iter(others.map(Selected::quoted)).join(", ");
        let without = format!(
            "select 1 from (select {others} from ({each})) as \"{EACH}\" where ({})",
            tokens::joined(must)
        );
        if engine.database.prepare(&without).is_err() {
            let name = &repeated.shown;
            return Err(format!(
                "`must`: `{name}` is ambiguous, since `each` selects it twice; {RENAME}"
            ));
        }
    }
    Ok(())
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
