//! Strings as the format sees them: sequences of UTF-16 units, not always paired.

use std::borrow::Cow;
use std::cmp::Ordering;

use std::char::REPLACEMENT_CHARACTER as REPLACEMENT;

/// A JSON string. An unpaired surrogate reads as U+FFFD, which has the same
/// length and the same behaviour under normalization and case mapping; the
/// original is kept aside for fingerprints and comparisons.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Text<'a> {
    readable: Cow<'a, str>,
    /// What each U+FFFD stands for, in order. Empty if each stands for itself.
    originals: Vec<u16>,
}

pub static EMPTY: Text = Text { readable: Cow::Borrowed(""), originals: Vec::new() };

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { readable: text.into(), originals: Vec::new() }
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Self { readable: text.into(), originals: Vec::new() }
    }
}

impl Text<'_> {
    /// `surrogates` gives, by ascending offset, the U+FFFD that replace one.
    pub fn with_surrogates(readable: String, surrogates: &[(usize, u16)]) -> Self {
        let mut originals = Vec::new();
        if !surrogates.is_empty() {
            let mut surrogates = surrogates.iter().peekable();
            for (offset, _) in readable.match_indices(REPLACEMENT) {
                let surrogate = surrogates.next_if(|(at, _)| *at == offset);
                originals.push(surrogate.map_or(0xFFFD, |(_, unit)| *unit));
            }
        }
        Self { readable: readable.into(), originals }
    }

    pub fn as_str(&self) -> &str {
        &self.readable
    }

    pub fn has_unpaired_surrogates(&self) -> bool {
        !self.originals.is_empty()
    }

    /// The code points, with each unpaired surrogate as an `Err`.
    pub fn code_points(&self) -> impl Iterator<Item = Result<char, u16>> {
        char::decode_utf16(self.units())
            .map(|point| point.map_err(|lone| lone.unpaired_surrogate()))
    }

    fn units(&self) -> impl Iterator<Item = u16> {
        let mut originals = self.originals.iter().copied();
        self.readable.encode_utf16().map(move |unit| match unit {
            0xFFFD => originals.next().unwrap_or(unit),
            _ => unit,
        })
    }

    pub fn is_blank(&self) -> bool {
        self.readable.chars().all(is_space)
    }

    pub fn borrowed(&self) -> Text<'_> {
        Text { readable: self.as_str().into(), originals: self.originals.clone() }
    }

    pub fn trimmed(&self) -> Text<'_> {
        Text {
            readable: self.readable.trim_matches(is_space).into(),
            originals: self.originals.clone(),
        }
    }

    /// What questions are matched by (C4).
    pub fn key(&self) -> Text<'static> {
        let words: Vec<_> = self.readable.split(is_space).filter(|word| !word.is_empty()).collect();
        Text { readable: words.join(" ").to_lowercase().into(), originals: self.originals.clone() }
    }
}

/// By UTF-16 units, which is not the order of UTF-8 bytes above U+D7FF.
impl Ord for Text<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (self.as_str(), other.as_str());
        if ours.is_ascii() && theirs.is_ascii() {
            return ours.cmp(theirs);
        }
        self.units().cmp(other.units())
    }
}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// ECMAScript's white space: Unicode's, with U+FEFF and without U+0085.
pub fn is_space(c: char) -> bool {
    c == '\u{FEFF}' || (c.is_whitespace() && c != '\u{85}')
}

pub fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Each character, with its offset, that is neither printable ASCII nor U+00C0 to
/// U+00FF. Those are nearly all of French or English text; they are visible, and
/// no normalization changes them or joins them to what precedes.
pub fn unusual_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let starts_unusual = |byte| (byte < 0x20) | (byte == 0x7F) | ((byte >= 0xC0) & (byte != 0xC3));
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = next + find_byte(&text.as_bytes()[next..], starts_unusual)?;
        let c = text[at..].chars().next()?;
        next = at + c.len_utf8();
        Some((at, c))
    })
}

/// Whether a JSON string cannot hold this byte as it is.
pub fn needs_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

/// As `position`, but a block at a time. For the compiler to use vector instructions,
/// `is_wanted` must not branch: it joins its tests with `|` and `&`.
pub fn find_byte(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    const BLOCK: usize = 16;
    let has_none =
        |block: &&[u8; BLOCK]| !block.iter().fold(false, |any, byte| any | is_wanted(*byte));
    let skipped = bytes.as_chunks().0.iter().take_while(has_none).count() * BLOCK;
    Some(skipped + bytes[skipped..].iter().position(|byte| is_wanted(*byte))?)
}

pub fn fits_utf16(text: &str, units: usize) -> bool {
    // No character has more UTF-16 units than UTF-8 bytes.
    text.len() <= units || text.encode_utf16().count() <= units
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_is_exactly_the_formats_list() {
        let listed = |c: char| {
            matches!(u32::from(c), 0x9..=0xD | 0x20 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028
                | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
        };
        assert!(('\0'..=char::MAX).all(|c| is_space(c) == listed(c)));
    }

    #[test]
    fn order_follows_utf16_units() {
        assert!(Text::from("\u{1F600}") < Text::from("\u{FB01}"));
    }

    #[test]
    fn keys_fold_case_and_spacing_but_keep_surrogates_apart() {
        assert_eq!(Text::from("\u{FEFF} ΟΔΟΣ \t Straße\u{A0}").key(), "οδος straße".into());
        let lone = |unit| Text::with_surrogates("\u{FFFD}".into(), &[(0, unit)]).key();
        assert_ne!(lone(0xD800), lone(0xD801));
        assert_ne!(lone(0xD800), Text::from("\u{FFFD}").key());
    }
}
