//! What a counted page chooses reaches no result.

use serde_json::json;

use crate::support::browser::{Desk, code_of};
use crate::support::{PATIENCE, Server, eventually};

/// What each page tries to say, in a host name or a path.
const WORD: &str = "smuggled";

/// `*.counted.test` is counted. The site's own origin and `*.allowed.test` may be read.
fn desk() -> Desk {
    let mut desk = Desk::with(crate::support::Lab::new(), &["--disable-popup-blocking"]);
    desk.configure("counted_origins", json!([desk.site.named("*.counted.test")]));
    desk.configure(
        "allowed_origins",
        json!([desk.site.origin(), desk.site.named("*.allowed.test")]),
    );
    desk
}

fn counted_page(desk: &Desk, html: &str) -> String {
    desk.site.page("/private", html);
    format!("{}/private", desk.site.named("sso.counted.test"))
}

/// Tries every tool that reads, on every tab.
#[track_caller]
fn assert_nothing_is_told(desk: &mut Desk) {
    let mut told = vec![desk.call("status", json!({}))];
    let tabs = desk.ok("list_tabs", json!({}));
    for tab in tabs["tabs"].as_array().unwrap() {
        for (tool, mut arguments) in [
            ("observe", json!({})),
            ("observe", json!({})),
            ("wait", json!({ "for": "load", "timeout_s": 1 })),
            ("save_evidence", json!({ "label": "x" })),
            ("scroll", json!({ "dy": 1 })),
            ("handle_dialog", json!({ "accept": true })),
            ("handle_dialog", json!({ "accept": false })),
            ("close_tab", json!({})),
        ] {
            arguments["tab_id"] = tab["tab_id"].clone();
            told.push(desk.call(tool, arguments));
        }
    }
    told.push(tabs);
    told.iter().for_each(|result| assert!(!result.to_string().contains(WORD), "{result}"));
}

#[test]
fn a_counted_page_cannot_write_to_the_model_in_an_address() {
    let mut desk = desk();
    let site = desk.site.clone();
    let host = |domain: &str| site.named(&format!("{WORD}.{domain}"));
    site.page("/alert", "<script>alert(1)</script>");
    let mut scripts = vec![
        format!("document.body.innerHTML = '<iframe src={}/alert>'", host("test")),
        format!("location = '{}'", host("counted.test")),
    ];
    for address in [host("test"), host("allowed.test"), format!("{}/{WORD}", site.origin())] {
        scripts.extend([format!("location = '{address}'"), format!("open('{address}')")]);
    }
    for script in scripts {
        // Once as it loads, and once between calls.
        let opened = desk.call(
            "open_tab",
            json!({ "url": counted_page(&desk, &format!("<body><script>{script}</script>")) }),
        );
        assert!(!opened.to_string().contains(WORD), "{script}: {opened}");
        assert_nothing_is_told(&mut desk);
        desk.open(&counted_page(&desk, "<body>"));
        desk.browser.evaluate("/private", &format!("setTimeout(() => {{ {script} }})"));
        std::thread::sleep(std::time::Duration::from_millis(500));
        assert_nothing_is_told(&mut desk);
    }
    // The controls: the pages were loaded, and the operator is told what was stopped.
    assert!(
        site.count(&format!("{WORD}.allowed.test")) >= 4 && site.count(&format!("/{WORD}")) >= 4
    );
    assert!(desk.journal().iter().any(|line| line["changes"]["origin"] == host("test")));
}

#[test]
fn a_redirect_or_a_pop_up_of_a_counted_origin_chooses_nothing_either() {
    let mut desk = desk();
    let site = desk.site.clone();
    let redirect = |path, to: String| site.route(path, &format!("302 Found\r\nLocation: {to}"), "");
    let start = redirect("/start", format!("{}/bounce", site.named("sso.counted.test")));
    for end in [site.named(&format!("{WORD}.test")), format!("{}/{WORD}", site.origin())] {
        redirect("/bounce", end);
        assert!(!desk.call("open_tab", json!({ "url": start })).to_string().contains(WORD));
        assert_nothing_is_told(&mut desk);
    }

    let pop_up = counted_page(
        &desk,
        &format!("<script>opener.location = '{}/{WORD}-opener'</script>", site.origin()),
    );
    desk.tab.clear();
    desk.show(&format!(r#"<button onclick="window.open('{pop_up}')">Sign in</button>"#));
    desk.click("Sign in");
    site.await_request("-opener");
    assert_nothing_is_told(&mut desk);

    // Nor is its choice put to the operator, after which `status` would list it.
    desk.configure("origin_policy", json!("discovery"));
    let leaving =
        counted_page(&desk, &format!("<script>location = '{}'</script>", site.named("new.test")));
    assert_eq!(code_of(&desk.call("open_tab", json!({ "url": leaving }))), "origin_not_allowed");
    assert!(desk.journal().iter().all(|line| line["event"] != "origin_decision"));
}

#[test]
fn a_tab_can_be_read_again_once_the_model_loads_a_page_in_it() {
    let mut desk = desk();
    let home = desk.site.page("/home", "<h1>Home</h1>");
    let opened = desk.open(&counted_page(&desk, ""));
    assert_eq!(opened["origin"], desk.site.named("sso.counted.test"));
    desk.browser.evaluate("/private", &format!("location = '{home}'"));
    eventually(PATIENCE, "the page", || desk.browser.tabs_at("/home").pop());
    let seen = desk.observe(json!({}));
    assert!(
        seen["page_content"].is_null()
            && seen["server"]["notices"].to_string().contains("navigate")
    );
    desk.ok("navigate", json!({ "url": home }));
    desk.observe(json!({}));
    assert!(desk.tree().contains("Home"));

    // A link that opens a counted page in a new tab leaves its own tab readable.
    desk.show(&format!(
        r#"<a target="_blank" href="{}">Out</a> <a href="/home">In</a>"#,
        counted_page(&desk, "")
    ));
    desk.click("Out");
    desk.click("In");
    desk.observe(json!({}));
    assert!(desk.tree().contains("Home"));
}

#[test]
fn a_tab_that_an_earlier_server_left_does_not_name_where_it_went() {
    let mut desk = desk();
    desk.open(&counted_page(&desk, ""));
    desk.server = Server::start(&mut desk.serve_command()).initialized();
    desk.browser.evaluate(
        "/private",
        &format!("location = '{}'", desk.site.named(&format!("{WORD}.test"))),
    );
    eventually(PATIENCE, "the page", || desk.browser.tabs_at(WORD).pop());
    let tabs = desk.ok("list_tabs", json!({}))["tabs"].take();
    assert_eq!(json!([tabs[0]["previous_session"], tabs[0]["origin"]]), json!([true, null]));
}

#[test]
fn counting_has_a_policy_of_its_own_and_learns_nothing_from_a_reader() {
    let mut desk = desk();
    let explained = desk.lab.run(&[
        "policy",
        "explain",
        "counter",
        "--json",
        "--browser",
        &desk.profile_path(),
    ]);
    let policy = explained.exits(0).json()["policies"][0].take();
    assert_eq!(
        json!([policy["disclosure_bits"], policy["content_grants"], policy["runs"]]),
        json!([51, [], true])
    );

    // The reader that masks the evidence holds the credentials, and remembers this field as sensitive.
    desk.open(&counted_page(&desk, r#"<input id="a" placeholder="Password">"#));
    desk.ok("save_evidence", json!({ "label": "x" }));
    desk.browser.evaluate("/private", "a.placeholder = 'Name'");
    assert_eq!(desk.observe(json!({}))["server"]["counters"]["sensitive_fields"], 0);
}

#[test]
fn each_look_at_a_counted_page_is_charged_to_the_budget() {
    let mut desk = desk();
    let (journal, url) = (desk.lab.path("journal"), counted_page(&desk, "<a href=a>a</a>"));
    let mut command = desk.serve_command();
    command.args(["--journal", &journal, "--budget", "102"]);
    for _ in 0..2 {
        desk.restart(&mut command);
        desk.open(&url);
        desk.observe(json!({}));
    }
    desk.fails("budget_exhausted", "observe", json!({}));
    // A page that may be read is content, which no budget bounds.
    desk.show("<p>Readable");

    let summary = desk.lab.run(&["journal", "summary", &journal, "--json"]).exits(0).json();
    assert_eq!(summary["by_subject"], json!({ desk.site.named("sso.counted.test"): 102 }));
    // Every result of this toolset may hold a notice or an address, so each is listed as content too.
    assert_eq!(summary["content_calls_by_tool"]["observe"], 4);
}
