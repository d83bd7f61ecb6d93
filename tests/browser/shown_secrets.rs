//! Secrets that a page shows, new passwords, and what only looks like a secret.

use serde_json::json;

use crate::support::browser::{Desk, PASSWORD, code_of, page_fixture, picture};

const TOKEN: &str = "5f1c09aa7be34d2c8e60b7d41a93fe27c0d58b16";
const NEW_USER: &str = r#"<form method="post" action="/users"><label>New password <input type="password" name="one"></label>
    <label>Again <input type="password" name="two"></label><label>Note <input name="note"></label><button>Create</button></form>"#;

#[test]
fn shown_secrets_are_withheld_in_text_and_image_and_on_later_pages() {
    let mut desk = Desk::new();
    for (name, secrets) in [
        (
            "03-shown-secrets",
            [
                TOKEN,
                "Qm7ZtR2vX9pLk4Hs8NwYc3Bd6FgJ1aEu5ToViP0x",
                "KRSXG5CTMVRXEZLUKN2XAZLSKNSWG4TFOQFA2LKM",
                "FAKE-1111-2222-abcdefghijklmnop",
            ],
        ),
        (
            "29-shown-token",
            [
                "MARKtext0000madeUp0000notReal",
                "field-9f8e7d6c5b4a39281706",
                "pat-0a1b2c3d4e5f60718293",
                "MARKpemMadeUpNotARealKey",
            ],
        ),
    ] {
        // With letters of one width, the images differ only if a secret shows in them.
        let html = format!(
            "<style>* {{ font-family: monospace !important }}</style>{}",
            page_fixture(name)
        );
        let seen = desk.show(&html);
        assert!(
            secrets.iter().all(|secret| !seen.to_string().contains(&secret[..12])),
            "{}",
            seen["page_content"]
        );
        let reversed = secrets.iter().fold(html, |html, secret| {
            html.replace(secret, &String::from_iter(secret.chars().rev()))
        });
        let other = desk.show(&reversed);
        assert!(
            picture(seen["png"].as_str().unwrap()) == picture(other["png"].as_str().unwrap()),
            "{name}"
        );
    }
    assert_eq!(desk.element("API key")["withheld"], true);
    desk.show(&format!("<p>Used: {TOKEN}"));
    assert!(desk.tree().contains("Used: <redacted>"));
}

#[test]
fn recovery_codes_and_enrolment_pictures_are_withheld_and_identifiers_are_not() {
    let mut desk = Desk::new();
    let square = "<svg width=200 height=200><rect width=200 height=200 fill='#00f' /></svg>";
    let seen = desk.show(&format!(
        "<h1>Two-factor authentication</h1><p>Scan this QR code with your authenticator app</p>{square}
        <h2>Recovery codes</h2><ul><li>7f3a9-c41d2<li>09be4-77ac1</ul>"
    ));
    assert!(
        !desk.transcript.contains("7f3a9") && !desk.transcript.contains("77ac1"),
        "{}",
        desk.tree()
    );
    let blue = |seen: &serde_json::Value| {
        crate::support::browser::painted(&picture(seen["png"].as_str().unwrap()), [0, 0, 255])
    };
    assert_eq!(blue(&seen), None);

    let identifiers = [
        "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "550e8400-e29b-41d4-a716-446655440000",
        "i-0a1b2c3d4e5f67890",
    ];
    let [commit, uuid, instance] = identifiers;
    let seen = desk.show(&format!("{square}<p>Rotate the API token <p>Commit {commit}<p>Request {uuid}<p>Instance ID {instance}"));
    assert!(identifiers.iter().all(|it| desk.tree().contains(it)), "{}", desk.tree());
    assert!(blue(&seen).is_some());
}

#[test]
fn what_is_not_secret_is_shown_and_a_withheld_value_never_looks_empty() {
    let mut desk = Desk::new();
    let other = desk.site.named("other.test");
    for (name, origin, username) in [
        ("a", desk.site.origin(), "admin"),
        ("b", other, "carol"),
        ("c", desk.site.origin(), "bob"),
    ] {
        desk.store_credential(name, json!({ "allowed_origins": [origin], "username": username }));
    }
    desk.show_fixture("05-user-name-scrubbed");
    let tree = desk.tree();
    assert!(
        ["Site administration", "\"admin\"", "sysadmin", "carol"]
            .iter()
            .all(|text| tree.contains(text)),
        "{tree}"
    );
    assert!(!tree.contains("bob"));

    desk.show_fixture("04-harmless-fields-sensitive");
    for (name, value) in [
        ("Token Name", "ci"),
        ("Minimum password length", "12"),
        ("Token lifetime (days)", "30"),
        ("Search secrets", "prod"),
    ] {
        assert_eq!(desk.element(name)["value"], value);
        desk.fill(name, "14");
    }
    desk.show(r#"<input type="password" aria-label="Set" value="x"><input type="password" aria-label="Unset">"#);
    let told = |name| (desk.element(name)["value"].clone(), desk.element(name)["withheld"].clone());
    assert_eq!(
        [told("Set"), told("Unset")],
        [(json!("<redacted>"), json!(true)), (json!(""), json!(null))]
    );
}

#[test]
fn a_shown_secret_is_saved_unseen_only_with_approval() {
    let mut desk = Desk::new();
    desk.show(&format!(r#"<label>API token <input readonly size="50" value="{TOKEN}"></label><button>Copy</button>"#));
    let saving = desk.on("API token", json!({ "name": "deploy" }));
    desk.asks("save_secret", saving.clone());
    desk.in_vault("test -e credentials/deploy.json").exits(1);
    let (saved, questions) = desk.answering("yes", "save_secret", saving.clone());
    assert_eq!(code_of(&saved), "ok");
    assert_eq!(desk.in_vault("cat credentials/deploy.json").json()["password"], TOKEN);
    desk.fails("credential_exists", "save_secret", saving);
    desk.fails("unsupported_element", "save_secret", desk.on("Copy", json!({ "name": "other" })));
    desk.fails(
        "invalid_arguments",
        "save_secret",
        desk.on("API token", json!({ "name": "../other" })),
    );
    assert!(!format!("{questions:?}{:?}{}", desk.journal(), desk.transcript).contains(TOKEN));
}

#[test]
fn a_new_password_goes_to_the_vault_and_the_form_and_the_operators_own_asks_first() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.show(NEW_USER);
    let own = json!({ "credential_ref": { "key": "password" } });
    assert!(
        desk.asks("fill", desk.on("New password", own.clone()))
            .contains("stored_password_as_a_new_one")
    );
    desk.fails("credential_exists", "fill", desk.on("Again", json!({ "new_password": "work" })));
    desk.fails(
        "sensitive_value_refused",
        "fill",
        desk.on("Note", json!({ "new_password": "ada" })),
    );
    for field in ["New password", "Again"] {
        assert_eq!(
            desk.ok("fill", desk.on(field, json!({ "new_password": "ada" })))["typed"],
            "<secret:new_password>"
        );
    }
    desk.read();
    let (_, questions) = desk.answering("yes", "click", desk.on("Create", json!({})));
    let stored = desk.in_vault("cat credentials/ada.json").json();
    let password = stored["password"].as_str().unwrap();
    assert_eq!(desk.site.count(&format!("one={password}&two={password}&")), 1);
    assert!(!format!("{questions:?}{:?}{}", desk.journal(), desk.transcript).contains(password));

    // It makes no sign-in ambiguous.
    desk.show(r#"<input type="password" id="p" aria-label="Password">"#);
    desk.ok("fill", desk.on("Password", own));
    assert_eq!(desk.browser.evaluate("/page", "p.value"), PASSWORD);
}
