//! Comparisons that SQLite accepts, and that are true or false for every row. `mfa != 'no'` would
//! pass on any file, since a boolean is never text.

use guichet_protocol::checks::{Column, Kind};

use super::tokens::Token;
use crate::checks::Problem;

const ORDERINGS: &[&str] = &["<", "<=", ">", ">=", "between"];
const EQUALITIES: &[&str] = &["=", "==", "!=", "<>", "is", "in", "not"];

pub fn refuse(tokens: &[Token], columns: &[&Column], aliases: &[Token]) -> Result<(), Problem> {
    for (at, token) in tokens.iter().enumerate() {
        let mut named = columns.iter().filter(|column| token.names(&column.name));
        let Some(column) = named.next() else { continue };
        let is_certain = named.all(|other| other.kind == column.kind)
            && !aliases.iter().any(|alias| alias.names(&column.name));
        let is_comparator = |token: &&Token| token.is_any(ORDERINGS) || token.is_any(EQUALITIES);
        let comparators = Vec::from_iter(tokens[at + 1..].iter().take_while(is_comparator));
        let operand = tokens[at + 1 + comparators.len()..].iter().find(|token| !token.is("("));
        let (Some(operand), Some(last), true) = (operand, comparators.last(), is_certain) else {
            continue;
        };
        let advice = match (column.kind, operand.literal()) {
            (Kind::Boolean, Some(text)) if !["0", "1"].contains(&text) => {
                "is a boolean; compare it with true or false, without quotes"
            }
            (Kind::Number, Some(text)) if text.trim().parse::<f64>().is_err() => {
                "is a number; compare it with one, or test `is null`"
            }
            (Kind::Date, Some(text)) if !begins_like_a_date(text) => {
                "is a date; compare it with 'YYYY-MM-DD', or test `is null`"
            }
            (Kind::Date, None) if operand.is_number() => {
                "is a date; compare it with 'YYYY-MM-DD' in quotes, or use age_days()"
            }
            (Kind::Text, None) if operand.is_number() && last.is_any(ORDERINGS) => {
                "is text, in which '10' comes before '9'; declare it as a number, or use cast()"
            }
            _ => continue,
        };
        return Err(format!("`{}` {advice}", column.name));
    }
    Ok(())
}

/// `2026`, `2026-03`, `2026-03-04`, and that with a time.
fn begins_like_a_date(text: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted }
    };
    matches!(text.len(), 4 | 7 | 10..) && text.bytes().zip(*b"0000-00-00").all(fits)
}
