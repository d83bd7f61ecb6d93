//! What each release stored still opens, and what it offered is still offered.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Lab, VERIFY, fixture, read_json, repository};

fn path(name: &str) -> std::path::PathBuf {
    repository("tests/fixtures/released/ea92efc").join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}

/// A profile whose vault is in the lab, and is closed.
fn profile(lab: &Lab) -> String {
    lab.folder("config");
    lab.put(
        "config/profile.json",
        text("profile.json").replace("/srv/vaults", &lab.folder("vaults")),
    )
}

#[test]
fn its_journal_verifies_and_is_continued() {
    let lab = Lab::new();
    let folder = lab.folder("journal");
    lab.put("journal/journal.jsonl", text("journal/journal.jsonl"));
    let verify = || {
        lab.run(&["journal", "verify", "journal", "--json", "--head", text("head").trim()])
            .exits(0)
            .json()
    };
    let before = verify();
    assert_eq!(before["head"], text("head").trim());
    lab.serve(&["--journal", &folder]).finish();
    assert_eq!(verify()["lines"], before["lines"].as_u64().unwrap() + 1);
}

#[test]
fn its_pack_gives_the_same_answer() {
    let lab = Lab::new();
    let mut server =
        lab.serve(&["--catalog", &lab.put("pack", fs::read(path("acme.pack")).unwrap())]);
    assert_eq!(server.result("get_tokens"), read_json(&path("get_tokens.json")));
}

#[test]
fn its_configuration_and_its_profile_open_whole() {
    let lab = Lab::new();
    lab.folder("default");
    lab.put("default/current", fixture("valid/v5-basic.json"));
    let config =
        lab.put("config.toml", text("config.toml").replace("/var/lib/guichet", lab.root()));
    assert_eq!(lab.serve(&["--config", &config]).result(VERIFY)["valid"], true);
    lab.run(&["journal", "verify", "journal"]).exits(0);

    let status = lab.serve(&["--browser", &profile(&lab)]).call("status", json!({}));
    let status = crate::support::server::payload(&status)["server"].take();
    let allowed = &status["allowed_origins"][0];
    assert_eq!(
        json!([
            status["configured"],
            allowed["origin"],
            allowed["confirm_each_change"],
            status["counted_origins"]
        ]),
        json!([true, "https://app.example.com", true, ["https://sso.example.com"]])
    );
}

#[test]
fn every_flag_is_still_taken() {
    let lab = Lab::new();
    for (command, flags) in read_json(&path("flags.json")).as_object().unwrap() {
        let words: Vec<_> = command.split(' ').chain(["--help"]).collect();
        let help = lab.run(&words).exits(0).stdout;
        for flag in flags.as_array().unwrap() {
            assert!(help.split_whitespace().any(|word| flag == word), "{command} {flag}");
        }
    }
}

#[test]
fn every_tool_takes_what_it_took_and_gives_what_it_gave() {
    let lab = Lab::new();
    let export = lab.put("export", fixture("valid/v5-basic.json"));
    let root = format!("lab={}", lab.folder("root"));
    let flags = ["--previous", &export, "--root", &root, "--catalog", "builtin"];
    let mut tools = lab.serve_export(&export, &flags).tools();
    tools.extend(lab.serve(&["--browser", &profile(&lab)]).tools());

    let released = read_json(&path("tools.json"));
    assert_eq!(released.as_array().unwrap().len(), 26);
    for old in released.as_array().unwrap() {
        let name = old["name"].as_str().unwrap();
        let mut old = old.clone();
        if name == "wait" {
            // An object is still taken there, as the browser's tests show, but is no longer offered.
            old["inputSchema"]["properties"]["value"] =
                json!({ "type": "string", "minLength": 1, "maxLength": 500 });
            // This is what its `exclusiveMinimum` has become.
            old["inputSchema"]["properties"]["timeout_s"]["minimum"] = 0.into();
        }
        let new =
            tools.iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("no {name}"));
        assert_eq!(new["annotations"], old["annotations"], "{name}");
        assert_covers(&new["inputSchema"], &old["inputSchema"], Direction::Input, name);
        assert_covers(&new["outputSchema"], &old["outputSchema"], Direction::Output, name);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Input,
    Output,
}

/// Every member, type and word of `old` is in `new`. An input demands no more, and an output promises no less.
fn assert_covers(new: &Value, old: &Value, direction: Direction, place: &str) {
    let list = |value: &Value| match value {
        Value::Array(items) => items.clone(),
        Value::Null => Vec::new(),
        single => vec![single.clone()],
    };
    let is_within =
        |some: &Value, all: &Value| list(some).iter().all(|item| list(all).contains(item));
    assert!(is_within(&old["type"], &new["type"]), "{place}: type");
    assert!(new["enum"].is_null() || is_within(&old["enum"], &new["enum"]), "{place}: enum");
    if direction == Direction::Input {
        assert!(is_within(&new["required"], &old["required"]), "{place}: required");
        for (bounds, sign) in [
            (["maximum", "maxLength", "maxItems"], 1.0),
            (["minimum", "minLength", "minItems"], -1.0),
        ] {
            for bound in bounds {
                let [old, new] = [old, new]
                    .map(|schema| schema[bound].as_f64().map_or(f64::INFINITY, |it| sign * it));
                assert!(new >= old, "{place}: {bound}");
            }
        }
    } else {
        assert!(is_within(&old["required"], &new["required"]), "{place}: required");
    }
    for (name, member) in old["properties"].as_object().into_iter().flatten() {
        assert!(new["properties"].get(name).is_some(), "{place}.{name}");
        assert_covers(&new["properties"][name], member, direction, &format!("{place}.{name}"));
    }
    if old.get("items").is_some() {
        assert_covers(&new["items"], &old["items"], direction, place);
    }
}
