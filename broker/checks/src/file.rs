//! Reads a checks file, and refuses every mistake that can be found without reading its sources.

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use guichet_core::StartError;
use guichet_protocol::checks::{Column, Format, Kind, Query, Source, Work};
use guichet_protocol::{Cause, Guard, choices, sha256_hex};
use guichet_sandbox::paths::{self, PathError};
use guichet_text::decode;
use toml::Spanned;

use crate::grammar::{self, Named};
use crate::location::{self, Location};

const VERSION: u32 = 1;
pub const MAX_BYTES: usize = 1 << 20;
const MAX_SOURCES: usize = 200;
const MAX_COLUMNS: usize = 500;
pub const MAX_CHECKS: usize = 500;
const MAX_NAME_BYTES: usize = 64;
const MAX_SQL_BYTES: usize = 20_000;
pub const MAX_COUNT: u16 = 10_000;
const DEFAULT_SECONDS: f64 = 2.0;
/// Hosts give up on a call after a minute.
const SECONDS: std::ops::RangeInclusive<f64> = 0.1..=50.0;

pub struct ChecksFile {
    pub title: String,
    pub sha256: String,
    pub folder: PathBuf,
    pub sources: Vec<Source>,
    pub checks: Vec<Check>,
    pub ask: Option<Ask>,
}

pub struct Check {
    pub id: String,
    pub title: String,
    pub controls: Vec<String>,
    pub query: Query,
}

pub struct Ask {
    pub budget: u64,
    pub duration: Duration,
    /// The sources that the agent may query, with only the columns that it may use.
    pub sources: Vec<Source>,
    /// One for each of those sources.
    pub descriptions: Vec<Option<String>>,
}

pub enum FileError {
    Path(PathError),
    /// The message names keys and entries, but no path.
    Mistake(String),
    /// The parser's message may quote a path, so it is for the operator's terminal alone.
    Syntax {
        line: usize,
        message: String,
    },
}

impl From<FileError> for StartError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Path(error) => Self::in_file("--checks")(error),
            FileError::Mistake(message) => format!("--checks: {message}").into(),
            FileError::Syntax { line, .. } => format!(
                "--checks: line {line} is not TOML, or has an unknown, missing or wrong key; \
                 `guichet checks run FILE` says which"
            )
            .into(),
        }
    }
}

impl Check {
    pub fn bits(&self) -> u32 {
        choices::bits(self.query.answer_count())
    }
}

impl ChecksFile {
    /// `folder` takes the place of the file's own key.
    pub fn read(path: &Path, guard: Guard, folder: Option<&Path>) -> Result<Self, FileError> {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let bytes = paths::read(&path, guard, MAX_BYTES).map_err(|error| match error.cause() {
            Cause::TooLarge => FileError::Mistake("the file is larger than 1 MiB".into()),
            _ => FileError::Path(error),
        })?;
        let mut this = Self::parse(&bytes)?;
        let own_folder = path.parent().unwrap_or(&path);
        this.folder = folder.map_or_else(|| own_folder.join(&this.folder), Path::to_owned);
        Ok(this)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        let decode::Decoded { text, has_errors: false, .. } = decode::text(bytes) else {
            return Err(FileError::Mistake("the file is not UTF-8; save it as UTF-8".into()));
        };
        let line_at = |offset| text.bytes().take(offset).filter(|it| *it == b'\n').count() + 1;
        let syntax = |error: toml::de::Error| FileError::Syntax {
            line: line_at(error.span().map_or(0, |span| span.start)),
            message: error.message().into(),
        };
        let grammar::Versioned { version } = toml::from_str(&text).map_err(syntax)?;
        if version != Some(VERSION) {
            let problem = format!("this release reads only files that begin `version = {VERSION}`");
            return Err(FileError::Mistake(problem));
        }
        Self::new(toml::from_str(&text).map_err(syntax)?, sha256_hex(bytes)).map_err(
            |Mistake { offset, problem }| {
                FileError::Mistake(format!("line {}: {problem}", line_at(offset)))
            },
        )
    }

    fn new(file: grammar::File, sha256: String) -> Result<Self, Mistake> {
        let mut ask = file.ask.map(read_ask).transpose()?;
        let mut sources = Vec::new();
        for (name, written) in in_order(file.sources, "source", MAX_SOURCES)? {
            let (is_open, description) = (written.ask, written.description.clone());
            let (source, closed_columns) = read_source(&name, written)?;
            let is_alike = |first: &Source| first.page.is_some() == source.page.is_some();
            let mixed = "mixes local files with pages or downloads; keep them in two checks files";
            require(sources.first().is_none_or(is_alike), &name, mixed)?;
            if let Some(ask) = ask.as_mut().filter(|_| is_open) {
                let mut open = source.clone();
                open.columns.retain(|column| !closed_columns.contains(&column.name));
                require(
                    !open.columns.is_empty(),
                    &name,
                    "has `ask = true`, but no column that the agent may query",
                )?;
                ask.sources.push(open);
                ask.descriptions.push(description);
            }
            sources.push(source);
        }
        let (mut checks, mut ids) = (Vec::new(), BTreeSet::new());
        for check in file.checks {
            let is_new = ids.insert(check.id.get_ref().to_ascii_lowercase());
            require(is_new, &check.id, "is the id of an earlier check")?;
            require(ids.len() <= MAX_CHECKS, &check.id, "is past the limit of 500 checks")?;
            checks.push(read_check(check)?);
        }
        let title = file.title.unwrap_or("Checks".into());
        Ok(Self { title, sha256, folder: file.folder.unwrap_or_default(), sources, checks, ask })
    }

    /// Requires sources of one kind: pages with a browser, and files without. A server with a
    /// browser could leak data, so it reads no private file.
    pub fn require_kind(&self, has_browser: bool) -> Result<(), &'static str> {
        match self.sources.first().map(|source| source.page.is_some()) {
            Some(true) if !has_browser => {
                Err("these checks read pages, and need --browser PROFILE")
            }
            Some(false) if has_browser => Err("--browser excludes checks that read local files"),
            _ => Ok(()),
        }
    }

    /// What it costs to run every check once.
    pub fn bits(&self) -> u32 {
        self.checks.iter().map(Check::bits).sum()
    }

    /// Those with these ids, in the file's order, or all if none is named. The error is an unknown id.
    pub fn selected<'a>(&self, ids: &'a [String]) -> Result<Vec<&Check>, &'a str> {
        match ids.iter().find(|id| self.checks.iter().all(|check| check.id != **id)) {
            Some(unknown) => Err(unknown),
            None => Ok(Vec::from_iter(
                self.checks.iter().filter(|check| ids.is_empty() || ids.contains(&check.id)),
            )),
        }
    }

    pub fn work(&self, checks: &[&Check], as_of: String) -> Work {
        work(&self.sources, checks.iter().map(|check| check.query.clone()).collect(), as_of)
    }
}

/// A worker is given only the sources that its queries name.
pub fn work(sources: &[Source], queries: Vec<Query>, as_of: String) -> Work {
    let is_named = |source: &&Source| queries.iter().any(|query| query.mentions(&source.name));
    Work { sources: sources.iter().filter(is_named).cloned().collect(), queries, as_of }
}

struct Mistake {
    offset: usize,
    problem: String,
}

fn mistake(entry: &Spanned<String>, problem: &str) -> Mistake {
    Mistake {
        offset: entry.span().start,
        problem: format!("`{:.80}` {problem}", entry.get_ref().escape_debug().to_string()),
    }
}

fn require(holds: bool, entry: &Spanned<String>, problem: &str) -> Result<(), Mistake> {
    holds.then_some(()).ok_or_else(|| mistake(entry, problem))
}

/// The entries as they are written, if each has a name that SQL can use.
fn in_order<T>(
    named: Named<T>,
    noun: &str,
    most: usize,
) -> Result<Vec<(Spanned<String>, T)>, Mistake> {
    let (mut entries, mut seen) = (Vec::from_iter(named), BTreeSet::new());
    entries.sort_by_key(|(name, _)| name.span().start);
    for (entry, _) in &entries {
        let name = entry.get_ref().to_ascii_lowercase();
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && name.len() <= MAX_NAME_BYTES;
        let form = format!(
            "cannot name a {noun}: a name is a letter, then up to 63 letters, digits and `_` \
             (a column's header goes in `from`)"
        );
        require(is_plain, entry, &form)?;
        require(
            name != "rowid" && !name.starts_with("sqlite_"),
            entry,
            "is a name that SQLite reserves",
        )?;
        require(seen.insert(name), entry, "differs from an earlier name only by its case")?;
        require(seen.len() <= most, entry, &format!("is past the limit of {most} {noun}s"))?;
    }
    Ok(entries)
}

fn read_ask(written: Spanned<grammar::Ask>) -> Result<Ask, Mistake> {
    let seconds = written.get_ref().seconds.unwrap_or(DEFAULT_SECONDS);
    if !SECONDS.contains(&seconds) {
        let problem = "`seconds` must be from 0.1 to 50".into();
        return Err(Mistake { offset: written.span().start, problem });
    }
    let (budget, duration) = (written.get_ref().budget, Duration::from_secs_f64(seconds));
    Ok(Ask { budget, duration, sources: Vec::new(), descriptions: Vec::new() })
}

/// Also returns the names of the columns that have `ask = false`.
fn read_source(
    name: &Spanned<String>,
    written: grammar::Source,
) -> Result<(Source, Vec<String>), Mistake> {
    let Location { file, page, format: by_name } =
        location::read(&written).map_err(|it| mistake(name, it))?;
    let grammar::Source { sheet, rows, encoding, may_be_empty, skip_scans, .. } = written;
    let is_a_page = page.as_ref().is_some_and(|page| !page.is_download);
    let is_for_files = sheet.is_some() || rows.is_some() || encoding.is_some() || skip_scans;
    require(
        !(is_a_page && is_for_files),
        name,
        "is a page, and has `sheet`, `rows`, `encoding` or `skip_scans`",
    )?;
    let is_known = |label: &String| decode::Encoding::for_label(label.as_bytes()).is_some();
    let unknown = "has an unknown `encoding`; try \"windows-1252\" or \"utf-16le\"";
    require(encoding.iter().all(is_known), name, unknown)?;

    let format = match (written.format, by_name) {
        (Some(stated), _) => Some(stated),
        // A text file that is given columns of its own is a table.
        (None, Some(Format::Document)) if !are_fixed(&written.columns) => Some(Format::Csv),
        (None, by_extension) => by_extension,
    };
    let is_one_of = |formats: [Format; 2]| format.is_none_or(|format| formats.contains(&format));
    let has_sheets = is_one_of([Format::Xlsx, Format::Ods]);
    require(sheet.is_none() || has_sheets, name, "has `sheet`, but is not a workbook")?;
    let is_json = is_one_of([Format::Json, Format::Jsonl]);
    require(rows.is_none() || is_json, name, "has `rows`, and is not JSON")?;

    let mut columns = format.map(Format::fixed_columns).unwrap_or_default();
    let (has_fixed_columns, mut closed) = (!columns.is_empty(), Vec::new());
    for (name, grammar::TypeOrColumn(column)) in in_order(written.columns, "column", MAX_COLUMNS)? {
        closed.extend((column.ask == Some(false)).then(|| name.get_ref().clone()));
        if has_fixed_columns {
            let fixed = columns.iter_mut().find(|fixed| fixed.name == *name.get_ref());
            let is_fixed =
                fixed.as_ref().is_some_and(|it| column.kind.is_none_or(|kind| kind == it.kind));
            require(
                is_fixed,
                &name,
                "is not among this format's fixed columns, or has another type",
            )?;
            fixed.into_iter().for_each(|fixed| fixed.exact = column.exact);
        } else {
            columns.push(read_column(&name, column)?);
        }
    }
    let needed =
        "needs `columns`, or a `format` that has its own: document, fields, files or delivery";
    require(!columns.is_empty(), name, needed)?;
    let name = name.get_ref().clone();
    let source = Source {
        name,
        file,
        format,
        sheet,
        rows,
        encoding,
        may_be_empty,
        skip_scans,
        columns,
        page,
        problem: None,
    };
    Ok((source, closed))
}

fn are_fixed(columns: &Named<grammar::TypeOrColumn>) -> bool {
    let fixed = Format::Document.fixed_columns();
    columns.keys().all(|name| fixed.iter().any(|column| column.name == *name.get_ref()))
}

fn read_column(name: &Spanned<String>, written: grammar::Column) -> Result<Column, Mistake> {
    require(written.kind.is_some(), name, "needs a `type`: text, number, boolean or date")?;
    let kind = written.kind.unwrap_or(Kind::Text);
    let typed_keys = [
        ("exact", written.exact, Kind::Text),
        ("values", written.values.is_some(), Kind::Text),
        ("true_values", written.true_values.is_some(), Kind::Boolean),
        ("false_values", written.false_values.is_some(), Kind::Boolean),
        ("format", written.format.is_some(), Kind::Date),
        ("decimal", written.decimal.is_some(), Kind::Number),
    ];
    for (key, is_given, wanted) in typed_keys {
        let problem = format!("has `{key}`, which goes with `type = \"{}\"`", wanted.code());
        require(!is_given || kind == wanted, name, &problem)?;
    }
    let is_mark = written.decimal.is_none_or(|mark| ".,".contains(mark));
    require(is_mark, name, "has a `decimal` that is neither \".\" nor \",\"")?;
    let can_be_absent = written.optional || !written.may_be_absent;
    require(can_be_absent, name, "has `may_be_absent`, which needs `optional = true`")?;
    Ok(Column {
        name: name.get_ref().clone(),
        from: written.from.unwrap_or_else(|| name.get_ref().clone()),
        kind,
        optional: written.optional,
        may_be_absent: written.may_be_absent,
        exact: written.exact,
        values: written.values,
        missing: written.missing,
        true_values: written.true_values,
        false_values: written.false_values,
        format: written.format,
        decimal: written.decimal,
    })
}

fn read_check(written: grammar::Check) -> Result<Check, Mistake> {
    let grammar::Check { id, title, controls, each, must, count_up_to } = written;
    // The id must be safe as a file name, since a report has a file named after it.
    let is_plain = id.get_ref().starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.get_ref().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && id.get_ref().len() <= MAX_NAME_BYTES;
    require(
        is_plain,
        &id,
        "is not a valid id: an id has up to 64 letters, digits, `-`, `_` and `.`",
    )?;
    let fits = each.len().max(must.len()) <= MAX_SQL_BYTES;
    require(fits, &id, "has an `each` or a `must` of over 20,000 bytes")?;
    let is_in_range = count_up_to.is_none_or(|most| (1..=MAX_COUNT.into()).contains(&most));
    require(is_in_range, &id, "has a `count_up_to` that is not from 1 to 10,000")?;
    let count_up_to = count_up_to.and_then(|most| NonZeroU16::new(u16::try_from(most).ok()?));
    let id = id.into_inner();
    let title = title.unwrap_or_else(|| id.clone());
    Ok(Check { id, title, controls, query: Query { each, must, count_up_to } })
}
