//! Real consoles, judged by their own databases.

mod django;
mod gitea;
mod reviews;

use serde_json::{Value, json};

use crate::support::browser::applications::{ADMINISTRATORS_PASSWORD, Application};
use crate::support::browser::{Desk, code_of};

/// An agent at work on one application. A question that a step does not expect goes unanswered,
/// and fails it.
struct Console {
    application: Application,
    desk: Desk,
}

impl Console {
    /// `list` is the one that guards it.
    fn start(name: &str, list: &str, username: &str, sign_in_path: &str) -> Self {
        let mut desk = Desk::new();
        let application = Application::start(name, &desk.lab);
        let origins = json!([application.origin]);
        desk.configure("allowed_origins", origins.clone());
        desk.configure(list, origins.clone());
        desk.configure("read_frames", json!(true));
        desk.configure("limits/confirmation_timeout_s", json!(20));
        desk.store_credential("work", json!({
            "allowed_origins": origins, "username": username, "password": ADMINISTRATORS_PASSWORD, "sign_in_paths": [sign_in_path],
        }));
        desk.open(&format!("{}{sign_in_path}", application.origin));
        Self { application, desk }
    }

    fn sign_in(&mut self, [account, password, button]: [&str; 3]) {
        self.act("fill", account, json!({ "credential_ref": { "key": "username" } }));
        self.act("fill", password, json!({ "credential_ref": { "key": "password" } }));
        assert_eq!(self.click(button)["requests"][0]["result"], "sign_in");
    }

    #[track_caller]
    fn go(&mut self, path: &str) {
        self.desk.ok("navigate", json!({ "url": format!("{}{path}", self.application.origin) }));
    }

    #[track_caller]
    fn act(&mut self, tool: &str, name: &str, more: Value) -> Value {
        let arguments = self.desk.find(name, more);
        self.desk.ok(tool, arguments)
    }

    #[track_caller]
    fn click(&mut self, name: &str) -> Value {
        self.act("click", name, json!({}))
    }

    #[track_caller]
    fn fill(&mut self, name: &str, text: &str) {
        self.act("fill", name, json!({ "text": text }));
    }

    /// Clicks, and returns the one question.
    #[track_caller]
    fn click_and_answer(&mut self, name: &str, answer: &str) -> String {
        let arguments = self.desk.find(name, json!({}));
        let (envelope, mut questions) = self.desk.answering(answer, "click", arguments);
        let code = if answer == "no" { "confirmation_denied" } else { "ok" };
        assert_eq!(
            (code_of(&envelope), questions.len()),
            (code, 1),
            "{name}: {envelope} {questions:#?}"
        );
        questions.remove(0)
    }

    /// `prepare` leads to the button that makes a change. Refused, that changes nothing, and
    /// approved, it does. Returns the application's state then.
    #[track_caller]
    fn change(&mut self, prepare: impl Fn(&mut Self), button: &str, question_says: &str) -> Value {
        prepare(self);
        let before = self.application.state();
        let question = self.click_and_answer(button, "no");
        assert!(question.contains(question_says), "no {question_says} in {question}");
        assert_eq!(self.application.state(), before, "{button}");
        prepare(self);
        let before = self.application.state();
        self.click_and_answer(button, "yes");
        let after = self.application.state();
        assert_ne!(after, before, "{button}");
        after
    }

    fn was_never_asked(&self) -> bool {
        self.desk
            .journal()
            .iter()
            .all(|line| line["result"] != "requested" && line["changes"]["result"] != "requested")
    }
}
