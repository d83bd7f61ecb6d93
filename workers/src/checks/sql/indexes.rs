//! Finds the columns in which a subquery looks rows up. SQLite indexes a join by itself, but for a
//! subquery it would read the whole table again for each row. No outcome depends on what is found.

use guichet_protocol::checks::Query;

use super::FOLD;
use super::tokens::{self, Token};

/// People put these around both sides of a comparison out of habit.
const TIDYING: &[&str] = &["lower", "upper", "trim"];

pub struct Key<'a> {
    /// The source, or a name that the query gives to one.
    pub qualifier: Option<Token<'a>>,
    pub column: Token<'a>,
    function: Option<Token<'a>>,
}

impl Key<'_> {
    /// What to index, once the column's declared name is known.
    pub fn expression(&self, column: &str) -> String {
        match self.function {
            Some(function) => {
                format!("{}(\"{column}\") collate {FOLD}", function.text.to_ascii_lowercase())
            }
            None => format!("\"{column}\""),
        }
    }
}

pub fn keys(query: &Query) -> Vec<Key<'_>> {
    let pieces = [&query.each, &query.must].map(|sql| tokens::split(sql, "").unwrap_or_default());
    let mut keys = Vec::new();
    for tokens in &pieces {
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            let is_in_subquery = || before.iter().any(|it| it.depth > 0 && it.is("select"));
            if token.is_any(&["=", "==", "is"]) && token.depth > 0 && is_in_subquery() {
                keys.extend(compared(before, after).into_iter().flatten());
            } else if token.is("in") {
                keys.extend(listed(after));
            }
        }
    }
    keys
}

/// The two sides of a comparison, unless one is a constant.
fn compared<'a>(before: &[Token<'a>], after: &[Token<'a>]) -> [Option<Key<'a>>; 2] {
    let is_constant = |token: &Token| {
        token.literal().is_some()
            || token.is_number()
            || token.is_any(&["true", "false", "null", "not"])
    };
    let goes_on = after.get(1).is_some_and(|next| next.is("||"));
    if before.last().is_some_and(is_constant)
        || (after.first().is_some_and(is_constant) && !goes_on)
    {
        return [None, None];
    }
    let lengths = [6, 4, 3, 1].into_iter();
    let left = lengths.clone().find_map(|it| key(before.get(before.len().checked_sub(it)?..)?));
    [left, lengths.clone().find_map(|length| key(after.get(..length)?))]
}

/// `column` or `table.column`, alone or in a tidying function.
fn key<'a>(tokens: &[Token<'a>]) -> Option<Key<'a>> {
    match *tokens {
        [column] => Some(Key { qualifier: None, column, function: None }),
        [table, dot, column] if dot.is(".") => {
            Some(Key { qualifier: Some(table), column, function: None })
        }
        [function, open, ref inside @ .., close]
            if function.is_any(TIDYING) && open.is("(") && close.is(")") =>
        {
            Some(Key { function: Some(function), ..key(inside)? })
        }
        _ => None,
    }
}

/// `(select column from table)`, for which one index serves every check of the run.
fn listed<'a>(tokens: &[Token<'a>]) -> Option<Key<'a>> {
    let [open, select, column, from, table, close] = *tokens.first_chunk()?;
    let is_it = open.is("(") && select.is("select") && from.is("from") && close.is(")");
    is_it.then_some(Key { qualifier: Some(table), column, function: None })
}
