//! SQL that SQLite accepts, and that is true or false for every row. `mfa != 'no'` would pass on any
//! file, since a boolean is never text. These are the usual slips, and not all that are possible.

use guichet_protocol::checks::Kind::{Boolean, Date, Number, Text};

use super::Declared;
use super::operands::Operand::{self, Column, Extracted, Literal, Made, Truth};
use super::operands::Scope;
use super::tokens::{self, Token};
use crate::checks::Problem;

const ORDERINGS: &[&str] = &["<", "<=", ">", ">=", "between"];
const EQUALITIES: &[&str] = &["=", "==", "!=", "<>", "is", "in", "not"];
const PATTERNS: &[&str] = &["like", "regexp", "glob"];
/// These bind tighter than a comparison, so the operand beside one is not what is compared.
const TIGHTER: &[&str] = &["+", "-", "*", "/", "%", "||", "&", "|", "->", "->>", "."];
const IS_BOOLEAN: &str = "is a boolean; compare it with true or false, without quotes";

pub fn refuse<'a>(
    each: &[Token<'a>],
    must: &[Token<'a>],
    declared: &'a Declared,
) -> Result<(), Problem> {
    let scope = Scope::new(&[each, must].concat(), declared);
    for tokens in [each, must] {
        for at in (0..tokens.len()).filter(|at| *at == 0 || !tokens[at - 1].is(".")) {
            let (before, rest) = tokens.split_at(at);
            let (operand, length) = scope.first(rest);
            let (own, after) = rest.split_at(length);
            let slip = (date_arithmetic(before, operand, after).map(|advice| (own, advice)))
                .or_else(|| text_as_truth(before, operand, after).map(|advice| (own, advice)))
                .or_else(|| unlike_types(&scope, before, (operand, own), after))
                .or_else(|| compared_with_itself(before, rest))
                .or_else(|| list_of_itself(rest, declared));
            if let Some((words, advice)) = slip {
                return Err(format!("`{}` {advice}", tokens::joined(words).trim()));
            }
        }
    }
    Ok(())
}

type Slip<'t, 'a> = Option<(&'t [Token<'a>], &'static str)>;

fn ends_with(tokens: &[Token], words: &[&str]) -> bool {
    tokens.last().is_some_and(|token| token.is_any(words))
}

fn starts_with(tokens: &[Token], words: &[&str]) -> bool {
    tokens.first().is_some_and(|token| token.is_any(words))
}

/// SQLite would take the year alone.
fn date_arithmetic(before: &[Token], operand: Operand, after: &[Token]) -> Option<&'static str> {
    let is_summed = ends_with(before, &["+", "-"]) || starts_with(after, &["+", "-"]);
    (is_summed && matches!(operand, Column(Date) | Made(Date)))
        .then_some("is a date, and cannot be added or subtracted; use age_days() of each date")
}

/// SQLite takes 'yes' for false.
fn text_as_truth(before: &[Token], operand: Operand, after: &[Token]) -> Option<&'static str> {
    let (last, earlier) = before.split_last().unzip();
    let earlier = earlier.unwrap_or_default();
    let continues_a_comparison = match last {
        Some(not) if not.is("not") => ends_with(earlier, &["is"]),
        Some(and) if and.is("and") => {
            let mut level = earlier.iter().rev().filter(|it| it.depth == and.depth);
            level.find(|it| it.is_any(&["between", "and"])).is_some_and(|it| it.is("between"))
        }
        _ => false,
    };
    let follows_logic =
        ends_with(before, &["not", "and", "or", "where", "having"]) && !continues_a_comparison;
    let ends = after.is_empty() || starts_with(after, &[")", "then", "group", "order", "limit"]);
    let is_condition = (follows_logic && ends)
        || (starts_with(after, &["and", "or"])
            && (follows_logic || last.is_none_or(|it| it.is("("))));
    (is_condition && matches!(operand, Column(Text) | Made(Text)))
        .then_some("is text, and neither true nor false; compare it, or declare it as a boolean")
}

fn unlike_types<'t, 'a>(
    scope: &Scope<'a>,
    before: &[Token],
    (left, own): (Operand, &'t [Token<'a>]),
    after: &'t [Token<'a>],
) -> Slip<'t, 'a> {
    let is_comparator =
        |it: &&Token| [ORDERINGS, EQUALITIES, PATTERNS].iter().any(|list| it.is_any(list));
    let (comparators, rest) = after.split_at(after.iter().take_while(is_comparator).count());
    let comparator = comparators.last().filter(|_| !ends_with(before, TIGHTER))?;
    // The first of a list stands for all.
    let rest = if comparator.is("in") { rest.get(1..)? } else { rest };
    let (right, length) = scope.first(rest);
    (!starts_with(&rest[length..], TIGHTER)).then_some(())?;
    let of_left = mismatch(left, comparator, right).map(|advice| (own, advice));
    of_left.or_else(|| mismatch(right, comparator, left).map(|advice| (&rest[..length], advice)))
}

fn mismatch(subject: Operand, comparator: &Token, other: Operand) -> Option<&'static str> {
    let (orders, is_numeric) =
        (comparator.is_any(ORDERINGS), |text: &str| text.trim().parse::<f64>().is_ok());
    Some(match (subject, other) {
        (Column(Boolean) | Made(Boolean), Literal(text)) if !["0", "1"].contains(&text) => {
            IS_BOOLEAN
        }
        _ if comparator.is_any(PATTERNS) => return None,
        (Column(Text) | Made(Text), Truth | Column(Boolean)) => {
            "is text, and never true or false; declare it as a boolean"
        }
        (Column(Number), Literal(text)) if !is_numeric(text) => {
            "is a number; compare it with one, or test `is null`"
        }
        (Made(Number), Literal(text)) if is_numeric(text) => {
            "is a number; compare it with one, without quotes"
        }
        (Column(Date) | Made(Date), Literal(text)) if !begins_like_a_date(text) => {
            "is a date; compare it with 'YYYY-MM-DD', or test `is null`"
        }
        (Column(Date) | Made(Date), Operand::Number) => {
            "is a date; compare it with 'YYYY-MM-DD' in quotes, or use age_days()"
        }
        (Column(Text), Operand::Number | Made(Number)) if orders => {
            "is text, in which '10' comes before '9'; declare it as a number, or use cast()"
        }
        (Made(Text), Operand::Number | Made(Number)) => {
            "is text, which is greater than every number; use cast(… as numeric)"
        }
        (Extracted, Operand::Number) if orders => {
            "may be text, which is greater than every number; use cast(… as numeric)"
        }
        _ => return None,
    })
}

/// `2026`, `2026-03`, `2026-03-04`, and that with a time.
fn begins_like_a_date(text: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| {
        if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted }
    };
    matches!(text.len(), 4 | 7 | 10..) && text.bytes().zip(*b"0000-00-00").all(fits)
}

/// In `(select 1 from leavers where leavers.email = email)`, both sides are the leaver's.
fn compared_with_itself<'t, 'a>(before: &[Token], rest: &'t [Token<'a>]) -> Slip<'t, 'a> {
    let (words, after) = rest.split_at_checked(5)?;
    let (table, one, sign, other) = match words {
        [table, dot, one, sign, other] if dot.is(".") => (table, one, sign, other),
        [other, sign, table, dot, one] if dot.is(".") => (table, one, sign, other),
        _ => return None,
    };
    let is_whole =
        !ends_with(before, TIGHTER) && !starts_with(after, TIGHTER) && !starts_with(after, &["("]);
    let compares = sign.is_any(EQUALITIES) || sign.is_any(ORDERINGS);
    let select = before.iter().rposition(|it| it.is("select") && it.depth <= table.depth)?;
    let from = before[select..].iter().filter(|it| it.depth == before[select].depth);
    let mut from =
        from.skip_while(|it| !it.is("from")).take_while(|it| !it.is_any(&["where", "on"]));
    (is_whole
        && compares
        && other.names(one.unquoted())
        && from.any(|it| it.names(table.unquoted())))
    .then_some((words, "compares a column with itself; for the examined row, write each.NAME"))
}

/// In `in (select email from leavers)`, a name that the source lacks is taken from the examined row.
fn list_of_itself<'t, 'a>(rest: &'t [Token<'a>], declared: &Declared) -> Slip<'t, 'a> {
    let [within, _, select, column, from, source, after @ ..] = rest else { return None };
    let is_alone = starts_with(after, &[")", "where"]);
    let is_it = within.is("in") && select.is("select") && from.is("from") && is_alone;
    let has = |source: Option<&Token>| {
        declared
            .iter()
            .any(|(name, it)| source.is_none_or(|it| it.names(name)) && column.names(&it.name))
    };
    let is_declared = declared.iter().any(|(name, _)| source.names(name));
    (is_it && is_declared && has(None) && !has(Some(source)))
        .then_some((&rest[2..6], "names a column that this source does not have"))
}
