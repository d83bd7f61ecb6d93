//! The format's two spellings of a time.

use jiff::civil::{Date, date};

use super::text::is_space;

/// `YYYY-MM-DDThh:mm:ssZ`, with or without three digits of fraction.
pub fn is_strict(text: &str) -> bool {
    let fits = |pattern: &str| {
        let same = |(found, wanted): (u8, u8)| {
            if wanted == b'0' { found.is_ascii_digit() } else { found == wanted }
        };
        text.len() == pattern.len() && text.bytes().zip(pattern.bytes()).all(same)
    };
    (fits("0000-00-00T00:00:00Z") || fits("0000-00-00T00:00:00.000Z"))
        && &text[17..19] < "60"
        && instant(text).is_some()
}

/// Milliseconds since 1970, for a time that passes rule S6.
pub fn instant(text: &str) -> Option<i64> {
    let mut rest = Cursor(text);
    let year = rest.number(4)?;
    let month = rest.after('-')?.number(2)?;
    let day = rest.after('-')?.number(2)?;
    rest.0 = rest.0.strip_prefix(|c| c == 'T' || c == 't' || is_space(c))?;
    let hour = rest.number(2)?;
    let minute = rest.after(':')?.number(2)?;
    let seconds = rest.after(':')?.seconds()?;
    let (zone_hours, zone_minutes) = rest.zone()?;

    let (utc_hour, utc_minute) = (hour - zone_hours, minute - zone_minutes);
    let ordinary = hour <= 23 && minute <= 59 && seconds < 60.0;
    let leap = seconds < 61.0
        && [59, -1].contains(&utc_minute)
        && [23, -1].contains(&(utc_hour - i64::from(utc_minute < 0)));
    let minutes = (days_since_1970(year, month, day)? * 24 + utc_hour) * 60 + utc_minute;
    #[expect(clippy::cast_possible_truncation, reason = "below 100,000")]
    (ordinary || leap).then_some(minutes * 60_000 + (seconds * 1000.0).round() as i64)
}

fn days_since_1970(year: i64, month: i64, day: i64) -> Option<i64> {
    let day =
        Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(day.duration_since(date(1970, 1, 1)).as_hours() / 24)
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn after(&mut self, c: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(c)?;
        Some(self)
    }

    fn number(&mut self, digits: usize) -> Option<i64> {
        let (number, rest) = self.0.split_at_checked(digits)?;
        self.0 = rest;
        number.bytes().all(|b| b.is_ascii_digit()).then(|| number.parse().ok())?
    }

    fn seconds(&mut self) -> Option<f64> {
        let start = self.0;
        self.number(2)?;
        if self.after('.').is_some() {
            self.number(1)?;
            self.0 = self.0.trim_start_matches(|c: char| c.is_ascii_digit());
        }
        start[..start.len() - self.0.len()].parse().ok()
    }

    /// The signed hours and minutes of the zone, which must end the text.
    fn zone(mut self) -> Option<(i64, i64)> {
        if self.0.eq_ignore_ascii_case("z") {
            return Some((0, 0));
        }
        let sign = if self.after('+').is_some() { 1 } else { self.after('-').map(|_| -1)? };
        let hours = self.number(2)?;
        let minutes = if self.0.is_empty() {
            0
        } else {
            self.after(':');
            self.number(2)?
        };
        (self.0.is_empty() && hours <= 23 && minutes <= 59)
            .then_some((sign * hours, sign * minutes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loose_times_become_instants() {
        assert_eq!(instant("1970-01-01T00:00:00Z"), Some(0));
        assert_eq!(instant("2024-02-29t01:30:00.25+0130"), Some(1_709_164_800_250));
        assert_eq!(instant("0000-01-01\u{A0}00:00:00z"), Some(-62_167_219_200_000));
        assert!(instant("2016-12-31 18:59:60-05").is_some());
        assert!(instant("2017-01-01T00:29:60.5+00:30").is_some());
    }

    #[test]
    fn impossible_times_are_refused() {
        for text in [
            "2026-01-01T00:00:00",
            "2100-02-29T00:00:00Z",
            "2026-01-01T24:00:00Z",
            "2026-01-01T12:00:60Z",
            "2026-01-01T23:59:61Z",
            "2026-01-01T12:00:59.99999999999999999Z",
            "2026-01-01T00:00:00.Z",
            "2026-01-01T00:00:00+01:",
            "2026-01-01T00:00:00+24",
            "2026-01-01T00:00:00Z\n",
            "+026-01-01T00:00:00Z",
            "202é-01-01T00:00:00Z",
        ] {
            assert_eq!(instant(text), None, "{text}");
        }
    }

    #[test]
    fn strict_times_have_one_zone_and_no_leap_second() {
        assert!(is_strict("2026-01-01T00:00:00Z") && is_strict("2026-01-01T23:59:59.999Z"));
        for text in ["2016-12-31T23:59:60Z", "2026-01-01T00:00:00.5Z", "2026-01-01t00:00:00Z"] {
            assert!(!is_strict(text), "{text}");
        }
    }
}
