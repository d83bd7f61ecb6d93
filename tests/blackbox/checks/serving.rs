//! `list_checks` and `run_checks`: what crosses, and what does not.

use serde_json::{Value, json};

use super::{ACCESS_REVIEW, USERS, access_review, serve};
use crate::budget::summary;
use crate::support::server::payload;
use crate::support::{CANARY, Lab};

#[test]
fn each_check_gives_its_outcome_at_its_listed_price() {
    let lab = access_review("");
    let mut server = serve(&lab);
    assert_eq!(server.tool_names()[2..], ["list_checks", "run_checks"]);
    let listed = server.result("list_checks");
    let first = json!({ "id": "admins", "title": "Administrators have MFA", "controls": ["A.8.5"], "bits": 2 });
    assert_eq!((&listed["checks"][0], &listed["checks"][1]["bits"]), (&first, &json!(4)));
    assert_eq!((listed.get("sources"), listed.get("bits_left")), (None, None));

    let ran = server.result("run_checks");
    let results = json!([
        { "id": "admins", "outcome": "fail" },
        { "id": "everybody", "outcome": "fail", "failing": 2 },
        { "id": "paid", "outcome": "pass" },
        { "id": "guests", "outcome": "empty" },
    ]);
    assert_eq!((&ran["results"], &ran["bits"]), (&results, &json!(10)));
    assert_eq!(server.result("run_checks")["bits"], 0);

    lab.put("users.csv", format!("{USERS}{}", "d@example.com,member,no,1\n".repeat(40)));
    let mut run = |ids: Value| payload(&server.call("run_checks", json!({ "ids": ids })));
    assert_eq!(
        run(json!(["everybody"]))["results"],
        json!([{ "id": "everybody", "outcome": "fail", "failing": 13 }])
    );
    assert_eq!(run(json!(["other"]))["error"], "unknown_check");
    assert_eq!(run(json!(7))["error"], "invalid_arguments");
    server.finish();
    assert_eq!(summary(&lab)["bits_charged"], 14);
}

#[test]
fn the_servers_budget_caps_the_checks() {
    let lab = access_review("");
    let flags = ["--checks", "checks.toml", "--journal", &lab.path("journal"), "--budget", "15"];
    assert_eq!(lab.serve(&flags).result("run_checks")["bits"], 10);
    assert_eq!(lab.serve(&flags).result("run_checks")["bits"], 0);
    lab.put("users.csv", format!("{USERS}\n"));
    assert_eq!(lab.serve(&flags).error("run_checks"), "budget_exhausted");
}

/// All that a server writes to its host, for a fixed list of calls on these files.
fn session(files: &[(&str, String)]) -> (String, Lab) {
    let lab = Lab::new();
    let ask = "[ask]\nbudget = 50\nseconds = 1";
    lab.put("checks.toml", format!("{}\n{ask}", ACCESS_REVIEW.replace("users.csv", "*.csv")));
    files.iter().for_each(|(name, text)| drop(lab.put(name, text)));
    let mut server = serve(&lab);
    server.result("list_checks");
    server.result("run_checks");
    for must in ["mfa", "json(email) is null", "age_days(email) > 0"] {
        server.call("ask_question", json!({ "each": "select * from users", "must": must }));
    }
    (server.finish(), lab)
}

#[test]
fn a_marker_in_every_cell_and_name_reaches_nothing_that_the_server_writes() {
    let name = format!("{CANARY}.csv");
    for row in [format!("{CANARY},{CANARY},no,1,{CANARY}"), [CANARY; 5].join(",")] {
        let (_, lab) =
            session(&[(&name, format!("{CANARY}\nemail,role,mfa,salary,{CANARY}\n{row}\n"))]);
        lab.shell(&format!("grep -r {CANARY} journal")).exits(1);
        // The control: the operator does see it.
        lab.run(&["checks", "run", "checks.toml"]).says(CANARY);
    }
}

#[test]
fn data_with_the_same_outcomes_gives_the_same_bytes() {
    let header = "Salary;MFA;Role;Email\n";
    let others = [
        ("one.csv", format!("{header}5;0;ADMIN;x\n6;0;admin;y\n")),
        ("two.csv", format!("{header}{}", "7;1;member;z\n".repeat(500))),
    ];
    let (usual, _) = session(&[("users.csv", USERS.into())]);
    assert_eq!(usual, session(&others).0);
    // Nor does an error tell its cause.
    let (absent, _) = session(&[]);
    assert_eq!(absent, session(&[("users.csv", "another,table\n".into())]).0);
    assert_ne!(absent, usual);
}

#[test]
fn a_query_worker_that_lies_hangs_or_crashes_gives_error_at_the_usual_price() {
    let lab = Lab::rogue();
    let conducts = [
        "honest",
        "counts-unasked",
        "adds-an-answer",
        "drops-an-answer",
        "answers-twice",
        "sends-rows",
        "answers-then-crashes",
        "silent",
        "crashes",
        "panics",
        "floods",
        "garbage",
        "opens-a-file",
        "spins",
        "hangs",
    ];
    for conduct in conducts {
        lab.put(conduct, conduct);
        let source =
            format!("sources.it = {{ file = '{conduct}', ask = true, columns.n = 'number' }}");
        let check = "checks = [{ id = 'it', each = 'select * from it', must = 'n' }]";
        lab.put(
            "checks.toml",
            format!("version = 1\nask = {{ budget = 99, seconds = 1 }}\n{source}\n{check}"),
        );
        let (mut server, outcome) =
            (serve(&lab), if conduct == "honest" { "pass" } else { "error" });
        let answer = payload(
            &server.call("ask_question", json!({ "each": "select * from it", "must": "n" })),
        );
        assert_eq!(json!([answer["outcome"], answer["bits"]]), json!([outcome, 2]), "{conduct}");
        // The operator's checks have minutes.
        if !["spins", "hangs"].contains(&conduct) {
            let ran = server.result("run_checks");
            assert_eq!(
                json!([ran["results"], ran["bits"]]),
                json!([[{ "id": "it", "outcome": outcome }], 2]),
                "{conduct}"
            );
        }
        server.finish();
    }
    assert_eq!(summary(&lab)["bits_charged"], 4 * conducts.len() - 4);
}

#[test]
fn a_server_refuses_a_checks_file_that_others_can_change_or_that_is_wrong() {
    let lab = access_review("[ask]\nbudget = 9");
    let refusal = |more: &[&str]| lab.refusal(&[&["--checks", "checks.toml"], more].concat());
    assert!(refusal(&[]).contains("needs --journal"));
    assert!(refusal(&["--browser", "/profile.json"]).contains("--browser excludes"));
    assert!(refusal(&["--checks-folder", CANARY]).contains("--checks-folder does not exist"));
    lab.own(lab.path("checks.toml"), 0o666);
    assert!(refusal(&[]).contains("chmod"));
    lab.put("checks.toml", format!("version = 1\n{CANARY} = 1"));
    assert!(refusal(&[]).contains("line 2"));
    let config = lab.put("config.toml", "checks = 'checks.toml'");
    assert!(lab.refusal(&["--config", &config]).contains("absolute"));
}

#[test]
fn a_folder_that_was_replaced_is_not_answered_for() {
    let lab = access_review("");
    lab.shell("mkdir now && mv users.csv now").exits(0);
    let config =
        format!("checks = '{}'\nchecks-folder = '{}'", lab.path("checks.toml"), lab.path("now"));
    let mut server = lab.serve(&["--config", &lab.put("config.toml", config)]);
    assert_eq!(server.result("run_checks")["results"][2]["outcome"], "pass");
    lab.shell("mv now before && mkdir now").exits(0);
    assert_eq!(server.error("run_checks"), "folder_replaced");
}
