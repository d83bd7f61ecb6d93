//! BM25 over whole words, without accents or case.

use guichet_protocol::catalog::LookupError;
use unicode_normalization::char::is_combining_mark;

use super::{Outcome, Unanswered};
use crate::catalog::text::{fold, one_line};

/// BM25's usual constants: how fast repeats stop counting, and how much length weighs.
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// A word of a section's own heading counts as this many of its text.
const TITLE_WEIGHT: f64 = 3.0;
const EXCERPT_BYTES_BEFORE: usize = 100;
const EXCERPT_BYTES_AFTER: usize = 200;

pub struct Document<'a> {
    pub title: &'a str,
    /// The title of what it is part of.
    pub context: &'a str,
    pub text: &'a str,
}

pub struct Hit {
    pub position: usize,
    pub score: f64,
    /// Of the first word of the query in the text.
    offset: usize,
}

impl Hit {
    pub fn excerpt(&self, text: &str) -> String {
        let start = text.floor_char_boundary(self.offset.saturating_sub(EXCERPT_BYTES_BEFORE));
        let end = text.floor_char_boundary(self.offset + EXCERPT_BYTES_AFTER);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{}{}", mark(start > 0), one_line(&text[start..end]), mark(end < text.len()))
    }
}

/// The documents that hold a word of `query`, best first.
pub fn rank<'a>(query: &str, documents: impl Iterator<Item = Document<'a>>) -> Outcome<Vec<Hit>> {
    let is_term = |word: &&str| word.chars().nth(1).is_some() || word.starts_with(is_ideograph);
    let terms = words(query).map(|(_, word)| word).filter(is_term);
    let mut terms: Vec<_> = terms.map(|word| singular(&fold(word)).to_owned()).collect();
    terms.sort();
    terms.dedup();
    if terms.is_empty() {
        return Err(Unanswered::new(LookupError::ShortQuery, query, Vec::new()));
    }
    let tallies: Vec<_> = documents.map(|document| Tally::of(&document, &terms)).collect();
    let all = tallies.len() as f64;
    let mean_length = tallies.iter().map(|tally| tally.length).sum::<f64>() / all;
    let rarity = |term: usize| {
        let holding = tallies.iter().filter(|tally| tally.counts[term] > 0.0).count() as f64;
        (1.0 + (all - holding + 0.5) / (holding + 0.5)).ln()
    };
    let rarities: Vec<_> = (0..terms.len()).map(rarity).collect();
    let hit = |(position, tally): (usize, &Tally)| {
        let damping = K1 * (1.0 - B + B * tally.length / mean_length);
        let part = |(count, rarity): (&f64, &f64)| rarity * count * (K1 + 1.0) / (count + damping);
        let score: f64 = tally.counts.iter().zip(&rarities).map(part).sum();
        (score > 0.0).then(|| Hit { position, score, offset: tally.first.unwrap_or(0) })
    };
    let mut hits: Vec<_> = tallies.iter().enumerate().filter_map(hit).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.iter_mut().for_each(|hit| hit.score = (hit.score * 1000.0).round() / 1000.0);
    Ok(hits)
}

struct Tally {
    /// For each term.
    counts: Vec<f64>,
    length: f64,
    first: Option<usize>,
}

impl Tally {
    fn of(document: &Document, terms: &[String]) -> Self {
        let mut this = Self { counts: vec![0.0; terms.len()], length: 0.0, first: None };
        this.add(document.title, TITLE_WEIGHT, terms);
        this.add(document.context, 1.0, terms);
        this.first = this.add(document.text, 1.0, terms);
        this
    }

    /// Returns the offset of the first term in `text`.
    fn add(&mut self, text: &str, weight: f64, terms: &[String]) -> Option<usize> {
        let mut first = None;
        for (offset, word) in words(text) {
            self.length += weight;
            // Most words are ASCII, and are compared without a copy.
            let folded = (!word.is_ascii()).then(|| fold(word));
            let word = singular(folded.as_deref().unwrap_or(word));
            if let Some(term) = terms.iter().position(|term| term.eq_ignore_ascii_case(word)) {
                self.counts[term] += weight;
                first.get_or_insert(offset);
            }
        }
        first
    }
}

/// Each word as it is written, with its offset. An ideograph is a word, having no spaces around it.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_letter = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    let mut end = 0;
    std::iter::from_fn(move || {
        let (skipped, first) = text[end..].char_indices().find(|(_, c)| is_letter(*c))?;
        let start = end + skipped;
        end = start + first.len_utf8();
        if !is_ideograph(first) {
            // Most words are ASCII to their end, and need no decoding.
            end += text[end..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            let rest = text[end..].chars().take_while(|c| is_letter(*c) && !is_ideograph(*c));
            end += rest.map(char::len_utf8).sum::<usize>();
        }
        Some((start, &text[start..end]))
    })
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}')
}

/// Enough stemming for `buttons` to find `button`, in English and in French.
fn singular(word: &str) -> &str {
    word.strip_suffix(['s', 'S']).filter(|stem| stem.len() >= 3).unwrap_or(word)
}
