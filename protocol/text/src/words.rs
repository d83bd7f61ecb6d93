//! How a page's text is made comparable with a word list, and fit to be shown.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Lower-case letters of other alphabets, each followed by the Latin one that it passes for.
const LOOK_ALIKES: &str = "аaвbеeкkмmнhоoрpсcтtуyхxіiјjѕsԁdһhԛqԝwӏl\
                           αaβbεeιiκkνvοoρpτtυuχxıiłløođdɑaɡgŧtħh";

/// Lower case, without accents, invisible characters or look-alikes.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let latin = |c: char| {
        let mut after = LOOK_ALIKES.chars().skip_while(|known| *known != c);
        if c.is_ascii() { c } else { after.nth(1).unwrap_or(c) }
    };
    let plain = |text: &str| -> String { text.to_lowercase().chars().map(latin).collect() };
    let decomposed = plain(text);
    let letters = decomposed.nfkd().filter(|c| !is_combining_mark(*c) && !is_inkless(*c));
    plain(&letters.collect::<String>()).replace('ß', "ss")
}

/// The folded words of `text`. Punctuation parts words as a space does.
pub fn words(text: &str) -> Vec<String> {
    let folded = fold(text);
    folded.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// As [`words`], for text in which capitals and digits also begin words: `BICCode2`.
pub fn identifier_words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (at, &c) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |at| letters[at]);
        let ends_acronym =
            before.is_uppercase() && letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let is_capital = c.is_uppercase() && (before.is_lowercase() || ends_acronym);
        if is_capital || c.is_ascii_digit() != before.is_ascii_digit() {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    words(&spaced)
}

/// A letter that normalization leaves as it is, so that every reader of a host name agrees on it.
pub fn is_plain_letter(c: char) -> bool {
    c.is_alphabetic() && !is_combining_mark(c) && !is_inkless(c) && [c].into_iter().nfkc().eq([c])
}

/// Control and format characters, and others that show as nothing. White space is not among them.
pub fn is_inkless(c: char) -> bool {
    let is_format = matches!(u32::from(c), 0x600..=0x605 | 0x6DD | 0x70F | 0x890 | 0x891 | 0x8E2
        | 0x110BD | 0x110CD | 0x13430..=0x1343F);
    is_format || (guichet_protocol::catalog::is_invisible(c) && !c.is_whitespace())
}

/// Without invisible characters, and with each run of white space as one space.
pub fn tidy(text: &str) -> String {
    let visible: String = text.chars().filter(|c| !is_inkless(*c)).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `most` characters, the last of which is `…` if any were dropped.
pub fn cut(mut text: String, most: usize) -> String {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(most.saturating_sub(1));
    if let (Some(last), Some(_)) = (starts.next(), starts.next()) {
        text.truncate(last);
        text.push('…');
    }
    text
}

/// Text from a file or a file's name, with whatever could steer a terminal spelled out.
pub fn inert(text: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || c.escape_debug().len() == 1 || "'\"\\".contains(c);
    text.chars()
        .map(|c| if is_plain(c) { c.to_string() } else { c.escape_default().to_string() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_sees_through_case_accents_and_other_alphabets() {
        for spelling in ["DELETE", "Dеlеtе", "ｄｅｌｅｔｅ", "dé\u{200B}lète", "𝐃𝐄𝐋𝐄𝐓𝐄", "DΕLΕΤΕ"]
        {
            assert_eq!(fold(spelling), "delete");
        }
        assert_eq!(words("Finaliser l’achat"), words("finaliser l'achat"));
        assert_eq!(identifier_words("BICCode2_userPin"), ["bic", "code", "2", "user", "pin"]);
    }

    #[test]
    fn a_cut_counts_characters() {
        assert_eq!([3, 2].map(|most| cut("é😀x".into(), most)), ["é😀x", "é…"]);
    }
}
