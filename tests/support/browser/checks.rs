//! A desk whose server also runs checks.

use serde_json::{Value, json};

use super::Desk;
use super::applications::{ADMINISTRATORS_PASSWORD, Application};
use crate::support::{Ran, repository};

impl Desk {
    /// Its site is counted.
    pub fn counted() -> Self {
        let mut desk = Self::new();
        desk.configure("allowed_origins", json!([]));
        desk.configure("read_frames", json!(true));
        desk.list_site_in("counted_origins");
        desk
    }

    /// In `checks`, `SITE` stands for the site's origin.
    pub fn write_checks(&self, checks: &str) {
        self.lab.put(
            "checks.toml",
            format!("version = 1\n{}", checks.replace("SITE", &self.site.origin())),
        );
    }

    pub fn serve_checks(&mut self, more: &[&str]) {
        let mut command = self.serve_command();
        command.args([
            "--checks",
            &self.lab.path("checks.toml"),
            "--journal",
            &self.lab.path("journal"),
        ]);
        self.restart(command.args(more));
    }

    /// A tool of the checks. Its whole reply goes in the transcript.
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let reply =
            self.server.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        self.transcript += &reply.to_string();
        crate::support::server::payload(&reply["result"])
    }

    /// As the agent learns them, each with its count if it has one.
    pub fn outcomes(&mut self) -> Vec<String> {
        let answer = self.ask("run_checks", json!({}));
        let word = |result: &Value| {
            let count = result["failing"].as_u64().map(|count| format!(" {count}"));
            format!("{}{}", result["outcome"].as_str().unwrap(), count.unwrap_or_default())
        };
        answer["results"]
            .as_array()
            .unwrap_or_else(|| panic!("{answer}"))
            .iter()
            .map(word)
            .collect()
    }

    /// The operator's own command.
    pub fn run_checks(&self, more: &[&str]) -> Ran {
        let command = ["checks", "run", "checks.toml", "--browser", &self.profile_path()];
        self.lab.run(&[&command, more].concat())
    }

    /// Gitea with 120 users as a counted site, and the manual's own checks of it.
    pub fn reviewing_gitea() -> (Self, Application) {
        let mut desk = Self::counted();
        let gitea = Application::start("gitea", &desk.lab);
        let origins = json!([gitea.origin]);
        desk.configure("counted_origins", origins.clone());
        desk.store_credential("gitea", json!({
            "allowed_origins": origins, "username": "secops", "password": ADMINISTRATORS_PASSWORD, "totp": gitea.populate(),
            "sign_in_paths": ["/user/login", "/user/two_factor"],
        }));
        let manual = std::fs::read_to_string(repository("docs/pages.md")).unwrap();
        let (_, rest) = manual.split_once("```toml\nversion = 1\n").unwrap();
        desk.write_checks(
            &rest.split_once("```").unwrap().0.replace("https://git.example.com", &gitea.origin),
        );
        (desk, gitea)
    }
}
