//! What is shown of a page's address.

use guichet_text::random::turns;
use guichet_text::secrets::{REDACTED, unescape};
use guichet_text::words::{fold, identifier_words};

/// A name that contains one of these has a secret value.
#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "token", "code", "state", "key", "secret", "session", "auth", "password", "passwd", "pwd", "otp",
    "jwt", "signature", "credential", "bearer", "ticket", "nonce", "saml", "assertion", "csrf", "xsrf",
    "sessid",
];
/// These count only as whole words.
const WORDS: &[&str] = &["sid", "sig", "pass", "pin", "hash", "hmac", "pw"];
/// In a path, what follows one of these is a secret, unless it is a plain word.
const HERALDS: &[&str] =
    &["reset", "invite", "invitation", "verify", "confirm", "activate", "magic", "share"];

/// All that follows the origin, without its fragment and without anything that may be a secret.
pub fn redact_after_origin(url: &str) -> Option<String> {
    let (_, rest) = url.split_once("://")?;
    Some(redact_path(&rest[rest.find(['/', '?', '#']).unwrap_or(rest.len())..]))
}

/// `rest` is all that follows an origin.
pub fn redact_path(rest: &str) -> String {
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (path, query) =
        rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));

    let mut is_heralded = false;
    let steps = path.split('/').map(|whole| {
        let (step, parameters) =
            whole.split_once(';').map_or((whole, None), |(step, more)| (step, Some(more)));
        let is_secret =
            is_opaque(step) || (is_heralded && step.contains(|c: char| c.is_ascii_digit()));
        is_heralded = is_secret_name(step)
            || identifier_words(step).iter().any(|word| HERALDS.contains(&word.as_str()));
        let step = if is_secret { REDACTED } else { step };
        parameters.map_or(step.into(), |parameters| format!("{step};{}", redact_pairs(parameters)))
    });
    let mut shown = steps.collect::<Vec<_>>().join("/");
    if let Some(query) = query {
        shown += &format!("?{}", redact_pairs(query));
    }
    if !fragment.is_empty() {
        shown += &format!("#{REDACTED}");
    }
    shown
}

fn redact_pairs(pairs: &str) -> String {
    let redact = |ended: &str| {
        let pair = ended.trim_end_matches(['&', ';']);
        let shown = match pair.split_once('=') {
            Some((name, _)) if is_opaque(name) => REDACTED.into(),
            // A value that is an address may have secrets of its own.
            Some((name, value))
                if is_secret_name(name)
                    || is_opaque(value)
                    || plain(value).contains(['=', '@', '#']) =>
            {
                format!("{name}={REDACTED}")
            }
            None if is_opaque(pair) => REDACTED.into(),
            _ => pair.into(),
        };
        shown + &ended[pair.len()..]
    };
    pairs.split_inclusive(['&', ';']).map(redact).collect()
}

fn plain(text: &str) -> String {
    unescape(&unescape(text))
}

fn is_secret_name(name: &str) -> bool {
    let (folded, words) = (fold(&plain(name)), identifier_words(&plain(name)));
    STRINGS.iter().any(|part| folded.contains(part))
        || words.iter().any(|word| WORDS.contains(&word.as_str()))
}

/// Whether `text` looks randomly generated.
fn is_opaque(text: &str) -> bool {
    let text = plain(text);
    let runs = || text.split(|c: char| !c.is_ascii_alphanumeric());
    let joined: String = runs().collect();
    (joined.len() >= 8 && turns(&text) >= 4)
        || (joined.len() >= 16 && joined.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || runs().any(|run| {
            run.len() >= 24 || (run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()))
        })
}

#[test]
fn secrets_are_redacted_by_name_and_by_shape() {
    for (rest, shown) in [
        (
            "/users/42/getting-started-2024?page=2&q=two+words#",
            "/users/42/getting-started-2024?page=2&q=two+words",
        ),
        ("/MyAccountSettings?side=left", "/MyAccountSettings?side=left"),
        (
            "/?Access_T%4Fken=a&sid=b;x=1#c",
            "/?Access_T%4Fken=<redacted>&sid=<redacted>;x=1#<redacted>",
        ),
        (
            "/f/550e8400-e29b-41d4-a716-446655440000/view?x=Zk3pQ9wL2m",
            "/f/<redacted>/view?x=<redacted>",
        ),
        (
            "/reset/481516/a;jsessionid=1?next=%2Fa%3Ft%3D1",
            "/reset/<redacted>/a;jsessionid=<redacted>?next=<redacted>",
        ),
        ("?dGhpcyBpcyBhIHNlY3JldA==", "?<redacted>"),
    ] {
        assert_eq!(redact_after_origin(&format!("https://me:pw@a.test{rest}")).unwrap(), shown);
    }
}
