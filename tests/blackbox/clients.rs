//! The official Rust and TypeScript clients, as independent peers.

use std::process::Command;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::support::lab::is_root;
use crate::support::{COMPARE, Lab, Ran, VERIFY, fixture, repository};

fn flags(lab: &Lab) -> Vec<String> {
    let [previous, current] = ["previous", "current"]
        .map(|side| lab.put(side, fixture(&format!("compare/real-exports.{side}.zip"))));
    [
        "serve",
        "--local-only",
        "--current",
        &current,
        "--previous",
        &previous,
        "--session-messages",
        "3",
    ]
    .map(String::from)
    .into()
}

const CALLS: [&str; 5] =
    [VERIFY, COMPARE, "blackproof_methodology", "blackproof_review_checklist", VERIFY];

fn assert_results(results: &[Value]) {
    assert_eq!(results[0]["structuredContent"]["counts"]["questions"], 6);
    assert_eq!(
        results[1]["structuredContent"]["counts"],
        json!({ "added": 2, "removed": 1, "changed": 2, "unchanged": 2 })
    );
    assert_eq!(results[2]["structuredContent"]["uses"][0], "cyber-review");
    assert!(results[3]["structuredContent"]["cyberReview"].is_array());
    assert_eq!(results[4]["isError"], true);
}

#[tokio::test]
async fn rmcp_lists_and_calls_the_tools_in_both_eras() {
    let lab = Lab::new();
    let discover =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for era in [ClientLifecycleMode::Initialize, discover] {
        let mut command = lab.guichet(&[]);
        command.args(flags(&lab));
        let transport = TokioChildProcess::new(tokio::process::Command::from(command)).unwrap();
        let client = ().serve_with_lifecycle(transport, era).await.unwrap();
        assert_eq!(client.list_all_tools().await.unwrap().len(), 4);
        let mut results = Vec::new();
        for tool in CALLS {
            results.push(json!(client.call_tool(CallToolRequestParams::new(tool)).await.unwrap()));
        }
        assert_results(&results);
        client.cancel().await.unwrap();
    }
}

/// Node may be installed for root alone, so here the server gives root up itself.
pub fn typescript(lab: &Lab, generation: &str, calls: &Value, flags: &[String]) -> Value {
    let mut node = Command::new("node");
    node.arg(repository("tests/peers/client.mjs"))
        .args([generation, &calls.to_string(), &lab.binary])
        .args(flags);
    Ran::from(node.args(["--user", "nobody"].iter().filter(|_| is_root()))).exits(0).json()
}

#[test]
fn the_typescript_clients_list_and_call_the_tools_in_both_eras() {
    let lab = Lab::new();
    let calls = CALLS.iter().map(|name| json!({ "name": name })).collect();
    for (generation, revision) in
        [("1", json!(null)), ("2", json!("2025-11-25")), ("2-stateless", json!("2026-07-28"))]
    {
        let seen = typescript(&lab, generation, &calls, &flags(&lab));
        assert_eq!((seen["tools"].as_array().unwrap().len(), &seen["revision"]), (4, &revision));
        assert_results(seen["results"].as_array().unwrap());
    }
}
