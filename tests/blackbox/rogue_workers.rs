//! The broker against a worker that lies, floods, hangs or crashes.

use serde_json::json;

use crate::support::server::payload;
use crate::support::{Lab, VERIFY, children};

#[track_caller]
fn assert_faults(code: &str, conducts: &[&str]) {
    let lab = Lab::rogue();
    for conduct in conducts {
        let mut server = lab.serve_export(&lab.put(conduct, "{}"), &[]);
        assert_eq!([server.error(VERIFY), server.error(VERIFY)], [code; 2], "{conduct}");
        assert_eq!(children(server.pid()), [0; 0]);
        server.result("blackproof_methodology");
        server.finish();
    }
}

#[test]
fn the_control_is_believed_while_it_stays_within_the_policy() {
    let lab = Lab::rogue();
    let file = lab.put("plausible", "{}");
    assert_eq!(lab.serve_export(&file, &[]).result(VERIFY)["counts"]["questions"], 3);
    assert_eq!(
        lab.serve_export(&file, &["--disclose", "verdict"]).error(VERIFY),
        "worker_bad_reply"
    );
}

#[test]
fn a_worker_that_lies_gives_no_verdict() {
    let lies = [
        "counts-out-of-range",
        "valid-with-a-failed-check",
        "more-reservations-than-questions",
        "trusted-without-a-signature",
    ];
    assert_faults("worker_bad_reply", &lies);
}

#[test]
fn a_worker_that_says_too_much_gives_no_verdict() {
    assert_faults(
        "worker_bad_reply",
        &["floods", "garbage", "surplus-byte", "answers-twice", "operators-reply"],
    );
}

#[test]
fn a_worker_that_dies_gives_no_verdict() {
    assert_faults(
        "worker_crashed",
        &[
            "silent",
            "crashes",
            "panics",
            "answers-then-fails",
            "opens-a-file",
            "writes-to-stderr",
            "eats-memory",
        ],
    );
}

#[test]
fn a_worker_that_hangs_gives_no_verdict() {
    std::thread::scope(|scope| {
        scope.spawn(|| assert_faults("worker_timed_out", &["hangs"]));
        assert_faults("worker_timed_out", &["answers-then-hangs"]);
    });
}

#[test]
fn a_worker_that_spins_is_ended_by_whichever_limit_comes_first() {
    let lab = Lab::rogue();
    let code = lab.serve_export(&lab.put("spins", "{}"), &[]).error(VERIFY);
    assert!(["worker_crashed", "worker_timed_out"].contains(&code.as_str()), "{code}");
}

#[test]
fn the_command_line_reports_the_fault_and_goes_on() {
    let lab = Lab::rogue();
    let ran = lab
        .run(&["verify", "--json", &lab.put("crashes", "{}"), &lab.put("operators-reply", "{}")])
        .exits(2);
    let lines = ran.json_lines();
    assert!(lines[0]["error"] == "worker_crashed" && lines[1]["valid"] == true, "{ran:?}");
}

#[test]
fn what_a_catalog_worker_writes_is_held_to_the_tools_schema() {
    let lab = Lab::rogue();
    let mut server = lab.serve(&["--catalog", "builtin"]);
    let mut ask = |slug| payload(&server.call("get_component", json!({ "slug": slug })));
    // The control is believed, but for its hidden character and its notice.
    assert_eq!(ask("plausible")["slug"], "ab");
    for lie in [
        "not-json",
        "not-an-object",
        "unknown-member",
        "wrong-type",
        "overlong",
        "another-reply",
        "floods",
    ] {
        assert_eq!(ask(lie)["error"], "worker_bad_reply", "{lie}");
    }
    server.finish();
}
