//! Checks on consoles that the model may not read.

use serde_json::{Value, json};

use crate::support::browser::Desk;
use crate::support::browser::applications::{ADMINISTRATORS_PASSWORD, Application};

/// The results, the server's own journal and ledger, and the vault's journal.
fn all_that_was_written(desk: &Desk) -> String {
    format!(
        "{}{}{:?}",
        desk.transcript,
        desk.lab.shell("cat journal/*").exits(0).stdout,
        desk.journal()
    )
}

fn failing(result: &Value, column: &str) -> Vec<String> {
    let name =
        |row: &Value| row["values"][column].as_str().unwrap().split(' ').next().unwrap().into();
    result["rows"].as_array().unwrap().iter().map(name).collect()
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn gitea_has_one_administrator_without_a_second_factor_among_120() {
    let (mut desk, gitea) = Desk::reviewing_gitea();
    let before = gitea.state();
    desk.serve_checks(&[]);
    assert_eq!(desk.outcomes(), ["fail 1", "pass", "fail"], "{}", desk.run_checks(&[]).stdout);
    let question = json!({ "each": "select * from accounts", "must": "not mfa", "count_up_to": 5 });
    assert_eq!(
        desk.ask("ask_question", question)["failing"],
        before["two_factor"].as_array().unwrap().len()
    );

    let results = desk.run_checks(&["--json", "--report", "report"]).exits(1).json_lines();
    assert_eq!(json!([failing(&results[0], "name")]), before["unprotected"]);
    assert_eq!((&results[0]["examined"], &results[1]["examined"]), (&json!(3), &json!(1)));
    assert_eq!(results[2]["rows"][0]["values"]["value"], "false");
    let statement = desk.lab.shell("cat report/results.json").json();
    let accounts = &statement["predicate"]["sources"][0];
    assert_eq!(
        (&accounts["rows"], accounts["captures"].as_array().unwrap().len()),
        (&json!(120), 3)
    );
    assert!(desk.vault_picture("$(ls evidence/*/*/settings-1.png | head -1)").height() > 3_000);

    assert_eq!(gitea.state(), before);
    let written = all_that_was_written(&desk);
    assert!(written.contains("/-/admin/users?page=3"), "{written}");
    assert!(["user0", "user1", "secops"].iter().all(|name| !written.contains(name)), "{written}");
    let draft = desk.lab.run(&[
        "checks",
        "init",
        "--browser",
        &desk.profile_path(),
        &format!("{}/-/admin/users", gitea.origin),
    ]);
    let draft = draft.exits(0).says(r#"{ from = "2FA", type = "boolean" }"#).stdout;
    assert!(!draft.contains("user0"), "{draft}");
    desk.lab.put("checks.toml", draft);
    desk.run_checks(&[]).exits(0).says(" 120 ");
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn django_has_one_superuser_without_a_second_factor_among_250() {
    let mut desk = Desk::counted();
    let django = Application::start("django", &desk.lab);
    let origins = json!([django.origin]);
    desk.configure("counted_origins", origins.clone());
    desk.write_checks(
        &r#"
        [sources.users]
        page = "DJANGO/admin/auth/user/"
        columns = { username = "text", superuser_status = "boolean", second_factor = "boolean" }
        [sources.one]
        page = "DJANGO/admin/auth/user/161/change/"
        format = "fields"
        [[checks]]
        id = "second-factor"
        each = "select * from users where superuser_status"
        must = "second_factor"
        count_up_to = 5
        [[checks]]
        id = "all-are-read"
        each = "select count(distinct username) as names, count(*) as users from users"
        must = "names = 250 and users = 250"
        [[checks]]
        id = "setting"
        each = "select * from one where section = 'Permissions' and label = 'Superuser status'"
        must = "value = 'true'"
    "#
        .replace("DJANGO", &django.origin),
    );
    desk.serve_checks(&[]);
    assert_eq!(desk.outcomes(), ["error"; 3]);
    desk.run_checks(&["setting"]).exits(2).says("not signed in");

    desk.store_credential("django", json!({
        "allowed_origins": origins, "username": "admin", "password": ADMINISTRATORS_PASSWORD, "sign_in_paths": ["/admin/login/"],
    }));
    assert_eq!(desk.outcomes(), ["fail 1", "pass", "pass"], "{}", desk.run_checks(&[]).stdout);
    let state = django.state();
    let users = state.as_object().unwrap();
    let unprotected = users
        .iter()
        .filter(|(_, user)| user[0] == true && user[2] == false)
        .map(|(name, _)| name.clone());
    let results = desk.run_checks(&["--json"]).exits(1).json_lines();
    assert_eq!(failing(&results[0], "username"), Vec::from_iter(unprotected));
    assert_eq!(users["user160"][0], true);
    assert!(
        ["user0", "user1", "user2"].iter().all(|name| !all_that_was_written(&desk).contains(name))
    );
}
