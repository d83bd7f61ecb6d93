//! `serve --journal` and `journal verify`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{CANARY, Lab, Ran, Server, VERIFY, fixture};

const FILE: &str = "journal/journal.jsonl";

fn serve(lab: &Lab) -> Server {
    let export = lab.path("export");
    if !fs::exists(&export).unwrap() {
        lab.put("export", fixture("valid/v5-basic.json"));
    }
    lab.serve_export(&export, &["--journal", &lab.path("journal")])
}

/// A journal of a start and three calls.
fn written() -> (Lab, String) {
    let lab = Lab::new();
    let mut server = serve(&lab);
    server.result("blackproof_methodology");
    server.result(VERIFY);
    server.request("tools/call", json!({ "name": CANARY, "arguments": { CANARY: CANARY } }));
    server.finish();
    let text = fs::read_to_string(lab.path(FILE)).unwrap();
    (lab, text)
}

fn verify(lab: &Lab, text: &str, flags: &[&str]) -> Ran {
    lab.put(FILE, text);
    lab.run(&[&["journal", "verify", "journal"], flags].concat())
}

#[test]
fn each_start_and_each_call_has_a_line_with_nothing_private() {
    let (lab, text) = written();
    let policies = lab.run(&["policy", "explain", "--json"]).json();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let bound = &lab.run(&["policy", "explain", "export", "--json"]).json()["policies"][0]["disclosure_bits"];
    let said: Vec<_> = lines
        .iter()
        .map(|line| json!([line["event"], line["tool"], line["outcome"], line["bits"]]))
        .collect();
    let expected = json!([
        ["start", null, "started", 0],
        ["call", "blackproof_methodology", "ok", 0],
        ["call", VERIFY, "valid", bound],
        ["call", null, "invalid_call", 0],
    ]);
    assert_eq!(json!(said), expected);
    assert!(lines.iter().all(|line| line["version"] == 1
        && line["policy"] == policies["sha256"]
        && line["time"].is_string()));
    assert!(!text.contains(CANARY) && !text.contains(lab.root()));
    lab.shell(&format!("stat -c %a journal {FILE}")).says("700 600");
    verify(&lab, &text, &[]).exits(0).says(lines[3]["hash"].as_str().unwrap()).says("has no key");
}

#[test]
fn a_refused_start_is_recorded_too() {
    let lab = Lab::new();
    lab.refusal(&[
        "--journal",
        &lab.path("journal"),
        "--local-only",
        "--current",
        &lab.path("absent"),
    ]);
    assert!(fs::read_to_string(lab.path(FILE)).unwrap().contains(r#""outcome":"refused""#));
    lab.own(lab.path("journal"), 0o750);
    assert!(
        lab.refusal(&["--journal", &lab.path("journal")])
            .contains("--journal: the folder has permissions")
    );
}

#[test]
fn an_edited_removed_inserted_or_reordered_line_is_found() {
    let (lab, text) = written();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let picked = |order: &[usize]| order.iter().map(|at| lines[*at]).collect::<String>();
    for (altered, line) in [
        (text.replace(r#""valid""#, r#""invalid""#), 3),
        (text.replace("invalid_call", "ok"), 4),
        (text.replace(lines[3], &lines[3][1..]), 4),
        (text.replace(lines[1], &format!("{}\n", &lines[1][..40])), 2),
        (picked(&[1, 2, 3]), 1),
        (picked(&[0, 1, 3]), 3),
        (picked(&[0, 2, 1, 3]), 2),
        (picked(&[0, 1, 1, 2, 3]), 3),
        (text.replace(lines[2], &format!("note\n{}", lines[2])), 3),
    ] {
        verify(&lab, &altered, &[]).exits(1).says(&format!("BROKEN: line {line} "));
    }
}

#[test]
fn a_later_start_does_not_launder_an_edit() {
    let (lab, text) = written();
    for edited in [
        text.replace("invalid_call", "ok"),
        text.replace(r#""seq":4"#, r#""other":4"#),
        text.replace(r#""invalid_call""#, "ok"),
    ] {
        lab.put(FILE, edited);
        serve(&lab).finish();
        lab.run(&["journal", "verify", "journal"]).exits(1).says("line 4");
    }
}

#[test]
fn only_a_kept_head_shows_that_the_last_lines_were_removed() {
    let (lab, text) = written();
    let head = verify(&lab, &text, &["--json"]).json()["head"].as_str().unwrap().to_owned();
    serve(&lab).finish();
    lab.run(&["journal", "verify", "journal", "--head", &head]).exits(0);
    let shortened: String = text.split_inclusive('\n').take(3).collect();
    verify(&lab, &shortened, &[]).exits(0);
    verify(&lab, &shortened, &["--head", &head]).exits(1).says("cut short");
}

#[test]
fn a_torn_line_loses_nothing_before_it() {
    let (lab, text) = written();
    let last = text.lines().last().unwrap().len() + 1;
    for (cut, kept, torn) in [
        (1, 4, json!([])),
        (2, 3, json!([4])),
        (last - 1, 3, json!([4])),
        (text.len() - 9, 0, json!([1])),
    ] {
        let before = verify(&lab, &text[..text.len() - cut], &["--json"]).exits(0).json();
        serve(&lab).finish();
        let after = lab.run(&["journal", "verify", "journal", "--json"]).exits(0).json();
        assert_eq!(
            json!([before["lines"], after["lines"], after["torn"]]),
            json!([kept, kept + 1, torn])
        );
    }
}

#[test]
fn many_torn_lines_in_a_row_are_neither_an_edit_nor_the_end_of_the_journal() {
    let (lab, text) = written();
    let torn = vec![&text[..300]; 100].join("\n");
    verify(&lab, &format!("{text}{torn}"), &[]).exits(0);
    serve(&lab).finish();
    assert_eq!(lab.run(&["journal", "verify", "journal", "--json"]).exits(0).json()["lines"], 5);
}

#[test]
fn servers_that_share_a_folder_share_one_chain() {
    let lab = Lab::new();
    let servers = [serve(&lab), serve(&lab), serve(&lab)];
    std::thread::scope(|scope| {
        for mut server in servers {
            scope.spawn(move || (0..40).for_each(|_| drop(server.result(VERIFY))));
        }
    });
    assert_eq!(lab.run(&["journal", "verify", "journal", "--json"]).exits(0).json()["lines"], 123);
}

#[test]
fn a_call_that_cannot_be_recorded_is_refused() {
    let (lab, _) = written();
    let mut server = serve(&lab);
    let limit_size = |bytes: &str| {
        lab.shell(&format!("prlimit --pid {} --fsize={bytes}:", server.pid())).exits(0)
    };
    limit_size(&(fs::metadata(lab.path(FILE)).unwrap().len() + 50).to_string());
    assert_eq!(
        [server.error(VERIFY), server.error("blackproof_methodology")],
        ["journal_unavailable"; 2]
    );
    lab.shell(&format!("prlimit --pid {} --fsize=unlimited:", server.pid())).exits(0);
    assert_eq!(server.result(VERIFY)["valid"], true);
    lab.run(&["journal", "verify", "journal"]).exits(0).says("line 6 was cut short");

    let held = fs::File::open(lab.path(FILE)).unwrap();
    held.lock().unwrap();
    assert_eq!(server.error(VERIFY), "journal_unavailable");
    held.unlock().unwrap();
    fs::remove_file(lab.path(FILE)).unwrap();
    assert_eq!(server.error(VERIFY), "journal_unavailable");
    server.finish();
}

#[test]
fn a_journal_that_is_cut_short_under_a_server_is_not_continued() {
    for kept_lines in [0, 1] {
        let lab = Lab::new();
        let mut server = serve(&lab);
        server.result(VERIFY);
        let text = fs::read_to_string(lab.path(FILE)).unwrap();
        fs::write(lab.path(FILE), text.split_inclusive('\n').take(kept_lines).collect::<String>())
            .unwrap();
        assert_eq!(server.error(VERIFY), "journal_unavailable");
        // Nor once another server has made it as long again.
        let mut other = serve(&lab);
        (0..3).for_each(|_| drop(other.result(VERIFY)));
        assert_eq!(server.error(VERIFY), "journal_unavailable");
    }
}

#[test]
fn a_held_lock_stalls_no_other_message() {
    let lab = Lab::new();
    let mut server = serve(&lab);
    let held = fs::File::open(lab.path(FILE)).unwrap();
    held.lock().unwrap();
    let waiting = server.ask("tools/call", json!({ "name": VERIFY }));
    server.still_answers();
    held.unlock().unwrap();
    assert_eq!(server.next()["id"], waiting);
    server.finish();
}
