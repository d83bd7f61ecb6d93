//! The three things that can reach the host: fixed text, a bounded reply with its cost, and
//! content with its grant.

use guichet_policy::Grant;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{JobError, schema};

/// A tool's result, which cannot be sent as it is: it must become an [`Outcome`].
pub struct Response {
    /// For the journal.
    pub code: &'static str,
    /// For the journal, from a tool that takes several items: how many of them were denied.
    pub denied: Option<usize>,
    /// For the journal: a question that the caller has written.
    pub asked: Option<Value>,
    pub is_error: bool,
    pub payload: Value,
    /// Whether `payload` fits the tool's output schema.
    pub is_structured: bool,
    /// Content items to follow the text.
    pub images: Vec<Value>,
}

impl Response {
    pub fn result(code: &'static str, payload: Value) -> Self {
        let (denied, asked, images) = Default::default();
        Self { code, denied, asked, is_error: false, payload, is_structured: true, images }
    }

    /// Text only: some hosts drop an error's structure, and others hold it to the schema.
    pub fn error(code: &'static str, message: &str) -> Self {
        let payload = json!({ "error": code, "message": message });
        Self { is_error: true, is_structured: false, ..Self::result(code, payload) }
    }
}

/// Proof that the operator has granted some content. Only the gate gives one.
#[derive(Clone, Copy)]
pub struct Permit(pub(super) Grant);

/// A value made from workers' replies, with its cost. Only the operator's commands can unwrap the
/// value. In a server, its cost follows it into the [`Outcome`].
#[derive(Clone)]
pub struct Released<T> {
    pub(super) value: T,
    pub(super) cost: Cost,
}

#[derive(Clone, Default)]
pub(super) struct Cost {
    /// The most bits that the value reveals about private material, unless it holds content.
    pub bits: u32,
    pub content: Option<Grant>,
    /// What it is about, for the operator: a file's SHA-256, or an origin.
    pub subjects: Vec<String>,
    /// The last line of the ledger that pays for it.
    pub ledger_line: Option<u64>,
}

impl Permit {
    pub fn release<T>(self, value: T) -> Released<T> {
        Released { value, cost: Cost { content: Some(self.0), ..Cost::default() } }
    }

    /// For the command line. A server is never given the operator's grant.
    pub fn reveal<T>(self, released: Released<T>) -> Option<T> {
        (self.0 == Grant::Operator).then_some(released.value)
    }
}

impl<T> Released<T> {
    /// Wraps a value made only from the caller's request, or from text that the operator wrote for
    /// the caller.
    pub fn from_request(value: T) -> Self {
        Self { value, cost: Cost::default() }
    }

    pub fn map<U>(self, word: impl FnOnce(T) -> U) -> Released<U> {
        Released { value: word(self.value), cost: self.cost }
    }

    /// Both values, at the sum of their costs.
    pub fn and<U>(self, other: Released<U>) -> Released<(T, U)> {
        let (ours, theirs) = (self.cost, other.cost);
        let cost = Cost {
            bits: ours.bits.saturating_add(theirs.bits),
            content: ours.content.or(theirs.content),
            subjects: [ours.subjects, theirs.subjects].concat(),
            ledger_line: ours.ledger_line.max(theirs.ledger_line),
        };
        Released { value: (self.value, other.value), cost }
    }

    /// Tests the value, for example to stop at an error. The value is already paid for.
    pub fn holds(&self, test: fn(&T) -> bool) -> bool {
        test(&self.value)
    }
}

/// The only thing that a toolset can hand to the host.
pub struct Outcome {
    response: Response,
    /// `None` for fixed text.
    cost: Option<Cost>,
}

impl Outcome {
    pub fn fixed(text: &'static impl Serialize) -> Self {
        Self { response: Response::result("ok", schema::to_json(text)), cost: None }
    }

    pub fn error(code: &'static str, message: &'static str) -> Self {
        Self { response: Response::error(code, message), cost: None }
    }

    pub fn busy() -> Self {
        Self::error("busy", "Too many calls are in progress. Wait for one, then call again.")
    }

    /// The fields of this outcome's journal line. They hold nothing that a worker wrote.
    pub(crate) fn journal_fields(&self) -> Value {
        let Response { code, denied, asked, .. } = &self.response;
        let (disclosure, bits) = match &self.cost {
            None => ("fixed", Some(0)),
            Some(Cost { content: None, bits, .. }) => ("bounded", Some(*bits)),
            Some(Cost { content: Some(_), .. }) => ("content", None),
        };
        let Cost { content, subjects, ledger_line, .. } = self.cost.clone().unwrap_or_default();
        let subjects = Some(subjects).filter(|subjects| !subjects.is_empty());
        let present = json!({ "denied": denied, "asked": asked, "grant": content, "subjects": subjects, "ledger_line": ledger_line });
        let mut fields = json!({ "outcome": code, "bits": bits, "disclosure": disclosure });
        crate::merge(&mut fields, schema::to_json(&present));
        fields
    }

    pub(crate) fn into_result(self) -> Value {
        let Response { payload, images, is_structured, is_error, .. } = self.response;
        let text = json!({ "type": "text", "text": payload.to_string() });
        let mut result = json!({ "content": Value::from_iter([text].into_iter().chain(images)) });
        if is_structured {
            result["structuredContent"] = payload;
        }
        if is_error {
            result["isError"] = true.into();
        }
        result
    }
}

impl From<Released<Response>> for Outcome {
    fn from(Released { value: response, cost }: Released<Response>) -> Self {
        if !response.images.is_empty() && cost.content.is_none() {
            return Self::error(
                "internal_error",
                "The result held a picture that no grant allows.",
            );
        }
        Self { response, cost: Some(cost) }
    }
}

impl From<JobError> for Outcome {
    fn from(error: JobError) -> Self {
        Self::error(error.code(), error.advice())
    }
}
