//! What real hosts and model services need: plain schemas, lenient arguments and small results.

use serde_json::{Value, json};

use crate::support::documents::{file, noise, request};
use crate::support::server::payload;
use crate::support::{Lab, Server, fixture};

const LIMIT: usize = 8_000;

/// A lab with a file for every toolset, each large enough to need several pages.
fn crowded_lab() -> Lab {
    let lab = Lab::new();
    lab.put("export", fixture("valid/v5-basic.json"));
    lab.folder("root");
    for number in 0..150 {
        lab.put(&format!("root/{number:080}"), "a line\n");
    }
    lab.folder("system");
    let tokens: String = (0..400).map(|number| format!("--space-{number}: {number}px;")).collect();
    lab.put("system/theme.css", format!(":root {{ {tokens} }}"));
    lab.run(&["catalog", "build", "system", "-o", "pack"]).exits(0);
    lab.put("it.csv", "n\n1\n");
    let check = |n| format!("[[checks]]\nid = 'c{n:040}'\neach = 'select * from it'\nmust = 'n'\n");
    let source = "[sources.it]\nfile = 'it.csv'\nask = true\ncolumns = { n = 'number' }";
    let checks: String = (0..300).map(check).collect();
    lab.put("checks.toml", format!("version = 1\n[ask]\nbudget = 9\n{source}\n{checks}"));
    lab
}

fn flags(lab: &Lab, more: &str) -> Vec<String> {
    let line = format!(
        "serve --local-only --current {0}/export --root lab={0}/root --list-root lab --show-pixels lab \
         --catalog pack --checks checks.toml --journal {0}/journal {more}",
        lab.root()
    );
    line.split_whitespace().map(Into::into).collect()
}

fn serve(lab: &Lab, more: &str) -> Server {
    Server::start(lab.guichet(&[]).args(flags(lab, more))).initialized()
}

#[track_caller]
fn assert_plain(schema: &Value, place: &str) {
    const KNOWN: &str = "type description properties required additionalProperties items enum \
        minimum maximum minLength maxLength minItems maxItems pattern default";
    assert!(schema["type"].is_string(), "{place}: {schema}");
    for keyword in schema.as_object().unwrap().keys() {
        assert!(KNOWN.split_whitespace().any(|known| known == keyword), "{place}: {keyword}");
    }
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        assert_plain(member, &format!("{place}.{name}"));
    }
    if schema["type"] == "array" {
        assert_plain(&schema["items"], place);
    }
}

#[test]
fn every_input_schema_has_single_types_and_no_combinator() {
    let lab = crowded_lab();
    let mut tools = serve(&lab, "").tools();
    tools.extend(lab.serve(&["--browser", &lab.path("profile.json")]).tools());
    assert!(tools.len() > 30);
    for tool in tools {
        assert_plain(&tool["inputSchema"], tool["name"].as_str().unwrap());
    }
}

#[test]
fn null_is_absent_and_json_in_a_string_is_taken() {
    let lab = crowded_lab();
    let mut server = serve(&lab, "");
    let (items, ids) =
        (json!([file(&format!("{:080}", 1), "text")]), json!([format!("c{:040}", 1)]));
    for (tool, plain, bent) in [
        ("get_tokens", json!({ "offset": 390 }), json!({ "offset": "390", "theme": null })),
        ("review_evidence", request(items.clone()), request(items.to_string().into())),
        ("list_evidence", json!({ "rootId": "lab" }), json!({ "rootId": "lab", "prefix": null })),
        ("run_checks", json!({ "ids": ids }), json!({ "ids": ids.to_string(), "offset": null })),
        ("blackproof_methodology", json!({}), json!({ "nothing": null })),
    ] {
        // A check costs bits only the first time.
        server.call(tool, plain.clone());
        let expected = server.call(tool, plain);
        assert_eq!(expected.get("isError"), None, "{expected}");
        assert_eq!(server.call(tool, bent), expected);
    }
    // Where text is wanted, it stays text.
    assert_eq!(payload(&server.call("get_tokens", json!({ "query": "399" })))["total"], 1);
}

#[test]
fn another_mistake_names_the_type_that_is_wanted() {
    let lab = crowded_lab();
    let mut server = serve(&lab, "");
    for (tool, arguments, wanted) in [
        ("get_tokens", json!({ "offset": "many" }), "integer"),
        ("run_checks", json!({ "ids": 3 }), "array"),
        ("review_evidence", request(json!(true)), "array"),
    ] {
        let result = server.call(tool, arguments);
        assert!(
            result["isError"] == true && payload(&result).to_string().contains(wanted),
            "{result}"
        );
    }
}

/// The items under `key` of every page, and the length of the longest page.
fn pages(server: &mut Server, tool: &str, mut arguments: Value, key: &str) -> (Vec<Value>, usize) {
    let (mut items, mut longest) = (Vec::new(), 0);
    loop {
        let result = server.call(tool, arguments.clone());
        longest = longest.max(result["content"][0]["text"].as_str().unwrap().len());
        let page = payload(&result);
        items.extend_from_slice(page[key].as_array().unwrap_or_else(|| panic!("{page}")));
        match page.get("nextOffset").or(page.get("next_offset")).filter(|it| !it.is_null()) {
            Some(offset) => arguments["offset"] = offset.clone(),
            None => return (items, longest),
        }
    }
}

#[test]
fn within_a_hosts_limit_the_pages_hold_the_same_items() {
    let lab = crowded_lab();
    let (mut free, mut held) =
        (serve(&lab, ""), serve(&lab, &format!("--max-result-bytes {LIMIT}")));
    for (tool, arguments, key) in [
        ("get_tokens", json!({ "detail": true, "limit": 200 }), "tokens"),
        ("list_evidence", json!({ "rootId": "lab" }), "files"),
        ("list_checks", json!({}), "checks"),
        ("list_checks", json!({}), "sources"),
        ("run_checks", json!({}), "results"),
    ] {
        let (whole, unlimited) = pages(&mut free, tool, arguments.clone(), key);
        let (paged, longest) = pages(&mut held, tool, arguments, key);
        assert!(unlimited > LIMIT && longest <= LIMIT, "{tool}: {unlimited} and {longest}");
        assert_eq!(paged, whole, "{tool}");
    }

    let items = Vec::from_iter((0..20).map(|number| file(&format!("{number:080}"), "text")));
    let mut done = 0;
    while done < items.len() {
        let review = payload(&held.call("review_evidence", request(json!(items[done..]))));
        let given = review["normalizedEvidence"].as_array().unwrap().len();
        assert!(review.to_string().len() <= LIMIT && (1..20).contains(&given));
        done += given;
        assert_eq!(review.get("nextIndex"), (done < 20).then_some(&json!(given)));
    }
    assert!(lab.refusal(&["--max-result-bytes", "7999"]).contains("8000"));
}

#[test]
fn codex_gets_a_picture_without_the_structure_that_would_hide_it() {
    let lab = crowded_lab();
    lab.put("root/image", noise(40, 30, image::ImageFormat::Png));
    for (name, is_structured) in [("codex-mcp-client", false), ("another", true)] {
        let mut server = Server::start(lab.guichet(&[]).args(flags(&lab, "")));
        let client = json!({ "name": name, "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        server.request("initialize", hello);
        let result = server.call("review_evidence", request(json!([file("image", "image")])));
        assert_eq!(result["content"][1]["type"], "image");
        assert_eq!(result.get("structuredContent").is_some(), is_structured);
    }
}
