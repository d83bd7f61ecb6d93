//! A desk: a site, a vault, a browser and a server, all of an unprivileged user.

pub mod applications;
mod checks;
mod operator;
pub mod programs;
pub mod site;

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::RgbImage;
use serde_json::{Value, json};

use super::server::payload;
use super::{Lab, Ran, Server};
use programs::{Chromium, Volume};
use site::Site;

pub const USERNAME: &str = "casey@planted.test";
pub const PASSWORD: &str = "CANARY-7f3a pä&s\"+/9";
pub const TOTP_SEED: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";

// Dropped in this order.
pub struct Desk {
    pub server: Server,
    pub browser: Chromium,
    pub volume: Volume,
    pub site: Site,
    pub profile: Value,
    pub lab: Lab,
    /// The latest that was opened, and its latest observation.
    pub tab: String,
    pub seen: Value,
    /// Every result so far, without its image.
    pub transcript: String,
}

impl Desk {
    pub fn new() -> Self {
        Self::with(Lab::new(), &[])
    }

    pub fn with(lab: Lab, browser_flags: &[&str]) -> Self {
        let folder = lab.path("browser");
        if !std::path::Path::new(&folder).exists() {
            lab.folder("browser");
        }
        let (site, volume) = (Site::start(), Volume::new(&lab));
        let browser = Chromium::start(&lab, &folder, browser_flags);
        lab.shell("mkdir -m 700 config vaults/main/guichet vaults/main/guichet/credentials")
            .exits(0);
        let profile = json!({
            "schema_version": 1,
            "secrets_dir": volume.point,
            "secrets_crypt_dir": volume.cipher,
            "allowed_origins": [site.origin()],
            "browser": { "family": "chromium", "profile_dir": folder, "debug_port": browser.port },
            "limits": { "min_action_delay_ms": 0, "max_actions_per_session": 10_000, "max_pages_per_session": 10_000 },
        });
        let server =
            lab.serve(&["--browser", &lab.put("config/profile.json", profile.to_string())]);
        Self {
            server,
            browser,
            volume,
            site,
            profile,
            lab,
            tab: String::new(),
            seen: Value::Null,
            transcript: String::new(),
        }
    }

    pub fn profile_path(&self) -> String {
        self.lab.path("config/profile.json")
    }

    pub fn serve_command(&self) -> Command {
        self.lab.guichet(&["serve", "--browser", &self.profile_path()])
    }

    pub fn restart(&mut self, command: &mut Command) {
        self.server = Server::start(command).initialized();
    }

    /// Sets one key of the profile, as `limits/max_download_mib`.
    pub fn configure(&mut self, key: &str, value: Value) {
        *key.split('/').fold(&mut self.profile, |inner, step| &mut inner[step]) = value;
        self.lab.put("config/profile.json", self.profile.to_string());
    }

    /// A shell in our folder of the vault, which not even root can enter.
    pub fn in_vault(&self, script: &str) -> Ran {
        self.lab.shell(&format!("umask 077; cd vaults/main/guichet && {script}"))
    }

    pub fn store_credential(&self, name: &str, credential: Value) {
        let staged = self.lab.put("staged", credential.to_string());
        self.in_vault(&format!("cp {staged} credentials/{name}.json && rm {staged}")).exits(0);
    }

    pub fn plant_credential(&self) {
        let origins = [self.site.origin()];
        self.store_credential("work", json!({ "allowed_origins": origins, "username": USERNAME, "password": PASSWORD, "totp": TOTP_SEED }));
    }

    pub fn journal(&self) -> Vec<Value> {
        self.in_vault("cat journal/operations.jsonl").exits(0).json_lines()
    }

    pub fn vault_picture(&self, pattern: &str) -> RgbImage {
        picture(&self.in_vault(&format!("base64 -w0 {pattern}")).exits(0).stdout)
    }

    /// Adds the desk's tab, unless the tool takes none or the arguments name another.
    pub fn params(&self, tool: &str, mut arguments: Value) -> Value {
        if !["status", "list_tabs", "open_tab"].contains(&tool) && arguments.get("tab_id").is_none()
        {
            arguments["tab_id"] = self.tab.as_str().into();
        }
        json!({ "name": tool, "arguments": arguments })
    }

    /// The envelope, with the image beside it as `png`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.server.request("tools/call", self.params(tool, arguments));
        self.transcript += reply["result"]["content"][0]["text"].as_str().unwrap_or_default();
        envelope(&reply)
    }

    /// What the server asserts, of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut envelope = self.call(tool, arguments);
        assert_eq!(envelope["ok"], true, "{tool}: {envelope}");
        envelope["server"].take()
    }

    #[track_caller]
    pub fn fails(&mut self, code: &str, tool: &str, arguments: Value) -> Value {
        let mut envelope = self.call(tool, arguments);
        assert_eq!(
            (code_of(&envelope), &envelope["page_content"]),
            (code, &Value::Null),
            "{tool}: {}",
            envelope["server"]
        );
        envelope["server"].take()
    }

    #[track_caller]
    pub fn open(&mut self, url: &str) -> Value {
        let opened = self.ok("open_tab", json!({ "url": url }));
        self.tab = opened["tab_id"].as_str().unwrap().into();
        opened
    }

    /// Serves a page, loads it, and observes it.
    #[track_caller]
    pub fn show(&mut self, html: &str) -> Value {
        let url = self.site.page("/page", html);
        if self.tab.is_empty() {
            self.open(&url)
        } else {
            self.ok("navigate", json!({ "url": url }))
        };
        self.observe(json!({}))
    }

    /// As [`Desk::show`], for a page of `tests/fixtures/pages`.
    #[track_caller]
    pub fn show_fixture(&mut self, name: &str) -> Value {
        self.show(&page_fixture(name))
    }

    #[track_caller]
    pub fn observe(&mut self, arguments: Value) -> Value {
        self.seen = self.call("observe", arguments);
        assert_eq!(self.seen["ok"], true, "{}", self.seen);
        self.seen.clone()
    }

    pub fn tree(&self) -> String {
        let lines = self.seen["page_content"]["tree"].as_array().unwrap().iter();
        lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect()
    }

    /// The last element of this name in the latest observation.
    #[track_caller]
    pub fn element(&self, name: &str) -> &Value {
        let elements = self.seen["page_content"]["elements"].as_array().unwrap();
        elements
            .iter()
            .rfind(|element| element["name"] == name)
            .unwrap_or_else(|| panic!("no {name:?} in {elements:?}"))
    }

    /// `more`, with that element's mark.
    #[track_caller]
    pub fn on(&self, name: &str, mut more: Value) -> Value {
        more["snapshot_id"] = self.seen["server"]["snapshot_id"].clone();
        more["mark"] = self.element(name)["mark"].clone();
        more
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) -> Value {
        self.ok("click", self.on(name, json!({})))
    }

    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) -> Value {
        self.ok("fill", self.on(name, json!({ "text": text })))
    }

    /// As [`Desk::on`], in a fresh observation that is filtered by the name. It lets the page settle.
    #[track_caller]
    pub fn find(&mut self, name: &str, more: Value) -> Value {
        for _ in 0..10 {
            let seen = self.observe(json!({ "contains": name, "include": ["elements"] }));
            if seen["page_content"]["elements"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["name"] == name)
            {
                return self.on(name, more);
            }
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        panic!("no {name:?} in {} or\n{}", self.seen["page_content"].clone(), self.read())
    }

    /// Observes afresh, and returns the tree.
    #[track_caller]
    pub fn read(&mut self) -> String {
        self.observe(json!({ "include": ["tree", "elements"] }));
        self.tree()
    }

    /// Puts the site's origin in one of the profile's lists.
    pub fn list_site_in(&mut self, list: &str) {
        self.configure(list, json!([self.site.origin()]));
    }
}

#[track_caller]
pub fn envelope(reply: &Value) -> Value {
    let result = &reply["result"];
    let mut envelope = payload(result);
    assert_eq!(envelope["ok"] == true, result["isError"] != true);
    assert!(result["content"][0]["text"].as_str().unwrap().len() < 32_000);
    if let Some(image) = result["content"].get(1) {
        envelope["png"] = image["data"].clone();
    }
    envelope
}

pub fn page_fixture(name: &str) -> String {
    std::fs::read_to_string(super::repository(&format!("tests/fixtures/pages/{name}.html")))
        .unwrap()
}

pub fn code_of(envelope: &Value) -> &str {
    envelope["server"]["error"]["code"].as_str().unwrap_or("ok")
}

pub fn picture(base64: &str) -> RgbImage {
    image::load_from_memory(&STANDARD.decode(base64).unwrap()).unwrap().into_rgb8()
}

/// The box around the pixels of this colour that are not alone, as a letter's edge is: left, top, right, bottom.
pub fn painted(picture: &RgbImage, colour: [u8; 3]) -> Option<[u32; 4]> {
    let is_set = |x, y| picture.get_pixel_checked(x, y).is_some_and(|pixel| pixel.0 == colour);
    let blocks =
        picture.enumerate_pixels().filter(|(x, y, _)| (0..9).all(|n| is_set(x + n % 3, y + n / 3)));
    let boxes = blocks.map(|(x, y, _)| [x, y, x + 3, y + 3]);
    boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}
