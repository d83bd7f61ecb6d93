//! The broker against a driver, a page reader and a counter that lie.

use serde_json::json;

use crate::support::browser::programs::Group;
use crate::support::browser::{Desk, code_of};
use crate::support::{CANARY, Lab, PATIENCE, eventually};

#[test]
fn a_driver_that_breaks_its_policy_is_dropped_and_not_heard() {
    let mut desk = Desk::with(Lab::rogue(), &[]);
    // A profile that names a socket gets the rogue driver, which never speaks on it.
    let socket = desk.lab.path("socket");
    let _listener = Group::spawn(
        desk.lab.program("socat").args([&format!("UNIX-LISTEN:{socket},fork"), "/dev/null"]),
    );
    eventually(PATIENCE, "the socket", || std::fs::metadata(&socket).ok());
    desk.configure(
        "browser",
        json!({ "family": "chromium", "profile_dir": desk.lab.path("browser"), "socket": socket }),
    );
    for (conduct, code) in [
        ("overlong-detail", "browser_unreachable"),
        ("too-many-tabs", "browser_unreachable"),
        ("floods", "browser_unreachable"),
        ("garbage", "browser_unreachable"),
        ("opens-a-file", "browser_unreachable"),
        // The control.
        ("plausible", "ok"),
    ] {
        let said = desk.call(
            "open_tab",
            json!({ "url": format!("{}/conduct-{conduct}", desk.site.origin()) }),
        );
        assert!(code_of(&said) == code && !said.to_string().contains(CANARY), "{conduct}: {said}");
    }
}

#[test]
fn a_reader_that_breaks_its_policy_shows_nothing() {
    let mut desk = Desk::with(Lab::rogue(), &[]);
    assert_eq!(desk.show("conduct-plausible")["page_content"]["title"], "Made up");
    for conduct in ["overlong-title", "too-many-lines", "answers-twice", "floods", "opens-a-file"] {
        desk.ok(
            "navigate",
            json!({ "url": desk.site.page("/page", &format!("conduct-{conduct}")) }),
        );
        let said = desk.fails("internal_error", "observe", json!({}));
        assert!(!said.to_string().contains(CANARY), "{conduct}: {said}");
    }
    desk.show("An honest page");
    assert!(desk.tree().contains("An honest page"));
}

#[test]
fn a_counter_can_say_nothing_but_its_counts() {
    let mut desk = Desk::with(Lab::rogue(), &[]);
    let origin = desk.site.named("counted.test");
    desk.configure("counted_origins", json!([origin]));
    let mut observe = |conduct: &str| {
        desk.site.page("/page", &format!("conduct-{conduct}"));
        desk.open(&format!("{origin}/page"));
        desk.call("observe", json!({}))
    };
    assert!(observe("plausible").to_string().contains(r#""links":7"#));
    for conduct in ["counts-out-of-range", "sends-a-reading"] {
        assert_eq!(code_of(&observe(conduct)), "internal_error", "{conduct}");
    }
}
