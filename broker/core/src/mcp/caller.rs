//! What a call in progress can learn from its client, and say to it.

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

const MAX_CLIENT_BYTES: usize = 64;

/// What a client says of itself, none of which can be checked.
#[derive(Clone)]
pub struct Client {
    pub name: String,
    pub version: String,
    pub can_elicit: bool,
}

impl Client {
    pub(super) fn new(info: &Value, capabilities: &Value) -> Self {
        let plain = |text: &Value| {
            let is_plain = |c: &char| c.is_ascii_alphanumeric() || "._ -".contains(*c);
            let kept = text.as_str().unwrap_or_default().chars().filter(is_plain);
            let kept: String = kept.take(MAX_CLIENT_BYTES).collect();
            if kept.is_empty() { "unknown".into() } else { kept }
        };
        let modes = capabilities["elicitation"].as_object();
        let can_elicit = modes.is_some_and(|modes| modes.is_empty() || modes.contains_key("form"));
        Self { name: plain(&info["name"]), version: plain(&info["version"]), can_elicit }
    }
}

#[derive(Clone)]
pub struct Caller {
    pub client: Client,
    /// The host cuts a result whose text is longer.
    pub max_result_bytes: Option<usize>,
    /// Closed once the call is over or cancelled.
    pub(super) signals: mpsc::UnboundedSender<Signal>,
}

pub(super) enum Signal {
    Progress(&'static str),
    /// The parameters of `elicitation/create`, and where its result goes.
    Elicit(Value, oneshot::Sender<Value>),
}

impl Caller {
    /// Takes a static string, so that progress messages cannot carry private text.
    pub fn progress(&self, message: &'static str) {
        let _ = self.signals.send(Signal::Progress(message));
    }

    pub fn is_cancelled(&self) -> bool {
        self.signals.is_closed()
    }

    pub async fn cancelled(&self) {
        self.signals.closed().await;
    }
}
