//! Locked actions, and each way in which a person answers.

use serde_json::{Value, json};

use crate::support::browser::programs::Display;
use crate::support::browser::{Desk, code_of, envelope};
use crate::support::{PATIENCE, Server, eventually};

const DELETE: &str = r#"<button id="b" onclick="did('deleted')">Delete</button>"#;

#[test]
fn each_signal_locks_its_gesture_and_the_question_says_which() {
    let mut desk = Desk::new();
    let other = desk.site.named("other.test");
    desk.site.page("/card", r#"<input autocomplete="cc-number">"#);
    desk.site.route("/never", "", "");
    desk.site.page("/frozen", "<script>onload = () => setTimeout(() => { const r = new XMLHttpRequest(); r.open('GET', '/never', false); r.send() }, 100)</script>");
    let enter = || json!({ "key": "Enter" });
    let order = format!(
        r#"<base href="{other}"><form action="/a">Total 12,50 € <input name="action" aria-label="Go"><input name="cvv" hidden><button>Next</button></form>"#
    );
    for (html, tool, more, says) in [
        (
            r#"<button aria-label="Go">Dеlete</button>"#.to_owned(),
            "click",
            json!({}),
            "vocabulary_deletion".to_owned(),
        ),
        (
            "<h2>Finaliser l’achat</h2><button>Go</button>".into(),
            "click",
            json!({}),
            "vocabulary_payment".into(),
        ),
        (
            "<fieldset><legend>Passwort ändern</legend><button>Go</button></fieldset>".into(),
            "click",
            json!({}),
            "secret_change".into(),
        ),
        (
            r#"<table><tr><td>Ada<td><a href="/deleteUser?id=1">Go</a></table>"#.into(),
            "click",
            json!({}),
            r#"words it: "Ada Go""#.into(),
        ),
        (
            "<button>Go</button>".into(),
            "click",
            json!({ "intent_category": "payment" }),
            "declared_category".into(),
        ),
        (
            r#"<input name="iban"><button>Go</button>"#.into(),
            "click",
            json!({ "intent_category": "read" }),
            "card_field_on_page".into(),
        ),
        (
            r#"<iframe src="/card"></iframe><button>Go</button>"#.into(),
            "click",
            json!({}),
            "card_field_on_page".into(),
        ),
        (
            format!(r#"<iframe src="{other}/card"></iframe><button>Go</button>"#),
            "click",
            json!({}),
            "card_field_on_page".into(),
        ),
        (order.clone(), "press_key", enter(), "card_field_in_form".into()),
        (
            order,
            "press_key",
            enter(),
            format!(
                "sent to: {other}\r\nAmounts near it, a guess from the page's text: \"12,50 €\""
            ),
        ),
        (
            format!(
                r#"<form><input aria-label="Go"><button formaction="{other}/b">Eliminar</button></form>"#
            ),
            "press_key",
            enter(),
            format!("sent to: {other}"),
        ),
        (
            r#"<select aria-label="Go"><option>Keep<option>Delete all</select>"#.into(),
            "select_option",
            json!({ "option": "Delete all" }),
            "deletion".into(),
        ),
        (
            r#"<select aria-label="Go"><option>Keep<option>Delete all</select>"#.into(),
            "press_key",
            json!({ "key": "ArrowDown" }),
            "deletion".into(),
        ),
        (
            r#"<h2>Type its name to delete it</h2><input aria-label="Go">"#.into(),
            "fill",
            json!({ "text": "x" }),
            "deletion".into(),
        ),
    ] {
        desk.show(&format!(r#"<body onclick="did(1)" onkeydown="did(2)" oninput="did(3)">{html}"#));
        let question = desk.asks(tool, desk.on("Go", more));
        assert!(question.contains(&says), "{html}: {question}");
    }
    assert!(
        desk.asks("navigate", json!({ "url": format!("{}/users/1/delete", desk.site.origin()) }))
            .contains("deletion")
    );
    assert_eq!(desk.site.deeds().len() + desk.site.count("delete"), 0);

    desk.show(&format!(
        r#"<iframe src="{}/frozen"></iframe><button>Go</button>"#,
        desk.site.named("frozen.test")
    ));
    desk.site.await_request("/never");
    assert!(desk.asks("click", desk.on("Go", json!({}))).contains("card_field_on_page"));

    desk.store_credential("short", json!({ "allowed_origins": [other], "username": "test" }));
    for html in [
        r#"<button aria-label="Go">Delete staging</button>"#,
        r#"<form action="/users/7/delete"><button>Go</button></form>"#,
        r#"<button>Go<i title="Delete"></i></button>"#,
    ] {
        desk.show(html);
        assert!(desk.asks("click", desk.on("Go", json!({}))).contains("deletion"), "{html}");
    }
    desk.show(r#"<select style="opacity: 0"><option>Keep<option>Delete all</select>"#);
    desk.ok("press_key", json!({ "key": "Tab" }));
    desk.asks("press_key", json!({ "key": "ArrowDown" }));

    desk.show("<button>Recommander</button>");
    assert_eq!(
        desk.click("Recommander")["gate"],
        json!({ "red_list": false, "confirmation": "none" })
    );
    desk.configure("confirm_each_change", json!([desk.site.origin()]));
    let operator = desk.operator_types("yes");
    let done = desk.click("Recommander");
    assert_eq!(
        (operator.join().unwrap().0, &done["gate"]),
        (0, &json!({ "red_list": false, "confirmation": "granted" }))
    );
    desk.in_vault(&format!("ls evidence/*/{}", done["operation_id"].as_str().unwrap())).exits(2);
}

#[test]
fn an_approval_covers_one_action_on_one_unchanged_target() {
    let mut desk = Desk::new();
    for change in ["b.textContent = 'Delete everything'", "price.textContent = '$900'"] {
        desk.show(&format!(r#"<p><span id="price">$9</span>{DELETE}"#));
        desk.start_asking("click", desk.on("Delete", json!({})));
        desk.browser.evaluate("/page", change);
        desk.operator_types("yes").join().unwrap();
        assert_eq!(code_of(&envelope(&desk.server.next())), "element_stale");
    }
    desk.fails("invalid_arguments", "click", desk.on("Delete", json!({ "approved": true })));

    // A copy of an answer that was once true is no answer to the next question.
    desk.observe(json!({}));
    desk.start_asking("click", desk.on("Delete", json!({})));
    crate::support::signal(desk.server.pid(), nix::sys::signal::Signal::SIGSTOP);
    desk.operator_types("yes").join().unwrap();
    desk.in_vault("cp run/*.answer kept").exits(0);
    crate::support::signal(desk.server.pid(), nix::sys::signal::Signal::SIGCONT);
    assert_eq!(code_of(&envelope(&desk.server.next())), "ok");
    desk.start_asking("click", desk.on("Delete", json!({})));
    desk.in_vault(r#"for file in run/*.request; do mv kept "${file%request}answer"; done"#)
        .exits(0);
    assert_eq!(code_of(&envelope(&desk.server.next())), "confirmation_denied");
    assert_eq!(desk.site.deeds(), ["deleted"]);
    desk.lab
        .shell(&format!("yes yes | {} approve {}", desk.lab.binary, desk.profile_path()))
        .exits(2)
        .says("terminal");
}

#[test]
fn silence_and_cancellation_refuse_and_progress_keeps_the_host_waiting() {
    let mut desk = Desk::new();
    assert_eq!(desk.ok("status", json!({}))["confirmation_channel"], "terminal");
    desk.show(DELETE);
    let id = desk.start_asking("click", desk.on("Delete", json!({})));
    desk.server.notify("notifications/cancelled", json!({ "requestId": id }));
    eventually(PATIENCE, "the question's end", || (!desk.is_asking()).then_some(()));

    desk.configure("limits/confirmation_timeout_s", json!(1));
    let mut params = desk.params("click", desk.on("Delete", json!({})));
    params["_meta"] = json!({ "progressToken": "p" });
    desk.server.ask("tools/call", params);
    let progress = desk.server.next()["params"].take();
    assert!(
        progress["progressToken"] == "p"
            && progress["message"].as_str().unwrap().contains("guichet approve")
    );
    let expired = envelope(&desk.server.next());
    assert_eq!(
        (code_of(&expired), &expired["server"]["gate"]["confirmation"]),
        ("confirmation_expired", &json!("expired"))
    );
    assert!(
        desk.site.deeds().is_empty()
            && desk.journal().iter().any(|line| line["result"] == "cancelled")
    );
}

fn with_window(desk: &mut Desk, program: &str) -> Display {
    let (display, folder) = (Display::start(&desk.lab), desk.lab.folder("bin"));
    std::os::unix::fs::symlink(format!("/usr/bin/{program}"), format!("{folder}/{program}"))
        .unwrap();
    desk.restart(
        desk.serve_command()
            .env("DISPLAY", &display.name)
            .env("PATH", folder)
            // With these, zenity would end a refusal as it ends an approval, and the other way round.
            .envs([("ZENITY_CANCEL", "0"), ("DIALOG_ESC", "0"), ("ZENITY_EXTRA", "7")])
            .env("HOME", desk.lab.root()),
    );
    display
}

fn answers_in_a_window(program: &str, yes: &[&str], add: &[&str]) {
    let mut desk = Desk::new();
    let display = with_window(&mut desk, program);
    assert_eq!(desk.ok("status", json!({}))["confirmation_channel"], "native");
    desk.show(r#"<button onclick="did('deleted')">Delete &lt;b&gt;é\n</button>"#);
    let click = desk.params("click", desk.on(r"Delete <b>é\n", json!({})));
    for (keys, code) in [
        (&["Return"][..], "confirmation_denied"),
        (&["Escape"], "confirmation_denied"),
        (yes, "ok"),
    ] {
        desk.server.ask("tools/call", click.clone());
        display.press(keys);
        assert_eq!(code_of(&envelope(&desk.server.next())), code, "{keys:?}");
    }
    assert_eq!(desk.site.deeds(), ["deleted"]);

    // An answer at the terminal closes the window.
    desk.server.ask("tools/call", click);
    eventually(PATIENCE, "the window", || display.window());
    desk.operator_types("no").join().unwrap();
    assert_eq!(code_of(&envelope(&desk.server.next())), "confirmation_denied");
    eventually(PATIENCE, "the window's end", || display.window().is_none().then_some(()));

    desk.configure("origin_policy", json!("discovery"));
    let other = desk.site.named("other.test");
    desk.server.ask("tools/call", desk.params("navigate", json!({ "url": other })));
    display.press(add);
    assert_eq!(code_of(&envelope(&desk.server.next())), "ok");
    assert_eq!(
        crate::support::read_json(desk.profile_path().as_ref())["allowed_origins"][1],
        other
    );

    // With the display gone, the terminal can still answer.
    drop(display);
    desk.show(DELETE);
    desk.start_asking("click", desk.on("Delete", json!({})));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(desk.is_asking() && desk.operator_types("yes").join().unwrap().0 == 0);
    assert_eq!(code_of(&envelope(&desk.server.next())), "ok");
}

#[test]
fn zenity_refuses_on_enter_and_escape_and_approves_on_its_button() {
    answers_in_a_window("zenity", &["Tab", "space"], &["Tab", "Tab", "space"]);
}

/// zenity 4 ends like the first of these when the user logs out.
#[test]
fn a_window_that_ends_without_printing_the_word_approves_nothing() {
    let mut desk = Desk::new();
    let folder = desk.lab.folder("bin");
    for (script, code) in [
        ("exit 0", "confirmation_denied"),
        ("exit 1", "confirmation_denied"),
        ("echo Add to the list; exit 1", "confirmation_denied"),
        ("echo Approve; kill -9 $$", "confirmation_denied"),
        ("echo Approve; exit 1", "ok"),
    ] {
        desk.lab.put("script", format!("#!/bin/sh\n{script}\n"));
        desk.lab.shell("install script bin/zenity").exits(0);
        desk.restart(desk.serve_command().env("DISPLAY", ":99").env("PATH", &folder));
        desk.tab.clear();
        desk.show(DELETE);
        assert_eq!(code_of(&desk.call("click", desk.on("Delete", json!({})))), code, "{script}");
    }
    assert_eq!(desk.site.deeds(), ["deleted"]);
}

#[test]
fn kdialog_refuses_on_enter_and_escape_and_approves_on_its_choice() {
    answers_in_a_window("kdialog", &["Down", "Return"], &["Down", "Down", "Return"]);
}

#[test]
fn the_hosts_form_counts_only_if_the_profile_says_so_and_its_field_is_true() {
    let mut desk = Desk::new();
    desk.server = Server::start(&mut desk.serve_command());
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": { "elicitation": {} }, "clientInfo": { "name": "a\nb", "version": "é" } });
    desk.server.request("initialize", hello);
    assert_eq!(desk.ok("status", json!({}))["confirmation_channel"], "terminal");
    desk.configure("declarations/client_does_not_auto_confirm", json!(true));
    assert_eq!(desk.ok("status", json!({}))["confirmation_channel"], "elicitation");
    desk.show(DELETE);
    for (member, answer, code) in [
        ("result", json!({ "action": "accept" }), "confirmation_denied"),
        (
            "result",
            json!({ "action": "decline", "content": { "approve": true } }),
            "confirmation_denied",
        ),
        ("error", json!({ "code": -1, "message": "no form" }), "confirmation_unavailable"),
        ("result", json!({ "action": "accept", "content": { "approve": true } }), "ok"),
    ] {
        desk.server.ask("tools/call", desk.params("click", desk.on("Delete", json!({}))));
        let form = desk.server.next();
        assert_eq!(form["method"], "elicitation/create");
        desk.server
            .write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": form["id"], member: answer })));
        assert_eq!(code_of(&envelope(&desk.server.next())), code);
    }
    assert_eq!(desk.site.deeds(), ["deleted"]);
    assert_eq!(desk.journal()[0]["client"], json!({ "name": "ab", "version": "unknown" }));
}

#[test]
fn a_stateless_clients_state_works_once_and_for_its_own_call_only() {
    let mut desk = Desk::new();
    desk.configure("declarations/client_does_not_auto_confirm", json!(true));
    desk.show(&format!("{DELETE}<button>Other</button>"));
    let mut call = desk.params("click", desk.on("Delete", json!({})));
    call["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} } });
    let answered = |desk: &mut Desk| -> Value {
        let form = desk.server.request("tools/call", call.clone())["result"].take();
        assert_eq!(form["resultType"], "input_required");
        let key = form["inputRequests"].as_object().unwrap().keys().next().unwrap();
        let mut again = call.clone();
        again["requestState"] = form["requestState"].clone();
        again["inputResponses"] =
            json!({ key: { "action": "accept", "content": { "approve": true } } });
        again
    };
    let mut swapped = answered(&mut desk);
    swapped["arguments"]["mark"] = 2.into();
    assert_eq!(desk.server.request("tools/call", swapped)["error"]["code"], -32602);
    let again = answered(&mut desk);
    assert_eq!(code_of(&envelope(&desk.server.request("tools/call", again.clone()))), "ok");
    assert_eq!(desk.server.request("tools/call", again)["error"]["code"], -32602);
    assert_eq!(desk.site.deeds(), ["deleted"]);
}
