//! A call's result. It keeps what the server asserts separate from what a page wrote.

use guichet_core::{Outcome, Permit, Released, Response};
use guichet_protocol::browser::Counts;
use guichet_text::secrets::Secrets;
use serde_json::{Value, json};

const MAX_TEXT_BYTES: usize = 32_000;
const MAX_PAGE_BYTES: usize = 26_000;
/// The least that is kept for what the server itself says in a result.
const SERVER_BYTES: usize = 3_000;

pub struct Envelope {
    max_bytes: usize,
    server: Value,
    content: Value,
    /// A PNG, in base64.
    image: Option<String>,
    counts: Option<Released<Option<Counts>>>,
}

impl Envelope {
    pub fn new(max_result_bytes: Option<usize>) -> Self {
        let max_bytes = max_result_bytes.unwrap_or(usize::MAX).min(MAX_TEXT_BYTES);
        Self { max_bytes, server: json!({}), content: Value::Null, image: None, counts: None }
    }

    /// The bytes of JSON that a page's tree, elements or rows may fill.
    pub fn page_room(&self) -> usize {
        (self.max_bytes - SERVER_BYTES).min(MAX_PAGE_BYTES)
    }
    /// Adds to what the server asserts.
    pub fn set(&mut self, fields: Value) {
        guichet_core::merge(&mut self.server, fields);
    }

    pub fn set_content(&mut self, content: Value) {
        self.content = content;
    }

    pub fn set_image(&mut self, base64: String) {
        self.image = Some(base64);
    }

    pub fn set_counts(&mut self, counts: Released<Option<Counts>>) {
        self.counts = Some(counts);
    }

    /// For a failed call: drops everything from the page, but keeps the cost on record.
    pub fn empty(&mut self) {
        let counts = self.counts.take().map(|counts| counts.map(|_| None));
        *self = Self { counts, ..Self::new(Some(self.max_bytes)) };
    }

    /// `server` holds the members that come first. `code` is `ok`, or an error's.
    pub fn seal(
        mut self,
        mut server: Value,
        code: &'static str,
        secrets: &Secrets,
        permit: Permit,
    ) -> Outcome {
        guichet_core::merge(&mut server, self.server);
        scrub(&mut self.content, secrets);
        let mut payload =
            json!({ "ok": code == "ok", "server": server, "page_content": self.content });
        shorten(&mut payload, self.max_bytes);
        let images = Vec::from_iter(
            self.image
                .map(|data| json!({ "type": "image", "mimeType": "image/png", "data": data })),
        );
        let counts = self.counts.unwrap_or(Released::from_request(None));
        let respond = |(mut payload, counts): (Value, Option<Counts>)| {
            if let Some(counts) = counts {
                payload["server"]["counters"] = json!(counts);
            }
            Response {
                is_error: code != "ok",
                is_structured: false,
                images,
                ..Response::result(code, payload)
            }
        };
        permit.release(payload).and(counts).map(respond).into()
    }
}

/// The page reader has already scrubbed its text, but the broker does not trust it to have done so.
fn scrub(content: &mut Value, secrets: &Secrets) {
    match content {
        Value::String(text) => {
            text.retain(|c| !c.is_control() && !guichet_text::words::is_inkless(c));
            *text = secrets.scrub(text);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, secrets)),
        // The broker builds the address itself, from an origin that may be shown and a scrubbed
        // path.
        Value::Object(members) => members
            .iter_mut()
            .filter(|(key, _)| *key != "url")
            .for_each(|(_, member)| scrub(member, secrets)),
        _ => {}
    }
}

/// Enforces the size limit again. An honest page reader has already met it.
fn shorten(payload: &mut Value, max_bytes: usize) {
    for (list, flag) in [
        ("/page_content/tree", "tree_truncated"),
        ("/page_content/elements", "marks_truncated"),
        ("/page_content/rows", "rows_truncated"),
    ] {
        let mut excess = payload.to_string().len().saturating_sub(max_bytes);
        while excess > 0 {
            let Some(dropped) =
                payload.pointer_mut(list).and_then(Value::as_array_mut).and_then(Vec::pop)
            else {
                break;
            };
            excess = excess.saturating_sub(dropped.to_string().len());
            payload["server"]["counters"][flag] = true.into();
        }
    }
}
