//! The words of a piece of SQL. SQLite parses it: these serve only to add to it, and to warn.

use std::sync::LazyLock;

use regex::Regex;

use super::{FOLD, functions};
use crate::checks::Problem;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"[xX]?'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]"#;
    let comment = r"--[^\n]*|/\*.*?(?:\*/|$)";
    let word = r"[0-9]*\.?[0-9][0-9A-Za-z_.]*(?:[+-][0-9]+)?|[0-9A-Za-z_$[^\x00-\x7F]]+";
    let operator = r"\|\||->>?|[<>=!]=|<>|<<|>>|[^ \t\r\n]";
    Regex::new(&format!("(?s){quoted}|{comment}|{word}|{operator}")).expect("it is constant")
});

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// How many brackets lie around it.
    pub depth: usize,
    follows_space: bool,
}

impl<'a> Token<'a> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// What a text literal holds.
    pub fn literal(&self) -> Option<&'a str> {
        self.text.strip_prefix('\'')?.strip_suffix('\'')
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn unquoted(&self) -> &'a str {
        self.text.trim_matches(['"', '`', '[', ']'])
    }

    pub fn names(&self, name: &str) -> bool {
        self.unquoted().eq_ignore_ascii_case(name)
    }
}

/// Without comments and a final semicolon. The brackets must balance, since the piece is set
/// inside a larger statement. `key` names the piece in a message.
pub fn split<'a>(sql: &'a str, key: &str) -> Result<Vec<Token<'a>>, Problem> {
    let unbalanced = || format!("`{key}`: its brackets do not balance");
    let (mut tokens, mut depth, mut end) = (Vec::new(), 0_usize, 0);
    for found in TOKEN.find_iter(sql) {
        let text = found.as_str();
        if text.starts_with("--") || text.starts_with("/*") {
            continue;
        }
        depth = depth.checked_sub(usize::from(text == ")")).ok_or_else(unbalanced)?;
        tokens.push(Token { text, depth, follows_space: found.start() > end });
        (depth, end) = (depth + usize::from(text == "("), found.end());
    }
    tokens.pop_if(|last| last.is(";"));
    match tokens.iter().find(|token| token.is_any(&[";", "?", "'", "\"", "`", "[", "\0"])) {
        Some(token) if token.is(";") => Err(format!("`{key}` holds more than one statement")),
        Some(token) => Err(format!("`{key}`: unrecognized token: {:?}", token.text)),
        None if tokens.is_empty() => Err(format!("`{key}` is empty")),
        None if depth > 0 => Err(unbalanced()),
        None => Ok(tokens),
    }
}

pub fn joined(tokens: &[Token]) -> String {
    join(tokens, |_| false)
}

/// SQLite compares by a column's collation, so `coalesce(role, '') != 'admin'` would heed case,
/// and pass for "Admin". This gives the collation to every text that the SQL itself makes,
/// except in a condition that names an exact column.
pub fn joined_with_folding(tokens: &[Token], is_exact: impl Fn(&Token) -> bool) -> String {
    let goes_on = |it: &&Token| {
        !(it.is_any(&["and", "or", "where", "having", "on"]) || (it.is(",") && it.depth == 0))
    };
    let heeds_case = |at: usize| {
        let earlier = tokens[..at].iter().rev().take_while(goes_on);
        earlier.chain(tokens[at..].iter().take_while(goes_on)).any(&is_exact)
    };
    join(tokens, |at| {
        let (token, next) = (tokens[at], tokens.get(at + 1));
        let before = |position: usize| position.checked_sub(1).map(|before| tokens[before]);
        let opening = || tokens[..at].iter().rposition(|it| it.is("(") && it.depth == token.depth);
        let ends_call = || {
            let function = opening().and_then(before);
            function.is_some_and(|function| functions::gives_text(function.text))
        };
        let is_name = before(at).is_some_and(|before| before.is("as"));
        let makes_text = (token.literal().is_some() && !is_name)
            || (token.is(")") && ends_call())
            || next.is_some_and(|next| next.is_any(&["||", "->>"]));
        makes_text
            && !next.is_some_and(|next| next.is_any(&["over", "filter", "collate", "."]))
            && !heeds_case(at)
    })
}

fn join(tokens: &[Token], folds: impl Fn(usize) -> bool) -> String {
    let mut sql = String::new();
    for (at, token) in tokens.iter().enumerate() {
        sql.extend(token.follows_space.then_some(' '));
        sql += token.text;
        if folds(at) {
            sql += &format!(" collate {FOLD} ");
        }
    }
    sql
}
