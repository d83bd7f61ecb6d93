//! The agent's own questions.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{ACCESS_REVIEW, USERS, access_review, serve};
use crate::budget::summary;
use crate::support::Server;
use crate::support::server::payload;

const ALL: &str = "select * from users";

fn ask(server: &mut Server, each: &str, must: &str) -> Value {
    payload(&server.call("ask_question", json!({ "each": each, "must": must })))
}

#[test]
fn a_question_reaches_only_the_open_columns_and_a_mistake_is_free() {
    let lab = access_review("[ask]\nbudget = 20\nseconds = 1");
    let mut server = serve(&lab);
    let columns = [("email", "text"), ("role", "text"), ("mfa", "boolean")];
    let columns = columns.map(|(name, kind)| json!({ "name": name, "type": kind }));
    let open =
        json!([{ "name": "users", "description": "One row for each account", "columns": columns }]);
    assert_eq!(server.result("list_checks")["sources"], open);
    for (each, must, words) in [
        (ALL, "salary > 15", "no such column: salary"),
        ("select * from private", "true", "no such table: private"),
        ("selct 1", "true", "SELECT"),
        (ALL, "mfa and", "syntax error"),
        (ALL, "random() > 0", "chance"),
        ("select sql from sqlite_schema", "true", "can only read"),
    ] {
        let refused = ask(&mut server, each, must);
        let message = refused["message"].as_str().unwrap_or_default();
        assert!(refused["error"] == "invalid_query" && message.contains(words), "{refused}");
    }
    assert_eq!(server.result("list_checks")["bits_left"], 20);

    // A closed column is not even loaded: a value that does not fit it changes nothing.
    lab.put("users.csv", USERS.replace("30", "thirty"));
    let counted =
        json!({ "each": ALL, "must": "mfa", "count_up_to": 5, "intent": "Question 4.\u{1B}[2J" });
    let answer = json!({ "outcome": "fail", "failing": 2, "bits": 3, "bits_left": 17 });
    assert_eq!(payload(&server.call("ask_question", counted)), answer);
    server.finish();

    let questions = summary(&lab)["questions"].take();
    assert_eq!(
        (&questions[0]["must"], &questions[0]["outcome"]),
        (&json!("salary > 15"), &json!("invalid_query"))
    );
    let shown = lab.run(&["journal", "summary", "journal"]).says("fail (2) intent Question 4.");
    assert!(!shown.stdout.contains('\u{1B}'));
}

#[test]
fn the_questions_budget_survives_restarts_and_repeats_are_free() {
    let lab = access_review("[ask]\nbudget = 5\nseconds = 1");
    let anew = |must| ask(&mut serve(&lab), ALL, must);
    assert_eq!(anew("mfa"), json!({ "outcome": "fail", "bits": 2, "bits_left": 3 }));
    assert_eq!(anew("true"), json!({ "outcome": "pass", "bits": 2, "bits_left": 1 }));
    assert_eq!(anew("not mfa")["error"], "budget_exhausted");
    assert_eq!(anew("mfa"), json!({ "outcome": "fail", "bits": 0, "bits_left": 1 }));
    assert_eq!(serve(&lab).result("run_checks")["bits"], 10);

    lab.put("users.csv", USERS.replace("no", "yes"));
    assert_eq!(anew("mfa")["error"], "budget_exhausted");
    lab.put("checks.toml", format!("{ACCESS_REVIEW}\n[ask]\nbudget = 6\nseconds = 1"));
    assert_eq!(anew("mfa"), json!({ "outcome": "pass", "bits": 2, "bits_left": 0 }));
}

#[test]
fn no_answer_leaves_before_its_time_and_slow_work_is_an_error() {
    let lab = access_review("[ask]\nbudget = 20\nseconds = 1");
    let mut server = serve(&lab);
    let endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select * from n";
    let began = Instant::now();
    for each in [ALL, endless, ALL] {
        let arguments = json!({ "each": each, "must": "true" });
        server.ask("tools/call", json!({ "name": "ask_question", "arguments": arguments }));
    }
    for (turn, outcome) in (1..).zip(["pass", "error", "pass"]) {
        assert_eq!(payload(&server.next()["result"])["outcome"], outcome);
        assert!(began.elapsed() >= Duration::from_secs(turn));
    }
    server.finish();
}

#[test]
fn a_question_that_is_cancelled_stays_paid_for() {
    let lab = access_review("[ask]\nbudget = 20\nseconds = 30");
    let mut server = serve(&lab);
    let arguments = json!({ "each": ALL, "must": "mfa" });
    let id = server.ask("tools/call", json!({ "name": "ask_question", "arguments": arguments }));
    crate::support::eventually(crate::support::PATIENCE, "the charge", || {
        (server.result("list_checks")["bits_left"] == 18).then_some(()).or_else(|| {
            std::thread::sleep(Duration::from_millis(100));
            None
        })
    });
    server.notify("notifications/cancelled", json!({ "requestId": id }));
    assert_eq!(server.result("list_checks")["bits_left"], 18);
    server.finish();
}
