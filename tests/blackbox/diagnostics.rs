//! `serve --diagnostics`.

use serde_json::json;

use crate::support::documents::{file, request};
use crate::support::{CANARY, Lab, Ran, VERIFY, fixture};

/// The stderr of a server that is sent these calls.
fn diagnostics(lab: &Lab, flags: &str, calls: &[serde_json::Value]) -> String {
    let line = |(id, params)| {
        format!(
            "{}\n",
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
        )
    };
    lab.put("requests", calls.iter().enumerate().map(line).collect::<String>());
    // It keeps the input open until every call is answered.
    let script = format!(
        "coproc ./guichet serve {flags}; cat requests >&${{COPROC[1]}}; head -n {} <&${{COPROC[0]}}",
        calls.len()
    );
    let ran = lab.shell(&script).exits(0);
    assert_eq!(ran.json_lines().len(), calls.len(), "{ran:?}");
    ran.stderr
}

#[test]
fn diagnostics_are_off_by_default_and_hold_only_closed_fields() {
    let lab = Lab::new();
    let export = lab.put(CANARY, fixture("valid/v5-basic.json"));
    let root = lab.folder(&format!("{CANARY}-root"));
    lab.put(&format!("{CANARY}-root/{CANARY}"), format!("%PDF-1.4 {CANARY}"));
    let flags =
        format!("--local-only --current {export} --root lab={root} --journal {root}/journal");
    let review = |name, kind| json!({ "name": "review_evidence", "arguments": request(json!([file(name, kind)])) });
    let calls = [
        json!({ "name": VERIFY }),
        json!({ "name": CANARY }),
        review(CANARY, "text"),
        review(CANARY, "pdf"),
        review("missing", "text"),
    ];
    assert_eq!(diagnostics(&lab, &flags, &calls), "");

    let said = diagnostics(&lab, &format!("{flags} --diagnostics"), &calls);
    assert!(
        said.contains("step=charge bits=167") && said.contains("step=spawn duration_us="),
        "{said}"
    );
    for word in said.split_whitespace() {
        let is_closed = match word.split_once('=') {
            None => ["INFO", "WARN"].contains(&word),
            Some(("step", step)) => ["spawn", "charge", "reply", "wall"].contains(&step),
            Some((name, number)) => {
                ["errno", "duration_us", "bits"].contains(&name) && number.parse::<u64>().is_ok()
            }
        };
        assert!(is_closed, "{word}");
    }
}

#[test]
fn a_failure_to_confine_or_to_spawn_names_its_step() {
    let lab = Lab::new();
    let refused = Ran::from(&mut lab.on_kernel("landlock-denied", &["serve", "--diagnostics"]));
    refused.exits(1).says("WARN step=landlock errno=1");

    lab.shell("rm guichet-worker && touch guichet-worker").exits(0);
    lab.run(&["serve", "--diagnostics", "--evidence"]).exits(1).says("WARN step=spawn errno=13");
}

#[test]
fn neither_an_events_text_nor_a_panics_message_reaches_standard_error() {
    let lab = Lab::new();
    let run = |mode| Ran::from(lab.program(lab.example("panicking")).arg(mode)).exits(101);
    run("unguarded").says(CANARY);
    let said = run("guarded").stderr;
    assert!(said.starts_with(
        "WARN step=spawn errno=13\nWARN\ninternal error at tests/rogue/panicking.rs:"
    ));
    assert!(said.lines().count() == 3 && !said.contains(CANARY), "{said}");
}
