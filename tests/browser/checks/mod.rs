//! Checks whose sources are pages.

mod evidence;
mod faults;
mod privacy;
mod reading;
mod signing_in;

use crate::support::browser::Desk;

/// A check that fails for each row without MFA.
fn of_people(name: &str, keys: &str) -> String {
    format!(
        "[sources.{name}]\npage = 'SITE/{name}'\n{keys}\ncolumns = {{ name = 'text', mfa = 'boolean' }}\n\
         [[checks]]\nid = '{name}'\neach = 'select * from {name}'\nmust = 'mfa'\ncount_up_to = 13\n"
    )
}

/// Only `CANARY-13` has no MFA.
fn rows(numbers: std::ops::Range<usize>) -> String {
    let row =
        |n| format!("<tr><td>CANARY-{n}</td><td>{}</td></tr>", if n == 13 { "no" } else { "yes" });
    numbers.map(row).collect()
}

fn people(numbers: std::ops::Range<usize>) -> String {
    format!(
        "<table><thead><tr><th>Name</th><th>MFA</th></tr></thead><tbody id=list>{}</tbody></table>",
        rows(numbers)
    )
}

/// For each check: its id, its outcome, the rows examined, and its message.
fn findings(desk: &Desk) -> Vec<String> {
    let ran = desk.run_checks(&["--json"]);
    assert!(!ran.stdout.is_empty(), "{}", ran.stderr);
    let line = |it: &serde_json::Value| {
        let text = |key: &str| it[key].as_str().unwrap_or_default().to_owned();
        format!("{} {} {} {}", text("id"), text("outcome"), it["examined"], text("message"))
            .trim()
            .into()
    };
    ran.json_lines().iter().map(line).collect()
}
