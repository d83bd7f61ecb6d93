//! One `tools/call`, from its request to its result: progress, elicitation and cancellation.

use std::pin::Pin;
use std::rc::Rc;

use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};

use super::caller::{Caller, Signal};
use super::message::{Request, RpcError};
use super::rate::Admission;
use super::{Answer, Reach, Server, Step};
use crate::Outcome;

pub const MAX_CALLS_IN_FLIGHT: usize = 8;
const RATE_LIMITED: &str = "rate_limited";
const NO_ARGUMENT: &str = "This tool takes no argument. Call it again with none.";

/// Dropping it cancels the call.
pub struct Running {
    pub tool: &'static str,
    /// Kept only for a client that may have to repeat the call.
    pub arguments: Option<Map<String, Value>>,
    work: Pin<Box<dyn Future<Output = Outcome>>>,
    signals: mpsc::UnboundedReceiver<Signal>,
}

impl Server {
    pub(super) fn call(self: &Rc<Self>, mut request: Request) -> Step {
        let name = request.params.get("name").and_then(Value::as_str);
        let known = self.toolsets.tools.iter().find(|(tool, _)| Some(tool.name) == name);
        match self.rate.admit() {
            Admission::Admitted => {}
            // Only the first of consecutive refusals is journaled, or a flood would still fill the
            // disk.
            Admission::Refused => {
                let reply = too_fast(&request);
                return self.refuse(known.map(|(tool, _)| tool.name), RATE_LIMITED, reply);
            }
            Admission::RefusedAgain => return Step::Now(Some(too_fast(&request))),
        }
        let arguments = match request.params.remove("arguments") {
            None | Some(Value::Null) => Some(Map::new()),
            Some(Value::Object(arguments)) => Some(arguments),
            Some(_) => None,
        };
        let (Some((tool, handler)), Some(arguments)) = (known, arguments) else {
            let error =
                if known.is_some() { RpcError::InvalidParams } else { RpcError::UnknownTool };
            return self.reject(&request, known.map(|(tool, _)| tool.name), error);
        };
        let name = tool.name;
        if request.params.contains_key("requestState") {
            return match self.resume(&request, name, &arguments) {
                Some(running) => self.follow(request, running),
                None => self.reject(&request, Some(name), RpcError::UnknownState),
            };
        }
        let client = request.client().unwrap_or_else(|| self.client.borrow().clone());
        let kept =
            (client.can_elicit && request.revision.is_stateless()).then(|| arguments.clone());
        let (sender, signals) = mpsc::unbounded_channel();
        let max_result_bytes = self.toolsets.max_result_bytes;
        let outcome = if tool.input.is_none() && !arguments.values().all(Value::is_null) {
            Outcome::error("invalid_arguments", NO_ARGUMENT)
        } else {
            match handler(arguments, Caller { client, max_result_bytes, signals: sender }) {
                Answer::Now(outcome) => outcome,
                Answer::Later(_) if self.in_flight.borrow().len() >= MAX_CALLS_IN_FLIGHT => {
                    Outcome::busy()
                }
                Answer::Later(work) => {
                    let work = Box::pin(Rc::clone(self).begin(name, work));
                    return self
                        .follow(request, Running { tool: name, arguments: kept, work, signals });
                }
            }
        };
        let this = Rc::clone(self);
        Step::when_done(async move { this.conclude(&request, name, outcome).await })
    }

    /// A tool that acts does not start before its `begun` line is in the journal.
    async fn begin(
        self: Rc<Self>,
        tool: &'static str,
        work: impl Future<Output = Outcome>,
    ) -> Outcome {
        if self.acts(tool) && !self.note(Some(tool), "begun").await {
            return unrecorded();
        }
        work.await
    }

    fn reject(
        self: &Rc<Self>,
        request: &Request,
        tool: Option<&'static str>,
        error: RpcError,
    ) -> Step {
        self.refuse(tool, "invalid_call", request.response(Err(error)))
    }

    /// The call is refused whether or not its line can be written.
    fn refuse(
        self: &Rc<Self>,
        tool: Option<&'static str>,
        code: &'static str,
        reply: Value,
    ) -> Step {
        let this = Rc::clone(self);
        Step::when_done(async move {
            this.note(tool, code).await;
            reply
        })
    }

    fn follow(self: &Rc<Self>, request: Request, mut running: Running) -> Step {
        let (sender, mut cancelled) = oneshot::channel();
        self.in_flight.borrow_mut().insert(request.id.clone(), sender);
        let this = Rc::clone(self);
        Step::Later(Box::pin(async move {
            let (mut progress, mut asked) = (0, Vec::new());
            let reply = loop {
                let signal = tokio::select! {
                    biased;
                    _ = &mut cancelled => {
                        this.note(Some(running.tool), "cancelled").await;
                        break None;
                    }
                    outcome = &mut running.work => break Some(this.conclude(&request, running.tool, outcome).await),
                    Some(signal) = running.signals.recv() => signal,
                };
                match signal {
                    Signal::Progress(message) => {
                        progress += 1;
                        request
                            .progress(progress, message)
                            .into_iter()
                            .for_each(|note| this.post(note));
                    }
                    Signal::Elicit(params, answer) if request.revision.is_stateless() => {
                        break Some(this.park(&request, running, params, answer));
                    }
                    Signal::Elicit(params, answer) => asked.push(this.elicit(params, answer)),
                }
            };
            // The id of a cancelled call may be in use again.
            if reply.is_some() {
                this.in_flight.borrow_mut().remove(&request.id);
            }
            asked.into_iter().for_each(|id| this.withdraw(id));
            reply
        }))
    }

    /// Journals an outcome before it is sent, and withholds it if that fails. A tool that acts is
    /// the exception: its `begun` line is already in the journal, and withholding its result might
    /// make the agent repeat the action.
    async fn conclude(&self, request: &Request, tool: &'static str, mut outcome: Outcome) -> Value {
        if !self.record(Some(tool), &outcome).await && !self.acts(tool) {
            outcome = unrecorded();
        }
        request.response(Ok(outcome.into_result()))
    }

    fn acts(&self, name: &str) -> bool {
        self.toolsets
            .tools
            .iter()
            .any(|(tool, _)| tool.name == name && tool.reach == Reach::ActsElsewhere)
    }

    /// Writes a line for something that discloses nothing. Returns whether it could.
    async fn note(&self, tool: Option<&'static str>, code: &'static str) -> bool {
        self.record(tool, &Outcome::error(code, "")).await
    }

    async fn record(&self, tool: Option<&'static str>, outcome: &Outcome) -> bool {
        let Some(journal) = &self.journal else { return true };
        let mut fields = json!({ "event": "call", "tool": tool });
        crate::merge(&mut fields, outcome.journal_fields());
        journal.append(fields).await.is_ok()
    }
}

fn too_fast(request: &Request) -> Value {
    let outcome =
        Outcome::error(RATE_LIMITED, "Calls are coming too fast. Wait a second, then call again.");
    request.response(Ok(outcome.into_result()))
}

fn unrecorded() -> Outcome {
    Outcome::error(
        "journal_unavailable",
        "The call was refused because the journal cannot be written, or was cut short or removed. \
         Tell the user to check the journal's folder and disk with `guichet doctor`, then to reconnect \
         this server.",
    )
}
