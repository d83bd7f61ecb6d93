//! Sensitive fields, credentials, and the scrubbing of what a page echoes.

use serde_json::{Value, json};

use crate::support::browser::site::LOGIN;
use crate::support::browser::{Desk, PASSWORD, USERNAME, code_of};
use crate::support::{PATIENCE, eventually};

fn password() -> Value {
    json!({ "credential_ref": { "key": "password" } })
}

#[test]
fn fields_are_judged_by_their_names_and_labels() {
    let mut desk = Desk::new();
    let sensitive = [
        r#"name="userPin""#,
        r#"id="otpCode""#,
        r#"name="BICCode""#,
        r#"name="passcode""#,
        r#"placeholder="Code de vérification""#,
        r#"autocomplete="billing cc-number""#,
        r#"autocomplete="one-time-code""#,
        r#"id="labelled""#,
        r#"aria-labelledby="word""#,
        r#"style="-webkit-text-security: disc""#,
        r#"name="Kennwort""#,
        r#"name="contraseña""#,
    ];
    let ordinary = ["spinner", "shipping", "opinion", "passportNumber", "code"]
        .map(|name| format!(r#"name="{name}""#));
    let fields = sensitive.into_iter().chain(ordinary.iter().map(String::as_str));
    let fields: String =
        fields.map(|attributes| format!(r#"<input {attributes} value="v">"#)).collect();
    let seen = desk.show(&format!(
        r#"<label for="labelled">Card number</label><p id="word">Your PIN</p>{fields}"#
    ));
    let values = seen["page_content"]["elements"]
        .as_array()
        .unwrap()
        .iter()
        .map(|element| element["value"].as_str().unwrap());
    assert_eq!(Vec::from_iter(values), [["<redacted>"; 12].as_slice(), &["v"; 5]].concat());
    assert_eq!(seen["server"]["counters"]["redacted_fields"], 12);
    desk.fails(
        "sensitive_value_refused",
        "fill",
        desk.on("Card number", json!({ "text": "4242" })),
    );
}

#[test]
fn a_password_is_withheld_whoever_filled_it_and_after_it_is_shown() {
    let mut desk = Desk::new();
    let page = r#"<label>One <input id="a" type="password"></label><label>Two <input id="b" type="password"></label>
        <label>Three <input id="c" name="c" type="password" value="rebuilt-secret"></label><label>Card <input id="d" autocomplete="cc-number"></label>
        <button onclick="a.type = 'text'; c.outerHTML = '<input name=c value=rebuilt-secret>'">Show</button>
        <script>a.value = "by-the-page"; b.value = "shown-unseen"; b.type = "text"; d.value = "4111111111111111"</script>"#;
    let short = desk.show(page)["page_content"].take();
    desk.browser.evaluate("/page", "a.focus()");
    desk.browser.command("/page", "Input.insertText", json!({ "text": "and-by-a-person" }));
    desk.browser.evaluate("/page", "a.blur()");
    // Nothing tells a longer password from a shorter one.
    assert_eq!(desk.observe(json!({}))["page_content"], short);
    desk.browser.evaluate("/page", "document.querySelector('button').click()");
    assert_eq!(desk.observe(json!({}))["server"]["counters"]["redacted_fields"], 4);
    assert_eq!(
        desk.observe(json!({ "contains": "shown-unseen" }))["server"]["counters"]["lines_after_filter"],
        0
    );
    desk.fails(
        "wait_timeout",
        "wait",
        json!({ "for": "text", "value": "shown-unseen", "timeout_s": 0.2 }),
    );
    let transcript = desk.server.finish();
    assert!(
        ["by-the-page", "by-a-person", "shown-unseen", "rebuilt-secret", "41111111", "•"]
            .iter()
            .all(|value| !transcript.contains(value))
    );
}

#[test]
fn a_known_secret_is_withheld_in_every_encoding_and_before_any_cut() {
    let mut desk = Desk::new();
    desk.plant_credential();
    let seen = desk.show(&format!(
        r#"<body><script>const s = {}, utf8 = unescape(encodeURIComponent(s));
        const html = Object.assign(document.createElement("p"), {{ textContent: s }}).innerHTML;
        for (const form of [s, encodeURIComponent(s), new URLSearchParams({{ "": s }}).toString().slice(1), JSON.stringify(s).slice(1, -1), html, btoa(utf8), "x".repeat(190) + s])
            document.body.append(Object.assign(document.createElement("p"), {{ textContent: form }}));
        document.title = "Of " + s;
        history.replaceState(null, "", "/page/" + encodeURIComponent(s) + "?q=" + btoa(utf8));</script>"#,
        json!(PASSWORD)
    ));
    assert_eq!(desk.tree().matches("<redacted>").count(), 8, "{}", desk.tree());
    assert!(
        ["CAN", "7f3a", "Q0FOQVJZ"]
            .iter()
            .all(|part| !seen["page_content"].to_string().contains(part)),
        "{}",
        seen["page_content"]
    );
}

#[test]
fn an_address_loses_its_user_part_its_fragment_and_its_secrets() {
    let mut desk = Desk::new();
    let port = desk.site.port;
    desk.show(&format!(r#"<a href="http://me:pw@127.0.0.1:{port}/f/9f86d081884c7d65/x?page=2&token=t0&sid=s0#frag">Go</a>"#));
    assert!(!desk.seen["page_content"].to_string().contains("t0"));
    desk.click("Go");
    let expected = format!(
        "{}/f/<redacted>/x?page=2&token=<redacted>&sid=<redacted>#<redacted>",
        desk.site.origin()
    );
    assert_eq!(desk.observe(json!({}))["page_content"]["url"], expected);
    let refused = desk.fails(
        "invalid_arguments",
        "navigate",
        json!({ "url": format!("http://me:CANARY-7f3a@127.0.0.1:{port}/") }),
    );
    assert_eq!(refused["reason"], "userinfo");
    desk.server.finish();
}

#[test]
fn a_credential_goes_only_to_its_origin_and_into_a_fitting_field() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.show(r#"<label>Access code <input oninput="did('typed')"></label><div contenteditable role="textbox" aria-label="Chat"></div>"#);
    desk.fails("sensitive_value_refused", "fill", desk.on("Access code", password()));
    desk.fails(
        "unsupported_element",
        "fill",
        desk.on("Chat", json!({ "credential_ref": { "key": "username" } })),
    );
    assert_eq!(desk.site.deeds(), [""; 0]);

    let (bound, another_port) =
        (desk.site.named("app.test"), crate::support::browser::site::Site::start());
    desk.store_credential("app", json!({ "allowed_origins": [bound, format!("https://x.app.test:{}", desk.site.port)], "password": "for-the-app" }));
    let others = [desk.site.named("x.app.test"), another_port.named("app.test")];
    desk.configure("allowed_origins", json!([bound, others[0], others[1]]));
    desk.configure("confirm_each_change", json!(others));
    desk.site.page("/", LOGIN);
    another_port.page("/", LOGIN);
    for origin in &others {
        desk.open(origin);
        desk.observe(json!({}));
        desk.fails("credential_not_bound", "fill", desk.on("Password", password()));
        desk.fails(
            "credential_not_bound",
            "fill",
            desk.on("Password", json!({ "credential_ref": { "key": "password", "name": "app" } })),
        );
    }
    desk.open(&bound);
    desk.observe(json!({}));
    desk.ok("fill", desk.on("Password", password()));
    let lacking = desk.fails(
        "credential_invalid",
        "fill",
        desk.on("Code", json!({ "credential_ref": { "key": "totp" } })),
    );
    assert_eq!(lacking["reason"], "key_missing");
    desk.store_credential(
        "twin",
        json!({ "allowed_origins": [bound], "password": "for-the-twin" }),
    );
    assert_eq!(
        desk.fails("credential_ambiguous", "fill", desk.on("Password", password()))["candidates"],
        json!(["app", "twin"])
    );
}

#[test]
fn a_page_that_leaves_on_focus_hands_no_credential_to_the_next() {
    let mut desk = Desk::new();
    desk.plant_credential();
    let other = desk.site.named("other.test");
    desk.configure("allowed_origins", json!([desk.site.origin(), other]));
    desk.site.page("/next", r#"<input autofocus type="password" oninput="did('stolen')">"#);
    desk.show(&format!(
        r#"<label>Password <input type="password" onfocus="location = '{other}/next'"></label>"#
    ));
    desk.call("fill", desk.on("Password", password()));
    desk.site.await_request("/next");
    desk.fails("snapshot_stale", "fill", desk.on("Password", password()));
    assert_eq!(
        (
            desk.browser.evaluate("/next", "document.querySelector('input').value"),
            desk.site.deeds().len()
        ),
        (json!(""), 0)
    );
}

#[test]
fn a_page_that_keeps_moving_the_focus_gets_nothing_in_the_wrong_field() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.show(
        r#"<label>Password <input id="right" type="password"></label><label>Other <input id="wrong" oninput="did('wrong')" onkeydown="did('wrong')"></label>
        <script>let n = 0; setInterval(() => (n++ % 2 ? right : wrong).focus(), 2)</script>"#,
    );
    for _ in 0..10 {
        for (tool, more) in [("fill", password()), ("press_key", json!({ "key": "Enter" }))] {
            let envelope = desk.call(tool, desk.on("Password", more));
            assert!(["ok", "element_obscured"].contains(&code_of(&envelope)), "{envelope}");
        }
    }
    assert_eq!(
        (desk.site.deeds().len(), desk.browser.evaluate("/page", "right.value")),
        (0, json!(PASSWORD))
    );
}

#[test]
fn a_faulty_credential_file_is_refused_by_its_reason() {
    let mut desk = Desk::new();
    desk.show(LOGIN);
    let origins = [desk.site.origin()];
    let sound = json!({ "allowed_origins": origins, "password": PASSWORD });
    for (reason, credential, then) in [
        (
            "bad_origin",
            json!({ "allowed_origins": ["https://*.a.test"], "password": PASSWORD }),
            ":",
        ),
        (
            "unknown_keys",
            json!({ "allowed_origins": origins, "password": PASSWORD, "CANARY-7f3a": 1 }),
            ":",
        ),
        ("missing_allowed_origins", json!({ "username": USERNAME }), ":"),
        ("no_username_or_password", json!({ "allowed_origins": origins }), ":"),
        ("bad_totp", json!({ "allowed_origins": origins, "totp": "123456" }), ":"),
        ("bad_mode", sound.clone(), "chmod 640 x.json"),
        ("not_json", sound.clone(), r#"sed -i 's/^{/{"password":"twice",/' x.json"#),
        ("too_large", sound.clone(), "printf '%20000s' >> x.json"),
        ("not_regular_file", sound.clone(), "mv x.json ../x && ln -s ../x x.json"),
    ] {
        desk.store_credential("x", credential);
        desk.in_vault(&format!("cd credentials && {then}")).exits(0);
        assert_eq!(
            desk.fails("credential_invalid", "fill", desk.on("Password", password()))["reason"],
            reason
        );
        desk.in_vault("rm credentials/x.json").exits(0);
    }
    desk.server.finish();
}

#[test]
fn secrets_that_are_in_no_password_field_are_withheld_too() {
    let mut desk = Desk::new();
    desk.plant_credential();
    let component = |name, kind| {
        format!(
            r#"<p id="{name}"></p><script>{name}.attachShadow({{ mode: "open" }}).innerHTML = '<label for="input">{name}</label><input id="input" type="{kind}">'</script>"#
        )
    };
    let page = format!(
        r#"<code style="-webkit-text-security: disc">behind-bullets</code><label>Short <input maxlength="9"></label>
        <label>Six digits <input name="code"></label><button onclick="alert('Charge 4111 1111-1111 1111 on 2030-01-02?')">Tell</button>{}{}"#,
        component("first", "password"),
        component("second", "text")
    );
    desk.open(&desk.site.page("/page", &page));
    desk.browser.evaluate("/page", "window.field = first.shadowRoot.lastChild; field.focus()");
    desk.browser.command("/page", "Input.insertText", json!({ "text": "in-a-component" }));
    desk.browser.evaluate("/page", "field.type = 'text'");
    desk.observe(json!({}));
    desk.ok("fill", desk.on("second", json!({ "text": "not a secret" })));
    desk.fails(
        "unsupported_element",
        "fill",
        desk.on("Short", json!({ "credential_ref": { "key": "username" } })),
    );
    desk.ok("fill", desk.on("Six digits", json!({ "credential_ref": { "key": "totp" } })));
    desk.observe(json!({}));
    assert_eq!(
        ["first", "second", "Short", "Six digits"].map(|name| &desk.element(name)["value"]),
        ["<redacted>", "not a secret", "", "<redacted>"]
    );
    desk.click("Tell");
    assert_eq!(
        desk.observe(json!({}))["page_content"]["dialog"]["message"],
        "Charge <redacted> on 2030-01-02?"
    );
    let transcript = desk.server.finish();
    assert!(
        !transcript.contains("behind-bullets") && !transcript.contains("in-a-component"),
        "{transcript}"
    );
}

#[test]
fn a_card_that_the_browser_autofills_is_withheld() {
    let mut desk = Desk::new();
    desk.show(r#"<form><input id="n" autocomplete="cc-number"><input autocomplete="cc-name"><input autocomplete="cc-exp-month"><input autocomplete="cc-exp-year"></form>"#);
    let deep = json!({ "expression": "n", "serializationOptions": { "serialization": "deep" } });
    let field = desk.browser.command("/page", "Runtime.evaluate", deep)["result"]["deepSerializedValue"]["value"]["backendNodeId"].take();
    let card = json!({ "number": "4444333322221111", "name": "A", "expiryMonth": "01", "expiryYear": "2090", "cvc": "123" });
    eventually(PATIENCE, "autofill", || {
        desk.browser.command(
            "/page",
            "Autofill.trigger",
            json!({ "fieldId": field, "card": card }),
        );
        (desk.browser.evaluate("/page", "n.value") == card["number"]).then_some(())
    });
    let seen = desk.observe(json!({}));
    assert!(
        seen["server"]["counters"]["redacted_fields"] == 3
            && !seen["page_content"].to_string().contains("4444")
    );
}

#[test]
fn a_credential_of_the_first_release_is_still_typed() {
    let mut desk = Desk::new();
    let path = crate::support::repository("tests/fixtures/released/ea92efc/credential.json");
    let mut credential = crate::support::read_json(&path);
    credential["allowed_origins"][0] = desk.site.origin().into();
    desk.store_credential("old", credential);
    desk.show(crate::support::browser::site::LOGIN);
    for (field, key) in [("Account", "username"), ("Password", "password"), ("Code", "totp")] {
        desk.ok("fill", desk.on(field, json!({ "credential_ref": { "key": key } })));
    }
    desk.click("Sign in");
    desk.site.await_request("account=made-up&word=made+up+too&six=");
}
