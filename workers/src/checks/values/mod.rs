//! Turns a cell into a value of its column's type, or says why it is none.

pub mod dates;
pub mod numbers;

use std::borrow::Cow;

use guichet_protocol::checks::{Column, Kind};
use jiff::civil::Date;

use super::Problem;
use super::text::{self, quoted, same};

/// In English, French, German and Spanish.
const TRUE_WORDS: &[&str] = &[
    "true",
    "yes",
    "y",
    "1",
    "on",
    "enabled",
    "vrai",
    "oui",
    "o",
    "activé",
    "activée",
    "wahr",
    "ja",
    "j",
    "an",
    "ein",
    "aktiviert",
    "verdadero",
    "sí",
    "si",
    "s",
    "activado",
    "activada",
    "habilitado",
    "habilitada",
];
const FALSE_WORDS: &[&str] = &[
    "false",
    "no",
    "n",
    "0",
    "off",
    "disabled",
    "faux",
    "non",
    "désactivé",
    "désactivée",
    "falsch",
    "nein",
    "aus",
    "deaktiviert",
    "falso",
    "desactivado",
    "desactivada",
    "deshabilitado",
    "deshabilitada",
];

/// What a reader found.
#[derive(Clone)]
pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    Integer(i64),
    Real(f64),
    Boolean(bool),
    /// A workbook's own date.
    Date(Date),
    /// A workbook's `#N/A` and the like, or a formula that was saved without its result.
    Fault(String),
}

/// What SQLite is given.
#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    Real(f64),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl Cell<'_> {
    /// Trimmed.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => text::trim(text).into(),
            Self::Fault(text) => text.into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Real(number) => number.to_string().into(),
            Self::Boolean(truth) => truth.to_string().into(),
            Self::Date(date) => date.to_string().into(),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text().is_empty()
    }
}

pub fn convert<'a>(cell: &'a Cell, column: &'a Column) -> Result<Value<'a>, Problem> {
    let text = cell.text();
    if text.is_empty() || column.missing.iter().any(|word| same(text::trim(word), &text)) {
        let found =
            || if text.is_empty() { "is empty".into() } else { format!("holds {}", quoted(&text)) };
        let problem =
            || format!("{}, and the column is not optional; set `optional = true`", found());
        return column.optional.then_some(Value::Null).ok_or_else(problem);
    }
    let value = match (column.kind, cell) {
        (_, Cell::Fault(_)) => {
            Err("is no value; correct the workbook, or list it in `missing`".into())
        }
        (Kind::Text, _) => return as_text(text, column),
        (Kind::Number, Cell::Integer(number)) => Ok(Value::Integer(*number)),
        (Kind::Number, Cell::Real(number)) => Ok(Value::Real(*number)),
        (Kind::Number, _) => numbers::parse(&text, column.decimal).map_err(Into::into),
        (Kind::Boolean, _) => as_boolean(&text, column).map(|truth| Value::Integer(truth.into())),
        (Kind::Date, _) => (dates::of_cell(&text, column.format.as_deref()))
            .map(|date| Value::Text(date.to_string().into())),
    };
    value.map_err(|problem| format!("holds {}, which {problem}", quoted(&text)))
}

fn as_text<'a>(found: Cow<'a, str>, column: &'a Column) -> Result<Value<'a>, Problem> {
    let Some(values) = &column.values else {
        return Ok(Value::Text(match found {
            Cow::Borrowed(found) => text::composed(found),
            made => made,
        }));
    };
    let is_it = |value: &&String| if column.exact { **value == found } else { same(value, &found) };
    let listed = values.iter().find(is_it).map(|value| Value::Text(value.into()));
    listed.ok_or_else(|| format!("holds {}, which is not among its `values`", quoted(&found)))
}

fn as_boolean(text: &str, column: &Column) -> Result<bool, Problem> {
    // Most cells hold one of the first words, as it is written there.
    if column.true_values.is_none() && column.false_values.is_none() {
        let mut pairs =
            TRUE_WORDS.iter().zip(FALSE_WORDS).flat_map(|(yes, no)| [(yes, true), (no, false)]);
        if let Some((_, truth)) = pairs.find(|(word, _)| word.eq_ignore_ascii_case(text)) {
            return Ok(truth);
        }
    }
    let is_among = |own: &Option<Vec<String>>, usual: &[&str]| match own {
        Some(own) => own.iter().any(|word| same(text::trim(word), text)),
        None => usual.iter().any(|word| same(word, text)),
    };
    match (is_among(&column.true_values, TRUE_WORDS), is_among(&column.false_values, FALSE_WORDS)) {
        (true, false) => Ok(true),
        (false, true) => Ok(false),
        (true, true) => Err("is among both `true_values` and `false_values`".into()),
        (false, false) => {
            Err("is neither true nor false; list it in `true_values`, `false_values` or `missing`"
                .into())
        }
    }
}
