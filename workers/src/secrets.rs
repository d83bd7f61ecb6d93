//! Finds secrets by their form: well-known tokens, private keys, addresses with a password, card
//! numbers and IBANs. Talk about passwords is no secret.
//!
//! It uses no regular expression, since compiling one would take longer than most workers live.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// A token's kind, its prefixes, and the least length of what follows.
#[rustfmt::skip]
const TOKENS: &[(&str, &[&str], usize)] = &[
    ("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30),
    ("gitlab_token", &["glpat-", "gldt-", "glrt-", "glptt-"], 20),
    ("slack_token", &["xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], 20),
    ("stripe_key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"], 16),
    ("google_key", &["AIza", "GOCSPX-"], 28),
    ("npm_token", &["npm_"], 36),
    ("pypi_token", &["pypi-AgE"], 40),
    ("vault_token", &["hvs.", "hvb."], 24),
    ("age_key", &["AGE-SECRET-KEY-1"], 58),
    ("api_key", &["sk-", "hf_", "dop_v1_", "shpat_", "dckr_pat_", "glsa_", "tskey-"], 27),
    ("api_key", &["SG."], 22),
];
const AWS_PREFIXES: [&str; 2] = ["AKIA", "ASIA"];
const ENCODED_JSON: &str = "eyJ";
const ARMOUR: &str = "-----BEGIN ";
const PUTTY_KEY: &str = "PuTTY-User-Key-File-";
const SCHEME_END: &str = "://";

/// How every secret but a number begins.
static OPENINGS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let of_tokens = TOKENS.iter().flat_map(|(_, prefixes, _)| prefixes.iter().copied());
    let openings =
        of_tokens.chain(AWS_PREFIXES).chain([ENCODED_JSON, ARMOUR, PUTTY_KEY, SCHEME_END]);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(openings)
        .expect("they are few")
});

/// In the order of the text. No two overlap.
pub fn find(text: &str) -> impl Iterator<Item = Secret> {
    let (bytes, mut next) = (text.as_bytes(), 0);
    let mut places = places_to_try(bytes);
    std::iter::from_fn(move || {
        let secret = places.by_ref().filter(|at| *at >= next).find_map(|at| {
            let (kind, range) = match bytes[at] {
                b'-' => ("private_key", at..at + private_key(&text[at..])?),
                b':' => ("url_password", shifted(url_password(&text[at..])?, at)),
                byte if byte.is_ascii_alphanumeric() && starts_word(&bytes[..at]) => {
                    let (kind, length) = word(&text[at..], &bytes[..at])?;
                    (kind, at..at + length)
                }
                _ => return None,
            };
            Some(Secret { kind, range })
        })?;
        next = secret.range.end;
        Some(secret)
    })
}

/// In order, each place at which a secret could begin. Prose has few.
fn places_to_try(bytes: &[u8]) -> impl Iterator<Item = usize> {
    // Fused, or a search that has found nothing would be made again for each number.
    let mut openings = OPENINGS.find_iter(bytes).map(|found| found.start()).fuse().peekable();
    let mut numbers = starts_of_numbers(bytes).peekable();
    std::iter::from_fn(move || match (openings.peek(), numbers.peek()) {
        (Some(opening), Some(number)) if number < opening => numbers.next(),
        _ => openings.next().or_else(|| numbers.next()),
    })
}

/// A card number and an IBAN both begin with two letters or digits, and then two digits.
fn starts_of_numbers(bytes: &[u8]) -> impl Iterator<Item = usize> {
    const BLOCK: usize = 128;
    let is_start = |four: &[u8]| {
        (four[0] >= b'0') & (four[1] >= b'0') & four[2].is_ascii_digit() & four[3].is_ascii_digit()
    };
    let in_block = move |start: usize| {
        let block = &bytes[start..bytes.len().min(start + BLOCK + 3)];
        // Without an early exit, this is vectorized.
        let has_any = block.windows(4).fold(false, |seen, four| seen | is_start(four));
        let searched = if has_any { block } else { &[] };
        (start..).zip(searched.windows(4)).filter(move |(_, four)| is_start(four)).map(|(at, _)| at)
    };
    (0..bytes.len()).step_by(BLOCK).flat_map(in_block)
}

/// `text`, with each secret replaced by its kind.
pub fn masked(text: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for Secret { kind, range } in find(text) {
        masked += &format!("{}<{kind}>", &text[copied..range.start]);
        copied = range.end;
    }
    masked + &text[copied..]
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// In logs and addresses, an escape such as `\n` or `%3D` parts words too.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] | [] => true,
        // A terminal's colour code, in a log.
        [.., b'[' | b';', b'0'..=b'9', b'm']
        | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn word(text: &str, before: &[u8]) -> Option<(&'static str, usize)> {
    if text.as_bytes()[0].is_ascii_digit() {
        // The digits after a decimal point, or at the end of a UUID, belong to something else.
        let continues = matches!(before, [.., b'0'..=b'9', b'.' | b'-']);
        return card_number(text).filter(|_| !continues).map(|length| ("card_number", length));
    }
    let others = || {
        (aws_access_key(text).map(|length| ("aws_access_key", length)))
            .or_else(|| jwt(text).map(|length| ("jwt", length)))
            .or_else(|| iban(text).map(|length| ("iban", length)))
            .or_else(|| text.starts_with(PUTTY_KEY).then_some(("private_key", text.len())))
    };
    token(text).or_else(others)
}

fn run(text: &str, belongs: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|byte| belongs(*byte)).count()]
}

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn token(text: &str) -> Option<(&'static str, usize)> {
    TOKENS.iter().find_map(|(kind, prefixes, least)| {
        let prefix = prefixes.iter().find(|prefix| text.starts_with(**prefix))?;
        let body = run(&text[prefix.len()..], is_in_token);
        let is_placeholder = body.bytes().all(|byte| b"xX0_-".contains(&byte));
        // As in `sk-learn-is-what-we-use-for-this` or `npm_config_…`.
        let is_phrase = body.split(['-', '_']).all(|piece| piece.len() < 16)
            && body.bytes().all(|byte| !byte.is_ascii_uppercase())
            && !body.starts_with(|c: char| c.is_ascii_digit());
        let is_token = body.len() >= *least && !is_placeholder && !is_phrase;
        // The secret half of some tokens follows a dot.
        let whole = run(text, |byte| is_in_token(byte) || byte == b'.').trim_end_matches('.');
        is_token.then_some((*kind, whole.len()))
    })
}

fn aws_access_key(text: &str) -> Option<usize> {
    let body = AWS_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let body = run(body, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    (body.len() == 16 && body.bytes().any(|byte| byte != b'X')).then_some(20)
}

fn jwt(text: &str) -> Option<usize> {
    let whole = run(text.strip_prefix(ENCODED_JSON)?, |byte| is_in_token(byte) || byte == b'.');
    let mut parts = whole.split('.');
    let (_, claims, signature) = (parts.next()?, parts.next()?, parts.next()?);
    (claims.starts_with(ENCODED_JSON) && signature.len() >= 16)
        .then_some(ENCODED_JSON.len() + whole.trim_end_matches('.').len())
}

/// All that follows the first line of the armour counts as the key.
fn private_key(text: &str) -> Option<usize> {
    let label = text.strip_prefix(ARMOUR)?;
    let label =
        run(label, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    label.contains("PRIVATE KEY").then_some(text.len())
}

/// `text` begins where the scheme ends. The range is that of the password.
fn url_password(text: &str) -> Option<Range<usize>> {
    let is_in_authority = |byte: u8| !byte.is_ascii_whitespace() && !b"/\"'<>".contains(&byte);
    let (user, password) =
        run(text.strip_prefix(SCHEME_END)?, is_in_authority).rsplit_once('@')?.0.split_once(':')?;
    let is_placeholder = password.starts_with("${")
        || password.starts_with('{')
        || password.bytes().all(|it| b"*xX".contains(&it));
    let start = SCHEME_END.len() + user.len() + 1;
    (!is_placeholder).then_some(start..start + password.len())
}

/// Each length at which a number that is printed in groups could end, and its characters up to there.
fn groupings(text: &str, most: usize) -> impl Iterator<Item = (usize, String)> {
    let is_separator = |c: char| matches!(c, ' ' | '-' | '\u{A0}' | '\u{202F}');
    let (mut end, mut characters) = (0, String::new());
    std::iter::from_fn(move || {
        let rest = if end == 0 { text } else { text[end..].strip_prefix(is_separator)? };
        let group = run(rest, |byte| byte.is_ascii_alphanumeric());
        // The first group is the whole number, or its first four characters.
        let may_follow = end == 0 || run(text, |byte| byte.is_ascii_alphanumeric()).len() == 4;
        if group.is_empty() || !may_follow || characters.len() + group.len() > most {
            return None;
        }
        characters += group;
        end = text.len() - rest.len() + group.len();
        Some((end, characters.clone()))
    })
}

fn card_number(text: &str) -> Option<usize> {
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_card = |digits: &str| {
        let issuer: u32 = digits.get(..4).and_then(|first| first.parse().ok()).unwrap_or(0);
        let is_issued = match digits.len() {
            // A French company's SIRET has this length and check digit, and another after nine digits.
            14 if digits.get(..9).is_some_and(|first| is_number(first) && passes_luhn(first)) => {
                false
            }
            14 => matches!(issuer, 3000..=3059 | 3600..=3699 | 3800..=3999),
            15 => matches!(issuer, 3400..=3499 | 3700..=3799),
            16 => {
                matches!(issuer, 2221..=2720 | 3528..=3589 | 4000..=5599 | 6011 | 6200..=6299 | 6440..=6599)
            }
            _ => false,
        };
        is_issued && is_number(digits) && passes_luhn(digits)
    };
    let (length, _) = groupings(text, 16).find(|(_, digits)| is_card(digits))?;
    Some(length)
}

fn passes_luhn(digits: &str) -> bool {
    let weighted = digits.bytes().rev().enumerate().map(|(position, digit)| {
        let product = u32::from(digit - b'0') << (position % 2);
        product / 10 + product % 10
    });
    weighted.sum::<u32>() % 10 == 0
}

fn iban(text: &str) -> Option<usize> {
    let [_, second, b'0'..=b'9', b'0'..=b'9', ..] = text.as_bytes() else { return None };
    let is_iban = |characters: &str| characters.to_ascii_uppercase().parse::<iban::Iban>().is_ok();
    let mut candidates = groupings(text, 34).filter(|_| second.is_ascii_alphabetic());
    candidates.find(|(_, characters)| is_iban(characters)).map(|(length, _)| length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_found_and_masked() {
        // In pieces, so that no scanner takes this file for a leak.
        let random = "q7Zr2Lw9Xc4Vb8Nm1Kj5Hg3Fd6Sa0PoIuYtR";
        for (secret, kind) in [
            (["AKIA", "IOSFODNN7EXAMPLE"].concat(), "aws_access_key"),
            (format!("ghp_{random}"), "github_token"),
            (format!("glpat-{random}"), "gitlab_token"),
            (format!("xoxb-1234567890-{random}"), "slack_token"),
            (format!("sk_live_{random}"), "stripe_key"),
            (format!("sk-proj-{random}"), "api_key"),
            (format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{random}"), "jwt"),
            ("4111111111111111".into(), "card_number"),
            ("5555 5555 5555 4444".into(), "card_number"),
            ("3782-822463-10005".into(), "card_number"),
            ("DE89370400440532013000".into(), "iban"),
            ("FR14 2004 1010 0505 0001 3M02 606".into(), "iban"),
        ] {
            for (before, after) in [("", ""), ("clé=", ", 12"), ("a\\n", ". B"), ("k%3D", " 12")] {
                assert_eq!(
                    masked(&format!("{before}{secret}{after}")),
                    format!("{before}<{kind}>{after}")
                );
            }
        }
        for spaces in (0..300).map(|length| " ".repeat(length)) {
            let text = format!("{spaces}4111111111111111 ghp_{random} DE89370400440532013000");
            assert_eq!(masked(&text).trim_start(), "<card_number> <github_token> <iban>");
        }
        assert_eq!(masked("pg://app:p@ss#1@db/x"), "pg://app:<url_password>@db/x");
        assert_eq!(masked("a -----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl"), "a <private_key>");
    }

    #[test]
    fn talk_placeholders_and_failed_checksums_are_no_secret() {
        for text in [
            "Passwords have 14 characters, and private keys stay in the HSM.",
            "https://example.com:8443/a@b, ssh://git@host, pg://app:${PASSWORD}@db, pg://app:****@db",
            "-----BEGIN PUBLIC KEY----- -----BEGIN CERTIFICATE-----",
            "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx risk-assessment-of-every-supplier-in-2026",
            "sk-learn-is-what-we-use-for-this-model-2026 ASIA PACIFIC",
            "4111111111111112 0.4111111111111111 1766781123456 41111111111111111",
            "DE89370400440532013001 ISO27001 FR14 2004",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
