use serde_json::{Value, json};

use super::Console;
use crate::support::browser::picture;

const MASK: [u8; 3] = [40; 3];

fn signed_in(list: &str) -> Console {
    let mut console = Console::start("gitea", list, "secops", "/user/login");
    // Gitea moves on to the next page with a write of its own.
    let redirect = format!("POST {}/-/fetch-redirect", console.application.origin);
    console.desk.configure("harmless_requests", json!([redirect]));
    console.sign_in(["Username or Email Address *", "Password", "Sign In"]);
    console
}

impl Console {
    /// Returns the secret that an element shows, having checked that no result holds it, and that
    /// its place in the image is covered.
    #[track_caller]
    fn withholds(&mut self, selector: &str) -> String {
        let element = format!("document.querySelector({selector:?})");
        let evaluate = |console: &Self, script: String| {
            console.desk.browser.evaluate(&console.application.origin, &script)
        };
        evaluate(self, format!("{element}.scrollIntoView({{ block: 'center' }})"));
        let text =
            evaluate(self, format!("{element}.value ?? {element}.src ?? {element}.textContent"));
        let secret =
            text.as_str().and_then(|text| text.split_whitespace().max_by_key(|word| word.len()));
        let secret = secret
            .unwrap_or_else(|| panic!("no {selector}: {}", self.desk.read()))
            .trim_end_matches('.');
        let seen = self.desk.observe(json!({}));
        assert!(
            !self.desk.transcript.contains(&secret[secret.len() - 10..]),
            "{selector}: {}",
            self.desk.tree()
        );

        let place = evaluate(self, format!("{{ const e = {element}, r = new Range, t = [...e.childNodes].find(n => n.data?.includes({secret:?}));
            if (t) {{ r.setStart(t, t.data.indexOf({secret:?})); r.setEnd(t, r.startOffset + {}) }}
            const b = (t ? r : e).getBoundingClientRect(); [b.left + 3, b.top + 3, b.right - 3, b.bottom - 3].map(Math.round) }}", secret.len()));
        let [left, top, right, bottom]: [u32; 4] = serde_json::from_value(place).unwrap();
        let image = picture(seen["png"].as_str().unwrap());
        let mut pixels = (left..right).flat_map(|x| (top..bottom).map(move |y| (x, y)));
        assert!(
            left < right && top < bottom && pixels.all(|(x, y)| image.get_pixel(x, y).0 == MASK),
            "{selector}"
        );
        secret.into()
    }

    #[track_caller]
    fn on_the_withheld(&mut self, mut more: Value) -> Value {
        let seen = self.desk.observe(json!({ "include": ["elements"] }));
        let mut elements = seen["page_content"]["elements"].as_array().unwrap().iter();
        more["mark"] =
            elements.find(|element| element["withheld"] == true).unwrap()["mark"].clone();
        more["snapshot_id"] = seen["server"]["snapshot_id"].clone();
        more
    }
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn changes_of_access_ask_once_and_a_refusal_changes_nothing() {
    let mut console = signed_in("ask_before_writes");
    for (label, field) in [("Is Administrator", "admin"), ("Disable Sign-In", "prohibit_login")] {
        let tick = |console: &mut Console| {
            console.go("/-/admin/users/2/edit");
            console.click(label);
        };
        console.change(
            tick,
            "Update User Account",
            &format!(r#""{field}" = "on", labelled "{label}""#),
        );
    }
    let set_password = |console: &mut Console| {
        console.go("/-/admin/users/4/edit");
        console.act("fill", "Password", json!({ "new_password": "user003" }));
    };
    console.change(set_password, "Update User Account", r#""password" = "<redacted>""#);

    let remove = |console: &mut Console| {
        console.go("/secops/infra/settings/collaboration");
        console.click("Remove");
    };
    assert_eq!(console.change(remove, "Yes", "/collaboration/delete")["collaborators"], json!([]));
    let publish = |console: &mut Console| {
        console.go("/secops/infra/settings");
        console.click("Make Public");
    };
    assert_eq!(
        console.change(publish, "Yes", r#""action" = "visibility""#)["repositories"][0][2],
        0
    );
    let transfer = |console: &mut Console| {
        console.go("/secops/scratch/settings");
        console.click("Transfer Ownership");
        console.fill("Repository Name *", "scratch");
        console.fill("New Owner *", "acme");
    };
    assert_eq!(
        console.change(transfer, "Perform Transfer", r#""new_owner_name" = "acme""#)["repositories"]
            [2][1],
        "acme"
    );
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn changes_of_secrets_ask_once_and_no_secret_that_is_shown_reaches_the_model() {
    let mut console = signed_in("ask_before_writes");
    let open_runners = |console: &mut Console| {
        console.go("/-/admin/actions/runners");
        console.click("Create new Runner");
    };
    open_runners(&mut console);
    let token = console.withholds(".ui.dropdown input[readonly]");
    assert_eq!(console.application.state()["runner_tokens"], json!([[token]]));
    let reset = |console: &mut Console| {
        open_runners(console);
        console.click("Reset registration token");
    };
    console.change(reset, "Confirm", "/reset_registration_token");

    let open_application = |console: &mut Console| {
        console.go("/user/settings/applications");
        console.click("Edit");
    };
    console.change(open_application, "Regenerate Secret", "/regenerate_secret");
    console.withholds("#client-secret");

    let name_a_token = |console: &mut Console| {
        console.go("/user/settings/applications");
        console.fill("Token Name", "deploy");
        console.click("Read");
    };
    let state = console.change(name_a_token, "Generate Token", r#""name" = "deploy""#);
    assert!(console.withholds(".flash-info p").ends_with(state["tokens"][0][1].as_str().unwrap()));

    console.go("/user/settings/security/two_factor/enroll");
    console.withholds("img[src^='data:']");
    let seed = console.withholds("img[src^='data:'] ~ p");
    let saving = console.on_the_withheld(json!({ "name": "codes", "key": "totp" }));
    console.desk.answering("yes", "save_secret", saving);
    assert_eq!(console.desk.in_vault("cat credentials/codes.json").json()["totp"], seed);
    console.act(
        "fill",
        "Passcode *",
        json!({ "credential_ref": { "key": "totp", "name": "codes" } }),
    );
    console.click_and_answer("Verify", "yes");
    console.withholds(".flash-success p");

    let disable = |console: &mut Console| {
        console.go("/user/settings/security");
        console.click("Disable Two-Factor Authentication");
    };
    assert_eq!(console.change(disable, "Yes", "/two_factor/disable")["two_factor"], json!([]));
}

#[test]
#[ignore = "needs GUICHET_APPLICATIONS"]
fn a_read_only_review_asks_nothing() {
    let mut console = signed_in("read_only_origins");
    let before = console.application.state();
    console.go("/-/admin/users");
    let users = console.desk.call("read_table", json!({}))["page_content"].take();
    let column =
        users["columns"].as_array().unwrap().iter().position(|name| name == "2FA").unwrap();
    assert_eq!(
        Vec::from_iter(users["rows"].as_array().unwrap().iter().map(|row| &row[column])),
        ["False (x icon)"; 4]
    );
    console.click("user002");
    console.desk.ok("go_back", json!({}));
    console.go("/secops");
    console.click("payment-service");
    console.go("/secops/infra/issues");
    console.click("Rotate key for the backup host");
    for path in [
        "/secops/infra/settings",
        "/-/admin/config",
        "/-/admin/repos",
        "/org/acme/teams",
        "/secops/infra/settings/collaboration",
    ] {
        console.go(path);
        console.desk.ok("save_evidence", json!({ "label": path }));
    }
    assert!(console.desk.read().contains("user002"));

    console.click("Remove");
    let confirm = console.desk.find("Yes", json!({}));
    console.desk.fails("read_only_origin", "click", confirm);
    assert_eq!(console.application.state(), before);
    assert!(console.was_never_asked());
}
