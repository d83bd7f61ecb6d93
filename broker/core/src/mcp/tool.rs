//! What a toolset gives the server.

use std::pin::Pin;

use schemars::JsonSchema;
use serde_json::{Map, Value, json};

use super::Caller;
use crate::{Outcome, schema};

pub trait Toolset: 'static {
    /// An enum, so that no tool can be listed and then forgotten in a `match`.
    type Name: Copy;

    /// The tools that this server offers.
    fn names(&self) -> Vec<Self::Name>;

    fn describe(&self, name: Self::Name) -> Tool;

    /// Tells the agent how to act on each outcome. Hosts cut the combined instructions at 2 KB.
    fn instructions(&self) -> &'static str;

    fn call(&self, name: Self::Name, arguments: Map<String, Value>, caller: Caller) -> Answer;

    /// Called for every message from the host, before it is handled.
    fn message_arrived(&self) {}

    fn max_line_bytes(&self) -> usize {
        super::MAX_LINE_BYTES
    }
}

/// What a tool's annotations tell the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    ReadsHere,
    ReadsElsewhere,
    ActsElsewhere,
}

#[expect(clippy::large_enum_variant, reason = "one is made for each call, and used at once")]
pub enum Answer {
    Now(Outcome),
    /// Dropped unfinished if the call is cancelled.
    Later(Pin<Box<dyn Future<Output = Outcome>>>),
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub reach: Reach,
    /// `None` for a tool that refuses any argument. A schema is derived only when it is asked for.
    pub input: Option<Box<dyn Fn() -> Value>>,
    /// `None` for a tool whose results are text only.
    pub output: Option<fn() -> Value>,
}

impl Tool {
    pub fn new(
        name: &'static str,
        title: &'static str,
        reach: Reach,
        description: &'static str,
    ) -> Self {
        Self { name, title, description, reach, input: None, output: None }
    }

    pub fn taking<Arguments: JsonSchema + 'static>(self) -> Self {
        Self { input: Some(Box::new(schema::input::<Arguments>)), ..self }
    }

    pub fn giving<Result: JsonSchema>(self) -> Self {
        Self { output: Some(schema::output::<Result>), ..self }
    }

    pub(super) fn definition(&self) -> Value {
        let mut definition = json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.input.as_ref().map_or_else(schema::input::<schema::Nothing>, |input| input()),
            "annotations": {
                "title": self.title,
                "readOnlyHint": self.reach != Reach::ActsElsewhere,
                "destructiveHint": self.reach == Reach::ActsElsewhere,
                "idempotentHint": self.reach == Reach::ReadsHere,
                "openWorldHint": self.reach != Reach::ReadsHere,
            },
        });
        if let Some(output) = self.output {
            definition["outputSchema"] = output();
        }
        definition
    }
}

/// The toolsets that are on. Fixed at start-up.
#[derive(Default)]
pub struct Toolsets {
    pub(super) tools: Vec<(Tool, Handler)>,
    pub(super) instructions: Vec<&'static str>,
    pub(super) listeners: Vec<Box<dyn Fn()>>,
    pub(super) max_line_bytes: usize,
    pub max_result_bytes: Option<usize>,
}

pub(super) type Handler = Box<dyn Fn(Map<String, Value>, Caller) -> Answer>;

impl Toolsets {
    pub fn add(&mut self, toolset: impl Toolset) {
        let toolset = std::rc::Rc::new(toolset);
        for name in toolset.names() {
            let own = std::rc::Rc::clone(&toolset);
            let handler = move |arguments, caller| own.call(name, arguments, caller);
            self.tools.push((toolset.describe(name), Box::new(handler)));
        }
        self.instructions.push(toolset.instructions());
        self.max_line_bytes = self.max_line_bytes.max(toolset.max_line_bytes());
        self.listeners.push(Box::new(move || toolset.message_arrived()));
    }
}
