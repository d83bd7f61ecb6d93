//! What the broker asks of the usher, the helper that connects to the browser and shows the
//! operator's window. Each message is one packet.

use serde::{Deserialize, Serialize};

use super::driver::Link;

/// The first argument of a `guichet` that was started as the usher.
pub const ARGUMENT: &str = "__usher";
pub const MAX_PACKET_BYTES: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Connect,
    Ask(Question),
    /// Closes the window. This is the only request without a response of its own.
    Withdraw,
    /// Asks when a process started, to tell it from a later process with the same id.
    StartTime(u32),
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    /// A connection comes with the packet.
    Connected(Link),
    NotConnected(ConnectError),
    Answer(Answer),
    StartTime(Option<u64>),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ConnectError {
    ProfileUnusable,
    /// The profile names the browser's everyday folder.
    EverydayProfile,
    NotLoopback,
    /// The table of listening sockets cannot be read.
    Undetermined,
    Unreachable,
}

/// An approval prompt. It says which of its lines a page wrote. The only text in it from the agent
/// is an address to load.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub lines: Vec<String>,
    /// Set if the question is whether to admit this origin.
    pub new_origin: Option<String>,
    /// Whether it may be answered with [`Answer::Always`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_repeatable: bool,
}

impl Question {
    pub fn new(lines: Vec<String>) -> Self {
        Self { lines, new_origin: None, is_repeatable: false }
    }

    pub fn about(origin: &str) -> Self {
        let lines = [
            "An agent's tab is about to load a site that is not on your list:",
            origin,
            "If you admit it, the agent can read its pages and act on them.",
        ];
        Self { new_origin: Some(origin.into()), ..Self::new(lines.map(Into::into).into()) }
    }

    /// The prompt to display. Whoever adds an origin to the profile shows that exact origin,
    /// whatever text the broker wrote.
    pub fn as_shown(&self) -> Self {
        self.new_origin.as_deref().map_or_else(|| self.clone(), Self::about)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    No,
    /// This one action, or this origin until the server stops.
    Yes,
    /// The origin is also to stay in the profile.
    Add,
    /// Every request with this method and path, until the server stops.
    Always,
    Silence,
    Unavailable,
}
