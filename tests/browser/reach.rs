//! Frames, the pointer, typed fields, editors, panes, history, and HTTP authentication.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::browser::{Desk, PASSWORD, USERNAME, code_of, page_fixture, painted, picture};

const BLUE: [u8; 3] = [0, 0, 255];

fn marked_with(desk: &Desk, flag: &str, mut more: Value) -> Value {
    let elements = desk.seen["page_content"]["elements"].as_array().unwrap();
    let element = elements.iter().find(|element| element[flag] == true);
    more["mark"] = element.unwrap_or_else(|| panic!("no {flag} in {elements:?}"))["mark"].clone();
    more["snapshot_id"] = desk.seen["server"]["snapshot_id"].clone();
    more
}

#[test]
fn frames_of_allowed_origins_are_read_and_acted_in_under_the_same_guards() {
    let mut desk = Desk::new();
    let [own, other] = [desk.site.origin(), desk.site.named("other.test")];
    desk.configure("allowed_origins", json!([own, other]));
    desk.plant_credential();
    desk.site.page("/inner", r#"<body style="background: #00f; color: #fff"><p>FRAMED</p><label>Note <input oninput="did(value)"></label>
        <input type="password" aria-label="Password" value="CANARY"><button onclick="did('shown')">Show</button><button>Delete</button>"#);
    let framing = |origin: &str| {
        format!(
            r#"<p style="height: 150px">Outer</p><iframe src="{origin}/inner" style="margin-left: 90px; border: 9px solid" width="600"></iframe>"#
        )
    };
    let is_left_out = |desk: &mut Desk, origin: &str| {
        let seen = desk.show(&framing(origin));
        !desk.tree().contains("FRAMED")
            && painted(&picture(seen["png"].as_str().unwrap()), BLUE).is_none()
            && seen["server"]["notices"].to_string().contains("Frames left out: 1")
    };
    assert!(is_left_out(&mut desk, &own));

    desk.configure("read_frames", json!(true));
    for origin in [&own, &other] {
        let seen = desk.show(&framing(origin));
        assert!(
            desk.tree().contains("FRAMED") && !desk.transcript.contains("CANARY"),
            "{}",
            desk.tree()
        );
        assert!(painted(&picture(seen["png"].as_str().unwrap()), BLUE).is_some());
        desk.fill("Note", "typed");
        desk.click("Show");
        assert_eq!(desk.site.deeds(), ["typed", "shown"]);
        assert!(
            desk.asks("click", desk.on("Delete", json!({})))
                .contains(&format!("In a frame of: {origin}"))
        );
        let typed = desk
            .call("fill", desk.on("Password", json!({ "credential_ref": { "key": "password" } })));
        assert_eq!(code_of(&typed), if *origin == own { "ok" } else { "credential_not_bound" });
        let saved = desk.ok("save_evidence", json!({ "label": "framed" }));
        assert!(
            painted(&desk.vault_picture(saved["evidence_path"].as_str().unwrap()), BLUE).is_some()
        );
    }

    let unlisted = desk.site.named("unlisted.test");
    assert!(is_left_out(&mut desk, &unlisted));
    desk.site.page("/between", &framing(&own));
    desk.show(&format!(r#"<iframe src="{unlisted}/between"></iframe>"#));
    assert!(!desk.tree().contains("FRAMED"));
    desk.configure("counted_origins", json!([other]));
    assert!(is_left_out(&mut desk, &other));
}

#[test]
fn dates_times_ranges_and_colours_are_set_or_left_with_the_form_that_they_take() {
    let mut desk = Desk::new();
    desk.show_fixture("26-date-time-range");
    let values = [
        ("date", "2026-12-31"),
        ("time", "23:59"),
        ("datetime-local", "2026-12-31T23:59"),
        ("month", "2026-12"),
        ("range", "70"),
        ("color", "#1a2b3c"),
    ];
    for (name, value) in values {
        desk.fill(name, value);
    }
    let refused =
        desk.fails("unsupported_element", "fill", desk.on("date", json!({ "text": "31/12/2026" })));
    assert!(refused["error"]["message"].as_str().unwrap().contains("as 2026-12-31"));
    desk.fails("unsupported_element", "fill", desk.on("range", json!({ "text": "700" })));
    let tree = desk.read();
    for (name, value) in values {
        assert!(tree.contains(&format!("[{name}={value}]")), "{tree}");
        assert_eq!(desk.element(name)["value"], value);
    }

    desk.configure("read_frames", json!(true));
    desk.site.page("/06-date-fields.html", &page_fixture("06-date-fields"));
    desk.show_fixture("07-same-origin-frame");
    desk.fill("Due", "2027-01-02");
    desk.read();
    assert_eq!(desk.element("Due")["value"], "2027-01-02");
}

#[test]
fn a_code_editor_is_read_and_filled() {
    let mut desk = Desk::new();
    desk.show_fixture("08-code-editor");
    assert!(desk.tree().contains("const limit = 5;"), "{}", desk.tree());
    desk.fill("Editor content", "const limit = 9;\nreturn;");
    assert_eq!(desk.browser.evaluate("/page", "t.value"), "const limit = 9;\nreturn;");
}

#[test]
fn what_appears_on_hover_or_opens_on_a_double_click_is_reached() {
    let mut desk = Desk::new();
    desk.show_fixture("09-hover-and-double-click");
    desk.click("Select alice");
    desk.ok("click", desk.on("Threshold node", json!({ "double": true })));
    assert!(desk.read().contains("OPENED"));
    assert!(desk.element("Select alice")["state"].to_string().contains("checked"));

    for (title, item) in [("Reports", "Monthly"), ("Team", "Members"), ("Draft one", "Rename")] {
        desk.show_fixture("25-hover-menu");
        assert!(!desk.tree().contains(item));
        desk.ok("hover", desk.on(title, json!({})));
        desk.read();
        desk.click(item);
    }
}

#[test]
fn delegated_clicks_and_styled_boxes_have_marks() {
    let mut desk = Desk::new();
    desk.show_fixture("19-clickable-divs");
    for name in
        ["Card attribute", "Card listener", "Card delegated", "Row delegated", "Anchor delegated"]
    {
        desk.click(name);
    }
    assert_eq!(
        desk.browser.evaluate("/page", "o.textContent"),
        "[attribute][listener][DIV][TR][A]"
    );
    desk.show_fixture("27-styled-checkbox");
    for name in ["Card none", "Box clear", "Box sr", "Box zero", "☐ Box bare"] {
        desk.click(name);
    }
    assert_eq!(desk.browser.evaluate("/page", "o.textContent"), "[none][clear][sr][zero][bare]");
}

#[test]
fn names_are_what_is_shown_and_named_elements_win_the_marks() {
    let mut desk = Desk::new();
    desk.show_fixture("18-offscreen-label");
    assert_eq!(desk.element("Save")["name_hidden"], Value::Null);
    assert_eq!(desk.element("MARK-labelfor")["name_hidden"], true);
    desk.show(r#"<style>label::after { content: ":" } .fa::before { content: "\f0c9" }</style><label for="f"><b>Region</b> name</label>
        <input id="f" role="combobox" style="opacity: 0"><a href="/menu"><i class="fa fa-bars" style="padding: 8px"></i></a>"#);
    assert_eq!(
        [&desk.element("Region name:")["role"], &desk.element("(bars icon)")["role"]],
        ["combobox", "link"]
    );
    desk.show_fixture("15-unnamed-marks-crowd-out");
    desk.click("Site settings");
    desk.show_fixture("17-contains-skips-values");
    desk.observe(json!({ "contains": "smtp.example.test" }));
    assert_eq!(desk.element("Mail host")["value"], "smtp.example.test");
}

#[test]
fn a_chosen_pane_scrolls_and_loads_its_later_rows() {
    let mut desk = Desk::new();
    desk.show_fixture("20-two-panes");
    for motion in [json!({ "dy": 2_000 }), json!({ "to": "bottom" })] {
        desk.ok("scroll", marked_with(&desk, "scrollable", motion));
        desk.read();
    }
    assert!(desk.tree().contains("side-60") && !desk.tree().contains("main-31"), "{}", desk.tree());
}

#[test]
fn going_back_returns_to_the_page_before_and_never_uncounts_one() {
    let mut desk = Desk::new();
    desk.show(r#"<a href="/next">Next</a>"#);
    desk.fails("navigation_failed", "go_back", json!({}));
    desk.click("Next");
    assert_eq!(desk.ok("go_back", json!({}))["loaded"], true);
    assert!(desk.read().contains("Next"));

    let counted = desk.site.named("counted.test");
    desk.configure("counted_origins", json!([counted]));
    desk.site.route(
        "/forward",
        &format!("302 Found\r\nLocation: {}/next?CANARY", desk.site.origin()),
        "",
    );
    desk.ok("navigate", json!({ "url": format!("{counted}/forward") }));
    desk.show("");
    desk.ok("go_back", json!({}));
    assert_eq!(desk.observe(json!({}))["page_content"], Value::Null);
    assert!(!desk.transcript.contains("CANARY"));
}

#[test]
fn an_address_that_gives_a_file_saves_it_with_its_size_and_hash() {
    let mut desk = Desk::new();
    let url = desk.site.route("/report.csv", "200 OK\r\nContent-Type: text/csv", "a,b\n");
    desk.show_fixture("14-download-by-address");
    for done in [desk.ok("navigate", json!({ "url": url })), desk.click("Download CSV")] {
        let path = format!("downloads/{}/report.csv", done["operation_id"].as_str().unwrap());
        assert_eq!(
            done["downloads"],
            json!([{ "path": path, "bytes": 4, "sha256": guichet_protocol::sha256_hex("a,b\n") }])
        );
        desk.in_vault(&format!("cat {path}")).says("a,b");
    }
}

#[test]
fn http_authentication_is_answered_once_with_the_origins_own_credential() {
    let mut desk = Desk::new();
    let other = desk.site.named("other.test");
    desk.configure("allowed_origins", json!([desk.site.origin(), other]));
    let url =
        desk.site.route("/basic", "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"x\"", "");
    let header = STANDARD.encode(format!("{USERNAME}:{PASSWORD}"));
    desk.site.page(&format!("/basic Basic {header}"), "<h1>Signed in</h1>");
    desk.store_credential(
        "work",
        json!({ "allowed_origins": [other], "username": USERNAME, "password": "not the one" }),
    );
    desk.show("");
    for url in [url.clone(), format!("{other}/basic")] {
        let failed = desk.fails("navigation_failed", "navigate", json!({ "url": url }));
        assert!(failed["error"]["message"].as_str().unwrap().contains("401"), "{failed}");
    }
    desk.plant_credential();
    desk.ok("navigate", json!({ "url": url }));
    assert!(desk.read().contains("Signed in") && !desk.transcript.contains("CANARY"));
}
