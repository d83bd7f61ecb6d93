//! The narrowest reply: for each of several questions, one of a few numbered answers.

use serde::{Deserialize, Serialize};

use crate::Reply;

#[derive(Debug, Serialize, Deserialize)]
pub struct Chosen {
    /// In the order of the questions. 0 means that there is no answer.
    pub answers: Vec<u16>,
}

impl Reply for Chosen {
    const NAME: &'static str = "chosen";
}

/// The bits needed to tell one answer out of `count`.
pub fn bits(count: u16) -> u32 {
    u32::from(count).next_power_of_two().ilog2()
}
