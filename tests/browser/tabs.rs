//! Whose tabs are whose, and how they load.

use serde_json::{Value, json};

use crate::support::browser::Desk;
use crate::support::{PATIENCE, Server, eventually};

fn listed(desk: &mut Desk) -> Vec<Value> {
    desk.ok("list_tabs", json!({}))["tabs"].as_array().unwrap().clone()
}

#[test]
fn the_operators_tabs_are_never_listed_read_or_held_up() {
    let mut desk = Desk::new();
    let private = desk.site.named("private.test");
    desk.site.page("/theirs", "<script>did('ran')</script>");
    let earlier = desk.browser.open(&format!("{private}/theirs"));
    desk.show(r#"<a href="/pop" target="_blank" rel="noopener">Pop</a>"#);
    let later = desk.browser.open(&format!("{private}/theirs"));
    eventually(PATIENCE, "both pages", || (desk.site.count("/did/ran") == 2).then_some(()));
    for theirs in [earlier, later] {
        ["observe", "close_tab"].into_iter().for_each(|tool| {
            drop(desk.fails("tab_not_owned", tool, json!({ "tab_id": theirs["id"] })))
        });
    }
    // Ours is in the background by now, and still works.
    assert_eq!(desk.observe(json!({}))["server"]["capture"], "ok");

    assert!(desk.click("Pop")["notices"].to_string().contains("adopted"));
    let tabs = listed(&mut desk);
    assert_eq!(Vec::from_iter(tabs.iter().map(|tab| &tab["adopted"])), [false, true]);
    assert_eq!(
        desk.observe(json!({ "tab_id": tabs[1]["tab_id"] }))["server"]["origin"],
        desk.site.origin()
    );
    let ours = desk.browser.tabs_at("/page")[0]["id"].take();
    let said = format!("{}{}", json!(desk.journal()), desk.server.finish());
    assert!(!said.contains("private.test") && !said.contains(ours.as_str().unwrap()));
}

#[test]
fn a_tab_that_crashes_or_is_closed_by_hand_leaves_the_list() {
    let mut desk = Desk::new();
    desk.open(&desk.site.page("/stays", ""));
    for method in ["Page.crash", "Page.close"] {
        desk.open(&desk.site.page("/goes", ""));
        desk.browser.command("/goes", method, json!({}));
        eventually(PATIENCE, "the tab's end", || (listed(&mut desk).len() == 1).then_some(()));
        desk.fails("tab_not_owned", "observe", json!({}));
    }
}

#[test]
fn a_later_server_can_only_close_what_a_dead_one_left_and_the_sign_in_survives() {
    let mut desk = Desk::new();
    desk.open(&desk.site.route(
        "/first",
        "200 OK\r\nSet-Cookie: session=kept\r\nContent-Type: text/html",
        "<p>In",
    ));
    let second = Server::start(&mut desk.serve_command()).initialized();
    let first = std::mem::replace(&mut desk.server, second);
    assert_eq!(listed(&mut desk), [Value::Null; 0]);
    first.finish();

    let left = listed(&mut desk).remove(0);
    assert_eq!(
        (&left["previous_session"], &left["origin"]),
        (&json!(true), &json!(desk.site.origin()))
    );
    desk.fails("tab_not_owned", "observe", json!({ "tab_id": left["tab_id"] }));
    desk.ok("close_tab", json!({ "tab_id": left["tab_id"] }));
    eventually(PATIENCE, "its end", || {
        (listed(&mut desk).is_empty() && desk.browser.tabs_at("/first").is_empty()).then_some(())
    });
    desk.open(&desk.site.page("/second", ""));
    assert_eq!(desk.site.count("/second session=kept"), 1);
}

#[test]
fn servers_that_share_a_vault_lose_no_tab_and_no_line() {
    let desk = Desk::new();
    let mut servers = [(); 3].map(|()| Server::start(&mut desk.serve_command()).initialized());
    for _ in 0..3 {
        for server in &mut servers {
            server.ask("tools/call", desk.params("open_tab", json!({})));
        }
        servers
            .iter_mut()
            .for_each(|server| assert_eq!(server.next()["result"].get("isError"), None));
    }
    assert_eq!(desk.in_vault("cat run/tabs.json").json()["tabs"].as_array().unwrap().len(), 9);
    desk.lab.run(&["journal", "verify", "vaults/main/guichet/journal"]).exits(0).says("18 lines");
}

#[test]
fn loading_waits_for_the_load_event_and_no_longer() {
    let mut desk = Desk::new();
    let never = desk.site.route("/never", "", "");
    let url = desk
        .site
        .page("/polls", "<script>fetch('/never'); setInterval(() => fetch('/poll'), 50)</script>");
    assert_eq!(desk.open(&url)["loaded"], true);
    assert_eq!(desk.ok("navigate", json!({ "url": format!("{url}#part") }))["loaded"], true);
    assert_eq!(desk.observe(json!({}))["page_content"]["url"], format!("{url}#<redacted>"));

    let closed = format!(
        "http://{}",
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
    );
    desk.configure("allowed_origins", json!([desk.site.origin(), closed]));
    let failed = desk.fails("navigation_failed", "navigate", json!({ "url": closed }));
    assert_eq!(
        (&failed["reason"], &failed["tab_id"]),
        (&json!("net::ERR_CONNECTION_REFUSED"), &json!(desk.tab))
    );
    assert_eq!(desk.fails("navigation_failed", "observe", json!({}))["origin"], closed);
    assert_eq!(desk.ok("navigate", json!({ "url": format!("{never}?again") }))["loaded"], false);
    assert_eq!(desk.ok("navigate", json!({ "url": url }))["loaded"], true);
}
