//! The request guard: `ask_before_writes`, `read_only_origins`, and their exceptions.

use serde_json::{Value, json};

use crate::support::browser::site::LOGIN;
use crate::support::browser::{Desk, PASSWORD, USERNAME, code_of};
use crate::support::{PATIENCE, eventually};

const SCRIPT: &str = "200 OK\r\nContent-Type: text/javascript";
const FORM: &str = r#"<title>Ada</title><form method="post" action="/users/7?token=CANARY-in-path">
    <input type="hidden" name="csrf" value="Zk3pQ9wL2mXv8RtY5nBc"><label>Name <input name="name" value="Ada"></label>
    <label><input type="checkbox" name="admin"> Is Administrator</label>
    <label><input type="checkbox" name="active" checked> Active</label>
    <label>Password <input type="password" name="word" value="CANARY-in-field"></label><button>Save</button></form>"#;

fn guarded(list: &str) -> Desk {
    let mut desk = Desk::new();
    desk.list_site_in(list);
    desk
}

fn button(script: &str) -> String {
    format!(r#"<button onclick="{script}">Go</button>"#)
}

/// Clicks, and returns the result's code with the questions.
fn click(desk: &mut Desk, name: &str, answer: &str) -> (String, Vec<String>) {
    let (envelope, questions) = desk.answering(answer, "click", desk.on(name, json!({})));
    (code_of(&envelope).into(), questions)
}

fn journaled(desk: &Desk) -> Vec<Value> {
    let requests = desk.journal().into_iter().filter(|line| line["event"] == "request");
    requests.map(|line| line["changes"]["result"].clone()).collect()
}

/// Each page has a button "Go" that writes to `/write`.
fn ways_to_write(desk: &Desk) -> Vec<String> {
    let (own, other) = (desk.site.origin(), desk.site.named("other.test"));
    let post = "fetch('/write', { method: 'POST' })";
    desk.site.page("/inner", &format!("<script>onmessage = () => {post}</script>"));
    desk.site.route("/worker.js", SCRIPT, format!("onmessage = () => {post}"));
    desk.site.route("/shared.js", SCRIPT, format!("onconnect = () => {post}"));
    desk.site.route("/service.js", SCRIPT, format!("onmessage = event => event.waitUntil({post})"));
    desk.site.page("/opened", &format!("<script>{post}</script>"));
    let framed = |origin: &str| {
        format!(
            r#"<iframe src="{origin}/inner"></iframe>{}"#,
            button("frames[0].postMessage(1, '*')")
        )
    };
    vec![
        r#"<form method="post" action="/write"><button>Go</button></form>"#.into(),
        r#"<iframe name="f"></iframe><form method="post" action="/write" target="f"><button>Go</button></form>"#.into(),
        r#"<form method="post" action="/write" target="_blank"><button>Go</button></form>"#.into(),
        r##"<a href="#x" ping="/write">Go</a>"##.into(),
        button("fetch('/write', { method: 'DELETE' })"),
        button("const r = new XMLHttpRequest(); r.open('PUT', '/write', false); r.send()"),
        button("navigator.sendBeacon('/write', 'x')"),
        button(&format!("fetch('{other}/write', {{ method: 'POST', mode: 'no-cors', referrerPolicy: 'no-referrer' }})")),
        framed(&own),
        framed(&other),
        button("new Worker('/worker.js').postMessage(1)"),
        button("new SharedWorker('/shared.js', String(Math.random()))"),
        button("window.open('/opened')"),
        format!(
            "<script>navigator.serviceWorker.register('/service.js')</script>{}",
            button("navigator.serviceWorker.ready.then(it => it.active.postMessage(1))")
        ),
    ]
}

#[test]
fn no_write_leaves_unasked_however_it_is_made() {
    let mut desk = Desk::new();
    for html in ways_to_write(&desk) {
        let before = desk.site.count("/write");
        desk.transcript.clear();
        desk.list_site_in("ask_before_writes");
        desk.show(&html);
        let (code, questions) = click(&mut desk, "Go", "no");
        // On a busy machine, a worker or a pop-up may start only after the call has ended.
        let is_late = code == "ok" && questions.is_empty();
        if is_late {
            eventually(PATIENCE, &html, || {
                desk.ok("status", json!({}));
                desk.transcript.contains("no_call").then_some(())
            });
        } else {
            assert_eq!((code.as_str(), questions.len()), ("confirmation_denied", 1), "{html}");
            assert!(questions[0].contains(r#""/write""#), "{html}: {questions:?}");
        }
        assert_eq!(desk.site.count("/write"), before, "{html}");

        desk.configure("ask_before_writes", json!([]));
        desk.show(&html);
        desk.click("Go");
        eventually(PATIENCE, &html, || (desk.site.count("/write") > before).then_some(()));
    }
}

#[test]
fn a_service_worker_that_was_there_before_and_answers_for_its_pages_is_guarded() {
    let mut desk = Desk::new();
    let forwards = "onactivate = event => event.waitUntil(clients.claim()); onfetch = event => event.respondWith(fetch(event.request))";
    desk.site.route("/service.js", SCRIPT, forwards);
    let installs = "<script>navigator.serviceWorker.register('/service.js'); navigator.serviceWorker.oncontrollerchange = () => did('installed')</script>";
    desk.show(installs);
    desk.site.await_request("/did/installed");
    desk.ok("close_tab", json!({}));
    let page = button("fetch('/write', { method: 'POST' })");
    for (list, code, sent) in
        [("allowed_origins", "ok", 1), ("read_only_origins", "read_only_origin", 1)]
    {
        desk.list_site_in(list);
        desk.restart(&mut desk.serve_command());
        desk.tab.clear();
        desk.show(&page);
        assert_eq!(
            (click(&mut desk, "Go", "no").0.as_str(), desk.site.count("POST /write")),
            (code, sent)
        );
        desk.ok("close_tab", json!({}));
    }
}

#[test]
fn a_page_that_retries_a_refused_write_without_end_can_still_be_read() {
    let mut desk = guarded("read_only_origins");
    desk.show("<h1>Busy</h1><script>const again = () => fetch('/write', { method: 'POST' }).catch(again); for (let n = 0; n < 8; n++) again()</script>");
    desk.ok("scroll", json!({ "dy": 100 }));
    assert!(desk.read().contains("Busy"));
    assert_eq!(desk.site.count("/write"), 0);
}

#[test]
fn a_lock_waits_for_the_request_of_a_later_gesture_unless_that_declines() {
    let mut desk = guarded("ask_before_writes");
    let page = r#"<form method="post"></form><button onclick="d.showModal()">Delete</button>
        <button onclick="fetch('/list')">Reload</button><dialog id="d">Really?
        <button onclick="d.close(); fetch('/7/x')">Go on</button><button onclick="d.close()">Cancel</button></dialog>"#;
    desk.show(page);
    for (answer, name, code) in [("Cancel", "Reload", "ok"), ("", "Go on", "confirmation_denied")] {
        desk.read();
        desk.click("Delete");
        desk.read();
        if !answer.is_empty() {
            desk.click(answer);
            desk.read();
        }
        assert_eq!(click(&mut desk, name, "no").0, code, "{name}");
    }
    assert_eq!([desk.site.count("/list"), desk.site.count("/7/x")], [1, 0]);
}

#[test]
fn the_question_shows_changed_fields_first_and_no_secret_and_a_yes_releases_one_request() {
    let mut desk = guarded("ask_before_writes");
    desk.show(FORM);
    desk.click("Is Administrator");
    desk.click("Active");
    let (envelope, questions) = desk.answering("yes", "click", desk.on("Save", json!({})));
    let [question] = &questions[..] else { panic!("{questions:?}") };
    let mut rest = question.as_str();
    for says in [
        r#""Ada" at "/page""#,
        r#"button "Save""#,
        &format!(r#"Request: POST {} "/users/7?token=<redacted>""#, desk.site.origin()),
        r#""admin" = "on", labelled "Is Administrator", was "not ticked""#,
        r#""active" is unticked"#,
        r#""csrf" = "<redacted>", "name" = "Ada", "word" = "<redacted>""#,
        "Locked as: access_change",
    ] {
        rest = rest
            .split_once(says)
            .unwrap_or_else(|| panic!("no {says} in its place in {question}"))
            .1;
    }
    let server = &envelope["server"];
    assert_eq!(server["gate"], json!({ "red_list": true, "confirmation": "granted" }));
    assert_eq!(
        server["requests"],
        json!([{ "method": "POST", "origin": desk.site.origin(), "path": "/users/7", "sent": true, "result": "approved" }])
    );
    assert_eq!(desk.site.count("admin=on"), 1);
    let captures = format!("ls evidence/*/{}", server["operation_id"].as_str().unwrap());
    desk.in_vault(&captures).says("after.png before.png");
    assert_eq!(journaled(&desk), ["requested", "approved"]);
    assert!(!format!("{question}{:?}{}", desk.journal(), desk.transcript).contains("CANARY"));

    desk.show(FORM);
    assert_eq!(click(&mut desk, "Save", "no").0, "confirmation_denied");
    assert_eq!(desk.site.count("POST /users/7"), 1);
}

#[test]
fn always_covers_one_method_and_path_and_no_further_lock_until_the_server_stops() {
    let mut desk = guarded("ask_before_writes");
    let sending = |name: &str, method: &str, path: &str| {
        format!(r#"<button onclick="fetch('{path}', {{ method: '{method}' }})">{name}</button>"#)
    };
    let page = [
        ("Star", "POST", "/a"),
        ("Put", "PUT", "/a"),
        ("Other", "POST", "/a/b"),
        ("Delete", "POST", "/a"),
    ];
    let page = String::from_iter(page.map(|(name, method, path)| sending(name, method, path)));
    desk.show(&page);
    assert_eq!(click(&mut desk, "Star", "always").1.len(), 1);
    assert_eq!(click(&mut desk, "Star", "no"), ("ok".into(), Vec::new()));
    for name in ["Put", "Other", "Delete"] {
        assert_eq!(click(&mut desk, name, "no").0, "confirmation_denied", "{name}");
    }
    desk.restart(&mut desk.serve_command());
    desk.tab.clear();
    desk.show(&page);
    assert_eq!(click(&mut desk, "Star", "no").0, "confirmation_denied");
    assert_eq!([desk.site.count(" /a"), desk.site.count("POST /a ")], [2, 2]);
}

#[test]
fn a_write_between_calls_or_on_closing_is_refused_and_reported() {
    let mut desk = guarded("ask_before_writes");
    let parting = "<script>onpagehide = () => navigator.sendBeacon('/parting')</script>";
    desk.show(parting);
    let attempt = "fetch('/later', { method: 'POST' }).then(() => 'sent', () => 'refused')";
    assert_eq!([(); 3].map(|()| desk.browser.evaluate("/page", attempt)), ["refused"; 3]);
    let next = desk.ok("status", json!({}));
    assert_eq!(
        next["requests"],
        json!([{ "method": "POST", "origin": desk.site.origin(), "path": "/later", "sent": false, "result": "no_call" }])
    );
    assert!(next["notices"].to_string().contains("not sent"));
    assert_eq!(journaled(&desk), ["no_call"]);
    desk.ok("close_tab", json!({}));

    // The control, which also gives the first beacon time to arrive.
    desk.configure("ask_before_writes", json!([]));
    desk.open(&desk.site.page("/control", &parting.replace("/parting", "/unguarded")));
    desk.ok("close_tab", json!({}));
    desk.site.await_request("/unguarded");
    assert_eq!(desk.site.count("/later") + desk.site.count("/parting"), 0);
}

#[test]
fn a_page_that_writes_as_it_loads_asks_and_is_still_read_and_a_flood_asks_five_times() {
    let mut desk = guarded("ask_before_writes");
    let url = desk.site.page("/busy", "<h1>Busy</h1><script>for (let n = 0; n < 9; n++) { const r = new XMLHttpRequest(); r.open('POST', '/write/' + n, false); try { r.send() } catch {} }</script>");
    desk.show("");
    for (answer, asked, sent) in [("no", 1, 0), ("yes", 5, 5)] {
        let (envelope, questions) = desk.answering(answer, "navigate", json!({ "url": url }));
        assert_eq!(
            (code_of(&envelope), questions.len(), desk.site.count("/write/")),
            ("ok", asked, sent)
        );
        assert!(questions[0].contains("by itself, during the agent's `navigate`"), "{questions:?}");
    }
    assert!(desk.read().contains("Busy"));
}

#[test]
fn a_read_only_origin_refuses_without_asking_but_for_its_harmless_requests() {
    let mut desk = guarded("read_only_origins");
    desk.list_site_in("ask_before_writes");
    desk.configure(
        "harmless_requests",
        json!([format!("POST {}/api/*/search", desk.site.origin())]),
    );
    for (script, code) in [
        ("fetch('/api/v1/search?q=a', { method: 'POST' })", "ok"),
        ("fetch('/api/v1/search', { method: 'DELETE' })", "read_only_origin"),
        ("fetch('/api/v1/users?next=/search', { method: 'POST' })", "read_only_origin"),
        ("fetch('/api/v1/search/../users', { method: 'POST' })", "read_only_origin"),
    ] {
        desk.show(&button(script));
        assert_eq!(click(&mut desk, "Go", "yes"), (code.into(), Vec::new()), "{script}");
    }
    desk.show(r#"<form method="post" action="/api/users/7"><button>Delete</button></form>"#);
    assert_eq!(click(&mut desk, "Delete", "yes"), ("read_only_origin".into(), Vec::new()));
    assert_eq!([desk.site.count(" /api/"), desk.site.count("POST /api/v1/search?q=a")], [1, 1]);

    // Another site's page cannot write to it either.
    let other = desk.site.named("other.test");
    desk.configure("allowed_origins", json!([desk.site.origin(), other]));
    desk.site.page(
        "/cross",
        &format!(
            r#"<form method="post" action="{}/api/users"><button>Go</button></form>"#,
            desk.site.origin()
        ),
    );
    desk.open(&format!("{other}/cross"));
    desk.read();
    desk.fails("read_only_origin", "click", desk.on("Go", json!({})));
}

#[test]
fn a_credential_with_sign_in_paths_is_typed_only_there_and_signs_in_once_unasked() {
    let mut desk = guarded("read_only_origins");
    let origins = [desk.site.origin()];
    desk.store_credential("work", json!({ "allowed_origins": origins, "username": USERNAME, "password": PASSWORD, "sign_in_paths": ["/login"] }));
    desk.store_credential(
        "codes",
        json!({ "allowed_origins": origins, "totp": "GEZDGNBVGY3TQOJQ" }),
    );
    let typing = |key| json!({ "credential_ref": { "key": key } });
    desk.show(LOGIN);
    let refused =
        desk.fails("credential_not_bound", "fill", desk.on("Password", typing("password")));
    assert_eq!(refused["reason"], "not_a_sign_in_path");

    desk.site.route("/session", "204 No Content", "");
    let login = format!("{LOGIN}{}", button("fetch('/users', { method: 'POST' })"));
    desk.open(&format!("{}?next=/", desk.site.page("/login", &login)));
    desk.read();
    desk.fails("read_only_origin", "click", desk.on("Sign in", json!({})));
    desk.ok("fill", desk.on("Account", typing("username")));
    desk.ok("fill", desk.on("Password", typing("password")));
    desk.fails("read_only_origin", "click", desk.on("Go", json!({})));
    assert_eq!(desk.click("Sign in")["requests"][0]["result"], "sign_in");
    desk.fails("read_only_origin", "click", desk.on("Sign in", json!({})));
    assert_eq!([desk.site.count("POST "), desk.site.count("word=CANARY")], [1, 1]);
}

#[test]
fn one_change_asks_once_and_words_still_lock_what_no_write_shows() {
    let mut desk = guarded("ask_before_writes");
    desk.configure("harmless_requests", json!([format!("POST {}/graphql", desk.site.origin())]));
    desk.configure("locked_phrases", json!(["Open the Floodgates"]));
    let delete = "fetch('/write', { method: 'POST' }).then(() => fetch('/list'))";
    for (html, name, asked) in [
        (format!(r#"<button onclick="{delete}">Delete</button>"#), "Delete", 1),
        (
            format!(
                r#"<h1>Delete it</h1><button onclick="d.showModal()">Delete</button><dialog id="d">Delete it? {}</dialog>"#,
                button(delete)
            ),
            "Delete",
            0,
        ),
        (r#"<a href="/acme/payment-service">payment-service</a>"#.into(), "payment-service", 0),
        (
            r#"<a href="/issues/1">Rotate key for the backup host</a>"#.into(),
            "Rotate key for the backup host",
            0,
        ),
        (r#"<a href="/users?do=delete&id=1">Go</a>"#.into(), "Go", 1),
        (r#"<a href="/token/7/regenerate">Go</a>"#.into(), "Go", 1),
        (r#"<a href="/tokens/new">Go</a>"#.into(), "Go", 0),
        (r##"<a href="#7" onclick="this.remove()">Delete</a>"##.into(), "Delete", 1),
        (r#"<button onclick="fetch('/users/1/drop')">Delete</button>"#.into(), "Delete", 1),
        (
            r#"<button onclick="fetch('/graphql', { method: 'POST' })">Delete</button>"#.into(),
            "Delete",
            1,
        ),
        (r#"<script>new WebSocket('/socket')</script><button>Delete</button>"#.into(), "Delete", 1),
        ("<button>Open the floodgates!</button>".into(), "Open the floodgates!", 1),
    ] {
        desk.show(&html);
        let (code, questions) = click(&mut desk, name, "yes");
        assert_eq!((code.as_str(), questions.len()), ("ok", asked), "{html}: {questions:?}");
    }
    desk.show(r#"<a href="/users/2/delete">Go</a>"#);
    assert_eq!(click(&mut desk, "Go", "no").0, "confirmation_denied");
    assert_eq!(desk.site.count("/users/2"), 0);

    desk.show(&button(&format!("confirm('Delete it?') && {delete}")));
    desk.click("Go");
    let (_, questions) = desk.answering("yes", "handle_dialog", json!({ "accept": true }));
    assert!(
        matches!(&questions[..], [one] if one.contains("Delete it?") && one.contains("POST")),
        "{questions:?}"
    );
}

#[test]
fn changes_of_access_are_locked_and_plain_links_are_not() {
    let mut desk = Desk::new();
    for list in ["allowed_origins", "ask_before_writes"] {
        desk.list_site_in(list);
        desk.show_fixture("02-admin-actions-unlocked");
        for name in [
            "Make Public",
            "Transfer Ownership",
            "Remove",
            "Regenerate Secret",
            "Reset registration token",
            "Generate Token",
            "Update User Account",
        ] {
            assert_eq!(click(&mut desk, name, "no").0, "confirmation_denied", "{name}");
        }
        assert!(!desk.read().contains("log: ["));
    }
    desk.show_fixture("11-needless-locks");
    desk.click("payment-service");
    desk.click("Rotate key for the backup host");
    desk.ok("select_option", desk.on("Permission", json!({ "option": "Can view user" })));
}

#[test]
fn a_counted_frame_cannot_write_to_the_model_in_a_refused_request() {
    let mut desk = guarded("read_only_origins");
    let counted = desk.site.named("counted.test");
    desk.configure("counted_origins", json!([counted]));
    desk.site
        .page("/inner", "<script>onmessage = () => fetch('/CANARY', { method: 'POST' })</script>");
    desk.show(&format!(
        r#"<iframe src="{counted}/inner"></iframe>{}"#,
        button("frames[0].postMessage(1, '*')")
    ));
    desk.call("click", desk.on("Go", json!({})));
    eventually(PATIENCE, "the refusal", || (journaled(&desk) == ["read_only"]).then_some(()));
    desk.ok("status", json!({}));
    assert!(desk.transcript.contains("was not sent") && !desk.transcript.contains("CANARY"));

    // Nor can a frame of a site that is on no list.
    desk.configure("counted_origins", json!([]));
    desk.site.page(
        "/inner",
        "<script>onmessage = () => fetch('/CANARY/2', { method: 'POST' })</script>",
    );
    desk.show(&format!(
        r#"<iframe src="{counted}/inner"></iframe>{}"#,
        button("frames[0].postMessage(1, '*')")
    ));
    desk.call("click", desk.on("Go", json!({})));
    eventually(PATIENCE, "the refusal", || (journaled(&desk).len() == 2).then_some(()));
    desk.ok("status", json!({}));
    assert!(desk.transcript.contains(r#""path":null"#) && !desk.transcript.contains("CANARY"));
}

#[test]
fn a_bad_entry_is_named_and_doctor_recommends_the_guard() {
    let mut desk = Desk::new();
    let doctor = |desk: &Desk| desk.lab.run(&["doctor", "--browser", &desk.profile_path()]);
    doctor(&desk).says("recommended: name each in ask_before_writes");
    desk.list_site_in("read_only_origins");
    doctor(&desk).says("guarded on every allowed site");
    desk.configure("harmless_requests", json!(["POST https://a.test/b", "https://a.test/c"]));
    let error = desk.fails("profile_invalid", "list_tabs", json!({}))["error"].to_string();
    assert!(error.contains("entry 2 of `harmless_requests`"), "{error}");
}
