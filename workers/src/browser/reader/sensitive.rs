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

/// What the field is now. [`Page`] adds what it once was.
pub fn of_field(page: &Page, at: usize) -> Sensitivity {
    let dom = &page.dom;
    let autocomplete = dom.attribute(at, "autocomplete").unwrap_or_default().to_ascii_lowercase();
    let completes =
        |tokens: &[&str]| autocomplete.split_whitespace().any(|word| tokens.contains(&word));
    let is_veiled = roles::input_type(dom, at) == Some("password") || is_in_bullets(dom, at);
    let stated = ["name", "id", "aria-label", "placeholder", "aria-placeholder", "title"];
    let stated = stated.iter().filter_map(|name| dom.attribute(at, name)).map(of_wording);
    let labels = page.labels_of(at).map(|label| of_wording(&page.all_text(label)));
    let by_kind = match () {
        () if completes(CARD_TOKENS) => Sensitivity::Card,
        () if is_veiled || completes(SECRET_TOKENS) => Sensitivity::Secret,
        () => Sensitivity::None,
    };
    stated.chain(labels).fold(by_kind, Ord::max)
}

pub fn is_in_bullets(dom: &Dom, at: usize) -> bool {
    !matches!(dom.style(at, Style::TextSecurity), "" | "none")
}

pub fn of_wording(text: &str) -> Sensitivity {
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
