//! The flags of `serve` that belong to no toolset.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::ledger::Budget;

#[derive(Debug, Clone, Default, PartialEq, clap::Args, Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Flags {
    /// Record each start, each call and each charge in this private folder
    #[arg(long, value_name = "DIR")]
    pub journal: Option<PathBuf>,

    /// The most bits that all bounded replies may carry, across restarts; needs --journal
    #[arg(long, value_name = "BITS[/day|/week|/month]")]
    pub budget: Option<Budget>,

    /// Keep the text of each result within this size, for a host that cuts longer ones
    #[arg(long, value_name = "BYTES")]
    #[serde(alias = "max-result-bytes")]
    pub max_result_bytes: Option<usize>,

    /// Write each step, with its error number, duration and bits, to standard error
    #[arg(long)]
    pub diagnostics: bool,
}

/// For a key of the configuration file whose flag may be repeated.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Either<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::One(one) => vec![one],
        Either::Many(many) => many,
    })
}
