//! The value of `--budget`.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Periods are rolling windows. A reset at midnight would let twice the budget through at once.
const PERIODS: [(&str, u64); 3] = [("day", 1), ("week", 7), ("month", 30)];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Budget {
    pub bits: u64,
    /// The period's name and its length in days. `None` for a budget that is never renewed.
    period: Option<(&'static str, u64)>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Bits(u64),
    Text(String),
}

impl Budget {
    /// The sum of the charges that still count. A charge dated in the future counts.
    pub fn spent(&self, charges: &[(SystemTime, u32)]) -> u64 {
        let period =
            self.period.map_or(Duration::MAX, |(_, days)| Duration::from_secs(days * 24 * 60 * 60));
        let counted =
            charges.iter().filter(|(time, _)| time.elapsed().unwrap_or_default() < period);
        counted.map(|(_, bits)| u64::from(*bits)).sum()
    }
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "a budget is a number of bits, alone or followed by /day, /week or /month";
        let (bits, period) = match text.split_once('/') {
            None => (text, None),
            Some((bits, name)) => {
                (bits, Some(PERIODS.into_iter().find(|(known, _)| *known == name).ok_or(FORM)?))
            }
        };
        Ok(Self { bits: bits.parse().map_err(|_| FORM)?, period })
    }
}

impl TryFrom<Written> for Budget {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Bits(bits) => Ok(Self { bits, period: None }),
            Written::Text(text) => text.parse(),
        }
    }
}

impl From<Budget> for String {
    fn from(budget: Budget) -> Self {
        budget.to_string()
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.bits)?;
        self.period.iter().try_for_each(|(name, _)| write!(out, "/{name}"))
    }
}
