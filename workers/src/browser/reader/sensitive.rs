//! Which fields hold a secret. This one rule serves masking, withholding, the
//! refusal to type, and the payment lock.

use guichet_protocol::browser::Style;
use guichet_text::words::identifier_words;

use super::dom::Dom;
use super::page::Page;
use super::roles;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    #[default]
    None,
    /// By its wording alone, so its value may be an ordinary word.
    Named,
    Secret,
    Card,
}

const SECRET_TOKENS: &[&str] = &["current-password", "new-password", "one-time-code"];
const CARD_TOKENS: &[&str] = &["cc-number", "cc-csc", "cc-exp", "cc-exp-month", "cc-exp-year"];

// These count only as whole words.
const WORDS: &[&str] = &["pass", "pwd", "mdp", "pin", "otp", "totp", "mfa", "ssn", "nir"];
const CARD_WORDS: &[&str] = &["cvv", "cvc", "iban", "bic"];

// These count anywhere in the words joined together.
#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "password", "passwd", "passcode", "passphrase", "passkey", "secret", "token", "apikey",
    "onetimecode", "verificationcode", "authenticationcode", "authenticatorcode", "recoverycode",
    "socialsecurity", "motdepasse", "jeton", "codepin", "codeverification", "codedeverification",
    "securitesociale", "passwort", "kennwort", "bestatigungscode", "contrasena",
    "codigodeverificacion",
];
#[rustfmt::skip]
const CARD_STRINGS: &[&str] = &[
    "cardnumber", "creditcard", "cardno", "securitycode", "numerodecarte", "numerocarte", "numcarte",
    "cryptogramme", "kartennummer", "kreditkarte", "prufnummer", "numerodetarjeta",
];

/// Wording that ends in one of these is about a secret, as "Token name" is, and asks for none.
#[rustfmt::skip]
const ABOUT_AT_THE_END: &[&str] = &[
    "name", "length", "lifetime", "expiry", "expiration", "expires", "duration", "age", "ttl", "days",
    "hours", "minutes", "seconds", "policy", "history", "attempts", "count", "limit", "type", "scope",
    "scopes", "description", "label", "note", "endpoint", "issuer", "complexity", "strength", "search",
    "filter", "lange", "passwortlange", "tokenname",
];
/// In French and Spanish that word comes first.
#[rustfmt::skip]
const ABOUT_AT_THE_START: &[&str] = &[
    "search", "filter", "find", "nom", "longueur", "duree", "rechercher", "suchen", "nombre", "longitud",
    "duracion", "buscar",
];
/// A label of more words is a sentence, whose last word says little.
const MAX_WORDS_ABOUT: usize = 5;

/// What the field is now. [`Page`] adds what it once was.
pub fn of_field(page: &Page, at: usize) -> Sensitivity {
    let dom = &page.dom;
    let autocomplete = dom.attribute(at, "autocomplete").unwrap_or_default().to_ascii_lowercase();
    let completes =
        |tokens: &[&str]| autocomplete.split_whitespace().any(|word| tokens.contains(&word));
    let is_veiled = roles::input_type(dom, at) == Some("password") || is_in_bullets(dom, at);
    let stated = |names: &'static [&str]| names.iter().filter_map(|name| dom.attribute(at, name));
    let labels = page.labels_of(at).map(|label| page.all_text(label));
    let labels: Vec<_> = labels.chain(stated(&["aria-label"]).map(Into::into)).collect();
    // The field "Token name" may well have the id `token`.
    let is_harmless = !labels.is_empty()
        && labels
            .iter()
            .all(|label| is_about_a_secret(label) && by_words(label) == Sensitivity::Named);
    let others = stated(&["name", "id", "placeholder", "aria-placeholder", "title"]);
    let wording = others.filter(|_| !is_harmless).chain(labels.iter().map(String::as_str));
    let by_kind = match () {
        () if completes(CARD_TOKENS) => Sensitivity::Card,
        () if is_veiled || completes(SECRET_TOKENS) => Sensitivity::Secret,
        () => Sensitivity::None,
    };
    wording.map(of_wording).fold(by_kind, Ord::max)
}

pub fn is_in_bullets(dom: &Dom, at: usize) -> bool {
    !matches!(dom.style(at, Style::TextSecurity), "" | "none")
}

pub fn of_wording(text: &str) -> Sensitivity {
    match by_words(text) {
        Sensitivity::Named if is_about_a_secret(text) => Sensitivity::None,
        sensitivity => sensitivity,
    }
}

/// A remark in brackets, as in "Password (minimum length 8)", does not count.
fn is_about_a_secret(text: &str) -> bool {
    let words = identifier_words(text.split('(').next().unwrap_or(text));
    let is_in =
        |list: &[&str], word: Option<&String>| word.is_some_and(|it| list.contains(&it.as_str()));
    let is_a_choice =
        words.iter().any(|word| ["or", "and", "ou", "et", "oder", "o"].contains(&word.as_str()));
    words.len() <= MAX_WORDS_ABOUT
        && !is_a_choice
        && (is_in(ABOUT_AT_THE_END, words.last()) || is_in(ABOUT_AT_THE_START, words.first()))
}

fn by_words(text: &str) -> Sensitivity {
    let words = identifier_words(text);
    let joined = words.concat();
    let matches = |whole: &[&str], anywhere: &[&str]| {
        words.iter().any(|word| whole.contains(&word.as_str()))
            || anywhere.iter().any(|part| joined.contains(part))
    };
    match () {
        () if matches(CARD_WORDS, CARD_STRINGS) => Sensitivity::Card,
        () if matches(WORDS, STRINGS) => Sensitivity::Named,
        () => Sensitivity::None,
    }
}
