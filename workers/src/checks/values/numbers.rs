//! Numbers as people write them. None is guessed.

use super::Value;

const NO_NUMBER: &str = "is not a number; correct the file, or list it in `missing`";
const GROUP_MARKS: [char; 7] = ['.', ',', ' ', '\u{A0}', '\u{202F}', '\'', '’'];

/// `decimal` is the mark before the fraction. Without it, digits may not be grouped.
pub fn parse(text: &str, decimal: Option<char>) -> Result<Value<'static>, &'static str> {
    match (decimal, plain(text)) {
        (None, Some(number)) => Ok(number),
        (None, None) if ['.', ','].iter().any(|mark| grouped(text, *mark).is_some()) => {
            Err("is a number only once the column says `decimal = \".\"` or `decimal = \",\"`")
        }
        (None, None) => Err(NO_NUMBER),
        (Some(mark), _) => grouped(text, mark)
            .ok_or("is not a number with this `decimal`; change that, or list it in `missing`"),
    }
}

fn plain(text: &str) -> Option<Value<'static>> {
    let real = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Real);
    text.parse().ok().map(Value::Integer).or_else(real)
}

fn grouped(text: &str, decimal: char) -> Option<Value<'static>> {
    let text = text.replacen('−', "-", 1);
    let (whole, fraction) = text.split_once(decimal).unzip();
    let mut groups = whole.unwrap_or(&text).split(GROUP_MARKS);
    let mut digits = groups.next()?.to_owned();
    let may_lead_groups = matches!(digits.trim_start_matches(['+', '-']).as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3);
    for group in groups {
        (may_lead_groups && group.len() == 3).then_some(())?;
        digits += group;
    }
    fraction.iter().for_each(|fraction| digits += &format!(".{fraction}"));
    plain(&digits)
}

#[test]
fn a_number_is_read_one_way_or_not_at_all() {
    for (text, decimal, expected) in [
        ("-12", None, Some(Value::Integer(-12))),
        ("1.5e3", None, Some(Value::Real(1500.0))),
        ("1,234", Some('.'), Some(Value::Integer(1234))),
        ("1,234", Some(','), Some(Value::Real(1.234))),
        ("1.234.567,5", Some(','), Some(Value::Real(1_234_567.5))),
        ("−1\u{202F}234,5", Some(','), Some(Value::Real(-1234.5))),
        ("1,234", None, None),
        ("7.5", Some(','), None),
        ("0.125", Some(','), None),
        ("1,5", Some('.'), None),
        ("NaN", None, None),
        ("inf", Some('.'), None),
        ("12%", None, None),
    ] {
        assert_eq!(parse(text, decimal).ok(), expected, "{text}");
    }
}
