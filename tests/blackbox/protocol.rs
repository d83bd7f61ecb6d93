//! MCP on stdio: revisions, tool definitions, and faulty input.

use serde_json::{Value, json};

use crate::support::official::departure;
use crate::support::server::payload;
use crate::support::{CANARY, COMPARE, Lab, Server, VERIFY, fixture};

const PUBLIC: [&str; 2] = ["blackproof_methodology", "blackproof_review_checklist"];

fn full_server(lab: &Lab) -> Server {
    let [previous, current] = ["previous", "current"]
        .map(|side| lab.put(side, fixture(&format!("compare/real-exports.{side}.zip"))));
    Server::start(&mut lab.guichet(&[
        "serve",
        "--previous",
        &previous,
        "--current",
        &current,
        "--local-only",
    ]))
}

fn stateless(revision: &str) -> Value {
    json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientCapabilities": {},
    }})
}

#[test]
fn the_flags_alone_decide_which_tools_are_listed() {
    let lab = Lab::new();
    let invalid = lab.put("invalid", "{}");
    assert_eq!(lab.serve(&[]).tool_names(), PUBLIC);
    assert_eq!(lab.serve_export(&invalid, &[]).tool_names(), [&PUBLIC[..], &[VERIFY]].concat());
    assert_eq!(lab.serve_export(&invalid, &["--previous", ""]).tool_names().len(), 3);
    assert_eq!(
        lab.serve_export(&invalid, &["--previous", &invalid]).tool_names(),
        [PUBLIC, [VERIFY, COMPARE]].concat()
    );
    let unlisted = lab.serve(&[]).request("tools/call", json!({ "name": VERIFY }));
    assert_eq!(unlisted["error"]["code"], -32602);
}

#[test]
fn every_tool_has_portable_schemas() {
    let lab = Lab::new();
    let others = ["--evidence", "--catalog", "builtin", "--browser", &lab.path("absent.json")];
    let tools = [full_server(&lab).tools(), lab.serve(&others).tools().split_off(2)].concat();
    assert_eq!(tools.len(), 30);
    for tool in tools {
        for schema in [&tool["inputSchema"]].into_iter().chain(tool.get("outputSchema")) {
            assert!(schema["type"] == "object" && schema["properties"].is_object(), "{tool}");
            assert!(jsonschema::meta::is_valid(schema), "{tool}");
        }
        let text = tool.to_string();
        assert!(
            ["$ref", "oneOf", "anyOf", "allOf"].iter().all(|word| !text.contains(word)),
            "{tool}"
        );
        assert!(tool["description"].as_str().unwrap().len() <= 2_000);
    }
}

#[test]
fn the_export_tools_take_no_argument_and_give_results_that_fit_their_schemas() {
    let lab = Lab::new();
    let invalid = lab.put("invalid", fixture("resaved/macos-folder.zip"));
    for mut server in
        [full_server(&lab).initialized(), lab.serve_export(&invalid, &["--previous", &invalid])]
    {
        for tool in server.tools() {
            assert_eq!(
                tool["inputSchema"],
                json!({ "type": "object", "properties": {}, "additionalProperties": false })
            );
            let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
            assert_eq!(
                hints.map(|hint| tool["annotations"][hint].as_bool().unwrap()),
                [true, false, true, false]
            );

            let result = server.result(tool["name"].as_str().unwrap());
            jsonschema::validate(&tool["outputSchema"], &result).unwrap();
            assert_eq!(result.as_object().unwrap().keys().next_back().unwrap(), "limitation");
            let without_arguments = server.request("tools/call", json!({ "name": tool["name"] }));
            assert_eq!(without_arguments["result"]["structuredContent"], result);

            let refused = server.call(tool["name"].as_str().unwrap(), json!({ CANARY: CANARY }));
            assert_eq!(
                (&refused["isError"], &payload(&refused)["error"]),
                (&json!(true), &json!("invalid_arguments"))
            );
        }
        server.finish();
    }
}

#[test]
fn the_wording_warns_against_each_over_claim() {
    let lab = Lab::new();
    let mut server = full_server(&lab);
    let instructions = server.initialize("2025-11-25")["instructions"].as_str().unwrap().to_owned();
    let descriptions = Value::from(server.tools()).to_string();
    assert!(instructions.len() <= 2_000 && instructions.contains("session_closed"));
    for warning in [
        "not be sent or called verified",
        "guichet verify",
        "proves no flaw",
        "truth, compliance",
        "one removed and one added",
        "start",
    ] {
        assert!(instructions.contains(warning) && descriptions.contains(warning), "{warning}");
    }
    let checklists = server.result(PUBLIC[1]);
    for name in ["cyberReview", "internalAudit", "supplierQuestionnaire"] {
        assert_eq!(checklists[name].as_array().unwrap().len(), 3);
    }
}

#[test]
fn a_known_revision_is_echoed_and_any_other_gets_the_newest_with_a_handshake() {
    let lab = Lab::new();
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
        .map(|revision| (revision, revision));
    for (asked, answered) in
        known.into_iter().chain([("2026-07-28", "2025-11-25"), (CANARY, "2025-11-25")])
    {
        let mut server = full_server(&lab);
        let hello = server.initialize(asked);
        assert_eq!(
            (&hello["protocolVersion"], &hello["capabilities"]),
            (&json!(answered), &json!({ "tools": {} }))
        );
        assert_eq!(server.result(VERIFY)["valid"], true);
        server.finish();
    }
}

/// Every test's client makes this check when it is dropped.
#[test]
fn each_toolset_fits_the_official_schema_of_each_revision() {
    let lab = Lab::new();
    let profile = lab.path("absent.json");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let others = ["serve", "--evidence", "--catalog", "builtin", "--browser", &profile];
        for mut server in [full_server(&lab), Server::start(&mut lab.guichet(&others))] {
            let mut params = stateless(revision);
            if revision < "2026" {
                params = json!({});
                server.initialize(revision);
            }
            let listed = server.request("tools/list", params.clone())["result"].take();
            for tool in listed["tools"].as_array().unwrap() {
                params["name"] = tool["name"].clone();
                assert!(server.request("tools/call", params.clone())["result"].is_object());
            }
            assert_eq!(server.request("prompts/list", params)["error"]["code"], -32601);
            server.finish();
        }
        let control = json!({ "content": [{ "type": "text" }], "resultType": "complete" });
        assert!(departure(revision, "CallToolResult", &control).is_some());
    }
}

#[test]
fn the_stateless_revision_needs_no_handshake_and_leaves_room_for_one() {
    let lab = Lab::new();
    let mut server = full_server(&lab);
    let mut call = stateless("2026-07-28");
    call["name"] = VERIFY.into();
    let results = [
        ("server/discover", stateless("2026-07-28")),
        ("tools/list", stateless("2026-07-28")),
        ("tools/call", call),
    ]
    .map(|(method, params)| server.request(method, params)["result"].take());
    for result in &results {
        assert_eq!(result["resultType"], "complete");
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "guichet");
    }
    assert!(
        results[..2]
            .iter()
            .all(|result| result["ttlMs"].is_u64() && result["cacheScope"] == "private")
    );
    assert_eq!(results[0]["supportedVersions"][0], "2026-07-28");
    assert_eq!(results[2]["structuredContent"]["valid"], true);

    assert_eq!(server.request("ping", stateless("2026-07-28"))["error"]["code"], -32601);
    assert_eq!(server.request("server/discover", json!({}))["error"]["code"], -32602);
    let half = json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
    assert_eq!(server.request("tools/list", half)["error"]["code"], -32602);
    let unknown = server.request("tools/list", stateless("2030-01-01"))["error"].take();
    assert_eq!(
        (&unknown["code"], &unknown["data"]["requested"]),
        (&json!(-32022), &json!("2030-01-01"))
    );
    assert_eq!(server.request("tools/list", stateless(CANARY))["error"]["code"], -32022);

    assert_eq!(server.initialize("2025-06-18")["protocolVersion"], "2025-06-18");
    assert_eq!(server.request("tools/list", json!({}))["result"].get("resultType"), None);
    server.finish();
}

#[test]
fn a_faulty_line_gets_an_error_that_echoes_nothing_and_the_next_is_served() {
    let lab = Lab::new();
    let mut server = Server::start(&mut lab.guichet(&["serve"]));
    let request = |rest: &str| format!(r#"{{"jsonrpc":"2.0","id":"x",{rest}}}"#).into_bytes();
    for (line, code, id) in [
        (b"CANARY-7f3a".to_vec(), -32700, None),
        (b"{\"CANARY-7f3a\":\"\xFF\"}".to_vec(), -32700, None),
        (b"[".repeat(10_000), -32700, None),
        (br#""CANARY-7f3a""#.to_vec(), -32600, None),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#.to_vec(), -32600, None),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.to_vec(), -32600, None),
        (br#"{"jsonrpc":"2.0","id":{"CANARY-7f3a":1},"method":"ping"}"#.to_vec(), -32600, None),
        (br#"{"id":"x","method":"ping"}"#.to_vec(), -32600, Some("x")),
        (request(r#""method":7"#), -32600, Some("x")),
        (request(r#""method":"CANARY-7f3a""#), -32601, Some("x")),
        (request(r#""method":"initialize""#), -32602, Some("x")),
        (request(r#""method":"tools/call","params":["CANARY-7f3a"]"#), -32602, Some("x")),
        (request(r#""method":"tools/call","params":{"name":"CANARY-7f3a"}"#), -32602, Some("x")),
        (
            request(
                r#""method":"tools/call","params":{"name":"blackproof_methodology","arguments":"CANARY-7f3a"}"#,
            ),
            -32602,
            Some("x"),
        ),
    ] {
        server.write([&line[..], b"\n"].concat());
        let reply = server.next();
        assert_eq!(
            (&reply["error"]["code"], reply.get("id")),
            (&json!(code), id.map(Value::from).as_ref()),
            "{reply}"
        );
        server.still_answers();
    }
    assert_eq!(server.initialize("2025-11-25")["protocolVersion"], "2025-11-25");
    server.finish();
}

#[test]
fn a_line_may_have_64_kib_and_a_longer_one_is_answered_by_its_id() {
    let lab = Lab::new();
    let mut server = lab.serve(&[]);
    let line = |head: &str, tail: &str, length: usize| {
        format!("{head}{}{tail}\n", "a".repeat(length - head.len() - tail.len() - 1))
    };
    let id_first = |length| {
        line(r#"{"jsonrpc":"2.0","id":71,"method":"ping","params":{"id":1,"x":""#, r#""}}"#, length)
    };
    let id_last = |length| {
        line(r#"{"method":"ping","params":{"x":""#, r#"","id":1},"jsonrpc":"2.0","id":71}"#, length)
    };
    server.write(id_first(65_536));
    assert_eq!(server.next()["result"], json!({}));
    for overlong in [id_first(65_537), id_last(65_537), id_last(30_000_000)] {
        server.write(overlong);
        let reply = server.next();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!(71), &json!(-32600)));
        server.still_answers();
    }
    assert!(crate::support::kib(server.pid(), "VmHWM") < 25_000, "the line was held");
    server.finish();
}

#[test]
fn notifications_responses_and_blank_lines_get_no_answer() {
    let lab = Lab::new();
    let mut server = lab.serve(&[]);
    server.write("\n \r\n{\"jsonrpc\":\"2.0\",\"id\":5,\"result\":{}}\n");
    server.notify("tools/list", json!({}));
    server.notify("notifications/cancelled", json!({ "requestId": 99 }));
    server.still_answers();
    // Nor is a last line lost for want of its line feed.
    server.write(r#"{"jsonrpc":"2.0","id":"last","method":"ping"}"#);
    server.close_input();
    assert_eq!(server.next()["id"], "last");
    server.finish();
}

#[test]
fn batches_are_served_in_the_one_revision_that_has_them() {
    let lab = Lab::new();
    let mut server = Server::start(&mut lab.guichet(&["serve"]));
    server.initialize("2025-03-26");
    let ping = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" });
    server
        .write(format!("{}\n", json!([ping(1), { "jsonrpc": "2.0", "method": "x" }, 7, ping(2)])));
    let ids: Vec<_> =
        server.next().as_array().unwrap().iter().map(|reply| reply["id"].clone()).collect();
    assert_eq!(ids, [json!(1), json!(null), json!(2)]);
    server.write(format!("[]\n{}\n", Value::from_iter((0..33).map(ping))));
    assert_eq!(
        [server.next(), server.next()].map(|reply| reply["error"]["code"].clone()),
        [-32600, -32600]
    );
    server.finish();
}

#[test]
fn regular_files_serve_as_input_and_output() {
    let lab = Lab::new();
    lab.put("requests", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n".repeat(3_000));
    let lines =
        lab.shell("./guichet serve <requests >replies && cat replies").exits(0).json_lines();
    assert_eq!((lines.len(), &lines[2_999]["result"]), (3_000, &json!({})));
}
