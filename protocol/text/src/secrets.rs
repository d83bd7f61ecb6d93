//! Finds known secrets in text, however they are spelt. The broker and the page
//! reader both use it: one for every result, the other for cuts and for the image.
//!
//! Instead of listing every escaped form, both sides are unescaped in the same way.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use guichet_protocol::browser::reader::Known;

use crate::words::{cut, is_inkless, tidy};

pub const REDACTED: &str = "<redacted>";

const ESCAPES: [char; 3] = ['%', '\\', '&'];
/// An address inside an address inside JSON.
const MAX_NESTING: usize = 3;
/// A shorter secret is a part of too many words, and counts only as a whole one.
const SHORTEST_INSIDE_WORDS: usize = 4;
/// A shorter one counts only in its own case, and is not sought in base64 or hex.
const SHORTEST_IN_ANY_CASE: usize = 8;
const SHORTEST_ENCODED: usize = 6;

/// A user name of this length is in no other word by chance.
const SHORTEST_NAME_INSIDE_WORDS: usize = 12;

#[derive(Default)]
pub struct Secrets {
    needles: Vec<Needle>,
}

#[derive(PartialEq)]
struct Needle {
    text: String,
    is_whole_word: bool,
}

impl From<&Known> for Secrets {
    fn from(known: &Known) -> Self {
        let mut this = Self::default();
        known.secrets.iter().for_each(|secret| this.add(secret));
        known.names.iter().for_each(|name| this.add_name(name));
        known.shown.iter().for_each(|secret| this.add_as_shown(secret));
        this
    }
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        self.add_as_shown(secret);
        self.add_encodings(secret);
    }

    pub fn add_as_shown(&mut self, secret: &str) {
        spellings(secret).for_each(|spelling| self.seek(spelling, SHORTEST_INSIDE_WORDS));
    }

    fn add_name(&mut self, name: &str) {
        spellings(name).for_each(|spelling| self.seek(spelling, SHORTEST_NAME_INSIDE_WORDS));
        self.add_encodings(name);
    }

    fn add_encodings(&mut self, secret: &str) {
        for text in encodings(secret.as_bytes()).filter(|text| text.len() >= SHORTEST_ENCODED) {
            self.seek(Spelling::of(&text), SHORTEST_INSIDE_WORDS);
        }
    }

    fn seek(&mut self, spelling: Spelling, shortest_inside_words: usize) {
        let mut text = spelling.squeezed().text;
        if text.len() >= SHORTEST_IN_ANY_CASE {
            text.make_ascii_lowercase();
        }
        let needle = Needle { is_whole_word: text.len() < shortest_inside_words, text };
        if !needle.text.is_empty() && !self.needles.contains(&needle) {
            self.needles.push(needle);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.needles.is_empty()
    }

    /// Each needle that `squeezed` holds, with the places where it does.
    fn matches(&self, squeezed: &str) -> Vec<(&Needle, Range<usize>)> {
        let lowered = squeezed.to_ascii_lowercase();
        let mut found = Vec::new();
        for needle in self.needles.iter().filter(|needle| needle.text.len() <= squeezed.len()) {
            let length = needle.text.len();
            let haystack = if length >= SHORTEST_IN_ANY_CASE { &lowered } else { squeezed };
            if haystack.contains(&needle.text) {
                let starts = haystack.match_indices(&needle.text);
                found.extend(starts.map(|(at, _)| (needle, at..at + length)));
            }
        }
        found
    }

    /// Where `text` holds a secret: in order, and none overlapping another.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        // Most texts hold neither an escape nor a secret, and are spared the tracking of places.
        let is_plainly_free =
            || !text.contains(ESCAPES) && self.matches(&text.replace(is_filler, "")).is_empty();
        if self.is_empty() || is_plainly_free() {
            return Vec::new();
        }
        let mut found: Vec<Range<usize>> = Vec::new();
        for spelling in spellings(text).map(Spelling::squeezed) {
            for (needle, place) in self.matches(&spelling.text) {
                let place = spelling.source(place);
                if !needle.is_whole_word || is_whole_word(text, &place) {
                    found.push(place);
                }
            }
        }
        found.sort_by_key(|place| place.start);
        found.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        found
    }

    /// The one filter for a page's or the model's text: scrubbed, tidied, and only then cut.
    pub fn clean(&self, text: &str, most: usize) -> String {
        cut(tidy(&self.scrub(text)), most)
    }

    pub fn scrub(&self, text: &str) -> String {
        let mut scrubbed = text.to_owned();
        for place in self.find(text).into_iter().rev() {
            scrubbed.replace_range(place, REDACTED);
        }
        scrubbed
    }
}

/// In an address, an escape such as `%3D` parts words too.
fn is_whole_word(text: &str, place: &Range<usize>) -> bool {
    let before = &text[..place.start];
    let follows_an_escape = matches!(before.as_bytes(), [.., b'%', _, _]);
    (follows_an_escape || !before.ends_with(char::is_alphanumeric))
        && !text[place.end..].starts_with(char::is_alphanumeric)
}

/// What could stand between two characters of a secret. In a form, `+` is a space.
fn is_filler(c: char) -> bool {
    !c.is_ascii_alphanumeric() && (c.is_whitespace() || c == '+' || is_inkless(c))
}

/// Hex, and base64 at each of the three offsets that a secret can have in a longer text.
fn encodings(secret: &[u8]) -> impl Iterator<Item = String> {
    let in_base64 = [STANDARD_NO_PAD, URL_SAFE_NO_PAD].into_iter().flat_map(move |alphabet| {
        (0..3).flat_map(move |offset: usize| {
            let text = alphabet.encode([&[0; 2][..offset], secret].concat());
            // The characters at either end also hold bits of the neighbouring bytes.
            let start = (offset * 8).div_ceil(6).min(text.len());
            let end = ((offset + secret.len()) * 8 / 6).max(start);
            [text[start..].to_owned(), text[start..end].to_owned()]
        })
    });
    in_base64.chain([guichet_protocol::hex(secret)]).chain(in_two_halves(secret))
}

/// A page may show the one-time code 123456 as 123-456.
fn in_two_halves(secret: &[u8]) -> Option<String> {
    let digits = str::from_utf8(secret).ok().filter(|_| secret.iter().all(u8::is_ascii_digit))?;
    let (first, second) = digits.split_at(digits.len() / 2);
    Some(format!("{first}-{second}"))
}

/// The text, and what each round of unescaping makes of it.
fn spellings(text: &str) -> impl Iterator<Item = Spelling> {
    std::iter::successors(Some(Spelling::of(text)), Spelling::unescaped).take(1 + MAX_NESTING)
}

/// A text, and for each of its bytes the place in the original that it came from.
#[derive(Default)]
struct Spelling {
    text: String,
    sources: Vec<Range<usize>>,
}

impl Spelling {
    fn of(text: &str) -> Self {
        let mut this = Self::default();
        text.char_indices().for_each(|(at, c)| this.push(c, at..at + c.len_utf8()));
        this
    }

    fn push(&mut self, c: char, source: Range<usize>) {
        self.text.push(c);
        self.sources.resize(self.text.len(), source);
    }

    fn source(&self, place: Range<usize>) -> Range<usize> {
        self.sources[place.start].start..self.sources[place.end - 1].end
    }

    fn squeezed(self) -> Self {
        let mut squeezed = Self::default();
        for (at, c) in self.text.char_indices() {
            if !is_filler(c) {
                squeezed.push(c, self.sources[at].clone());
            }
        }
        squeezed
    }

    fn unescaped(&self) -> Option<Self> {
        if !self.text.contains(ESCAPES) {
            return None;
        }
        let (mut unescaped, mut at) = (Self::default(), 0);
        while let Some(literal) = self.text[at..].chars().next() {
            let (c, length) = escape(&self.text[at..]).unwrap_or((literal, literal.len_utf8()));
            unescaped.push(c, self.source(at..at + length));
            at += length;
        }
        (unescaped.text != self.text).then_some(unescaped)
    }
}

/// The character that an escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let hex = |at: usize, digits: usize| {
        let digits = text.get(at..at + digits).filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    match text.as_bytes() {
        [b'%', ..] => {
            let byte = |n: usize| {
                u8::try_from(hex(3 * n + 1, 2).filter(|_| text.as_bytes()[3 * n] == b'%')?).ok()
            };
            let bytes: Vec<u8> = (0..4).map_while(byte).collect();
            let c = bytes.utf8_chunks().next()?.valid().chars().next()?;
            Some((c, 3 * c.len_utf8()))
        }
        [b'\\', b'u', ..] => {
            let units = [hex(2, 4)?].into_iter().chain(hex(8, 4));
            let c = char::decode_utf16(units).next()?.ok()?;
            Some((c, 6 * c.len_utf16()))
        }
        [b'\\', b'x', ..] => Some((char::from_u32(hex(2, 2)?.into())?, 4)),
        [b'\\', b'n' | b'r' | b't', ..] => Some((' ', 2)),
        [b'\\', c @ (b'"' | b'\'' | b'\\' | b'/'), ..] => Some((char::from(*c), 2)),
        [b'&', rest @ ..] => {
            let name = &text[1..=rest.iter().take(9).position(|byte| *byte == b';')?];
            let c = match name.as_bytes() {
                b"amp" => '&',
                b"lt" => '<',
                b"gt" => '>',
                b"quot" => '"',
                b"apos" => '\'',
                b"nbsp" => ' ',
                [b'#', b'x' | b'X', ..] => {
                    char::from_u32(u32::from_str_radix(&name[2..], 16).ok()?)?
                }
                [b'#', ..] => char::from_u32(name[1..].parse().ok()?)?,
                _ => return None,
            };
            Some((c, name.len() + 2))
        }
        _ => None,
    }
}

/// With one layer of percent, JSON and HTML escapes undone.
pub fn unescape(text: &str) -> String {
    Spelling::of(text).unescaped().map_or_else(|| text.into(), |spelling| spelling.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.add(secret);
        secrets
    }

    #[test]
    fn every_spelling_is_scrubbed() {
        let secrets = knowing(r#"pä s&"w/😀%41"#);
        for spelling in [
            r#"pä s&"w/😀%41"#,
            "p%C3%A4%20s%26%22w%2F%F0%9F%98%80%2541",
            "p%c3%a4+s%26%22w/%f0%9f%98%80%2541",
            "p%25C3%25A4%2520s%2526%2522w%252F%25F0%259F%2598%2580%252541",
            r#"p\u00e4 s&\"w\/\ud83d\ude00%41"#,
            "p&#228; s&amp;&quot;w/&#x1F600;%41",
            "P\u{200B}ä\n S&\"W/😀%41",
            "cMOkIHMmIncv8J+YgCU0MQ",
            "cMOkIHMmIncv8J-YgCU0MQ",
            "70C3A420732622772FF09F9880253431",
        ] {
            assert_eq!(secrets.clean(&format!("[{spelling}]"), 99), "[<redacted>]", "{spelling}");
        }
    }

    #[test]
    fn base64_is_found_at_every_offset() {
        for user in ["a:", "ab:", "abc:"] {
            let header = STANDARD_NO_PAD.encode(format!("{user}correct-horse-battery!"));
            let cleaned = knowing("correct-horse-battery").clean(&header, 99);
            assert!(cleaned.replace(REDACTED, "").len() <= 9, "{cleaned}");
        }
    }

    #[test]
    fn a_cut_shows_no_beginning_and_short_secrets_spare_other_words() {
        assert_eq!(knowing("correct-horse").clean("is correct-horse", 8), "is <red…");
        assert_eq!(knowing("al").clean("al: total", 99), "<redacted>: total");
        assert_eq!(knowing("admin").clean("Admin: admin", 99), "Admin: <redacted>");
    }

    #[test]
    fn a_user_name_is_not_sought_inside_other_words() {
        let secrets = Secrets::from(&Known { names: vec!["secops".into()], ..Known::default() });
        assert_eq!(
            secrets.scrub("devsecops, secops, %2Fsecops"),
            "devsecops, <redacted>, %2F<redacted>"
        );
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces = ["%", "\\", "&", "#", "x", "u", ";", "é", "😀", "4", "1", "d83d", "%C3", "+"];
        let mut random = fastrand::Rng::with_seed(5);
        let mut text = |n| (0..n).map(|_| *random.choice(&pieces).unwrap()).collect::<String>();
        for _ in 0..3_000 {
            let (secret, before, after) = (format!("s{}ecret", text(5)), text(6), text(6));
            let cleaned = knowing(&secret).clean(&format!("{before}{secret}{after}"), 99);
            assert!(!cleaned.contains("ecret"), "{before} {secret} {after}");
        }
    }
}
