use serde_json::json;

use super::Console;

fn signed_in(list: &str) -> Console {
    let mut console = Console::start("django", list, "admin", "/admin/login/");
    console.sign_in(["Username:", "Password:", "Log in"]);
    console
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn risky_changes_ask_and_a_refusal_changes_nothing() {
    let mut console = signed_in("ask_before_writes");
    let promote = |console: &mut Console| {
        console.go("/admin/auth/user/2/change/");
        console.click("Superuser status");
    };
    let says = r#""is_superuser" = "on", labelled "Superuser status", was "not ticked""#;
    assert_eq!(console.change(promote, "Save", says)["user001"][0], true);

    let delete_three = |console: &mut Console| {
        console.go("/admin/auth/user/?q=user24");
        console.act("select_option", "Action:", json!({ "option": "Delete selected users" }));
        for name in ["user241", "user242", "user243"] {
            console.click(&format!("Select this object for an action - {name}"));
        }
        assert!(console.click_and_answer("Go", "yes").contains("(3 values)"));
    };
    let left = console.change(delete_three, "Yes, I’m sure", "(3 values)");
    assert_eq!(left.as_object().unwrap().len(), 247);

    let add = |console: &mut Console| {
        console.go("/admin/auth/user/add/");
        console.fill("Username:", "newcomer");
        for field in ["Password:", "Password confirmation:"] {
            console.act("fill", field, json!({ "new_password": "newcomer" }));
        }
    };
    let state = console.change(add, "Save", r#""password1" = "<redacted>""#);
    assert!(state["newcomer"][1].as_str().unwrap().starts_with("md5$"));
    let stored = console.desk.in_vault("cat credentials/newcomer.json").json();
    assert!(!console.desk.transcript.contains(stored["password"].as_str().unwrap()));
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn a_read_only_review_lists_all_users_in_a_few_calls_and_asks_nothing() {
    let mut console = signed_in("read_only_origins");
    let before = console.application.state();
    console.desk.transcript.clear();
    console.go("/admin/auth/user/");
    let mut rows = Vec::new();
    for next_page in [Some("2"), Some("3"), None] {
        let read = console.desk.call("read_table", json!({}));
        rows.extend(read["page_content"]["rows"].as_array().unwrap().clone());
        let mut pager = read["page_content"]["pager"].as_array().unwrap().iter();
        if let Some(link) = pager.find(|link| link["name"].as_str() == next_page) {
            console.desk.ok(
                "click",
                json!({ "snapshot_id": read["server"]["snapshot_id"], "mark": link["mark"] }),
            );
        }
    }
    let transcript = &console.desk.transcript;
    assert_eq!((rows.len(), transcript.matches("operation_id").count()), (250, 6));
    assert!(transcript.len() < 40_000, "{}", transcript.len());
    let superusers = rows.iter().filter(|row| row[4] == "True").map(|row| &row[1]);
    assert_eq!(Vec::from_iter(superusers), ["admin", "user080", "user160", "user240"]);

    console.click("user240");
    console.click("Superuser status");
    let save = console.desk.find("Save", json!({}));
    console.desk.fails("read_only_origin", "click", save);
    assert_eq!(console.application.state(), before);
    assert!(console.was_never_asked());
}
