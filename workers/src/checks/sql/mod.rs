//! SQLite, in memory. Once the sources are loaded, a query can read them and do nothing else.

mod failing;
mod functions;
mod indexes;
mod operands;
mod statement;
mod tokens;
mod traps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use guichet_protocol::checks::{Column, Finding, Kind, Outcome, Query, Source};
use jiff::civil::Date;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode};

use super::Problem;
use super::table::{Places, Table};
use statement::{EACH, Statement};

/// The collation that compares without regard to case. SQLite's own knows only ASCII, and is much
/// faster than ours, which takes its place as soon as any other character could be met.
const FOLD: &str = "nocase";
/// With these, SQL that is written in ASCII can make other characters.
const MAKERS_OF_CHARACTERS: [&str; 4] = ["char", "json", "->", "x'"];
const MAX_VALUE_BYTES: i32 = 64 << 20;
/// A check is stopped after so many of SQLite's steps. Unlike a deadline, that is the same on every
/// machine, and leaves the other checks of the run their answers.
const STEPS: u64 = 300_000_000;
const STEPS_FOR_EACH_ROW: u64 = 500;
const STEPS_BETWEEN_COUNTS: u16 = 10_000;

/// The columns of the sources that a query names, each with its source.
type Declared<'a> = [&'a (String, Column)];

pub struct Engine {
    database: Connection,
    /// By name in lower case. A source that could not be loaded has no table.
    sources: BTreeMap<String, Result<Places, Problem>>,
    columns: Vec<(String, Column)>,
    steps_left: Arc<AtomicU64>,
}

impl Engine {
    pub fn new(as_of: Date) -> rusqlite::Result<Self> {
        let mut database = Connection::open_in_memory()?;
        database.execute_batch(
            "pragma page_size = 16384; pragma journal_mode = off; pragma temp_store = memory;
             select * from json_each('[]'), json_tree('[]');",
        )?;
        // Otherwise a misspelt "name" would be taken for text.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        functions::add(&database, as_of)?;
        failing::add(&database)?;
        let steps_left = Arc::new(AtomicU64::new(u64::MAX));
        let counter = Arc::clone(&steps_left);
        let spend = |left: u64| left.checked_sub(STEPS_BETWEEN_COUNTS.into());
        let is_spent =
            move || counter.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err();
        database.progress_handler(STEPS_BETWEEN_COUNTS.into(), Some(is_spent))?;
        Ok(Self { database, sources: BTreeMap::new(), columns: Vec::new(), steps_left })
    }

    /// Makes the source's table, and keeps it only if `fill` succeeds. Returns its number of rows.
    pub fn load(
        &mut self,
        source: &Source,
        fill: impl FnOnce(&mut Table) -> Result<(), Problem>,
    ) -> Result<u64, Problem> {
        let Source { name, columns, .. } = source;
        let filled =
            self.create(name, columns, fill).unwrap_or_else(|error| Err(error.to_string()));
        let filled = filled.map_err(|problem| format!("source `{name}`: {problem}"));
        if filled.is_err()
            && self.database.execute_batch(&format!("drop table if exists \"{name}\"")).is_err()
        {
            // No query may see a part of a source.
            guichet_sandbox::os::exit_now(guichet_protocol::WORKER_FAILED);
        }
        let rows = filled.as_ref().map(|places| places.row_count() as u64).map_err(Clone::clone);
        self.sources.insert(name.to_ascii_lowercase(), filled);
        self.columns.extend(columns.iter().map(|column| (name.clone(), column.clone())));
        rows
    }

    fn create(
        &self,
        name: &str,
        columns: &[Column],
        fill: impl FnOnce(&mut Table) -> Result<(), Problem>,
    ) -> rusqlite::Result<Result<Places, Problem>> {
        let declare = |column: &Column| {
            let kind = match column.kind {
                Kind::Text if column.exact => "TEXT".into(),
                Kind::Text => format!("TEXT collate {FOLD}"),
                Kind::Date => "TEXT".into(),
                Kind::Number => "NUMERIC".into(),
                Kind::Boolean => failing::BOOLEAN.into(),
            };
            format!("\"{}\" {kind}", column.name)
        };
        let declared = Vec::from_iter(columns.iter().map(declare)).join(", ");
        self.database.execute_batch(&format!("begin; create table \"{name}\" ({declared})"))?;
        let blanks = vec!["?"; columns.len()].join(", ");
        let insert = self.database.prepare(&format!("insert into \"{name}\" values ({blanks})"))?;
        let mut table = Table::new(columns, insert);
        let filled = fill(&mut table).map(|()| table.finish());
        self.database.execute_batch("commit").map(|()| filled)
    }

    /// Must be called between the last source and the first query.
    pub fn prepare_for(&self, queries: &[Query]) -> rusqlite::Result<()> {
        let stays_ascii = |sql: &String| {
            let lower = sql.to_ascii_lowercase();
            sql.is_ascii() && !MAKERS_OF_CHARACTERS.iter().any(|maker| lower.contains(maker))
        };
        let is_ascii = self.sources.values().flatten().all(|places| places.is_ascii)
            && queries.iter().flat_map(|query| [&query.each, &query.must]).all(stays_ascii);
        if !is_ascii {
            functions::add_unicode(&self.database)?;
        }
        let wanted = BTreeSet::from_iter(queries.iter().flat_map(|query| self.indexes_for(query)));
        for (number, (source, expression)) in wanted.iter().enumerate() {
            // With a space, so that no source can have the name.
            let index = format!("create index \"index {number}\" on \"{source}\" ({expression})");
            self.database.execute_batch(&index)?;
        }
        // So that of two indexes, the one with more different values is used.
        let analysis = if wanted.len() > 1 { "pragma analysis_limit = 2000; analyze" } else { "" };
        self.database.execute_batch(analysis)
    }

    /// Each is a source, and what to index in it.
    fn indexes_for(&self, query: &Query) -> Vec<(&str, String)> {
        let is_loaded = |name: &str| self.sources[&name.to_ascii_lowercase()].is_ok();
        let mut wanted = Vec::new();
        for key in indexes::keys(query)
            .iter()
            .filter(|key| !key.qualifier.is_some_and(|it| it.names(EACH)))
        {
            let named = key.qualifier.filter(|it| self.sources.keys().any(|name| it.names(name)));
            let may_be_meant = |(source, column): &&(String, Column)| {
                key.column.names(&column.name)
                    && named.map_or(query.mentions(source), |it| it.names(source))
                    && is_loaded(source)
            };
            let meant = self.columns.iter().filter(may_be_meant);
            wanted.extend(
                meant.map(|(source, column)| (source.as_str(), key.expression(&column.name))),
            );
        }
        wanted
    }

    pub fn check_syntax(&mut self, query: &Query) -> Result<(), Problem> {
        self.compile(query).map(drop)
    }

    /// Keeps the first `listed_rows` of the failing rows.
    pub fn examine(&mut self, query: &Query, listed_rows: u32) -> Result<Finding, Problem> {
        let statement = self.compile(query)?;
        let loaded = self.sources.iter().filter(|(name, _)| query.mentions(name));
        let rows: usize = loaded.flat_map(|(_, places)| places).map(Places::row_count).sum();
        self.steps_left.store(STEPS + STEPS_FOR_EACH_ROW * rows as u64, Ordering::Relaxed);
        let counted = self.database.query_row(&statement.sql, [listed_rows], |row| {
            Ok((row.get::<_, i64>(0)?.cast_unsigned(), row.get::<_, String>(1)?))
        });
        self.steps_left.store(u64::MAX, Ordering::Relaxed);
        let (examined, kept) = counted.map_err(|error| self.explain(&error))?;
        let places =
            statement.located_in.as_ref().and_then(|name| self.sources.get(name)?.as_ref().ok());
        let (failing, rows) = failing::read(&kept, &statement.columns, places)?;
        let outcome = match (examined, failing) {
            (0, _) => Outcome::Empty,
            (_, 0) => Outcome::Pass,
            _ => Outcome::Fail,
        };
        let columns = statement.columns.into_iter().map(|column| column.shown).collect();
        Ok(Finding { outcome, examined, failing, message: None, columns, rows })
    }

    fn compile(&mut self, query: &Query) -> Result<Statement, Problem> {
        self.database.authorizer(Some(only_reading)).map_err(|error| error.to_string())?;
        let named = self.columns.iter().filter(|(source, _)| query.mentions(source));
        Statement::new(self, query, &Vec::from_iter(named))
    }

    fn explain(&self, error: &rusqlite::Error) -> Problem {
        let message = statement::message(error);
        let table =
            message.strip_prefix("no such table: ").map(|name| name.trim_start_matches("main."));
        if let Some(Err(problem)) =
            table.and_then(|name| self.sources.get(&name.to_ascii_lowercase()))
        {
            return problem.clone();
        }
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => {
                "the query takes too many steps, and was stopped; join on plain columns, which can be \
                 indexed, and not on functions of them"
                    .into()
            }
            _ if message.contains("not authorized") || message.contains("prohibited") => {
                format!("{message}: a query can only read its sources, without the clock or chance; use age_days(date)")
            }
            _ => message,
        }
    }
}

fn only_reading(context: AuthContext) -> Authorization {
    let is_allowed = match context.action {
        AuthAction::Select | AuthAction::Recursive => true,
        AuthAction::Read { table_name, .. } => !["sqlite_", "pragma_"]
            .iter()
            .any(|own| table_name.to_ascii_lowercase().starts_with(own)),
        AuthAction::Function { function_name } => functions::is_allowed(function_name),
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}
