//! A whole task over MCP, and that each rule of the policies is needed for such work.

use guichet_policy::{Arch, Grant, PolicyName};
use serde_json::{Value, json};

use crate::support::browser::site::{LOGIN, table};
use crate::support::browser::{Desk, PASSWORD, TOTP_SEED, USERNAME, code_of, envelope};
use crate::support::{Lab, Server};

fn whole_task(desk: &mut Desk) {
    desk.plant_credential();
    let settings = r#"<h2>Settings</h2><label>Language <select onchange="did(this.value)">
        <option value="en">English<option value="fr">French</select></label>
        <button onclick="did('deleted')">Delete account</button>"#;
    desk.site.page("/session", &format!("<p>Signed in as {USERNAME}</p>{}{settings}", table(3)));
    desk.show(LOGIN);
    for (field, key) in [("Account", "username"), ("Password", "password"), ("Code", "totp")] {
        let typed = desk.ok(
            "fill",
            desk.on(
                field,
                json!({ "credential_ref": { "key": key, "name": "work" }, "intent": "sign in" }),
            ),
        );
        assert_eq!(typed["typed"], format!("<secret:{key}>"));
    }
    desk.observe(json!({}));
    assert_eq!(
        ["Account", "Password", "Code"].map(|name| &desk.element(name)["value"]),
        ["<redacted>"; 3]
    );
    desk.click("Sign in");
    assert_eq!(
        desk.site.count("account=casey%40planted.test&word=CANARY-7f3a+p%C3%A4%26s%22%2B%2F9&six="),
        1
    );

    desk.observe(json!({}));
    assert!(
        desk.tree().contains("Signed in as <redacted>")
            && desk.tree().contains(r#"cell "p3@example.test""#),
        "{}",
        desk.tree()
    );
    assert_eq!(desk.element("Language")["options"], json!(["English", "French"]));
    desk.ok("select_option", desk.on("Language", json!({ "option": "French" })));

    let delete = desk.on("Delete account", json!({ "intent": format!("MODEL-TEXT {PASSWORD}") }));
    let question = desk.asks("click", delete.clone());
    assert!(
        question.contains(r#"button "Delete account""#) && !question.contains("MODEL-TEXT"),
        "{question}"
    );
    assert_eq!(desk.site.deeds(), ["fr"]);
    let operator = desk.operator_types("yes");
    let done = desk.ok("click", delete);
    assert_eq!(
        (operator.join().unwrap().0, &done["gate"]),
        (0, &json!({ "red_list": true, "confirmation": "granted" }))
    );
    assert_eq!(desk.site.deeds(), ["deleted"]);

    let operation = done["operation_id"].as_str().unwrap();
    desk.in_vault(&format!("ls evidence/*/{operation}")).says("after.png before.png");
    let lines = desk.journal().into_iter().filter(|line| line["operation_id"] == operation);
    let steps: Vec<_> = lines
        .map(|line| json!([line["result"], line["gates"]["confirmation"], line["intent"]]))
        .collect();
    let intent = "MODEL-TEXT <redacted>";
    assert_eq!(
        json!(steps),
        json!([
            ["requested", "requested", intent],
            ["begun", "granted", intent],
            ["ok", "granted", intent]
        ])
    );
}

#[test]
fn an_agent_signs_in_reads_changes_a_setting_and_deletes_only_once_approved() {
    let mut desk = Desk::new();
    desk.restart(desk.serve_command().current_dir(desk.lab.folder("launch")));
    whole_task(&mut desk);
    desk.lab.shell("rmdir launch").exits(0);
    desk.lab.run(&["journal", "verify", "vaults/main/guichet/journal"]).exits(0).says("intact");
    desk.in_vault(r"find . \( -type f ! -perm 600 \) -o \( -type d ! -perm 700 \) | grep .")
        .exits(1);
    for secret in ["CANARY", "planted", TOTP_SEED] {
        desk.in_vault(&format!("grep -rl {secret} . | grep -v credentials/")).exits(1);
        desk.lab.shell(&format!("grep -rl {secret} config cipher")).exits(1);
    }
    let transcript = desk.server.finish();
    assert!(!transcript.contains("planted") && !transcript.contains(TOTP_SEED));
    // The browser and its tab outlive the server.
    assert_eq!(desk.browser.tabs_at("/session").len(), 1);
}

#[test]
fn the_same_task_works_at_landlock_abi_1_without_user_namespaces() {
    let mut desk = Desk::new();
    let tool = desk.lab.kernel_tool();
    desk.restart(desk.lab.program(&tool).args([
        "landlock-abi-1",
        &tool,
        "no-user-namespaces",
        &desk.lab.binary,
        "serve",
        "--browser",
        &desk.profile_path(),
    ]));
    whole_task(&mut desk);
}

#[test]
fn the_workers_have_few_syscalls_and_the_driver_lists_its_methods() {
    let lab = Lab::new();
    let explained =
        |name| lab.run(&["policy", "explain", name, "--json"]).json()["policies"][0].take();
    assert_eq!(
        ["driver", "reader"].map(|name| explained(name)["syscalls"].as_array().unwrap().len()),
        [11, 6]
    );
    assert_eq!(explained("counter")["disclosure_bits"], 51);
    lab.run(&["policy", "explain", "driver"])
        .says("a rule of our code")
        .says("Fetch.failRequest Cancel a paused request")
        .says("script.fill");
}

/// Honest work, by the server of `lab` at `desk`, that needs every rule. Returns whether it all went well.
fn works(desk: &mut Desk, lab: &Lab) -> bool {
    desk.server = Server::start(&mut lab.guichet(&["serve", "--browser", &desk.profile_path()]));
    let call = |desk: &mut Desk, tool, arguments| {
        desk.server.ask("tools/call", desk.params(tool, arguments));
        desk.server
            .try_next()
            .map(|reply| envelope(&reply))
            .filter(|envelope| code_of(envelope) == "ok")
    };
    let mut work = || {
        let url = format!("{}/work", desk.site.origin());
        desk.tab =
            call(desk, "open_tab", json!({ "url": url }))?["server"]["tab_id"].as_str()?.into();
        desk.seen = call(desk, "observe", json!({}))?;
        let clicked = call(desk, "click", desk.on("Report", json!({})))?;
        clicked["server"]["notices"][0].as_str()?.contains("was saved").then_some(())?;
        call(desk, "click", desk.on("Report", json!({ "intent_category": "payment" })))
            .is_none()
            .then_some(())?;
        (!desk.is_asking()).then_some(())?;
        call(
            desk,
            "navigate",
            json!({ "url": format!("{}/work/large", desk.site.named("counted.test")) }),
        )?;
        call(desk, "observe", json!({}))?;
        call(desk, "close_tab", json!({}))
    };
    let has_worked = work().is_some();
    desk.in_vault("rm -rf run downloads evidence").exits(0);
    for _ in desk.browser.tabs_at("/work") {
        desk.browser.command("/work", "Page.navigate", json!({ "url": "about:blank" }));
    }
    has_worked
}

#[test]
fn removing_any_one_of_the_browsers_syscall_rules_breaks_honest_work() {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.configure("limits/confirmation_timeout_s", Value::from(1));
    desk.configure("counted_origins", json!([desk.site.named("counted.test")]));
    desk.site.route("/report", "200 OK\r\nContent-Disposition: attachment; filename=r.csv", "a,b");
    // A snapshot holds a repeated text once, so the reader needs larger blocks than its job took.
    let repeated = format!("<p>{}", "word ".repeat(1_000)).repeat(100);
    desk.site.page("/work", &format!(r#"<a href="/report">Report</a>{repeated}"#));
    desk.site.page("/work/large", &format!("{}<p>{}", table(1_000), "word ".repeat(30_000)));
    assert!(works(&mut desk, &Lab::new()));
    let mut unneeded = Vec::new();
    for name in [PolicyName::Broker, PolicyName::Counter, PolicyName::Driver, PolicyName::Reader] {
        for (at, rule) in guichet_policy::parsed(name).syscalls.into_iter().enumerate() {
            let is_ours = name != PolicyName::Broker || rule.when == Some(Grant::Browser);
            let is_for_here =
                rule.needed_by.is_none() && rule.arch.is_none_or(|arch| arch == Arch::NATIVE);
            let without_it = || {
                Lab::patched(name, |policy| {
                    policy.syscalls.remove(at);
                    // These are not in effect here, and make room for longer filters.
                    policy.syscalls.retain(|rule| rule.when != Some(Grant::Starting));
                })
            };
            if is_ours && is_for_here && works(&mut desk, &without_it()) {
                unneeded.push(format!("{name:?}: {}", rule.name));
            }
        }
    }
    assert_eq!(unneeded, [""; 0]);
    // A method that the policy does not name is not sent.
    let lab = Lab::patched(PolicyName::Driver, |policy| {
        policy.devtools.retain(|rule| rule.send != "Page.navigate")
    });
    assert!(!works(&mut desk, &lab));
}
