//! How text is compared.

use std::borrow::Cow;
use std::cmp::Ordering;

use caseless::Caseless;
use guichet_text::words::{cut, is_inkless, words};
use unicode_normalization::UnicodeNormalization;

/// Without white space and invisible characters at its ends.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_ascii_graphic() && (c.is_whitespace() || is_inkless(c)))
}

/// In the one form that Unicode gives to all the ways of writing an accent.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || unicode_normalization::is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// A no-break space becomes a space too, and a full-width letter the usual one.
fn folded_characters(text: &str) -> impl Iterator<Item = char> {
    text.nfkd().default_case_fold().nfkd()
}

/// Equal for texts that differ only by case.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        folded_characters(text).nfc().collect()
    }
}

/// Without regard to case. Every join and index calls this, so ASCII takes a short way.
pub fn compare(left: &str, right: &str) -> Ordering {
    for (at, (one, other)) in left.bytes().zip(right.bytes()).enumerate() {
        if !(one | other).is_ascii() {
            let (left, right) = (&left[at..], &right[at..]);
            let by_characters = || folded_characters(left).cmp(folded_characters(right));
            return if left == right { Ordering::Equal } else { by_characters() };
        } else if one != other && !one.eq_ignore_ascii_case(&other) {
            return one.to_ascii_lowercase().cmp(&other.to_ascii_lowercase());
        }
    }
    left.len().cmp(&right.len())
}

pub fn same(left: &str, right: &str) -> bool {
    compare(left, right).is_eq()
}

/// Equal for headers that differ only by case, accents, spaces or punctuation.
pub fn header_key(header: &str) -> String {
    let key = words(header).concat();
    if key.is_empty() { trim(header).into() } else { key }
}

/// A value, for a message to the operator.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", cut(crate::secrets::masked(value), 60))
}

#[test]
fn the_short_way_orders_as_the_long_way_does() {
    let mut random = fastrand::Rng::with_seed(14);
    let pieces = ["a", "A", "b", "_", "é", "E\u{301}", "e", "ß", "SS", "Σ", "ς", "K", "\u{212A}"];
    let mut text =
        || String::from_iter((0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]));
    for _ in 0..20_000 {
        let (left, right) = (text(), text());
        let expected = folded_characters(&left).cmp(folded_characters(&right));
        assert_eq!(compare(&left, &right), expected, "{left} {right}");
    }
}
