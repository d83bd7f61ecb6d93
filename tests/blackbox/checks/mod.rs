//! The checks toolset, and `guichet checks`.

mod asking;
mod commands;
mod drafting;
mod model;
mod report;
mod serving;
mod since;
mod sources;
mod sql;
mod values;
mod with_corpus;

use serde_json::{Value, json};

use crate::support::server::payload;
use crate::support::{Lab, Server, repository};

const USERS: &str = "email,role,mfa,salary\na@example.com,admin,yes,10\nb@example.com,Admin,no,20\n\
                     c@example.com,member,no,30\n";
const ACCESS_REVIEW: &str = r#"version = 1
    [sources.users]
    file = "users.csv"
    description = "One row for each account"
    ask = true
    columns = { email = "text", role = "text", mfa = "boolean", salary = { type = "number", ask = false } }
    [sources.private]
    file = "users.csv"
    columns = { salary = "number" }
    [[checks]]
    id = "admins"
    title = "Administrators have MFA"
    controls = ["A.8.5"]
    each = "select * from users where role = 'admin'"
    must = "mfa"
    [[checks]]
    id = "everybody"
    each = "select * from users"
    must = "mfa"
    count_up_to = 13
    [[checks]]
    id = "paid"
    controls = ["A.8.5"]
    each = "select * from private"
    must = "salary > 0"
    [[checks]]
    id = "guests"
    each = "select * from users where role = 'guest'"
    must = "mfa"
"#;

/// With `users.csv`, and `checks.toml` followed by `more`.
fn access_review(more: &str) -> Lab {
    let lab = Lab::new();
    lab.put("users.csv", USERS);
    lab.put("checks.toml", format!("{ACCESS_REVIEW}\n{more}"));
    lab
}

fn serve(lab: &Lab) -> Server {
    lab.serve(&["--checks", "checks.toml", "--journal", &lab.path("journal")])
}

/// The operator's JSON for each `(each, must)`, on 4 March 2026. `sources` is TOML.
fn findings(lab: &Lab, sources: &str, queries: &[(&str, &str)]) -> Vec<Value> {
    let check = |(number, (each, must)): (usize, &(&str, &str))| {
        format!("[[checks]]\nid = 'c{number}'\neach = {}\nmust = {}\n", json!(each), json!(must))
    };
    let checks = String::from_iter(queries.iter().enumerate().map(check));
    lab.put("checks.toml", format!("version = 1\n{sources}\n{checks}"));
    let ran = lab.run(&["checks", "run", "checks.toml", "--json", "--as-of", "2026-03-04"]);
    let lines = ran.json_lines();
    assert_eq!(lines.len(), queries.len(), "{ran:?}");
    lines
}

/// Every row of a source with these keys, or the message of its error.
fn load(lab: &Lab, file: &str, keys: &str) -> Result<Value, String> {
    let source = format!("[sources.it]\nfile = {}\n{keys}", json!(file));
    let found = findings(lab, &source, &[("select * from it", "false")]).remove(0);
    let cells =
        |row: &Value| Value::from_iter(row["values"].as_object().unwrap().values().cloned());
    match found["message"].as_str() {
        Some(message) => Err(message.into()),
        None => Ok(found["rows"].as_array().unwrap().iter().map(cells).collect()),
    }
}

fn read(file: &str, bytes: impl AsRef<[u8]>, keys: &str) -> Result<Value, String> {
    let lab = Lab::new();
    lab.put(file, bytes);
    load(&lab, file, keys)
}

#[track_caller]
fn is_refused(loaded: Result<Value, String>, words: &[&str]) {
    let message = loaded.expect_err(words[0]);
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not in: {message}");
}

/// With a copy of the manual's example in `quarter`.
fn with_the_quarter() -> Lab {
    let lab = Lab::new();
    let script = r#"cp -r "$0" "$1" && chown -R --reference="$1" "$1/quarter""#;
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", script]).arg(repository("tests/fixtures/checks/quarter")).arg(lab.root());
    assert!(copy.status().unwrap().success());
    lab
}

/// Honest work that needs every rule of both policies. Returns whether it went well.
pub fn works(lab: &Lab) -> bool {
    let source = "[sources.it]\nfile = '*.csv'\nask = true\ncolumns = { name = 'text' }";
    lab.put("checks.toml", format!("version = 1\n[ask]\nbudget = 9\nseconds = 3\n{source}"));
    lab.put("it.csv", format!("name\n{}", format!("{}\n", "a".repeat(600_000)).repeat(2)));
    let flags = ["serve", "--checks", "checks.toml", "--journal", &lab.path("journal")];
    let mut server = Server::start(&mut lab.guichet(&flags));
    let must = format!("length(name) in ({}600000)", "1,".repeat(1_900));
    let question = json!({ "each": "select * from it", "must": must });
    server.ask("tools/call", json!({ "name": "ask_question", "arguments": question }));
    server.try_next().is_some_and(|reply| payload(&reply["result"])["outcome"] == "pass")
}
