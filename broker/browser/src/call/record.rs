//! What the vault's journal says of a call.

use guichet_core::mcp::Reach;
use guichet_vault::Profile;
use serde::Serialize;
use serde_json::{Value, json};

use crate::request::{MAX_INTENT, Name};
use crate::session::scrubber::Scrubber;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confirmation {
    None,
    Requested,
    Granted,
    Denied,
    Expired,
    Unavailable,
}

/// The origin that a call is about.
#[derive(Clone, Default)]
pub struct Site {
    /// For the journal and the operator's question.
    pub shown: Value,
    /// For the result, where it is null if a counted page may have chosen it.
    pub told: Value,
}

pub struct Record {
    /// `None` for the pages that checks read.
    tool: Option<Name>,
    operation: String,
    intent: Option<String>,
    /// What stands for the text that is typed.
    typed: Option<&'static str>,
    is_locked: bool,
    confirmation: Confirmation,
    /// Its `begun` line is written, so a failure may follow an action that was made.
    has_begun: bool,
}

impl Record {
    pub fn new(tool: Option<Name>, intent: Option<String>) -> Self {
        let operation = guichet_sandbox::kernel::random_hex::<16>();
        Self {
            tool,
            operation,
            intent,
            typed: None,
            is_locked: false,
            confirmation: Confirmation::None,
            has_begun: false,
        }
    }

    pub fn tool(&self) -> &'static str {
        self.tool.map_or("checks", Name::code)
    }

    pub fn operation(&self) -> &str {
        &self.operation
    }

    pub fn note_typed(&mut self, marker: &'static str) {
        self.typed = Some(marker);
    }

    pub fn typed(&self) -> Option<&'static str> {
        self.typed
    }

    pub fn note_question(&mut self, is_locked: bool) {
        (self.is_locked, self.confirmation) = (is_locked, Confirmation::Requested);
    }

    pub fn note_answer(&mut self, confirmation: Confirmation) {
        self.confirmation = confirmation;
    }

    pub fn has_asked(&self) -> bool {
        self.confirmation != Confirmation::None
    }

    pub fn is_locked(&self) -> bool {
        self.is_locked
    }

    pub fn note_begun(&mut self) {
        self.has_begun = true;
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn gate(&self) -> Value {
        json!({ "red_list": self.is_locked, "confirmation": self.confirmation })
    }

    /// The first members of a line.
    pub fn line(
        &self,
        result: &str,
        origin: &Value,
        scrubber: &Scrubber,
        profile: &Profile,
    ) -> Value {
        let marker = self.typed.map(|marker| format!(" [input: {marker}]")).unwrap_or_default();
        let stated =
            self.intent.as_deref().map(|intent| scrubber.clean(intent, MAX_INTENT - marker.len()));
        let intent = (stated.unwrap_or_default() + &marker).trim().to_owned();
        let mut gates = self.gate();
        gates["origin_policy"] = json!(profile.origin_policy);
        json!({
            "operation_id": self.operation,
            "tool": self.tool,
            "origin": origin,
            "result": result,
            "mutating": self.tool.is_some_and(|tool| tool.reach() == Reach::ActsElsewhere),
            "intent": Some(intent).filter(|intent| !intent.is_empty()),
            "gates": gates,
        })
    }
}
