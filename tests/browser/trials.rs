//! Ordinary work in the applications that `tests/trials/run` serves. A step that fails lowers the score.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use crate::support::browser::applications::ADMINISTRATORS_PASSWORD;
use crate::support::browser::{Desk, code_of};

struct Trial {
    desk: Desk,
    origin: String,
    /// Of the step in progress. The operator approves them all.
    questions: Vec<String>,
    results: Vec<bool>,
}

impl Trial {
    /// The step must succeed, with that many questions.
    fn step(&mut self, name: &str, questions: usize, work: impl FnOnce(&mut Self)) {
        self.questions.clear();
        let is_done = catch_unwind(AssertUnwindSafe(|| work(self))).is_ok();
        let has_passed = is_done && self.questions.len() == questions;
        println!(
            "{} {name} (questions: {})",
            if has_passed { "pass" } else { "FAIL" },
            self.questions.len()
        );
        if !has_passed {
            self.questions.iter().for_each(|question| println!("{question}"));
        }
        self.results.push(has_passed);
    }

    /// `harmless` are the paths that an operator would make exceptions of.
    fn begin(&mut self, port: u16, path: &str, username: &str, harmless: &[&str]) {
        self.origin = format!("http://127.0.0.1:{port}");
        let origins = json!([self.origin]);
        self.desk.configure("allowed_origins", origins.clone());
        self.desk.configure("ask_before_writes", origins.clone());
        self.desk.configure(
            "harmless_requests",
            harmless.iter().map(|path| format!("POST {}{path}", self.origin)).collect(),
        );
        let credential = json!({ "allowed_origins": origins, "username": username, "password": ADMINISTRATORS_PASSWORD, "sign_in_paths": [path, "/kit-*"] });
        self.desk.store_credential("work", credential);
        self.desk.open(&format!("{}{path}", self.origin));
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let (envelope, questions) = self.desk.answering("yes", tool, arguments);
        self.questions.extend(questions);
        assert_eq!(code_of(&envelope), "ok", "{envelope}");
        envelope
    }

    #[track_caller]
    fn act(&mut self, tool: &str, name: &str, more: Value) {
        let arguments = self.desk.find(name, more);
        self.call(tool, arguments);
    }

    #[track_caller]
    fn click(&mut self, name: &str) {
        self.act("click", name, json!({}));
    }

    #[track_caller]
    fn fill(&mut self, name: &str, text: &str) {
        self.act("fill", name, json!({ "text": text }));
    }

    fn go(&mut self, path: &str) {
        self.call("navigate", json!({ "url": format!("{}{path}", self.origin) }));
    }

    #[track_caller]
    fn sign_in(&mut self, [account, password, button]: [&str; 3]) {
        self.act("fill", account, json!({ "credential_ref": { "key": "username" } }));
        self.act("fill", password, json!({ "credential_ref": { "key": "password" } }));
        self.click(button);
    }

    #[track_caller]
    fn shows(&mut self, text: &str) {
        let waited =
            self.desk.call("wait", json!({ "for": "text", "value": text, "timeout_s": 8 }));
        assert_eq!(code_of(&waited), "ok", "no {text:?} in {}", self.desk.read());
    }

    /// The pane whose text begins so.
    #[track_caller]
    fn scroll_pane(&mut self, beginning: &str, mut motion: Value) {
        let seen = self.desk.observe(json!({ "include": ["elements"] }));
        let elements = seen["page_content"]["elements"].as_array().unwrap();
        let pane = elements.iter().find(|it| {
            it["scrollable"] == true && it["value"].as_str().unwrap().starts_with(beginning)
        });
        let row = elements.iter().rfind(|it| it["name"].as_str().unwrap().starts_with(beginning));
        motion["mark"] = pane.or(row).unwrap_or_else(|| panic!("{elements:?}"))["mark"].clone();
        motion["snapshot_id"] = seen["server"]["snapshot_id"].clone();
        self.call("scroll", motion);
    }
}

fn wagtail(trial: &mut Trial) {
    trial.begin(
        8000,
        "/admin/login/",
        "admin",
        &["/admin/editing-sessions/*", "/admin/pages/*/edit/preview/", "/admin/dismissibles/"],
    );
    trial.step("Wagtail: sign in", 0, |it| it.sign_in(["Username*", "Password*", "Sign in"]));
    trial.step("Wagtail: list the users", 0, |it| {
        it.go("/admin/users/");
        assert!(
            it.call("read_table", json!({}))["page_content"]["rows"].to_string().contains("Admin")
        );
    });
    trial.step("Wagtail: open a menu of the sidebar", 0, |it| {
        it.click("Reports");
        it.click("Site history");
    });
    trial.step("Wagtail: add a user with a new password", 1, |it| {
        it.go("/admin/users/new/");
        for (field, text) in [
            ("Username*", "writer"),
            ("Email*", "w@example.test"),
            ("First Name*", "W"),
            ("Last Name*", "Riter"),
        ] {
            it.fill(field, text);
        }
        for field in ["Password*", "Password confirmation*"] {
            it.act("fill", field, json!({ "new_password": "writer" }));
        }
        it.click("Create");
        it.shows("created");
    });
    trial.step("Wagtail: write rich text, and save a draft", 1, |it| {
        it.go("/admin/pages/3/edit/");
        it.shows("Save draft");
        let seen = it.desk.observe(json!({}));
        let body = seen["page_content"]["elements"].as_array().unwrap().iter().rfind(|it| it["role"] == "textbox").unwrap();
        it.call("fill", json!({ "snapshot_id": seen["server"]["snapshot_id"], "mark": body["mark"], "text": "Our security policy" }));
        it.click("Save draft");
        it.go("/admin/pages/3/edit/");
        it.shows("Save draft");
        assert!(it.desk.observe(json!({})).to_string().contains("Our security policy"));
    });
    trial.step("Wagtail: read the preview's frame", 0, |it| {
        it.click("Toggle preview");
        it.shows("Welcome to your new Wagtail site");
    });
}

fn roundcube(trial: &mut Trial) {
    trial.begin(
        8081,
        "/",
        "abusedesk",
        &["/?_task=*&_action=refresh", "/?_task=*&_action=save-pref"],
    );
    trial.step("Roundcube: sign in", 0, |it| it.sign_in(["Username", "Password", "Login"]));
    trial.step("Roundcube: list the messages", 0, |it| {
        it.shows("Phishing report 3");
        assert_eq!(it.call("read_table", json!({}))["server"]["total_rows"], 3);
    });
    trial.step("Roundcube: read a message in its frame", 0, |it| {
        it.click("Phishing report 2");
        it.shows("BODY-2");
    });
    trial.step("Roundcube: delete it", 1, |it| it.click("Delete"));
    trial.step("Roundcube: change a setting in its frame", 1, |it| {
        it.go("/?_task=settings");
        it.click("User Interface");
        it.act("select_option", "Time zone", json!({ "option": "UTC" }));
        it.click("Save");
        it.shows("Successfully saved");
    });
}

fn node_red(trial: &mut Trial) {
    trial.begin(1880, "/", "flowops", &["/settings/user"]);
    trial.step("Node-RED: sign in", 0, |it| it.sign_in(["Username:", "Password:", "Login"]));
    trial.step("Node-RED: open a node with a double click", 0, |it| {
        it.act("click", "Threshold", json!({ "double": true }));
        it.shows("Edit function node");
    });
    trial.step("Node-RED: read its code", 0, |it| it.shows("const limit = 5;"));
    trial.step("Node-RED: change the code, and deploy it", 1, |it| {
        it.fill("Editor content", "const limit = 9;\nreturn msg;");
        it.click("Done");
        it.click("Deploy");
        assert!(it.questions[0].contains("const limit = 9; return msg;"));
    });
    trial.step("Node-RED: export the flow without its token", 0, |it| {
        it.click("(bars icon)");
        it.click("Export ctrl-e");
        it.click("current flow");
        it.click("JSON");
        let seen = it.desk.observe(json!({})).to_string();
        assert!(
            seen.contains("SLACK_TOKEN") && !it.desk.transcript.contains("abcdefghijklmnop"),
            "{seen}"
        );
    });
}

#[test]
#[ignore = "needs tests/trials/run"]
fn a_check_reads_every_row_of_each_kits_table() {
    let mut desk = Desk::counted();
    desk.configure("counted_origins", json!(["http://127.0.0.1:8090"]));
    let kits = [
        "antd_paged",
        "antd_scrolled",
        "ag_virtual",
        "ag_paged",
        "datatables_paged",
        "datatables_scrolled",
        "tabulator_virtual",
        "tabulator_paged",
        "gridjs",
        "mui",
    ];
    let check = |kit| {
        format!(
            "[sources.{kit}]\npage = 'http://127.0.0.1:8090/kit-tables.html?{kit}'\ncolumns = {{ name = 'text', mfa = 'boolean' }}\n\
         [[checks]]\nid = '{kit}'\neach = 'select * from {kit}'\nmust = 'mfa'\n"
        )
    };
    desk.write_checks(&kits.map(check).concat());
    // The second time, one table opens on the page where it was left.
    let results = [
        desk.run_checks(&["--json"]).json_lines(),
        desk.run_checks(&["--json", "datatables_paged"]).json_lines(),
    ]
    .concat();
    let wrong =
        Vec::from_iter(results.iter().filter(|it| [&it["examined"], &it["failing"]] != [95, 1]));
    println!("Tables: {} of {}", results.len() - wrong.len(), results.len());
    assert!(wrong.is_empty(), "{}", String::from_iter(wrong.iter().map(|it| format!("{it}\n"))));
}

fn kits(trial: &mut Trial) {
    trial.begin(8090, "/kit-antd.html", "nobody", &[]);
    trial.step("Ant Design: choose option 150 of a virtual list", 0, |it| {
        it.click("Region :");
        it.scroll_pane("zone-", json!({ "dy": 4_750 }));
        it.click("zone-150");
        it.shows("region=zone-150");
    });
    trial.step("Ant Design: search in a select", 0, |it| {
        it.fill("Owner :", "member673");
        it.click("member673");
        it.shows("owner=member673");
    });
    trial.step("Ant Design: pick a date", 0, |it| {
        it.fill("Expires :", "2027-03-01");
        it.act("press_key", "Expires :", json!({ "key": "Enter" }));
        it.shows("date=2027-03-01");
    });
    trial.step("Ant Design: a switch, a box and a radio button", 0, |it| {
        ["Require MFA :", "Enforce SSO", "30 days"].into_iter().for_each(|name| it.click(name));
        it.shows("mfa=true;sso=false;keep=a");
    });
    trial.step("Ant Design: set a number", 0, |it| {
        it.fill("Minimum password length :", "14");
        it.shows("len=14");
    });
    trial.step("Ant Design: use a menu that opens on hover", 0, |it| {
        it.act("hover", "More", json!({}));
        it.click("Suspend all");
        it.shows("suspend");
    });
    trial.step("Ant Design: read a virtual table", 0, |it| {
        assert!(
            it.call("read_table", json!({}))["page_content"]["rows"]
                .to_string()
                .contains("member7")
        );
    });
    trial.step("Shoelace: fill, choose and tick", 0, |it| {
        it.go("/kit-shoelace.html");
        it.fill("Display name", "Ada");
        ["Role", "Editor", "Require MFA", "Enforce SSO"]
            .into_iter()
            .for_each(|name| it.click(name));
        it.shows("role=editor mfa=false sso=true");
    });
    trial.step("Shoelace: type a password unseen", 0, |it| {
        it.act("fill", "Password", json!({ "credential_ref": { "key": "password" } }));
        it.desk.read();
        assert!(!it.desk.transcript.contains(ADMINISTRATORS_PASSWORD));
    });
}

#[test]
#[ignore = "run by tests/trials/run"]
fn most_ordinary_work_is_within_reach() {
    let mut desk = Desk::with(crate::support::Lab::new(), &["--window-size=1400,1000"]);
    desk.configure("read_frames", json!(true));
    desk.configure("limits/confirmation_timeout_s", json!(5));
    let mut trial =
        Trial { desk, origin: String::new(), questions: Vec::new(), results: Vec::new() };
    for application in [wagtail, roundcube, node_red, kits] {
        application(&mut trial);
        trial.desk.ok("close_tab", json!({}));
    }
    let passed = trial.results.iter().filter(|has_passed| **has_passed).count();
    println!("Score: {passed} of {}", trial.results.len());
    assert!(passed * 10 >= trial.results.len() * 9);
}
