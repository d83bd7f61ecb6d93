//! `verify`, `compare` and `demo`, as a person runs them.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::export::{basic, sealed, with_answers};
use crate::support::terminal::at_terminal;
use crate::support::{CANARY, Lab, Ran, fixture, read_json};

fn with_pair() -> Lab {
    let lab = Lab::new();
    lab.put("previous", fixture("compare/real-exports.previous.zip"));
    lab.put("current", fixture("compare/real-exports.current.zip"));
    lab
}

#[test]
fn verify_takes_relative_paths_links_and_ordinary_permissions() {
    let lab = Lab::new();
    lab.folder("shared");
    lab.put("shared/export.json", fixture("valid/v5-basic.json"));
    lab.shell("chmod 644 shared/*; ln shared/export.json hard; ln -s shared/export.json soft; chmod 777 shared").exits(0);
    for path in ["shared/export.json", "./shared/../hard", "soft"] {
        let ran =
            lab.run(&["verify", path]).exits(0).says(basic()["fingerprint"].as_str().unwrap());
        assert!(!ran.says("reservations question 1").stdout.contains(CANARY));
    }
}

#[test]
fn a_failure_shows_the_rule_the_place_and_the_remedy() {
    let lab = Lab::new();
    for (file, words) in [
        (
            "invalid/missing-answer.json",
            "rule S2 a member is missing, or is not one of the format's, at question 2, member `answer`",
        ),
        ("invalid/blank-reference.json", "at question 1, member `evidence[2].publicReference`"),
        (
            "invalid/annex-response-edited.zip",
            "at entry reponse-fournisseur.md, line 13, question 1",
        ),
        ("invalid/manifest-case-id.zip", "at entry manifest.json, member `caseId`"),
        ("quirks/duplicate-key.json", "at line 33, member `answer`"),
        ("resaved/infozip-top-folder.zip", "Use the ZIP as the application wrote it."),
    ] {
        lab.run(&["verify", &lab.put("export", fixture(file))])
            .exits(1)
            .says("NOT VALID")
            .says(words)
            .says("what to do");
    }
}

#[test]
fn names_from_a_file_cannot_steer_the_terminal() {
    let lab = Lab::new();
    let mut export = basic();
    export["\u{1b}[2J\n\u{202E}\u{9b}valid"] = true.into();
    let ran = lab.run(&["verify", &lab.put("a\u{1b}[31m\nb", sealed(&export))]).exits(1);
    assert!(
        !ran.stdout.contains(['\u{1b}', '\u{202E}', '\u{9b}'])
            && ran.stdout.lines().next().unwrap().contains("NOT VALID")
    );
}

#[test]
fn many_files_are_reported_in_order_and_the_worst_sets_the_status() {
    let lab = with_pair();
    lab.put("invalid", "{}");
    lab.shell("mkfifo pipe; touch closed; chmod 0 closed").exits(0);
    lab.run(&["verify", "previous", "current"]).exits(0);
    lab.run(&["verify", "previous", "invalid"]).exits(1);
    let lines = lab
        .run(&[
            "verify", "--json", "current", "absent", "invalid", "pipe", "closed", ".", "previous",
        ])
        .exits(2)
        .json_lines();
    let outcomes: Vec<_> =
        lines.iter().map(|line| line.get("valid").unwrap_or(&line["error"]).clone()).collect();
    assert_eq!(
        json!(outcomes),
        json!([true, "missing", false, "wrong_type", "unreadable", "wrong_type", true])
    );
    lab.run(&["verify"]).exits(2);
    lab.run(&["compare", "current"]).exits(2);
    lab.run(&["compare", "absent", "current"]).exits(2).says("absent: does not exist");
}

#[test]
fn a_progress_bar_shows_on_a_terminal_only() {
    let lab = with_pair();
    let arguments = ["verify", "previous", "current", "current"];
    let (code, screen) = at_terminal(lab.guichet(&arguments), "", "");
    assert!(code == 0 && screen.contains("] 2/3"), "{screen}");
    assert_eq!(lab.run(&arguments).stderr, "");
}

#[test]
fn compare_numbers_the_questions_that_changed() {
    let lab = with_pair();
    let ran = lab
        .run(&["compare", "previous", "current"])
        .exits(0)
        .says("2 added, 1 removed, 2 changed, 2 unchanged");
    assert!(
        !ran.says("added questions 5, 6")
            .says("removed question 4 of the previous")
            .stdout
            .contains(CANARY)
    );
    let questions =
        lab.run(&["compare", "--json", "previous", "current"]).json()["questions"].take();
    assert_eq!(
        questions,
        json!({ "added": [5, 6], "removed": [4], "answerChanged": [1], "reservationChanged": [2], "evidenceChanged": [1] })
    );

    lab.put("repeating", sealed(&with_answers([("A", "a"), ("B", "b"), ("a", "c")])));
    lab.run(&["compare", "repeating", "repeating"]).exits(1).says("same text questions 1, 3");
}

#[test]
fn a_written_report_is_private_sealed_and_never_overwrites() {
    let lab = with_pair();
    lab.run(&["compare", "previous", "current", "--report", "report"]).exits(0);
    let path = lab.path("report");
    let report = read_json(path.as_ref());
    assert_eq!(std::fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(sealed(&report), report.to_string());
    let mut kinds: Vec<_> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["kind"].as_str().unwrap())
        .collect();
    kinds.sort_unstable();
    assert_eq!(
        kinds,
        ["added", "added", "answer-changed", "evidence-changed", "removed", "reservation-changed"]
    );
    lab.run(&["verify", "report"])
        .exits(0)
        .says("valid change report")
        .says("2 added, 1 removed, 2 changed");

    lab.run(&["compare", "previous", "current", "--report", "current"]).exits(2).says("exists");
    lab.run(&["verify", "current"]).exits(0);
}

#[test]
fn a_report_that_would_fail_its_own_rules_is_not_written() {
    let lab = Lab::new();
    let texts: Vec<_> = (0..251).map(|number| number.to_string()).collect();
    lab.put("large", sealed(&with_answers(texts.iter().map(|text| (text.as_str(), "a")))));
    lab.run(&["compare", "large", "large", "--report", "report"]).exits(2).says("rule P2");
    assert!(!std::fs::exists(lab.path("report")).unwrap());

    lab.put("offset", fixture("valid/v5-offset-time.json"));
    lab.run(&["compare", "offset", "offset", "--report", "report"]).exits(0);
    lab.run(&["verify", "report"]).exits(0);
}

#[test]
fn the_demo_shows_three_answers_and_cleans_up() {
    let lab = Lab::new();
    let temporary = lab.folder("temporary");
    let ran = Ran::from(lab.guichet(&["demo"]).env("TMPDIR", &temporary)).exits(0);
    ran.says(r#""valid": true"#)
        .says(r#""comparable": true"#)
        .says(r#""reasons": ["fingerprint_mismatch"]"#);
    assert_eq!(std::fs::read_dir(&temporary).unwrap().count(), 0);
    // A folder that the server would refuse is passed over.
    lab.own(&temporary, 0o777);
    Ran::from(lab.guichet(&["demo"]).env("TMPDIR", &temporary)).exits(0);
}
