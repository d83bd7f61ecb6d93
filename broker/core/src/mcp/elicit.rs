//! Asks the operator for approval through the host. Only the browser toolset does this.

use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use super::Server;
use super::call::{MAX_CALLS_IN_FLIGHT, Running};
use super::caller::{Caller, Signal};
use super::message::Request;

/// The key of our one form in a stateless client's `inputRequests`.
const FORM: &str = "approval";

/// A call that waits for a stateless client to repeat it with the answer to its form. The request
/// state is only a random id for the call, so it holds nothing to forge.
pub struct Parked {
    state: String,
    running: Running,
    answer: oneshot::Sender<Value>,
}

impl Server {
    pub(super) fn elicit(&self, params: Value, answer: oneshot::Sender<Value>) -> Value {
        let id = Value::from(guichet_sandbox::kernel::random_hex::<16>());
        self.asked.borrow_mut().insert(id.clone(), answer);
        self.post(
            json!({ "jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": params }),
        );
        id
    }

    pub(super) fn park(
        &self,
        request: &Request,
        running: Running,
        params: Value,
        answer: oneshot::Sender<Value>,
    ) -> Value {
        let state = guichet_sandbox::kernel::random_hex::<16>();
        let forms = json!({ FORM: { "method": "elicitation/create", "params": params } });
        let result = json!({ "resultType": "input_required", "inputRequests": forms, "requestState": state });
        let mut parked = self.parked.borrow_mut();
        if parked.len() == MAX_CALLS_IN_FLIGHT {
            parked.remove(0);
        }
        parked.push(Parked { state, running, answer });
        request.response(Ok(result))
    }

    /// A request state works once, and only for the call that it was issued for.
    pub(super) fn resume(
        &self,
        request: &Request,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Option<Running> {
        let mut parked = self.parked.borrow_mut();
        let at = parked.iter().position(|call| request.params["requestState"] == call.state)?;
        let Parked { running, answer, .. } = parked.remove(at);
        (running.tool == tool && running.arguments.as_ref() == Some(arguments)).then(|| {
            let responses = request.params.get("inputResponses").unwrap_or(&Value::Null);
            let _ = answer.send(responses[FORM].clone());
            running
        })
    }

    /// Takes back a question that the host has not answered.
    pub(super) fn withdraw(&self, id: Value) {
        if self.asked.borrow_mut().remove(&id).is_some() {
            let params = json!({ "requestId": id });
            self.post(
                json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
            );
        }
    }
}

impl Caller {
    /// Whether the person said yes, or `None` if the client could not ask.
    pub async fn elicit_approval(&self, message: &str) -> Option<bool> {
        // The form needs a field, since some clients accept an empty form without asking anyone.
        let approve = json!({ "type": "boolean", "title": "Approve", "default": false });
        let form = json!({ "type": "object", "properties": { "approve": approve }, "required": ["approve"] });
        let (sender, result) = oneshot::channel();
        let params = json!({ "message": message, "requestedSchema": form });
        self.signals.send(Signal::Elicit(params, sender)).ok()?;
        let result = result.await.ok()?;
        Some(result.get("action")? == "accept" && result["content"]["approve"] == true)
    }
}
