//! `guichet demo`: plays the host against the real server.

mod host;

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use guichet_core::Gate;
use guichet_protocol::Guard;
use guichet_sandbox::confine::NOBODY;
use nix::unistd::geteuid;
use serde_json::{Value, json};

use super::scratch::Scratch;
use super::terminal::paragraph;
use super::{Status, checks, journal};

const PREVIOUS: &str = include_str!("../../demo/previous.json");
const CURRENT: &str = include_str!("../../demo/current.json");
const USERS: &str = include_str!("../../demo/users.csv");
const CHECKS: &str = include_str!("../../demo/checks.toml");
const TAMPERING: (&str, &str) = ("took 31 hours", "took 3 hours");
const VERIFY: &str = "blackproof_verify_selected";
const COMPARE: &str = "blackproof_compare_selected";

/// What the agent got, and what the operator can see.
struct Checked {
    run: Value,
    answer: Value,
    results: checks::Results,
    questions: Vec<Value>,
}

pub fn run() -> Result<Status, String> {
    // Everything is gathered first, so that a closed pipe leaves no folder behind.
    let gathered = Scratch::new().map(|it| Ok((judge_exports(&it)?, run_checks(&it)?)))?;
    let ([sound, compared, tampered], checked) =
        gathered.map_err(|error: io::Error| format!("the demo failed: {error}"))?;
    let (before, after) = TAMPERING;

    paragraph(
        "",
        "Two fictitious exports of a supplier questionnaire, and a fictitious list of accounts, were put \
         in a private temporary folder. The real server was started on them. Under each tool's name is \
         all that an agent gets from it over MCP.",
    );
    show("1. \"Is the export that I selected intact?\"", VERIFY, &sound);
    show("2. \"What changed since the last one?\"", COMPARE, &compared);
    let edit =
        format!("3. Someone edits an answer, from \"{before}\" to \"{after}\". \"Is it intact?\"");
    show(&edit, VERIFY, &tampered);

    show("4. \"Does every administrator have MFA?\"", "run_checks", &checked.run);
    say!("\n   The operator alone sees this, with `guichet checks run`:");
    checks::print_details(&checked.results, "     ");
    let own = "5. \"Has every administrator signed in?\" The agent writes the SQL for this one.";
    show(own, "ask_question", &checked.answer);
    say!("\n   The operator sees the question, with `guichet journal summary`:\n");
    checked.questions.iter().for_each(|question| journal::print_question(question, "     "));
    say!();
    paragraph(
        "",
        "The agent got no question, answer, account or path. The temporary folder has been removed. On \
         files of your own, try `guichet verify FILE` and `guichet checks init FOLDER`.",
    );
    let exports_are_right =
        sound["valid"] == true && compared["comparable"] == true && tampered["valid"] == false;
    let checks_are_right =
        checked.run["results"][0]["outcome"] == "fail" && checked.answer["outcome"] == "pass";
    Ok((exports_are_right && checks_are_right).into())
}

/// For the user as whom the server will run.
fn write(scratch: &Scratch, name: &str, text: &str) -> io::Result<PathBuf> {
    let path = scratch.path().join(name);
    let mut file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(&path)?;
    file.write_all(text.as_bytes())?;
    if geteuid().is_root() {
        std::os::unix::fs::fchown(file, Some(NOBODY), Some(NOBODY))?;
        std::os::unix::fs::chown(scratch.path(), Some(NOBODY), Some(NOBODY))?;
    }
    Ok(path)
}

fn judge_exports(scratch: &Scratch) -> io::Result<[Value; 3]> {
    let previous = write(scratch, "previous.json", PREVIOUS)?;
    let current = write(scratch, "current.json", CURRENT)?;
    let tampered = write(scratch, "tampered.json", &CURRENT.replace(TAMPERING.0, TAMPERING.1))?;
    let [flags, tampered_flags] = [&current, &tampered].map(|current| {
        let [local, selects, follows] =
            ["--local-only", "--current", "--previous"].map(AsRef::as_ref);
        [local, selects, current.as_os_str(), follows, previous.as_os_str()]
    });
    let [sound, compared] = host::ask(&flags, [(VERIFY, json!({})), (COMPARE, json!({}))])?;
    let [tampered] = host::ask(&tampered_flags, [(VERIFY, json!({}))])?;
    Ok([sound, compared, tampered])
}

fn run_checks(scratch: &Scratch) -> io::Result<Checked> {
    write(scratch, "users.csv", USERS)?;
    let (file, journal) = (write(scratch, "checks.toml", CHECKS)?, scratch.path().join("journal"));
    let question = json!({
        "each": "select * from users where role = 'admin'",
        "must": "last_sign_in is not null",
        "intent": "Find administrators' accounts that were never used.",
    });
    let flags = ["--checks".as_ref(), file.as_os_str(), "--journal".as_ref(), journal.as_os_str()];
    let [run, answer] = host::ask(&flags, [("run_checks", json!({})), ("ask_question", question)])?;
    let as_operator = || {
        let file = checks::read(&file, Guard::Ordinary, None)?;
        let results = checks::examine(
            Gate::for_operator()?,
            (&file, None),
            &checks::Request::for_the_screen(),
        )?;
        Ok(Checked { run, answer, results, questions: journal::questions(&journal)? })
    };
    as_operator().map_err(|message: String| io::Error::other(message))
}

fn show(question: &str, tool: &str, result: &Value) {
    say!("\n{question}\n\n   {tool}");
    for (name, value) in result.as_object().into_iter().flatten() {
        paragraph(
            &format!("     {:<14}", format!("{name:?}:")),
            &value.to_string().replace("\":", "\": ").replace(",\"", ", \""),
        );
    }
}
