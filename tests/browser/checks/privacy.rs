//! What the model learns of a check's pages, and what a check can change.

use serde_json::json;

use super::{of_people, people};
use crate::support::browser::Desk;

#[test]
fn a_check_sends_no_write_and_the_other_tools_learn_nothing_of_its_tab() {
    let mut desk = Desk::counted();
    let restless = r#"<script>navigator.sendBeacon('/write/CANARY'); onpagehide = () => navigator.sendBeacon('/write')</script>
        <a href="/last" ping="/write" onclick="open('/CANARY-opened'); open(''); const a = document.createElement('a');
            Object.assign(a, { href: 'data:,x', download: 'CANARY' }).click()">Next</a>"#;
    desk.site.page("/people", &(people(0..10) + restless));
    desk.site.page("/last", &people(10..20));
    desk.write_checks(&of_people("people", ""));
    desk.serve_checks(&[]);
    desk.open("about:blank");
    let counters = desk.ok("status", json!({}))["counters"].clone();

    assert_eq!(desk.outcomes(), ["fail 1"], "{}", desk.run_checks(&[]).stdout);
    let listed = desk.ok("list_tabs", json!({}));
    assert_eq!(
        (listed["tabs"].as_array().unwrap().len(), &listed["notices"], &listed["requests"]),
        (1, &json!([]), &json!(null))
    );
    assert!(counters.is_object() && desk.ok("status", json!({}))["counters"] == counters);
    assert_eq!(desk.site.count("/write") + desk.site.count("opened"), 0);
    assert!(
        !desk.transcript.contains("CANARY")
            && !desk.lab.shell("cat journal/*").stdout.contains("CANARY")
    );

    // The control: in the agent's own tab, the site is not guarded.
    desk.open(&format!("{}/people", desk.site.origin()));
    desk.site.await_request("POST /write/CANARY");
}

#[test]
fn each_run_is_charged_and_questions_are_about_the_last_capture() {
    let mut desk = Desk::counted();
    desk.site.page("/people", &people(0..20));
    desk.write_checks(&format!(
        "[ask]\nbudget = 100\nseconds = 1\n{}",
        of_people("people", "ask = true\nseconds = 1")
    ));
    desk.serve_checks(&["--budget", "23"]);
    let ask = |desk: &mut Desk| {
        let answer =
            desk.ask("ask_question", json!({ "each": "select * from people", "must": "mfa" }));
        (answer["outcome"].as_str().unwrap().to_owned(), answer["bits"].as_u64().unwrap())
    };
    assert_eq!(ask(&mut desk), ("fail".into(), 2));
    assert_eq!([(); 2].map(|()| desk.ask("run_checks", json!({}))["bits"].clone()), [4, 4]);
    assert_eq!(ask(&mut desk), ("fail".into(), 2));
    desk.site.page("/people", &people(0..10));
    desk.serve_checks(&["--budget", "23"]);
    assert_eq!((ask(&mut desk), desk.site.count("GET /people")), (("fail".into(), 0), 3));

    assert_eq!(desk.outcomes(), ["pass"]);
    assert_eq!(ask(&mut desk), ("pass".into(), 2));
    desk.site.page("/people", "Down for repairs");
    assert_eq!(desk.outcomes(), ["error"]);
    assert_eq!(
        desk.ask("ask_question", json!({ "each": "select * from people", "must": "mfa" }))["error"],
        "budget_exhausted"
    );
    assert_eq!(desk.ask("run_checks", json!({}))["error"], "budget_exhausted");
    assert_eq!(desk.site.count("GET /people"), 5);
    desk.volume.close();
}
