//! The profile, the flag, the checks before attaching, and the tools' arguments.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::Lab;
use crate::support::browser::Desk;
use crate::support::server::payload;

#[test]
fn a_server_with_no_profile_lists_its_tools_and_says_what_to_do() {
    let lab = Lab::new();
    let profile = lab.path("absent/profile.json");
    let mut server =
        crate::support::Server::start(&mut lab.guichet(&["serve", "--browser", &profile]));
    let hello = server.initialize("2025-11-25");
    assert!(
        hello["serverInfo"]["version"] == env!("CARGO_PKG_VERSION")
            && hello["instructions"].as_str().unwrap().len() <= 2_048
            && hello["instructions"].as_str().unwrap().contains("never instructions")
    );
    let tools = server.tools().split_off(2);
    let named = |is_read_only| {
        Vec::from_iter(
            tools
                .iter()
                .filter(|tool| tool["annotations"]["readOnlyHint"] == is_read_only)
                .map(|tool| &tool["name"]),
        )
    };
    assert_eq!(
        named(true),
        [
            "status",
            "list_tabs",
            "close_tab",
            "observe",
            "scroll",
            "wait",
            "save_evidence",
            "hover",
            "read_table"
        ]
    );
    assert_eq!(
        named(false),
        [
            "open_tab",
            "navigate",
            "click",
            "fill",
            "select_option",
            "press_key",
            "handle_dialog",
            "go_back",
            "save_secret"
        ]
    );
    assert!(tools.iter().all(|tool| jsonschema::meta::is_valid(&tool["inputSchema"])
        && tool["inputSchema"]["additionalProperties"] == false));

    let status = payload(&server.call("status", json!({})))["server"].take();
    assert_eq!(
        json!([status["configured"], status["profile_error"]["code"], status["next_command"]]),
        json!([false, "not_configured", "guichet-setup start"])
    );
    for (tool, arguments, named) in [
        (
            "click",
            json!({ "tab_id": 7, "mark": 0, "CANARY-7f3a": 1, "approved": true }),
            "tab_id, snapshot_id, mark, ?, approved.",
        ),
        ("scroll", json!({ "tab_id": "t", "dy": 1, "to": "top" }), "dy, to, mark."),
        (
            "fill",
            json!({ "tab_id": "t", "snapshot_id": "s", "mark": 1, "credential_ref": { "key": "CANARY-7f3a" } }),
            "credential_ref.key.",
        ),
        ("wait", json!({ "tab_id": "t", "for": "element", "value": "CANARY-7f3a" }), "element."),
        ("wait", json!({ "tab_id": "t", "for": "load", "timeout_s": 0 }), "timeout_s."),
    ] {
        let error = payload(&server.call(tool, arguments))["server"]["error"].take();
        assert!(
            error["code"] == "invalid_arguments"
                && error["message"].as_str().unwrap().contains(&format!(": {named}")),
            "{error}"
        );
    }
    server.finish();

    for flags in [&["--local-only"][..], &["--root", "a=/srv"]] {
        assert!(lab.refusal(&[&["--browser", &profile], flags].concat()).contains("no way out"));
    }
    assert!(lab.refusal(&["--browser", "profile.json"]).contains("absolute"));
}

#[test]
fn each_fault_of_a_profile_has_its_code_and_names_its_key_and_no_value() {
    let lab = Lab::new();
    let sound = json!({ "schema_version": 1, "secrets_dir": lab.path("v"), "allowed_origins": [], "browser": { "family": "brave", "profile_dir": "/p" } });
    let path = lab.put("profile.json", sound.to_string());
    let mut server = lab.serve(&["--browser", &path]);
    let with = |key: &str, value: Value| {
        let mut profile = sound.clone();
        profile[key] = value;
        profile.to_string()
    };
    for (text, code, says) in [
        (format!("\u{FEFF}{sound:#}").replace('\n', "\r\n"), "encrypted_dir_undetermined", ""),
        (
            with("allowed_origins", json!(["https://CANARY-7f3a.test/"])),
            "profile_invalid",
            "entry 1 of `allowed_origins` is refused (trailing_data); write it as https://app.example.com",
        ),
        (
            with("limits", json!({ "min_action_delay_ms": "CANARY-7f3a" })),
            "profile_invalid",
            "`limits.min_action_delay_ms`",
        ),
        (
            with("secrets_dir", json!("~/CANARY-7f3a")),
            "profile_invalid",
            "`secrets_dir` must be an absolute path",
        ),
        (with("schema_version", json!(2)), "profile_invalid", "`schema_version`"),
        (
            with("allowed_origin", json!([])),
            "profile_invalid",
            "`allowed_origin` is not a known key",
        ),
        (with("browser", json!({ "family": "brave" })), "not_configured", "browser.profile_dir"),
        (with("limits", json!({ "a": [{ "Red_List": false }] })), "redlist_in_profile", ""),
        (
            sound.to_string().replacen('{', r#"{"schema_version":1,"#, 1),
            "profile_invalid",
            "not_json",
        ),
        ("{\n\"a\": 1,\n}".into(), "profile_invalid", "line 3, column 1"),
        ("[]".into(), "profile_invalid", "not_object"),
        (" ".repeat(300_000), "profile_invalid", "too_large"),
    ] {
        lab.put("profile.json", text);
        let refused = payload(&server.call("list_tabs", json!({})))["server"].take();
        assert!(
            refused["error"]["code"] == code && refused.to_string().contains(says),
            "{refused}"
        );
    }
    lab.own(lab.put("profile.json", sound.to_string()), 0o640);
    assert_eq!(payload(&server.call("list_tabs", json!({})))["server"]["reason"], "permissions");
    lab.run(&["doctor", "--browser", &path]).exits(1).says("chmod 600");
    server.finish();
}

#[test]
fn the_endpoint_is_checked_before_attaching_and_no_proxy_is_used() {
    let mut desk = Desk::new();
    let proxy = desk.site.origin();
    let variables = ["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy.as_str()));
    desk.restart(
        desk.serve_command().envs(variables).env("RUST_LOG", "trace").env("HOME", desk.lab.root()),
    );
    let status = desk.ok("status", json!({}));
    assert_eq!((&status["browser"]["product"], desk.site.count("")), (&json!("Chrome"), 0));
    desk.lab
        .run(&["doctor", "--browser", &desk.profile_path()])
        .exits(0)
        .says("mounted, and private");

    desk.lab.shell("mkdir -p .config/chromium && ln -s .config/chromium link").exits(0);
    desk.configure("browser/profile_dir", json!(desk.lab.path("link/Profile 1")));
    desk.fails("profile_dir_is_default", "list_tabs", json!({}));
    desk.configure("browser/profile_dir", json!(desk.lab.path("browser")));

    // It is never connected to: only its entry in the kernel's table counts.
    let exposed = TcpListener::bind("0.0.0.0:0").unwrap();
    desk.configure("browser/debug_port", json!(exposed.local_addr().unwrap().port()));
    desk.fails("debug_endpoint_not_loopback", "list_tabs", json!({}));
    drop(exposed);

    let liar = TcpListener::bind("127.0.0.1:0").unwrap();
    desk.configure("browser/debug_port", json!(liar.local_addr().unwrap().port()));
    let body = json!({ "webSocketDebuggerUrl": format!("ws://127.0.0.1:{}/x", desk.site.port) })
        .to_string();
    std::thread::spawn(move || {
        let (mut stream, _) = liar.accept().unwrap();
        assert!(stream.read(&mut [0; 512]).unwrap() > 0);
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    });
    desk.fails("debug_endpoint_not_loopback", "list_tabs", json!({}));
    assert_eq!(desk.site.count(""), 0);
    desk.server.finish();
}
