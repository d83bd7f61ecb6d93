//! `read_table`.

use serde_json::{Value, json};

use crate::support::browser::site::table;
use crate::support::browser::{Desk, PASSWORD};

#[test]
fn a_cursor_gives_every_row_once_and_fails_if_the_table_changes() {
    let mut desk = Desk::new();
    desk.open(&desk.site.page("/page", &table(1_200)));
    let (mut rows, mut cursors) = (Vec::new(), vec![Value::Null]);
    loop {
        let read = desk.call("read_table", json!({ "cursor": cursors.last() }));
        rows.extend(read["page_content"]["rows"].as_array().unwrap().clone());
        match &read["server"]["next_cursor"] {
            Value::Null => break,
            cursor => cursors.push(cursor.clone()),
        }
    }
    let row = |n| {
        json!([
            format!("{n}"),
            format!("Person {n}"),
            format!("p{n}@example.test"),
            "Active",
            "Edit"
        ])
    };
    assert_eq!(rows, Vec::from_iter((1..=1_200).map(row)));
    desk.browser.evaluate("/page", "document.querySelector('tr').remove()");
    desk.fails("snapshot_stale", "read_table", json!({ "cursor": cursors[1] }));
    desk.fails("invalid_arguments", "read_table", json!({ "cursor": "next" }));
    assert_eq!(desk.fails("unsupported_element", "read_table", json!({ "table": 2 }))["tables"], 1);
}

#[test]
fn within_a_hosts_limit_a_page_is_cut_and_a_table_is_whole() {
    let mut desk = Desk::new();
    desk.restart(desk.serve_command().args(["--max-result-bytes", "8000"]));
    desk.open(&desk.site.page("/page", &table(300)));
    let mut seen = desk.observe(json!({}));
    seen.as_object_mut().unwrap().remove("png");
    assert!(seen.to_string().len() <= 8_000);
    assert_eq!(seen["server"]["counters"]["tree_truncated"], true);
    let (mut rows, mut cursor) = (0, Value::Null);
    while rows == 0 || !cursor.is_null() {
        let mut read = desk.call("read_table", json!({ "cursor": cursor }));
        assert!(read.to_string().len() <= 8_000);
        rows += read["page_content"]["rows"].as_array().unwrap().len();
        cursor = read["server"]["next_cursor"].take();
    }
    assert_eq!(rows, 300);
}

#[test]
fn wait_takes_an_element_in_either_form() {
    let mut desk = Desk::new();
    desk.show("<button>Go</button>");
    let element = json!({ "role": "button", "name": "Go" });
    for (key, value) in [
        ("element", element.clone()),
        ("value", element.clone()),
        ("value", element.to_string().into()),
    ] {
        desk.ok("wait", json!({ "for": "element", key: value }));
    }
}

#[test]
fn cells_give_their_meaning_keep_their_column_and_hold_no_secret() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.show_fixture("10-boolean-cells");
    assert_eq!(desk.tree().matches("cell \"True").count(), 3, "{}", desk.tree());
    let read = desk.call("read_table", json!({}))["page_content"].take();
    assert_eq!(read["columns"], json!(["User", "2FA"]));
    assert_eq!(
        read["rows"],
        json!([["alice", "True"], ["bob", "True"], ["carol", "True (check icon)"]])
    );

    desk.show(&format!(
        r#"<table><tr><th>Team<th>Who<th>On<tr><td rowspan="2">Red<td>{}<td><input type="checkbox" checked>
        <tr><td>Bo<span hidden>CANARY</span><td><input type="checkbox"><tr hidden><td>CANARY<tr><td colspan="2">None<td></table>"#,
        PASSWORD.replace('&', "&amp;")
    ));
    let read = desk.call("read_table", json!({}))["page_content"].take();
    assert_eq!(
        read["rows"],
        json!([["Red", "<redacted>", "[x]"], ["Red", "Bo", "[ ]"], ["None", "None", ""]])
    );

    desk.list_site_in("counted_origins");
    desk.fails("origin_not_allowed", "read_table", json!({}));
}
