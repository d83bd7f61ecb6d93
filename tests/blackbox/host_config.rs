//! `guichet host-config`.

use serde_json::{Value, json};

use crate::support::{Lab, Server, VERIFY, fixture};

fn entry(lab: &Lab, host: &str, rest: &[&str]) -> Value {
    let ran = lab.run(&[&["host-config", host], rest].concat()).exits(0);
    match host {
        "codex" => toml::from_str::<Value>(&ran.stdout).unwrap()["mcp_servers"]["guichet"].take(),
        "vscode" => ran.json()["servers"]["guichet"].take(),
        "zed" => ran.json()["context_servers"]["guichet"].take(),
        "opencode" => {
            let words = ran.json()["mcp"]["guichet"]["command"].take();
            json!({ "command": words[0], "args": words.as_array().unwrap()[1..] })
        }
        "goose" => {
            let value = |key| {
                let line = ran.stdout.lines().find_map(|line| line.trim().strip_prefix(key));
                serde_json::from_str::<Value>(line.unwrap()).unwrap()
            };
            json!({ "command": value("cmd:"), "args": value("args:") })
        }
        _ => ran.json()["mcpServers"]["guichet"].take(),
    }
}

#[test]
fn each_hosts_snippet_starts_the_server_from_anywhere() {
    let lab = Lab::new();
    let name = "l'été \"2026\" \\ $HOME.json";
    lab.put(name, fixture("valid/v5-basic.json"));
    lab.run(&["host-config", "gemini", "--", "--local-only", "--current", name])
        .exits(2)
        .says("hosts would interpret");
    for host in
        "claude-code claude-desktop cursor vscode codex goose lm-studio opencode zed".split(' ')
    {
        let entry = entry(
            &lab,
            host,
            &[
                "--",
                "--current",
                &format!("./{name}"),
                "--journal=journal/",
                "--local-only",
                "--disclose",
                "verdict",
            ],
        );
        assert_eq!(entry["type"] == "stdio", host == "vscode");
        let mut command = lab.program(entry["command"].as_str().unwrap());
        command
            .current_dir("/")
            .args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
        let verdict = Server::start(&mut command).initialized().result(VERIFY);
        assert_eq!((&verdict["valid"], verdict.get("counts")), (&json!(true), None));
    }
    lab.run(&["journal", "verify", "journal"]).exits(0).says("18 lines");
}

#[test]
fn a_snippet_sets_the_limit_the_time_out_and_the_display_that_its_host_needs() {
    let lab = Lab::new();
    let limit = |host, flags: &[&str]| {
        let words = entry(&lab, host, flags)["args"].as_array().unwrap().clone();
        words.into_iter().skip_while(|word| word != "--max-result-bytes").skip(1).collect::<Value>()
    };
    assert_eq!(limit("gemini", &[]), json!(["36000"]));
    assert_eq!(limit("codex", &["--", "--max-result-bytes", "9000"]), json!(["9000"]));
    assert_eq!(limit("cursor", &[]), json!([]));

    let browser = ["--", "--browser", &lab.path("profile.json")];
    let codex = entry(&lab, "codex", &browser);
    assert!(codex["tool_timeout_sec"].as_u64().unwrap() > 600 && codex["env_vars"][0] == "DISPLAY");
    let mut command = lab.guichet(&[&["host-config", "cursor"], &browser[..]].concat());
    let cursor = crate::support::Ran::from(command.env("DISPLAY", ":7")).json();
    assert_eq!(cursor["mcpServers"]["guichet"]["env"]["DISPLAY"], ":7");
}

#[test]
fn the_dedicated_snippet_is_the_command_that_the_sudoers_rule_allows() {
    let lab = Lab::new();
    let entry = entry(&lab, "cursor", &["--dedicated", "team-2"]);
    let words: Vec<_> =
        entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    assert_eq!(
        (&entry["command"], &words[..3]),
        (&json!("/usr/bin/sudo"), &["-n", "-u", "guichet"][..])
    );
    let rules = lab.run(&["sudoers", "team-2"]).exits(0).stdout;
    assert!(
        rules.contains(&format!("= {}\n", words[3..].join(" ")))
            && !rules.contains(['*', '?', '[', '^'])
    );
}

#[test]
fn what_would_not_start_or_not_stay_text_is_refused() {
    let lab = Lab::new();
    lab.run(&["host-config", "cursor", "--", "--current", "export"])
        .exits(2)
        .says("needs --local-only");
    lab.run(&["host-config", "cursor", "--", "--journal", "${HOME}"])
        .exits(2)
        .says("hosts would interpret");
    for name in ["a b", "a,ALL", "../a", "*", ""] {
        lab.run(&["sudoers", name]).exits(2);
    }
}

#[test]
fn a_second_server_gets_a_name_of_its_own() {
    let lab = Lab::new();
    let named = |host, name| lab.run(&["host-config", host, "--name", name, "--", "--evidence"]);
    assert_eq!(named("cursor", "files").json()["mcpServers"]["files"]["args"][1], "--evidence");
    named("codex", "files").says("[mcp_servers.files]");
    named("codex", "a]b").exits(2);
}
