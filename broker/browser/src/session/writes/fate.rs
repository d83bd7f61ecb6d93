//! What can become of a held request.

use guichet_vault::{BrowserError, Code};
use serde::Serialize;

const GESTURE_WAS_MADE: &str =
    "The action itself was carried out, so observe before going on. `requests` says what was sent.";

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// The request guard does not apply, so the request is neither journaled nor reported.
    Free,
    /// The operator is being asked.
    Requested,
    Approved,
    /// Approved, with all others of its method and path.
    Always,
    /// Covered by an earlier `Always`.
    Standing,
    SignIn,
    Denied,
    Expired,
    Unavailable,
    ReadOnly,
    /// No call on its tab was in progress.
    NoCall,
    /// Its call has had a refusal already, or too many questions.
    NotAsked,
}

impl Fate {
    pub fn is_sent(self) -> bool {
        matches!(self, Self::Free | Self::Approved | Self::Always | Self::Standing | Self::SignIn)
    }

    pub fn is_an_answer(self) -> bool {
        matches!(
            self,
            Self::Approved | Self::Always | Self::Denied | Self::Expired | Self::Unavailable
        )
    }

    pub fn is_refused_unasked(self) -> bool {
        matches!(self, Self::ReadOnly | Self::NoCall | Self::NotAsked)
    }

    pub fn notice(self) -> Option<&'static str> {
        match self {
            _ if self.is_sent() => None,
            Self::NoCall => Some(
                "A page tried to send a change while no call on its tab was in progress. It was not sent: see `requests`.",
            ),
            Self::ReadOnly => Some(
                "A page tried to send a change from or to a read-only origin. It was not sent: see `requests`.",
            ),
            _ => Some("A page's request was not approved, and was not sent: see `requests`."),
        }
    }

    /// For an action that led to the request.
    pub fn error(self) -> Option<BrowserError> {
        let (code, why) = match self {
            Self::Denied => (
                Code::ConfirmationDenied,
                "The operator refused the page's request, and it was not sent. Do not retry unless the user asks.",
            ),
            Self::Expired => (
                Code::ConfirmationExpired,
                "The operator did not answer, and the page's request was not sent. They answer in the window, or with `guichet approve` at their own terminal.",
            ),
            Self::Unavailable => (
                Code::ConfirmationUnavailable,
                "The operator could not be asked, and the page's request was not sent.",
            ),
            Self::NotAsked => (
                Code::LimitReached,
                "The page made more requests than the operator is asked about in one call, and the rest were not sent.",
            ),
            Self::ReadOnly => return Some(Code::ReadOnlyOrigin.adding(GESTURE_WAS_MADE)),
            _ => return None,
        };
        Some(code.saying(format!("{why} {GESTURE_WAS_MADE}")))
    }
}
