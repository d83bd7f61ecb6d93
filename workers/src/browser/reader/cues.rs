//! What the words around a random-looking text say that it is.

use guichet_text::words::identifier_words;

#[derive(Clone, Copy, PartialEq)]
pub enum Cue {
    Secret,
    /// Such codes are short, and come in lists.
    RecoveryCode,
    /// A commit, a fingerprint, a client's id, or another thing that is meant to be read.
    Identifier,
}

/// A page that holds none of these, in lower case, holds no cue for a secret.
#[rustfmt::skip]
pub const STEMS: &[&str] = &[
    "token", "secret", "key", "seed", "pass", "credential", "code", "bearer", "again", "copy",
    "jeton", "clé", "cle", "schl", "geheim", "kennwort", "clave", "contrase", "código",
];

#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "token", "tokens", "secret", "secrets", "key", "keys", "apikey", "seed", "password", "passwords",
    "passphrase", "credential", "credentials", "bearer",
    "jeton", "jetons", "cle", "cles", "passe", "schlussel", "geheimnis", "passwort", "kennwort",
    "clave", "claves", "secreto", "contrasena",
];
#[rustfmt::skip]
const IDENTIFIERS: &[&str] = &[
    "commit", "commits", "sha", "hash", "digest", "checksum", "fingerprint", "thumbprint", "id", "ids",
    "uuid", "guid", "identifier", "name", "revision", "version", "build", "serial", "branch", "parent",
    "empreinte", "identifiant", "nom", "fingerabdruck", "kennung", "huella", "nombre",
];
/// Before "key", these make it one that is no secret.
const OPEN_KEYS: &[&str] = &["public", "ssh", "gpg", "pgp", "host", "primary", "foreign", "cache"];
#[rustfmt::skip]
const RECOVERY: &[&str] = &[
    "recovery", "backup", "scratch", "emergency", "recuperation", "secours", "wiederherstellungscodes",
    "recuperacion", "respaldo",
];
const CODES: &[&str] = &["code", "codes", "key", "keys", "token", "tokens", "codigo", "codigos"];
/// What a page says when it shows a secret for the one time that it does.
#[rustfmt::skip]
const REVEALING: &[&str] = &[
    "shown again", "displayed again", "see it again", "view it again", "copy it now", "shown once",
    "shown only once", "only time", "make sure to copy", "plus affiche", "nicht erneut angezeigt",
    "no se volvera a mostrar",
];
/// How many words a cue reaches forwards, and backwards.
const REACH: usize = 8;
const REACH_BACK: usize = 2;
const RECOVERY_REACH: usize = 60;

fn cue_at(words: &[String], at: usize) -> Option<Cue> {
    let is = |at: usize, list: &[&str]| words.get(at).is_some_and(|it| list.contains(&it.as_str()));
    let is_near = |list| (at.saturating_sub(2)..=at + 2).any(|near| is(near, list));
    match () {
        () if (is(at, CODES) && is_near(RECOVERY)) => Some(Cue::RecoveryCode),
        () if is(at, &["key", "keys"]) && is(at.wrapping_sub(1), OPEN_KEYS) => {
            Some(Cue::Identifier)
        }
        () if is(at, SECRETS) => Some(Cue::Secret),
        () if is(at, IDENTIFIERS) => Some(Cue::Identifier),
        () => None,
    }
}

/// The last cue of a label or of a column's header.
pub fn of_label(label: &str) -> Option<Cue> {
    let words = identifier_words(label);
    (0..words.len()).rev().find_map(|at| cue_at(&words, at))
}

/// The cue that counts for what stands between two texts, and how many words away it is.
pub fn between(before: &str, after: &str) -> Option<(Cue, usize)> {
    let (before, after) = (identifier_words(before), identifier_words(after));
    let mut earlier = (0..before.len())
        .rev()
        .zip(0..)
        .filter_map(|(at, distance)| Some((cue_at(&before, at)?, distance)));
    let nearest = earlier.clone().next();
    let recovery =
        earlier.find(|(cue, distance)| *cue == Cue::RecoveryCode && *distance <= RECOVERY_REACH);
    let all = [before.join(" "), after.join(" ")].join(" ");
    let is_revealed = REVEALING.iter().any(|phrase| all.contains(phrase));
    let following = (0..REACH_BACK).find_map(|at| cue_at(&after, at));

    match nearest {
        Some((Cue::Identifier, 0..=2)) => nearest,
        _ if recovery.is_some() => recovery,
        Some((Cue::Secret, ..=REACH)) => nearest,
        _ if is_revealed => Some((Cue::Secret, REACH)),
        _ => following.filter(|cue| *cue == Cue::Secret).map(|cue| (cue, REACH)),
    }
}
