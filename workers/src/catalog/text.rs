//! Names and words: folding, slugs, and the nearest known name.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_SLUG_BYTES: usize = 64;

/// Without accents or case.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = text.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase);
    letters.collect::<String>().replace('ß', "ss").replace('œ', "oe").replace('æ', "ae")
}

/// Folded words, joined by `-`.
pub fn anchor(text: &str) -> String {
    let folded = fold(text);
    let words = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut anchor = words.collect::<Vec<_>>().join("-");
    anchor.truncate(anchor.floor_char_boundary(MAX_SLUG_BYTES));
    anchor
}

/// As [`anchor`], where a capital starts a word too: `DatePicker` is `date-picker`.
pub fn slug(name: &str) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    anchor(&spaced)
}

/// At most `limit` bytes, ending in `…` if some were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit - '…'.len_utf8())])
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `written` is likely a mistyped `known`: one letter off, or two in a long name.
pub fn is_slip(written: &str, known: &str) -> bool {
    let most = if written.len() < 12 { 1 } else { 2 };
    written.len() > 3
        && written.len().abs_diff(known.len()) <= most
        && (1..=most).contains(&strsim::osa_distance(written, known))
}

/// Up to three of `known` that are a slip away from `wanted`, or else hold it or are held by it.
pub fn suggestions<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let wanted = fold(wanted);
    let most_slips = (wanted.len() / 3).clamp(1, 3);
    let score = |name: &'a str| {
        let folded = fold(name);
        let gap = folded.len().abs_diff(wanted.len());
        let slips = (gap <= most_slips).then(|| strsim::osa_distance(&folded, &wanted));
        let overlaps = || (folded.contains(&wanted) || wanted.contains(&folded)).then_some(gap);
        Some((slips.filter(|slips| *slips <= most_slips).or_else(overlaps)?, name))
    };
    let mut scored: Vec<_> = known.into_iter().filter_map(score).collect();
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().take(3).map(|(_, name)| name.into()).collect()
}

/// Turns byte offsets into lines and columns, both from 1. A column counts characters.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { text, starts: std::iter::once(0).chain(after_breaks).collect() }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    pub fn column(&self, offset: usize) -> usize {
        let start = self.starts[self.line(offset) - 1];
        self.text[start..self.text.floor_char_boundary(offset)].chars().count() + 1
    }
}
