//! `journal summary`, and the members of the journal's lines that it is for.

use guichet_protocol::sha256_hex;
use serde_json::{Value, json};

use crate::budget::{EXPORT_BITS, export, summary};
use crate::support::documents::{file, request};
use crate::support::lab::WORKER;
use crate::support::{Lab, VERIFY, repository};

fn hash_of(path: &str) -> String {
    sha256_hex(std::fs::read(path).unwrap())
}

#[test]
fn the_summary_tells_what_left_and_about_what() {
    let lab = Lab::new();
    let (export, journal) = (export(&lab, 0), lab.path("journal"));
    let flags = ["--journal", &journal, "--budget", "500/week"];
    let mut server = lab.serve_export(&export, &flags);
    server.result(VERIFY);
    server.result(VERIFY);
    // The operator can tell which export it was. The model cannot.
    assert!(!server.finish().contains(&hash_of(&export)));

    let root = format!("lab={}", lab.folder("root"));
    let mut server = lab.serve(&[&flags[..], &["--root", &root, "--catalog", "builtin"]].concat());
    let notes = [lab.put("root/a", "a"), lab.put("root/b", "b")];
    for name in ["a", "missing", "b"] {
        server.call("review_evidence", request(json!([file(name, "text")])));
    }
    server.result("list_components");
    server.finish();

    let mut summed = summary(&lab);
    let by_day = summed["by_day"].take();
    assert_eq!(by_day.as_object().unwrap().values().filter_map(Value::as_u64).sum::<u64>(), 468);
    let expected = json!({
        "intact": true, "bits_charged": 468, "is_upper_bound": false, "bits_before_ledger": 0, "note": null,
        "by_day": null,
        "by_tool": { VERIFY: EXPORT_BITS, "review_evidence": 301 },
        "by_subject": { hash_of(&export): EXPORT_BITS, hash_of(&notes[0]): 301 },
        "starts": 2, "calls": 6, "denials": 1,
        "refusals": 2, "refusals_by_code": { "ACCESS_DENIED": 1, "LIMIT_EXCEEDED": 1 },
        "content_calls": 1, "content_calls_by_tool": { "list_components": 1 },
        "questions": [], "budget": "500/week", "bits_left": 32,
    });
    assert_eq!(summed, expected);
    let text = lab.run(&["journal", "summary", "journal"]).exits(0);
    text.says("Charged: 468 bits").says("32 bits of the budget 500/week").says(&hash_of(&export));
}

#[test]
fn a_line_names_its_export_and_a_start_names_the_executables() {
    let lab = Lab::new();
    let export = export(&lab, 0);
    lab.serve_export(&export, &["--journal", &lab.path("journal")]).result(VERIFY);
    let lines = lab.shell("cat journal/journal.jsonl").json_lines();
    let executables =
        json!({ "guichet": hash_of(&lab.binary), WORKER: hash_of(&lab.path(WORKER)) });
    assert_eq!(lines[0]["executables"], executables);
    assert_eq!(
        json!([lines[1]["subjects"], lines[1]["ledger_line"]]),
        json!([[hash_of(&export)], 1])
    );
}

#[test]
fn a_released_journal_is_summed_as_an_upper_bound_that_says_so() {
    let lab = Lab::new();
    let released = std::fs::read_to_string(repository(
        "tests/fixtures/released/ea92efc/journal/journal.jsonl",
    ))
    .unwrap();
    let lines = released.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let bits = Vec::from_iter(lines.filter_map(|line| line["bits"].as_u64()));
    lab.folder("journal");
    lab.put("journal/journal.jsonl", released);
    let before = summary(&lab);
    let bound = before["bits_charged"].as_u64().unwrap();
    assert!((*bits.iter().max().unwrap()..=bits.iter().sum()).contains(&bound) && bound > 0);
    assert_eq!(before["is_upper_bound"], true);
    lab.run(&["journal", "summary", "journal"]).says("at most").says("This is an upper bound");

    lab.serve_export(&export(&lab, 0), &["--journal", &lab.path("journal"), "--budget", "167"])
        .result(VERIFY);
    assert_eq!(summary(&lab)["bits_charged"], bound + EXPORT_BITS);
}
