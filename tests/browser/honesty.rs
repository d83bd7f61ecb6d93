//! Results say what happened: to typed text, to a load, and to what a page hides.

use serde_json::json;

use crate::support::browser::{Desk, painted, picture};

#[test]
fn text_that_a_field_cannot_hold_is_refused_and_its_value_stays() {
    let mut desk = Desk::new();
    desk.show_fixture("28-number");
    let fill = |desk: &Desk, text: &str| desk.on("Amount", json!({ "text": text }));
    for text in ["12,50", "abc", "1 250", "12.5 €", "1e"] {
        let refused = desk.fails("unsupported_element", "fill", fill(&desk, text));
        assert!(refused["error"]["message"].as_str().unwrap().contains("only a number"));
        desk.observe(json!({}));
        assert_eq!(desk.element("Amount")["value"], "7", "{text}");
    }
    for text in ["12.50", "-3", ""] {
        assert_eq!(desk.ok("fill", fill(&desk, text)).get("value_differs"), None);
        desk.observe(json!({}));
        assert_eq!(desk.element("Amount")["value"], text);
    }
}

#[test]
fn a_field_that_ends_up_with_something_else_says_so() {
    let mut desk = Desk::new();
    desk.show(
        r#"<input aria-label="Digits" oninput="this.value = this.value.replace(/\D/g, '')">
        <input aria-label="Later" oninput="setTimeout(() => this.value = 'x', 50)">
        <input aria-label="Deaf" onbeforeinput="return false" oninput="this.value = ''">
        <div aria-label="Editor" contenteditable oninput="this.textContent = 'x'">.</div>
        <input aria-label="Line"><textarea aria-label="Plain"></textarea><div aria-label="Plain editor" contenteditable>.</div>"#,
    );
    for name in ["Digits", "Later", "Deaf", "Editor"] {
        let filled = desk.ok("fill", desk.on(name, json!({ "text": "12,50" })));
        assert!(
            filled["value_differs"] == true && filled["notices"].to_string().contains("other than"),
            "{name}"
        );
    }
    assert_eq!(desk.ok("fill", desk.on("Line", json!({ "text": "a\nb" })))["value_differs"], true);
    for name in ["Plain", "Plain editor"] {
        let filled = desk.ok("fill", desk.on(name, json!({ "text": "12,50\r\nand more" })));
        assert_eq!(filled.get("value_differs"), None, "{name}");
    }
}

#[test]
fn a_load_that_fails_on_an_allowed_origin_names_its_cause_and_not_the_policy() {
    let mut desk = Desk::new();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (closed, untrusted) = (format!("http://{closed}"), UntrustedSite::start(&desk));
    desk.configure("allowed_origins", json!([desk.site.origin(), closed, untrusted.origin]));
    desk.site.route("/basic", "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"x\"", "");
    desk.site.route("/broken", "500 Internal Server Error", "");
    for (origin, path, reason, advice) in [
        (closed, "/", "net::ERR_CONNECTION_REFUSED", "try again"),
        (untrusted.origin.clone(), "/", "net::ERR_CERT_AUTHORITY_INVALID", "certificate"),
        (desk.site.origin(), "/basic", "net::ERR_INVALID_AUTH_CREDENTIALS", "401"),
        (desk.site.origin(), "/broken", "net::ERR_HTTP_RESPONSE_CODE_FAILURE", "error status"),
    ] {
        desk.show(&format!(r#"<a href="{origin}{path}">Status page</a>"#));
        for (tool, arguments) in [
            ("click", desk.on("Status page", json!({}))),
            ("observe", json!({})),
            ("wait", json!({ "for": "load" })),
            ("scroll", json!({ "dy": 10 })),
            ("navigate", json!({ "url": format!("{origin}{path}") })),
            ("observe", json!({})),
        ] {
            let failed = desk.fails("navigation_failed", tool, arguments);
            let message = failed["error"]["message"].as_str().unwrap();
            assert!(failed["reason"] == reason && message.contains(advice), "{tool}: {failed}");
        }
        assert_eq!(desk.ok("list_tabs", json!({}))["tabs"][0]["origin"], origin);
    }
}

/// OpenSSL's test server, with a certificate that it has signed itself.
struct UntrustedSite {
    origin: String,
    _server: crate::support::browser::programs::Group,
}

impl UntrustedSite {
    fn start(desk: &Desk) -> Self {
        use std::io::BufRead;
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key";
        desk.lab
            .shell(&format!("openssl req -x509 {key} -subj /CN=127.0.0.1 -out tls.crt"))
            .exits(0);
        let mut command = desk.lab.program("openssl");
        command.args("s_server -accept 127.0.0.1:0 -key tls.key -cert tls.crt -www".split(' '));
        let mut server = crate::support::browser::programs::Group::spawn(
            command.stdout(std::process::Stdio::piped()),
        );
        let lines = std::io::BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
        let address = lines
            .map(Result::unwrap)
            .find_map(|line| line.strip_prefix("ACCEPT ").map(str::to_owned));
        Self { origin: format!("https://{}", address.unwrap()), _server: server }
    }
}

#[test]
fn a_folded_section_is_neither_read_nor_marked_nor_masked() {
    let mut desk = Desk::new();
    let is_masked =
        |desk: &Desk| painted(&picture(desk.seen["png"].as_str().unwrap()), [40; 3]).is_some();
    let seen = desk.show_fixture("16-closed-details");
    assert_eq!(seen["page_content"]["elements"].as_array().unwrap().len(), 1);
    assert!(
        desk.tree().contains("Visible heading")
            && !desk.tree().contains("FOLDED")
            && !is_masked(&desk)
    );
    desk.fails(
        "wait_timeout",
        "wait",
        json!({ "for": "text", "value": "FOLDED", "timeout_s": 0.3 }),
    );
    // The control.
    desk.click("Advanced");
    desk.observe(json!({}));
    assert!(desk.tree().contains("FOLDED-text") && is_masked(&desk));

    desk.show(
        r#"<details>FOLDED<summary>First</summary><summary>FOLDED</summary></details>
        <div hidden="until-found">FOLDED</div><div style="content-visibility: hidden">FOLDED</div>"#,
    );
    assert!(desk.tree().contains("First") && !desk.tree().contains("FOLDED"), "{}", desk.tree());
    // A style can show what is closed, and a secret there is still covered.
    desk.show("<style>::details-content { content-visibility: visible }</style><details><summary>A</summary><input name=pin value=1234>");
    assert!(is_masked(&desk));
}
