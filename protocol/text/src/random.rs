//! Tells text that was drawn at random, as keys and tokens are, from text that was written.

use crate::secrets::REDACTED;

const SHORTEST_KEY: usize = 16;

/// How often letters turn to digits, digits to letters, or small letters to capitals.
pub fn turns(text: &str) -> usize {
    let is_turn = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
    };
    text.as_bytes().windows(2).filter(is_turn).count()
}

pub fn is_in_key(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-+/.~".contains(c)
}

pub fn looks_like_a_key(text: &str) -> bool {
    if text.len() < SHORTEST_KEY {
        return false;
    }
    let is_base32 = text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7'));
    // A name in camel case turns once in each word.
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let least_turns = if has_digit { 4 } else { text.len() / 5 + 2 };
    is_base32 || turns(text) >= least_turns
}

/// For text that has no surroundings by which a key could be told from an identifier.
pub fn without_keys(text: &str) -> String {
    let keys = text.split(|c| !is_in_key(c)).filter(|run| looks_like_a_key(run));
    keys.fold(text.to_owned(), |text, key| text.replacen(key, REDACTED, 1))
}

#[test]
fn keys_look_random_and_names_do_not() {
    let keys = ["5f1c09aa7be34d2c8e60", "KRSXGSCTMVRXEZLU", "QmZtRvXpLkHsNwYcBdFg"];
    assert!(keys.into_iter().all(looks_like_a_key));
    let names = ["production-deploy-token", "getUserAccountSettings", "backup-2026-12-29.tar.gz"];
    assert!(!names.into_iter().any(looks_like_a_key));
}
