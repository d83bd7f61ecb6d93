//! The evidence toolset.

mod documents;
mod files;
pub mod folders;
mod formats;
mod pixels;
mod requests;
mod roots;
mod sizes;
mod tables;
mod with_corpus;
mod workers;

use serde_json::{Value, json};

use crate::support::documents::{file, request};
use crate::support::server::payload;
use crate::support::{Lab, Server};

const TOOL: &str = "review_evidence";

/// A server whose root `lab` is the folder `root` of a lab.
struct Desk {
    server: Server,
    schema: jsonschema::Validator,
    lab: Lab,
}

impl Desk {
    fn new() -> Self {
        Self::of(Lab::new(), &[])
    }

    fn of(lab: Lab, flags: &[&str]) -> Self {
        let root = format!("lab={}", lab.folder("root"));
        let mut server = lab.serve(&[&["--root", &root], flags].concat());
        let schema = jsonschema::validator_for(&server.tools()[2]["outputSchema"]).unwrap();
        Self { server, schema, lab }
    }

    /// The whole result, held to what every result must be.
    #[track_caller]
    fn call(&mut self, arguments: Value) -> Value {
        let result = self.server.call(TOOL, arguments);
        let (answer, text) = (payload(&result), result["content"][0]["text"].as_str().unwrap());
        assert_eq!(
            (&result["structuredContent"], result["isError"] == true),
            (&answer, answer["ok"] == false)
        );
        assert!(
            text.len() < 65_536
                && !text.contains(crate::support::CANARY)
                && !text.contains("guichet-lab"),
            "{text:.999}"
        );
        self.schema.validate(&answer).unwrap();
        assert!(answer["limitation"].as_str().unwrap().contains("run_checks"));
        result
    }

    #[track_caller]
    fn review(&mut self, evidence: Value) -> Value {
        payload(&self.call(request(evidence)))
    }

    /// The entry for a file with these bytes, or else the error.
    #[track_caller]
    fn examine(&mut self, kind: &str, bytes: impl AsRef<[u8]>) -> Value {
        self.lab.put("root/item", bytes);
        let mut answer = self.review(json!([file("item", kind)]));
        if answer["ok"] == true { answer["normalizedEvidence"][0].take() } else { answer }
    }

    /// The code and reason of a file's refusal. The next call must work.
    #[track_caller]
    fn refusal(&mut self, kind: &str, bytes: impl AsRef<[u8]>) -> String {
        let answer = self.examine(kind, bytes);
        assert_eq!(self.examine("text", "a")["counts"]["lines"], 1);
        why(&answer)
    }
}

fn why(answer: &Value) -> String {
    format!(
        "{} {}",
        answer["code"].as_str().unwrap_or("accepted"),
        answer["reason"].as_str().unwrap_or("")
    )
}

fn codes(entry: &Value) -> Vec<&str> {
    entry["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning["code"].as_str().unwrap())
        .collect()
}
