//! The files of `--report`.

use serde_json::{Value, json};

use super::{USERS, access_review};
use crate::support::{Lab, read_json};

fn written(lab: &Lab, name: &str) -> String {
    std::fs::read_to_string(lab.path(&format!("report/{name}"))).unwrap()
}

fn report(lab: &Lab, more: &[&str]) -> crate::support::Ran {
    lab.run(&[&["checks", "run", "checks.toml", "--report", "report"], more].concat())
}

#[test]
fn the_statement_names_the_sources_the_program_and_the_other_files() {
    let lab = access_review("");
    report(&lab, &[]).exits(1);
    let digest = |name: &str| guichet_protocol::sha256_hex(std::fs::read(lab.path(name)).unwrap());
    let statement = read_json(lab.path("report/results.json").as_ref());
    assert_eq!(
        statement["subject"],
        json!([{ "name": "users.csv", "digest": { "sha256": digest("users.csv") } }])
    );
    let (predicate, program) = (&statement["predicate"], &statement["predicate"]["program"]);
    assert_eq!(
        json!([predicate["checks_sha256"], program["guichet_sha256"], program["worker_sha256"]]),
        json!(["checks.toml", "guichet", "guichet-worker"].map(digest))
    );
    let names = ["report.html", "assessment-results.json", "admins.csv", "everybody.csv"];
    let files = names.map(
        |name| json!({ "name": name, "digest": { "sha256": digest(&format!("report/{name}")) } }),
    );
    assert_eq!(predicate["files"], json!(files));
    lab.shell("stat -c %a report report/admins.csv").says("700 600");
    report(&lab, &[]).exits(2).says("is not empty");
}

#[test]
fn a_control_is_satisfied_only_if_all_its_checks_ran_and_passed() {
    let status = |users: &str, ids: &[&str]| -> Value {
        let lab = access_review("");
        lab.put("users.csv", users);
        report(&lab, ids);
        let oscal = read_json(lab.path("report/assessment-results.json").as_ref());
        oscal["assessment-results"]["results"][0]["findings"][0]["target"]["status"].clone()
    };
    let sound = USERS.replace("no", "yes");
    assert_eq!(status(&sound, &[]), json!({ "state": "satisfied", "reason": "pass" }));
    assert_eq!(status(USERS, &[]), json!({ "state": "not-satisfied", "reason": "fail" }));
    for other in [status(&sound, &["paid"]), status("", &[])] {
        assert_eq!(other, json!({ "state": "not-satisfied", "reason": "other" }));
    }
}

#[test]
fn cells_stay_text_in_the_page_the_terminal_and_the_csv_and_secrets_are_not_repeated() {
    let (lab, token) = (access_review(""), format!("ghp_{}", "a1B2".repeat(9)));
    let cells = ["<script>alert(1)</script>", "=1+1", "\u{1B}[2Jx\u{202E}y", &token];
    lab.put(
        "users.csv",
        USERS.to_owned() + &cells.map(|cell| format!("{cell},admin,no,-1\n")).concat(),
    );
    let screen = report(&lab, &[]).exits(1).says("<script>").says("<github_token>").stdout;
    let (page, rows) = (written(&lab, "report.html"), written(&lab, "admins.csv"));
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script"));
    assert!(rows.contains(r#""users.csv","",6,"'=1+1","admin","false",-1"#), "{rows}");
    assert!([&screen, &page].iter().all(|text| !text.contains(['\u{1B}', '\u{202E}'])));
    assert!([screen, page, rows].iter().all(|text| !text.contains(&token)));
}

#[test]
fn a_key_that_cannot_sign_is_an_error() {
    let lab = access_review("");
    report(&lab, &["paid", "--sign", "absent"]).exits(2).says("--sign: absent");
    report(&lab, &["paid", "--sign", "users.csv"]).exits(2).says("NOT signed");
}
