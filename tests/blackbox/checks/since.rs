//! `--since`: what has changed since an earlier report.

use serde_json::json;

use crate::support::Lab;

fn checks(ids: [&str; 2]) -> String {
    let check =
        |id| format!("[[checks]]\nid = '{id}'\neach = 'select * from users'\nmust = 'mfa'\n");
    format!(
        "version = 1\n[sources.users]\nfile = 'users.csv'\ncolumns = {{ name = 'text', mfa = 'boolean' }}\n{}",
        ids.map(check).concat()
    )
}

#[test]
fn outcomes_and_failing_rows_are_compared_wherever_the_rows_now_stand() {
    let lab = Lab::new();
    let run = |more: &[&str]| lab.run(&[&["checks", "run", "checks.toml"], more].concat());
    lab.put("checks.toml", checks(["mfa", "dropped"]));
    lab.put("users.csv", "name,mfa\n=ada,no\nbob,no\ncy,yes\n");
    run(&["--report", "spring"]).exits(1);
    run(&["--since", "spring"]).exits(1).says("no outcome and no failing row has changed");
    run(&["mfa", "--since", "spring/report.html"])
        .exits(1)
        .says("no outcome and no failing row has changed");

    lab.put("checks.toml", checks(["mfa", "added"]));
    lab.put("users.csv", "name;mfa\n<b>dee;no\ncy;yes\nbob;yes\n=ada;no\n");
    let since = &run(&["--since", "spring", "--json", "--report", "summer"]).exits(1).json_lines()
        [0]["since"];
    assert_eq!(since["newly_failing"], json!([{ "name": "<b>dee", "mfa": "false" }]));
    assert_eq!(since["no_longer_failing"], json!([{ "name": "bob", "mfa": "false" }]));
    run(&["--since", "spring"])
        .says("mfa: Still fail. It examined 3 rows, and now 4.")
        .says("added: It is new.")
        .says("dropped: It is no longer");
    lab.shell("cat summer/report.html")
        .says("<td>newly failing</td><td>false</td><td>&lt;b&gt;dee</td>");

    // Nothing is known, so nothing has been mended.
    lab.put("users.csv", "name\nbob\n");
    let ran = run(&["--since", "spring"]).exits(2).says("Was fail, and is now error.");
    assert!(!ran.stdout.contains("no longer failing"));

    lab.shell("echo ,,,eve,false >> spring/mfa.csv").exits(0);
    run(&["--since", "spring"]).exits(2).says("has been changed since");
    run(&["--since", "nowhere"]).exits(2).says("nowhere/results.json");
}
