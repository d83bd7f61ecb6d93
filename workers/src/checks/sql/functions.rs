//! The functions that a query may call. Nothing that is not listed here can be called, so none
//! depends on the clock or on chance.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use jiff::civil::Date;
use regex::{Regex, RegexBuilder};
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result, params_from_iter};

use super::failing;
use super::tokens::Token;
use crate::checks::Problem;
use crate::checks::text::{self, quoted};
use crate::checks::values::dates;
use crate::secrets;

pub const PURE: FunctionFlags =
    FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

/// These may give text, which is then compared without regard to case.
const TEXTUAL: &str = "cast char coalesce concat concat_ws first_value format hex if ifnull iif \
    json_extract lag last_value lead lower ltrim max min nth_value nullif printf quote regexp_extract \
    replace rtrim secret_kind substr substring trim typeof upper group_concat string_agg";
const AGGREGATES: &str = "avg count group_concat json_group_array json_group_object max median min \
    string_agg sum total";
const CALENDAR: &str = "date datetime julianday strftime time timediff unixepoch";
const OTHERS: &str = "-> ->> abs age_days ceil ceiling cume_dist dense_rank exp floor glob instr json \
    json_array json_array_length json_object json_type json_valid length like ln log log10 log2 mod \
    ntile octet_length percent_rank pow power rank regexp round row_number sign sqrt to_date trunc unicode";
/// With these, SQLite's calendar reads the clock or the time zone.
const CLOCK_WORDS: [&str; 4] = ["now", "localtime", "utc", "subsec"];
const NO_CLOCK: &str = "a query cannot read the clock or the time zone; use age_days(date)";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(name))
}

pub fn is_allowed(name: &str) -> bool {
    [TEXTUAL, AGGREGATES, CALENDAR, OTHERS, failing::FAILS, failing::KEEP]
        .iter()
        .any(|list| is_among(list, name))
}

pub fn gives_text(name: &str) -> bool {
    is_among(TEXTUAL, name)
}

pub fn is_aggregate(name: &str) -> bool {
    is_among(AGGREGATES, name)
}

pub fn refusal(message: &str) -> Error {
    Error::UserFunctionError(message.into())
}

fn is_clock_word(text: &str) -> bool {
    CLOCK_WORDS.iter().any(|word| text.trim().to_ascii_lowercase().starts_with(word))
}

/// Finds `date('now')` before any row is read, so that the mistake costs nothing. Each call is
/// checked again when it runs.
pub fn refuse_the_clock(tokens: &[Token]) -> Result<(), Problem> {
    for (at, pair) in tokens.windows(2).enumerate() {
        let arguments = tokens[at + 2..].iter().take_while(|token| token.depth > pair[1].depth);
        let reads_clock = || {
            arguments.clone().count() == 0
                || arguments.clone().filter_map(Token::literal).any(is_clock_word)
        };
        if is_among(CALENDAR, pair[0].text) && pair[1].is("(") && reads_clock() {
            return Err(NO_CLOCK.into());
        }
    }
    Ok(())
}

pub fn add(database: &Connection, as_of: Date) -> Result<()> {
    on_text(database, "secret_kind", |text| {
        secrets::find(text).next().map(|secret| secret.kind.into())
    })?;
    database.create_scalar_function("instr", 2, PURE, |call| Ok(instr(call)))?;
    database.create_scalar_function("age_days", 1, PURE, move |call| age_days(call, as_of))?;
    database.create_scalar_function("regexp", 2, PURE, |call| {
        let matches = |text: Cow<str>| pattern_at(call, 0).map(|pattern| pattern.is_match(&text));
        text_at(call, 1).map(matches).transpose()
    })?;
    for arguments in [1, 2] {
        database.create_scalar_function("to_date", arguments, PURE, |call| to_date(call))?;
        database.create_scalar_function("regexp_extract", arguments + 1, PURE, |call| {
            regexp_extract(call)
        })?;
    }
    add_guarded(database, CALENDAR.split(' ').map(|name| (name, -1)), without_clock)
}

/// Replaces what knows the case of ASCII letters alone.
pub fn add_unicode(database: &Connection) -> Result<()> {
    database.create_collation(super::FOLD, text::compare)?;
    on_text(database, "lower", |text| Some(text.to_lowercase()))?;
    on_text(database, "upper", |text| Some(text.to_uppercase()))?;
    add_guarded(database, [("like", 2), ("like", 3)], |_, call| Ok(folded(call)))
}

fn on_text(database: &Connection, name: &str, apply: fn(&str) -> Option<String>) -> Result<()> {
    database.create_scalar_function(name, 1, PURE, move |call| {
        Ok(text_at(call, 0).and_then(|text| apply(&text)))
    })
}

/// SQLite's own functions, by name and number of arguments, behind a look at those arguments. They
/// run in a second, empty database, since ours take their names in the first.
fn add_guarded(
    database: &Connection,
    functions: impl IntoIterator<Item = (&'static str, i32)>,
    arguments: fn(&str, &Context) -> Result<Vec<Value>>,
) -> Result<()> {
    let plain = Arc::new(Mutex::new(Connection::open_in_memory()?));
    functions.into_iter().try_for_each(|(name, count)| {
        let plain = Arc::clone(&plain);
        database.create_scalar_function(name, count, PURE, move |call| {
            let arguments = arguments(name, call)?;
            let sql = format!("select {name}({})", vec!["?"; arguments.len()].join(","));
            let plain = plain.lock().map_err(|_| refusal("a function has failed"))?;
            plain
                .prepare_cached(&sql)?
                .query_row(params_from_iter(arguments), |row| row.get::<_, Value>(0))
        })
    })
}

fn without_clock(name: &str, call: &Context) -> Result<Vec<Value>> {
    let positions = 0..call.len();
    let lacks_a_date = call.len() <= usize::from(name == "strftime");
    if lacks_a_date
        || positions.clone().filter_map(|at| text_at(call, at)).any(|text| is_clock_word(&text))
    {
        return Err(refusal(NO_CLOCK));
    }
    positions.map(|at| call.get(at)).collect()
}

fn folded(call: &Context) -> Vec<Value> {
    (0..call.len()).map(|at| text_at(call, at).map(|text| text::folded(&text)).into()).collect()
}

fn text_at<'a>(call: &'a Context, position: usize) -> Option<Cow<'a, str>> {
    match call.get_raw(position) {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string().into()),
        ValueRef::Real(number) => Some(number.to_string().into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
    }
}

fn instr(call: &Context) -> Option<u32> {
    let (text, sought) = (text::folded(&text_at(call, 0)?), text::folded(&text_at(call, 1)?));
    Some(text.find(&sought).map_or(0, |at| crate::count(text[..at].chars().count() + 1)))
}

fn pattern_at(call: &Context, position: u8) -> Result<Arc<Regex>> {
    call.get_or_create_aux(
        position.into(),
        |pattern| -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
            Ok(RegexBuilder::new(pattern.as_str()?).case_insensitive(true).build()?)
        },
    )
}

/// The numbered group, or else the first, or else the whole match.
fn regexp_extract(call: &Context) -> Result<Option<String>> {
    let Some(text) = text_at(call, 0) else { return Ok(None) };
    let pattern = pattern_at(call, 1)?;
    let group = if call.len() == 3 {
        call.get::<u16>(2)?.into()
    } else {
        usize::from(pattern.captures_len() > 1)
    };
    Ok(pattern.captures(&text).and_then(|found| Some(found.get(group)?.as_str().into())))
}

/// An error for text that is no date: NULL would drop the row from `each` in silence.
fn age_days(call: &Context, as_of: Date) -> Result<Option<i64>> {
    let Some(text) = text_at(call, 0) else { return Ok(None) };
    let date = dates::parse(&text).ok_or_else(|| {
        refusal(&format!(
            "age_days takes a date, and got {}; use to_date(text, format)",
            quoted(&text)
        ))
    })?;
    Ok(Some(as_of.duration_since(date).as_hours() / 24))
}

/// NULL for text that is no date, and an error for a date that can be read in two ways.
fn to_date(call: &Context) -> Result<Option<String>> {
    let Some(text) = text_at(call, 0) else { return Ok(None) };
    let (text, format) = (text::trim(&text), (call.len() == 2).then(|| text_at(call, 1)).flatten());
    match format.and_then(|format| dates::formatted(text, &format)).or_else(|| dates::parse(text)) {
        None if dates::needs_format(text) => Err(refusal(&format!(
            "to_date needs the order of the parts of {}; give its `format`, as in to_date(text, '%d/%m/%Y')",
            quoted(text)
        ))),
        date => Ok(date.map(|date| date.to_string())),
    }
}
