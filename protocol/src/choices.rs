//! The narrowest reply: for each of several questions, one of a few numbered answers.

use serde::{Deserialize, Serialize};

use crate::Reply;

#[derive(Debug, Serialize, Deserialize)]
pub struct Chosen {
    /// In the order of the questions. Answer 0 says that there is none.
    pub answers: Vec<u16>,
}

impl Reply for Chosen {
    const NAME: &'static str = "chosen";
}

/// What it costs to tell which of `count` answers is the right one.
pub fn bits(count: u16) -> u32 {
    u32::from(count).next_power_of_two().ilog2()
}
