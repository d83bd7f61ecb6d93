//! MCP on stdio. An error never echoes what the host sent, except for the request's id.

mod call;
mod caller;
mod elicit;
mod host;
mod lines;
mod message;
mod rate;
mod tool;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use guichet_sandbox::os;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use crate::journal::Journal;
pub use caller::{Caller, Client};
pub use host::Host;
use lines::Line;
pub use lines::Lines;
use message::{Message, Request, Revision, RpcError};
pub use tool::{Answer, Reach, Tool, Toolset, Toolsets};

pub const MAX_LINE_BYTES: usize = 65_536;
const MAX_BATCH: usize = 32;

pub struct Server {
    toolsets: Toolsets,
    journal: Option<Journal>,
    rate: rate::Rate,
    /// What `initialize` chose.
    revision: Cell<Revision>,
    client: RefCell<Client>,
    outbox: mpsc::UnboundedSender<Value>,
    /// Our own requests, by id.
    asked: RefCell<HashMap<Value, oneshot::Sender<Value>>>,
    parked: RefCell<Vec<elicit::Parked>>,
    /// By request id. Dropping a sender cancels its call.
    in_flight: RefCell<HashMap<Value, oneshot::Sender<Infallible>>>,
}

/// What to send for one message, if anything.
pub enum Step {
    Now(Option<Value>),
    Later(Pin<Box<dyn Future<Output = Option<Value>>>>),
}

impl Step {
    /// For work that waits only if the journal is locked. Otherwise replies keep their order.
    fn when_done(reply: impl Future<Output = Value> + 'static) -> Self {
        let mut reply = Box::pin(async move { Some(reply.await) });
        match reply.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(reply) => Self::Now(reply),
            Poll::Pending => Self::Later(reply),
        }
    }
}

impl Server {
    pub fn new(toolsets: Toolsets, journal: Option<Journal>) -> Self {
        Self {
            toolsets,
            journal,
            rate: rate::Rate::new(),
            revision: Cell::new(Revision::DEFAULT),
            client: RefCell::new(Client::new(&Value::Null, &Value::Null)),
            outbox: mpsc::unbounded_channel().0,
            asked: RefCell::default(),
            parked: RefCell::default(),
            in_flight: RefCell::default(),
        }
    }

    /// Serves until the input ends, and exits.
    pub async fn run(self, host: &Host) -> ! {
        let (outbox, mut posted) = mpsc::unbounded_channel();
        let this = Rc::new(Self { outbox, ..self });
        let mut lines = Lines::new(this.toolsets.max_line_bytes);
        let read = async |buffer: &mut [u8]| host.read(buffer).await;
        let mut later = JoinSet::new();
        let mut reading = true;
        loop {
            let reply = tokio::select! {
                // Messages that a call has queued are sent before its result.
                biased;
                message = posted.recv(), if !later.is_empty() => message,
                Some(done) = later.join_next() => done.ok().flatten(),
                line = lines.next(read), if reading => match line.map(|line| this.line(line)) {
                    Some(Step::Now(reply)) => reply,
                    Some(Step::Later(reply)) => {
                        later.spawn_local(reply);
                        None
                    }
                    None => {
                        reading = false;
                        None
                    }
                },
                else => os::exit_now(0),
            };
            if let Some(reply) = reply {
                host.send(&reply).await;
            }
        }
    }

    pub fn line(self: &Rc<Self>, line: Line) -> Step {
        let revision = self.revision.get();
        let (id, error) = match line {
            Line::Json(Value::Array(batch))
                if revision.has_batches() && (1..=MAX_BATCH).contains(&batch.len()) =>
            {
                return self.batch(batch);
            }
            Line::Json(value) => return self.message(value),
            Line::Broken => (None, RpcError::Parse),
            Line::TooLarge { id } => (id, RpcError::TooLarge),
        };
        self.count_message();
        Step::Now(Some(error.response(id, revision)))
    }

    fn batch(self: &Rc<Self>, batch: Vec<Value>) -> Step {
        let steps: Vec<_> = batch.into_iter().map(|value| self.message(value)).collect();
        Step::Later(Box::pin(async move {
            let mut replies = Vec::new();
            for step in steps {
                replies.extend(match step {
                    Step::Now(reply) => reply,
                    Step::Later(reply) => reply.await,
                });
            }
            (!replies.is_empty()).then_some(Value::Array(replies))
        }))
    }

    fn message(self: &Rc<Self>, value: Value) -> Step {
        self.count_message();
        let revision = self.revision.get();
        match Message::parse(value, revision) {
            Message::Request(request) => self.request(request),
            Message::Invalid { id, error } => Step::Now(Some(error.response(id, revision))),
            Message::Cancelled(id) => {
                self.in_flight.borrow_mut().remove(&id);
                Step::Now(None)
            }
            Message::Response { id, result } => {
                if let Some(answer) = self.asked.borrow_mut().remove(&id) {
                    let _ = answer.send(result);
                }
                Step::Now(None)
            }
            Message::Ignored => Step::Now(None),
        }
    }

    fn count_message(&self) {
        self.toolsets.listeners.iter().for_each(|listener| listener());
    }

    fn request(self: &Rc<Self>, request: Request) -> Step {
        let result = match (request.method.as_str(), request.revision.is_stateless()) {
            _ if self.in_flight.borrow().contains_key(&request.id) => Err(RpcError::InvalidRequest),
            ("tools/call", _) => return self.call(request),
            ("tools/list", _) => {
                let tools: Vec<_> =
                    self.toolsets.tools.iter().map(|(tool, _)| tool.definition()).collect();
                Ok(request.revision.cacheable(json!({ "tools": tools })))
            }
            ("initialize", _) => self.initialize(&request.params),
            ("ping", false) => Ok(json!({})),
            ("server/discover", true) => Ok(request.revision.cacheable(json!({
                "supportedVersions": Revision::ALL,
                "capabilities": { "tools": {} },
                "instructions": self.toolsets.instructions.join("\n\n"),
            }))),
            ("server/discover", false) => Err(RpcError::MissingMeta),
            _ => Err(RpcError::UnknownMethod),
        };
        Step::Now(Some(request.response(result)))
    }

    fn initialize(&self, params: &Map<String, Value>) -> Result<Value, RpcError> {
        let asked =
            params.get("protocolVersion").and_then(Value::as_str).ok_or(RpcError::InvalidParams)?;
        self.revision.set(Revision::for_handshake(asked));
        let [info, capabilities] =
            ["clientInfo", "capabilities"].map(|name| params.get(name).unwrap_or(&Value::Null));
        self.client.replace(Client::new(info, capabilities));
        Ok(json!({
            "protocolVersion": self.revision.get(),
            "capabilities": { "tools": {} },
            "serverInfo": message::server_info(),
            "instructions": self.toolsets.instructions.join("\n\n"),
        }))
    }

    /// Sends a message that is not a reply.
    fn post(&self, message: Value) {
        let _ = self.outbox.send(message);
    }
}
