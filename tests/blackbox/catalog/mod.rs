//! The catalog toolset.

mod building;
mod cases;
mod components;
mod contrast;
mod documents;
mod exporting;
mod habits;
mod serving;
mod shoelace;
mod snippets;
mod tokens;
mod with_corpus;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::server::payload;
use crate::support::{Lab, Ran, Server, repository};

/// A lab whose folder `system` holds these files.
fn lab_with(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    lab.folder("system");
    files.iter().for_each(|(name, text)| put(&lab, name, text));
    lab
}

/// A lab whose folder `system` is a copy of `folder`.
fn lab_copying(folder: &Path) -> Lab {
    let lab = Lab::new();
    Ran::from(
        Command::new("cp").args(["-r", "--no-preserve=mode"]).arg(folder).arg(lab.path("system")),
    )
    .exits(0);
    Ran::from(Command::new("chmod").args(["-R", "a+rX", &lab.path("system")])).exits(0);
    lab
}

/// With the fictitious system in `tests/fixtures`, and these files as well.
fn acme_lab(files: &[(&str, &str)]) -> Lab {
    let lab = lab_copying(&repository("tests/fixtures/catalog"));
    files.iter().for_each(|(name, text)| put(&lab, name, text));
    lab
}

fn put(lab: &Lab, name: &str, bytes: impl AsRef<[u8]>) {
    for (at, _) in name.match_indices('/') {
        let folder = format!("system/{}", &name[..at]);
        if !Path::new(&lab.path(&folder)).exists() {
            lab.folder(&folder);
        }
    }
    lab.put(&format!("system/{name}"), bytes);
}

fn build(lab: &Lab, flags: &[&str]) -> Ran {
    lab.run(&[&["catalog", "build", "system", "-o", "pack"], flags].concat())
}

/// A server of a pack.
struct Shelf {
    server: Server,
    schemas: HashMap<String, jsonschema::Validator>,
    lab: Lab,
}

impl Shelf {
    fn acme() -> Self {
        Self::of(acme_lab(&[]))
    }

    fn with(files: &[(&str, &str)]) -> Self {
        Self::of(lab_with(files))
    }

    fn of(lab: Lab) -> Self {
        build(&lab, &[]).exits(0);
        Self::serving(lab, "pack")
    }

    fn serving(lab: Lab, pack: &str) -> Self {
        let mut server = lab.serve(&["--catalog", pack]);
        let schema = |tool: &Value| {
            let validator = jsonschema::validator_for(&tool["outputSchema"]).unwrap();
            (tool["name"].as_str().unwrap().into(), validator)
        };
        Self { schemas: server.tools().iter().map(schema).collect(), server, lab }
    }

    /// A result, held to what every result must be.
    #[track_caller]
    fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.server.call(tool, arguments);
        let (answer, text) = (payload(&result), result["content"][0]["text"].as_str().unwrap());
        assert_eq!((result.get("isError"), &result["structuredContent"]), (None, &answer));
        assert!(text.len() < 32_000 && text.starts_with(r#"{"notice":"Design-system data"#));
        self.schemas[tool].validate(&answer).unwrap();
        answer
    }

    /// The error of a call that must fail.
    #[track_caller]
    fn miss(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.server.call(tool, arguments);
        assert_eq!(
            (&result["isError"], result.get("structuredContent")),
            (&json!(true), None),
            "{result}"
        );
        payload(&result)
    }

    /// The items under `key` of every page.
    #[track_caller]
    fn all(&mut self, tool: &str, mut arguments: Value, key: &str) -> Vec<Value> {
        let mut items = Vec::new();
        loop {
            let page = self.ask(tool, arguments.clone());
            assert!(page["count"] != 0 || items.is_empty());
            items.extend_from_slice(page[key].as_array().unwrap());
            let Some(offset) = page.get("nextOffset") else {
                assert_eq!(page["total"], items.len());
                return items;
            };
            arguments["offset"] = offset.clone();
        }
    }

    #[track_caller]
    fn token(&mut self, name: &str, theme: &str) -> Value {
        let mut arguments = json!({ "name": name });
        if !theme.is_empty() {
            arguments["theme"] = theme.into();
        }
        self.ask("get_tokens", arguments)["tokens"][0].take()
    }
}

/// One member of each item.
#[track_caller]
fn column(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// Several members of one object.
fn pick(object: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| object[key].clone()).collect()
}

/// Honest work that needs every syscall rule of the named policy. Returns whether it went well.
pub fn works(lab: &Lab, policy: &str) -> bool {
    let token = |number| (format!("t{number}"), json!({ "$type": "number", "$value": number }));
    lab.folder("system");
    put(lab, "a.tokens.json", Value::from_iter((0..5_000).map(token)).to_string());
    let is_built = build(lab, &[]).code == 0;
    if policy == "catalog-build" || !is_built {
        return is_built;
    }
    let mut server = Server::start(&mut lab.guichet(&["serve", "--catalog", "pack"]));
    server.ask("tools/call", json!({ "name": "get_tokens" }));
    server.try_next().is_some_and(|reply| reply["result"]["structuredContent"]["total"] == 5_000)
}
