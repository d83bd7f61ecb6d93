//! The export worker's job, and its two replies: [`Judgement`] for the agent, [`Findings`] for the
//! operator.

mod findings;
mod judgement;

pub use findings::*;
pub use judgement::*;

use serde::{Deserialize, Serialize};

use crate::FileName;

/// The largest file that can be an export (rule N2).
pub const MAX_FILE_BYTES: usize = 10_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    pub files: Vec<(Role, FileName)>,
    pub audience: Audience,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Current,
    Previous,
    Signature,
    Revocation,
    TrustKey,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Audience {
    /// Answer with a [`Judgement`].
    Model { counters: bool },
    /// Answer with [`Findings`]. `report_time` asks for a change report and gives its date, since a
    /// worker has no clock.
    Operator { report_time: Option<String> },
}
