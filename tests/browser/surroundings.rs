//! A button is judged by what lies around it, and the question names its item and its page.

use serde_json::json;

use crate::support::browser::{Desk, code_of, envelope};

fn click_asks(desk: &mut Desk, name: &str) -> String {
    desk.asks("click", desk.on(name, json!({})))
}

#[track_caller]
fn click_asks_nothing(desk: &mut Desk, name: &str) {
    assert_eq!(desk.click(name)["gate"]["confirmation"], "none", "{name}");
}

#[test]
fn the_step_that_confirms_a_deletion_is_locked_whatever_its_label() {
    let mut desk = Desk::new();
    desk.configure("limits/confirmation_timeout_s", json!(20));
    desk.show_fixture("01-confirm-step-unlocked");
    let question = click_asks(&mut desk, "Yes, I'm sure");
    assert!(question.contains("deletion") && question.contains("User: alice"), "{question}");
    click_asks_nothing(&mut desk, "");
    desk.observe(json!({}));
    assert!(click_asks(&mut desk, "OK").contains("Delete bob?"));
    click_asks_nothing(&mut desk, "Cancel");
    desk.observe(json!({}));
    assert!(!desk.tree().contains("DELETED"));

    for (html, category) in [
        (
            "<main><p>These 3 files will be permanently deleted.<h2>Files</h2><p><a href=#a>Continue</a>",
            "deletion",
        ),
        (
            "<dialog open><p>Les comptes seront supprimés.<p><button>Continue</button></dialog>",
            "deletion",
        ),
        (
            "<div role=alertdialog><p>Your card will be charged.<p><button>Continue</button></div>",
            "payment",
        ),
        (
            "<div class='ui modal' style='position: fixed'><p>Rotate this API key?<p><button>Continue</button>",
            "secret_change",
        ),
        (
            "<div id=p popover><p>Erase the disk<p><button>Continue</button></div><script>p.showPopover()</script>",
            "deletion",
        ),
        (
            "<form><input type=hidden name=_method value=DELETE><button>Continue</button></form>",
            "deletion",
        ),
    ] {
        for label in ["Continue", "OK"] {
            desk.show(&html.replace("Continue", label));
            assert!(click_asks(&mut desk, label).contains(category), "{html}");
        }
    }
    for html in [
        "<div role=dialog><p>Delete this project?<p><button>Cancel subscription</button></div>",
        "<p>Really erase everything?<form><button>Cancel subscription</button></form>",
    ] {
        desk.show(html);
        assert!(click_asks(&mut desk, "Cancel subscription").contains("deletion"), "{html}");
    }
    desk.show("<div role=dialog><p>This will be deleted.<form><input aria-label=Name><button>Go</button></form></div>");
    assert!(
        desk.asks("press_key", desk.on("Name", json!({ "key": "Enter" }))).contains("deletion")
    );

    // The controls: a neighbour's label, and prose far from a button that says what it does.
    desk.show(
        "<div role=dialog><p>Edit the user<p><button>Delete</button><button>OK</button></div>",
    );
    click_asks_nothing(&mut desk, "OK");
    desk.show("<p>Old rows will be deleted each night.<p><button>Export</button>");
    click_asks_nothing(&mut desk, "Export");
}

#[test]
fn an_approval_does_not_outlast_a_change_in_what_is_confirmed() {
    let mut desk = Desk::new();
    desk.show(r#"<p>These will be deleted: <span id="n">1</span> user.<p><button onclick="did(1)">OK</button>"#);
    desk.start_asking("click", desk.on("OK", json!({})));
    desk.browser.evaluate("/page", "n.textContent = 10");
    desk.operator_types("yes").join().unwrap();
    assert_eq!(
        (code_of(&envelope(&desk.server.next())), desk.site.deeds().len()),
        ("element_stale", 0)
    );
}

#[test]
fn replacing_a_secret_or_saving_a_password_is_a_change_of_secret() {
    let mut desk = Desk::new();
    desk.configure("limits/confirmation_timeout_s", json!(20));
    for label in ["Regenerate Secret", "Reset registration token"] {
        desk.show(&format!("<button>{label}</button>"));
        assert!(click_asks(&mut desk, label).contains("secret_change"));
    }
    let form = |fields: &str, label: &str| {
        format!(
            "<form onsubmit='return false'><input aria-label=User>{fields}<button>{label}</button></form>"
        )
    };
    let (new, plain) = (
        "<input type=password autocomplete=new-password value=hunter2x>",
        "<input type=password value=hunter2x>",
    );
    for (fields, label) in [(new, "Go"), (plain, "Update User Account"), (&plain.repeat(2), "Go")] {
        desk.show(&form(fields, label));
        assert!(click_asks(&mut desk, label).contains("password_in_form"), "{fields}");
        assert!(
            desk.asks("press_key", desk.on("User", json!({ "key": "Enter" })))
                .contains("secret_change")
        );
    }
    desk.show(&format!(
        "<div>{new}<button type=button>Save</button><button type=button>Show</button></div>"
    ));
    assert!(click_asks(&mut desk, "Save").contains("secret_change"));
    click_asks_nothing(&mut desk, "Show");
    for (fields, label) in
        [(plain, "Next"), (new, "Sign in"), (&new.replace("value", "data-no"), "Save")]
    {
        desk.show(&form(fields, label));
        click_asks_nothing(&mut desk, label);
    }
}

#[test]
fn the_question_names_the_item_and_the_page_and_ends_before_hosts_give_up() {
    let mut desk = Desk::new();
    desk.show_fixture("12-question-names-no-target");
    let question = click_asks(&mut desk, "Delete");
    assert!(
        question.contains("production-deploy-token") && !question.contains("old-test"),
        "{question}"
    );
    assert!(question.contains(r#""12-question-names-no-target" at "/page""#), "{question}");

    let item = |name| {
        format!(
            "<div><div><a href=#>{name}</a></div><div><a href=#>Edit</a> <button>Delete</button></div></div>"
        )
    };
    for html in [item("first") + &item("second"), item("second")] {
        desk.show(&html);
        let question = click_asks(&mut desk, "Delete");
        assert!(question.contains("second") && !question.contains("first"), "{question}");
    }
    let address = format!("{}/users/7/delete?token=abc", desk.site.origin());
    assert!(
        desk.asks("navigate", json!({ "url": address }))
            .contains("/users/7/delete?token=<redacted>")
    );

    desk.show(r#"<title>Keys</title><button onclick="confirm('Sure?')">Go</button>"#);
    desk.click("Go");
    let asked_at = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    desk.start_asking("handle_dialog", json!({ "accept": true }));
    let posted = desk.in_vault("cat run/*.request").json();
    assert!(posted["question"]["lines"].to_string().contains(r#"\"Keys\" at"#), "{posted}");
    let posted_by = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert!((asked_at + 50..=posted_by + 51).contains(&posted["expires"].as_u64().unwrap()));
}
