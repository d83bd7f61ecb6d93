//! The type of a simple piece of an expression, where its words alone show it.

use guichet_protocol::checks::Kind;

use super::Declared;
use super::tokens::Token;

const GIVE_TEXT: &[&str] = &[
    "format",
    "lower",
    "ltrim",
    "printf",
    "regexp_extract",
    "replace",
    "rtrim",
    "secret_kind",
    "strftime",
    "substr",
    "substring",
    "trim",
    "upper",
];
const GIVE_NUMBERS: &[&str] = &[
    "abs",
    "age_days",
    "avg",
    "count",
    "instr",
    "julianday",
    "length",
    "round",
    "sum",
    "total",
    "unixepoch",
];
/// The columns of `json_each` and `json_tree`, which may have the names of declared ones.
const JSON_COLUMNS: &[&str] = &["id", "key", "parent", "path", "type", "value"];

#[derive(Clone, Copy, PartialEq)]
pub enum Operand<'a> {
    /// SQLite converts what is compared with it.
    Column(Kind),
    /// Made by a function. SQLite converts nothing, and puts all text after all numbers.
    Made(Kind),
    /// Taken out of JSON, and so of any type.
    Extracted,
    Literal(&'a str),
    Number,
    Truth,
    Unknown,
}

pub struct Scope<'a> {
    declared: &'a Declared<'a>,
    /// What each `as` names.
    aliases: Vec<(Token<'a>, Operand<'a>)>,
    reads_json: bool,
}

impl<'a> Scope<'a> {
    pub fn new(tokens: &[Token<'a>], declared: &'a Declared<'a>) -> Self {
        let reads_json = tokens.iter().any(|token| token.is_any(&["json_each", "json_tree"]));
        let mut this = Self { declared, aliases: Vec::new(), reads_json };
        for (at, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| pair[0].is("as")) {
            let is_boundary =
                |it: &Token| it.depth == pair[0].depth && it.is_any(&["select", "distinct", ","]);
            let named =
                &tokens[tokens[..at].iter().rposition(is_boundary).map_or(0, |at| at + 1)..at];
            let operand = match this.first(named) {
                (Operand::Literal(_), _) => Operand::Unknown,
                (operand, length) if length == named.len() => operand,
                _ => Operand::Unknown,
            };
            this.aliases.push((pair[1], operand));
        }
        this
    }

    /// The operand with which `tokens` begin, and its length.
    pub fn first(&self, tokens: &[Token<'a>]) -> (Operand<'a>, usize) {
        let (mut operand, mut length) = match tokens {
            [] => return (Operand::Unknown, 0),
            [name, open, rest @ ..] if open.is("(") && !name.is("(") => {
                let inside = &rest[..rest.iter().take_while(|it| it.depth > open.depth).count()];
                (self.call(name, inside), (inside.len() + 3).min(tokens.len()))
            }
            [_, dot, name, ..] if dot.is(".") => (self.word(name), 3),
            [word, ..] => (self.word(word), 1),
        };
        while tokens.len() > length + 1 && tokens[length].is_any(&["->", "->>"]) {
            (operand, length) = (Operand::Extracted, length + 2);
        }
        (operand, length)
    }

    fn word(&self, word: &Token<'a>) -> Operand<'a> {
        if let Some(text) = word.literal() {
            return Operand::Literal(text);
        } else if word.is_number() {
            return Operand::Number;
        } else if word.is_any(&["true", "false"]) {
            return Operand::Truth;
        } else if self.reads_json && word.is_any(JSON_COLUMNS) {
            return Operand::Unknown;
        }
        let columns = self.declared.iter().filter(|(_, column)| word.names(&column.name));
        let aliases = self.aliases.iter().filter(|(alias, _)| word.names(alias.unquoted()));
        let mut meanings =
            columns.map(|(_, it)| Operand::Column(it.kind)).chain(aliases.map(|it| it.1));
        meanings
            .next()
            .filter(|first| meanings.all(|other| other == *first))
            .unwrap_or(Operand::Unknown)
    }

    fn call(&self, name: &Token, arguments: &[Token<'a>]) -> Operand<'a> {
        let keeps_type = name.is_any(&["coalesce", "ifnull", "max", "min", "nullif"]);
        let first = || match self.first(arguments) {
            (Operand::Column(kind) | Operand::Made(kind), length) => {
                arguments.get(length).is_none_or(|next| next.is(",")).then_some(kind)
            }
            _ => None,
        };
        let kind = if keeps_type {
            // `coalesce(seen, 'never')` is no date.
            first().filter(|kind| *kind != Kind::Date)
        } else if name.is_any(GIVE_TEXT) {
            first().filter(|kind| *kind == Kind::Boolean).or(Some(Kind::Text))
        } else if name.is_any(GIVE_NUMBERS) {
            Some(Kind::Number)
        } else if name.is("json_extract") {
            return Operand::Extracted;
        } else {
            name.is_any(&["date", "to_date"]).then_some(Kind::Date)
        };
        kind.map_or(Operand::Unknown, Operand::Made)
    }
}
