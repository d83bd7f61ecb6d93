//! `guichet checks run`, and the checks in the other commands.

use serde_json::json;

use super::{ACCESS_REVIEW, access_review, with_the_quarter};
use crate::support::repository;

#[test]
fn the_manuals_example_runs_as_it_is_written() {
    let (lab, manual) =
        (with_the_quarter(), std::fs::read_to_string(repository("docs/checks.md")).unwrap());
    let blocks = |language: &str| {
        let fence = format!("```{language}\n");
        Vec::from_iter(
            manual.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()),
        )
    };
    let run = |script: &str| {
        lab.shell(&format!("set -e -o pipefail; umask 022; PATH=$PWD:$PATH\n{script}"))
    };
    let [drafting, running, verifying] = &blocks("sh")[..] else { panic!("three blocks") };
    run(drafting).exits(0);
    lab.run(&["checks", "run", "draft.toml", "--as-of", "2026-12-31"])
        .exits(1)
        .says("6 checks: 5 pass, 1 fail.");
    lab.put("review.toml", &blocks("toml")[0]);
    assert_eq!(run(running).exits(1).stdout, blocks("text")[0]);
    run(verifying)
        .exits(0)
        .says("Good \"guichet\" signature")
        .says("report/report.html: OK")
        .says(&lab.path("review.toml"));

    for (file, refusal) in
        [("report.html", "report.html: FAILED"), ("results.json", "verification failed")]
    {
        run(&format!("echo >>report/{file}\n{verifying}")).exits_otherwise_than(0).says(refusal);
    }
    let ran = lab
        .serve(&["--checks", "review.toml", "--journal", &lab.path("journal")])
        .result("run_checks");
    assert_eq!(ran["results"][0], json!({ "id": "admins-have-mfa", "outcome": "fail" }));
}

#[test]
fn the_exit_status_is_that_of_the_worst_outcome() {
    let lab =
        access_review("[[checks]]\nid = 'broken'\neach = 'select * from absent'\nmust = 'true'");
    let run = |more: &[&str]| lab.run(&[&["checks", "run", "checks.toml"], more].concat());
    run(&["paid"]).exits(0).says("1 check: 1 pass. Not run: 4 other checks.");
    run(&["paid", "guests"]).exits(1).says("EMPTY guests");
    run(&[]).exits(2).says("no such table: absent");
    run(&["other"]).exits(2).says("no check has the id `other`");
    run(&["--as-of", "2026-02-30"]).exits(2).says("2026-03-31");
    let place = json!({ "file": "users.csv", "sheet": null, "row": 3 });
    let values = json!({ "email": "b@example.com", "role": "Admin", "mfa": false, "salary": 20 });
    assert_eq!(
        run(&["admins", "--json"]).exits(1).json(),
        json!({ "id": "admins", "outcome": "fail", "examined": 2, "failing": 1, "rows": [{ "place": place, "values": values }], "message": null })
    );
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line() {
    let lab = access_review("");
    for (from, to, words) in [
        ("version = 1", "version = 2", "version = 1"),
        ("count_up_to", "count_upto", "line 20: unknown field `count_upto`"),
        ("\"boolean\"", "\"bool\"", "line 6"),
        ("\"guests\"", "\"Paid\"", "is the id of an earlier check"),
        ("\"guests\"", "\"../guests\"", "is not a valid id"),
        ("\"users.csv\"", "\"../users.csv\"", "not beneath `folder`"),
        ("= 13", "= 0", "from 1 to 10,000"),
        ("version = 1", "version = 1\nfolder = 'absent'", "does not exist"),
    ] {
        lab.put("checks.toml", ACCESS_REVIEW.replace(from, to));
        lab.run(&["checks", "run", "checks.toml"]).exits(2).says(words);
    }
}

#[test]
fn explain_and_doctor_give_this_files_cost_and_its_open_columns() {
    let lab = access_review("[ask]\nbudget = 20");
    let journal = lab.path("journal");
    let run = |command: &[&str]| {
        lab.run(&[command, &["--checks", "checks.toml", "--journal", &journal]].concat())
    };
    let explained = run(&["policy", "explain", "query", "--json"]).exits(0).json();
    let worker = &explained["policies"][0];
    assert_eq!(json!([explained["checks"]["bits"], worker["disclosure_bits"]]), json!([10, 10]));
    assert!(worker["syscalls"].as_array().unwrap().len() <= 8);
    for command in [&["policy", "explain"][..], &["doctor"]] {
        run(command)
            .exits(0)
            .says("cost 10 bits in all")
            .says("up to 20 bits")
            .says("users: email, role, mfa ");
    }
    lab.put("users.csv", "private,words\n");
    assert!(!run(&["doctor"]).says("`error` for admins, everybody").stdout.contains("words"));
    lab.run(&["doctor", "--checks", "checks.toml"]).exits(1).says("needs --journal");
    lab.own(lab.path("checks.toml"), 0o666);
    run(&["doctor"]).exits(1).says("chmod go-w");
}
