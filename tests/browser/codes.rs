//! One-time codes that a page takes in a row of boxes, or spreads over several fields.

use serde_json::{Value, json};

use crate::support::browser::{Desk, painted, picture};

/// Fills the first field with the stored code, and returns what the fields then hold.
fn fill_code(desk: &mut Desk) -> String {
    let snapshot = &desk.seen["server"]["snapshot_id"];
    desk.ok(
        "fill",
        json!({ "snapshot_id": snapshot, "mark": 1, "credential_ref": { "key": "totp" } }),
    );
    let held = desk
        .browser
        .evaluate("/page", "[...document.querySelectorAll('input')].map(it => it.value).join('')");
    held.as_str().unwrap().to_owned()
}

/// Fields are painted green, so that any part of one that is not masked shows.
fn assert_withheld(desk: &mut Desk) {
    let paint = "document.querySelectorAll('input').forEach(it => it.style.background = '#0f0')";
    desk.browser.evaluate("/page", paint);
    let seen = desk.observe(json!({}));
    let fields = seen["page_content"]["elements"].as_array().unwrap();
    assert!(fields.iter().all(|field| field["value"] == "<redacted>"), "{fields:?}");
    assert_eq!(seen["server"]["counters"]["redacted_fields"], Value::from(fields.len()));
    assert_eq!(painted(&picture(seen["png"].as_str().unwrap()), [0, 255, 0]), None);
}

#[test]
fn a_stored_code_fills_six_boxes_and_none_of_its_digits_is_shown() {
    let mut desk = Desk::new();
    desk.plant_credential();
    for page in ["22-code-boxes-plain", "23-code-boxes-spread-first", "21-code-boxes"] {
        desk.show_fixture(page);
        let code = fill_code(&mut desk);
        assert!(
            code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()),
            "{page}: {code}"
        );
        assert_withheld(&mut desk);
        assert!(desk.tree().contains("6 of 6 boxes filled"), "{page}");
    }
}

#[test]
fn a_code_is_withheld_however_the_page_splits_it() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.show(
        r#"<input id="a" oninput="b.value = a.value.slice(3); a.value = a.value.slice(0, 3); echo.textContent = `${a.value}-${b.value}`">
        <input id="b"><p id="echo">"#,
    );
    let code = fill_code(&mut desk);
    assert_withheld(&mut desk);
    assert!(
        desk.tree().contains("<redacted>") && !desk.tree().contains(&code[..3]),
        "{}",
        desk.tree()
    );

    // One that the operator typed by hand, which the server never knew.
    desk.show(&"<input maxlength=1 size=1 value=7>".repeat(6));
    assert_withheld(&mut desk);
    // The control: small fields are not codes for being small.
    let seen = desk.show(&"<input style='width: 2em' value=7>".repeat(6));
    assert_eq!(seen["page_content"]["elements"][5]["value"], "7");
}
