//! A check signs in by itself, where a credential says so.

use serde_json::json;

use super::{findings, of_people, people};
use crate::support::browser::{Desk, PASSWORD, TOTP_SEED, USERNAME};

/// The site asks for a name, a password and a code, each on a page of its own.
fn with_three_steps(paths: &[&str]) -> Desk {
    let desk = Desk::counted();
    let step = |path: &str, action: &str, field: &str| {
        desk.site.page(path, &format!(r#"<form method=post action="{action}"><label>Enter {field}</label><button>Next</button></form>"#));
    };
    step("/login/name", "/login/word", "<input name=account>");
    step("/login/word", "/login/code", "<input name=word type=password>");
    step("/login/code", "/login/done", "<input name=six autocomplete=one-time-code>");
    desk.site.route("/login/done", "302 Found\r\nSet-Cookie: in=1; Path=/\r\nLocation: /", "");
    desk.site.page(
        "/people",
        &format!(
            "{}<script>document.cookie || location.replace('/login/name')</script>",
            people(0..5)
        ),
    );
    desk.store_credential("work", json!({
        "allowed_origins": [desk.site.origin()], "username": USERNAME, "password": PASSWORD, "totp": TOTP_SEED, "sign_in_paths": paths,
    }));
    desk.write_checks(&of_people("people", "seconds = 1"));
    desk
}

#[test]
fn a_check_signs_in_once_step_by_step_and_only_on_the_named_pages() {
    let desk = with_three_steps(&["/login/*"]);
    assert_eq!([findings(&desk), findings(&desk)], [["people pass 5"]; 2]);
    assert_eq!(
        ["account=casey", "word=CANARY", "six=", "POST "].map(|sent| desk.site.count(sent)),
        [1, 1, 1, 3]
    );

    for (paths, sent, says) in
        [(&[][..], 0, "it led to"), (&["/login/name", "/login/word"], 2, "the one-time code's too")]
    {
        let desk = with_three_steps(paths);
        let findings = findings(&desk);
        assert!(
            findings[0].starts_with("people error") && findings[0].contains(says),
            "{findings:?}"
        );
        assert_eq!(desk.site.count("POST "), sent);
    }
}

#[test]
fn a_password_that_did_not_get_in_is_not_sent_at_every_run() {
    let mut desk = with_three_steps(&["/login/*"]);
    desk.site.route("/login/code", "302 Found\r\nLocation: /login/word", "");
    desk.serve_checks(&[]);
    assert_eq!([desk.outcomes(), desk.outcomes()], [["error"]; 2]);
    assert_eq!(desk.site.count("word=CANARY"), 1);
    let results = desk.journal().into_iter().filter(|line| line["event"] == "source");
    assert_eq!(
        Vec::from_iter(results.map(|line| line["changes"]["result"].clone())),
        ["sign_in_failed", "sign_in_paused"]
    );
}

#[test]
fn http_authentication_is_answered_on_a_counted_site_for_a_check_alone() {
    let mut desk = Desk::counted();
    desk.site.route("/people", "401 Unauthorized\r\nWWW-Authenticate: Basic realm=staff", "No");
    desk.site.page("/people Basic bWU6b3Blbi1zZXNhbWU=", &people(0..5));
    let mut credential = json!({ "allowed_origins": [desk.site.origin()], "username": "me", "password": "open-sesame" });
    desk.store_credential("work", credential.clone());
    desk.write_checks(&of_people("people", "seconds = 1"));
    assert!(findings(&desk)[0].starts_with("people error"));
    credential["sign_in_paths"] = json!(["/people"]);
    desk.store_credential("work", credential);
    desk.call("open_tab", json!({ "url": format!("{}/people", desk.site.origin()) }));
    assert!(desk.journal().iter().all(|line| line["event"] != "http_sign_in"));
    assert_eq!(findings(&desk), ["people pass 5"]);
}
