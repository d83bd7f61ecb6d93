//! Finds what deserves a look in a valid export: secrets, and characters that make it read
//! differently to different readers.

use guichet_protocol::catalog::is_invisible;
use guichet_protocol::export::{Notice, Place, Warning};

use super::delivery::Delivery;
use super::json::Value;
use super::text::{Text, is_bidi_control, unusual_chars};

/// The first place at which each warning applies, and every question that may hold a secret.
pub fn notices(delivery: &Delivery) -> (Vec<Notice>, Vec<u32>) {
    let (mut notices, mut with_secrets) = (Vec::<Notice>::new(), Vec::new());
    let mut look = |value: &Value, question: Option<u32>, member: &dyn Fn() -> String| {
        for warning in warnings(value.text()) {
            with_secrets.extend(question.filter(|_| warning == Warning::PossibleSecret));
            if notices.iter().all(|known| known.warning != warning) {
                let place = Place { question, member: Some(member()), ..Place::default() };
                notices.push(Notice { warning, place });
            }
        }
    };
    look(&delivery.root["methodVersion"], None, &|| "methodVersion".into());
    for member in ["title", "framework"] {
        look(&delivery.root["case"][member], None, &|| format!("case.{member}"));
    }
    for (number, question) in delivery.questions() {
        for member in ["text", "answer", "reservation"] {
            look(&question[member], Some(number), &|| member.into());
        }
        for (position, item) in (1..).zip(question["evidence"].items()) {
            for member in ["title", "publicReference"] {
                look(&item[member], Some(number), &|| format!("evidence[{position}].{member}"));
            }
        }
    }
    with_secrets.dedup();
    (notices, with_secrets)
}

fn warnings(text: &Text) -> impl Iterator<Item = Warning> {
    let (mut invisible, mut bidirectional) = (false, false);
    let source = text.as_str();
    for (at, c) in unusual_chars(source) {
        if is_bidi_control(c) {
            bidirectional = true;
        } else if is_invisible(c) && !matches!(c, '\r' | '\u{2028}' | '\u{2029}') {
            let (before, after) = (source[..at].chars().next_back(), source[at..].chars().nth(1));
            invisible |= !shapes_an_emoji(before, c, after);
        }
    }
    [
        (invisible, Warning::InvisibleCharacters),
        (bidirectional, Warning::BidirectionalCharacters),
        (text.has_unpaired_surrogates(), Warning::UnpairedSurrogates),
        (crate::secrets::find(source).next().is_some(), Warning::PossibleSecret),
    ]
    .into_iter()
    .filter_map(|(applies, warning)| applies.then_some(warning))
}

/// A check mark typed on a phone holds a variation selector, and must not raise an alarm.
fn shapes_an_emoji(before: Option<char>, c: char, after: Option<char>) -> bool {
    let is_symbol = |c: Option<char>| {
        matches!(
            c,
            Some('©' | '®' | '‼' | '⁉' | '\u{2100}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}')
        )
    };
    match c {
        '\u{FE0E}' | '\u{FE0F}' => is_symbol(before) || after == Some('\u{20E3}'),
        '\u{200D}' => (is_symbol(before) || before == Some('\u{FE0F}')) && is_symbol(after),
        _ => false,
    }
}
