//! Dates as people write them. A time of day is dropped, after its offset has been taken to UTC.

use guichet_text::words::identifier_words;
use jiff::civil::{Date, date};
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use crate::checks::Problem;

/// In English, French, German and Spanish, without accents.
const MONTHS: [&str; 12] = [
    "january jan janvier janv januar janner enero ene",
    "february feb fevrier fevr fev februar febrero",
    "march mar mars marz maerz mrz marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juin juni junio",
    "july jul juillet juil juli julio",
    "august aug aout agosto ago",
    "september sep sept septembre septiembre",
    "october oct octobre oktober okt octubre",
    "november nov novembre noviembre",
    "december dec decembre dezember dez diciembre dic",
];
/// The words that may stand in a spelled-out date, and say nothing.
const FILLERS: &str = "st nd rd th er of the le den de del at a um las am pm utc gmt uhr \
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun \
    lundi mardi mercredi jeudi vendredi samedi dimanche \
    montag dienstag mittwoch donnerstag freitag samstag sonntag \
    lunes martes miercoles jueves viernes sabado domingo";
/// Spreadsheets count days from here.
const SERIAL_EPOCH: Date = date(1899, 12, 30);
/// From 1954 to 2119. A smaller number may be a year, or a count of days.
const SERIALS: std::ops::Range<i32> = 20_000..80_000;

pub fn of_cell(text: &str, format: Option<&str>) -> Result<Date, Problem> {
    match format {
        // A workbook's own dates have no format, so ISO 8601 is always taken too.
        Some(format) => formatted(text, format).or_else(|| iso(text)).ok_or_else(|| {
            format!("does not fit `format = \"{format}\"`; change that, or list it in `missing`")
        }),
        None => parse(text).or_else(|| serial(text)).ok_or_else(|| {
            if needs_format(text) {
                "needs the order of its parts: set `format = \"%d/%m/%Y\"` or the like".into()
            } else {
                "is not a date; give its `format`, or list it in `missing`".into()
            }
        }),
    }
}

/// A date that can be read in one way only.
pub fn parse(text: &str) -> Option<Date> {
    iso(text)
        .or_else(|| year_first(text))
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(in_utc))
        .or_else(|| spelled(text))
}

/// Whether it begins as `03/04/2026` or `3.4.26` does.
pub fn needs_format(text: &str) -> bool {
    let day = text.split([' ', ',', 'T']).next().unwrap_or_default();
    let parts: Vec<_> = day.split(['/', '.', '-']).collect();
    let is_number = |part: &&str| part.parse::<u16>().is_ok();
    parts.len() == 3
        && parts[0].len() <= 2
        && [2, 4].contains(&parts[2].len())
        && parts.iter().all(is_number)
}

pub fn in_utc(instant: Timestamp) -> Date {
    Offset::UTC.to_datetime(instant).date()
}

fn iso(text: &str) -> Option<Date> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let is_day_alone = text.len() <= "2026-01-01".len();
    let instant = if is_day_alone { None } else { text.parse().ok().map(in_utc) };
    let date: Date = instant.or_else(|| text.parse().ok())?;
    // Eight digits that begin with a day would otherwise pass for a year in the far past or future.
    let is_plausible = text.contains('-') || (1950..2100).contains(&date.year());
    (is_plausible && date.year() >= 0).then_some(date)
}

fn year_first(text: &str) -> Option<Date> {
    let has_year = text.as_bytes().get(..4)?.iter().all(u8::is_ascii_digit);
    let formats = ["%F %T %z", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"].into_iter().filter(|_| has_year);
    formats.into_iter().find_map(|format| formatted(text, format))
}

/// A time of day may follow, even if `format` has none.
pub fn formatted(text: &str, format: &str) -> Option<Date> {
    let (parsed, length) = strtime::BrokenDownTime::parse_prefix(format, text).ok()?;
    let rest = text.get(length..)?;
    let time = rest.trim_start_matches([' ', ',', 'T']);
    let is_time = time.len() < rest.len()
        && time.starts_with(|c: char| c.is_ascii_digit())
        && time.contains(':');
    let date = parsed.to_timestamp().map(in_utc).or_else(|_| parsed.to_date()).ok()?;
    // `%Y` would take `26` for a year of the first century.
    ((rest.is_empty() || is_time) && date.year() >= 1000).then_some(date)
}

/// `4 March 2026`, `March 4th, 2026`, `04-Mar-2026 10:30`, `4 de marzo de 2026`.
fn spelled(text: &str) -> Option<Date> {
    let without_time = Vec::from_iter(text.split_whitespace().filter(|word| !word.contains(':')));
    let (mut year, mut month, mut day) = (None, None, None);
    for word in identifier_words(&without_time.join(" ")) {
        let is_among = |words: &str| words.split_whitespace().any(|known| known == word);
        let was_set = match (word.parse::<i16>(), word.len()) {
            (Ok(number), 4) => year.replace(number).is_some(),
            (Ok(number), 1 | 2) => day.replace(i8::try_from(number).ok()?).is_some(),
            _ if is_among(FILLERS) => false,
            _ => month.replace((1..).zip(MONTHS).find(|(_, names)| is_among(names))?.0).is_some(),
        };
        if was_set {
            return None;
        }
    }
    Date::new(year?, month?, day?).ok()
}

fn serial(text: &str) -> Option<Date> {
    let (days, time) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let days = days.parse().ok().filter(|days| SERIALS.contains(days))?;
    time.bytes().all(|byte| byte.is_ascii_digit()).then(|| SERIAL_EPOCH + i32::days(days))
}

#[test]
fn a_date_is_read_one_way_or_not_at_all() {
    for text in [
        "2026-03-04",
        "20260304",
        "2026/3/4",
        "2026-03-04 10:30",
        "2026-03-04T10:30:00.5Z",
        "2026-03-03T23:30:00-02:00",
        "2026-03-04 10:30:00 UTC",
        "Tue, 3 Mar 2026 23:30:00 -0200",
        "2026-03-03 23:30:00 -0800",
        "4 March 2026",
        "March 4th, 2026",
        "04-MAR-2026 10:30 AM",
        "mercredi 4 mars 2026",
        "4. März 2026",
        "4 de marzo de 2026",
        "46085",
        "46085.75",
    ] {
        assert_eq!(of_cell(text, None), Ok(date(2026, 3, 4)), "{text}");
    }
    for text in [
        "03/04/2026",
        "25.04.2026",
        "3-4-26",
        "04032026",
        "04-Mar-26",
        "March 2026",
        "2026",
        "2026-02-30",
        "90",
    ] {
        assert!(of_cell(text, None).unwrap_err().contains("`format"), "{text}");
    }
    for text in ["04/03/2026", "4/3/2026 10:30", "2026-03-04"] {
        assert_eq!(of_cell(text, Some("%d/%m/%Y")), Ok(date(2026, 3, 4)), "{text}");
    }
    assert_eq!(of_cell("1772620200", Some("%s")), Ok(date(2026, 3, 4)));
    for text in ["04/03/26", "03/25/2026", "04/03/2026 or so"] {
        assert!(of_cell(text, Some("%d/%m/%Y")).is_err(), "{text}");
    }
}
