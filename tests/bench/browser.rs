//! Observing and navigating, beside `@playwright/mcp` and `chrome-devtools-mcp`.
//! Each server has a Chromium of its own, started in the same way.

use std::cell::RefCell;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::browser::Desk;
use crate::support::browser::programs::Chromium;
use crate::support::browser::site::{LOGIN, table};
use crate::support::{Server, repository};
use crate::{Plot, medians, milliseconds, timed};

const ROWS: usize = 2_000;

pub struct Peer {
    name: &'static str,
    server: Server,
    /// Its tools to load a page and to read it as text, and what both need to be told.
    tools: [&'static str; 2],
    common: Value,
    pub browser: Chromium,
}

impl Peer {
    fn start(desk: &Desk, name: &'static str, flags: &[&str], tools: [&'static str; 2]) -> Self {
        let browser = Chromium::start(&desk.lab, &desk.lab.folder(name), &[]);
        let mut command = Command::new(repository("tests/peers/node_modules/.bin").join(name));
        command.args(flags).arg(format!("http://127.0.0.1:{}", browser.port));
        command.current_dir(desk.lab.root()).env("HOME", desk.lab.folder(&format!("{name}.home")));
        command.env("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1");
        let mut server = Server::start(&mut command).initialized();
        let reader = server.tools().into_iter().find(|tool| tool["name"] == tools[1]).unwrap();
        let names_page = reader["inputSchema"]["properties"].get("pageId").is_some();
        let common = if names_page { json!({ "pageId": 1 }) } else { json!({}) };
        Self { name, server, tools, common, browser }
    }

    pub fn playwright(desk: &Desk) -> Self {
        Self::start(
            desk,
            "playwright-mcp",
            &["--cdp-endpoint"],
            ["browser_navigate", "browser_snapshot"],
        )
    }

    pub fn call(&mut self, tool: usize, url: Option<&str>) -> String {
        let mut arguments = self.common.clone();
        url.into_iter().for_each(|url| arguments["url"] = url.into());
        let id = self
            .server
            .ask("tools/call", json!({ "name": self.tools[tool], "arguments": arguments }));
        let reply =
            std::iter::repeat_with(|| self.server.next()).find(|reply| reply["id"] == id).unwrap();
        assert_ne!(reply["result"]["isError"], true, "{reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().into()
    }

    /// A peer whose answer to the load already holds the page is not asked again.
    fn load_and_read(&mut self, url: &str, wanted: &str) {
        assert!(self.call(0, Some(url)).contains(wanted) || self.call(1, None).contains(wanted));
    }
}

pub fn run(plot: &mut Plot) -> bool {
    let mut desk = Desk::new();
    desk.plant_credential();
    desk.list_site_in("ask_before_writes");
    desk.configure("read_frames", json!(true));
    let (login, people) =
        (desk.site.page("/login", LOGIN), desk.site.page("/people", &table(ROWS)));
    let private = ["--no-usage-statistics", "--no-performance-crux", "--browserUrl"];
    let peers = [
        Peer::playwright(&desk),
        Peer::start(&desk, "chrome-devtools-mcp", &private, ["navigate_page", "take_snapshot"]),
    ]
    .map(RefCell::new);
    desk.open(&people);
    peers.iter().for_each(|peer| peer.borrow_mut().load_and_read(&people, "Person 1"));
    let desk = RefCell::new(desk);
    let as_text = || json!({ "include": ["tree", "elements"] });
    let observe = |arguments, wanted: &str| {
        let seen = desk.borrow_mut().observe(arguments).to_string();
        assert!(seen.contains(wanted));
        seen.len()
    };

    let bytes = [observe(as_text(), "Person 1")]
        .into_iter()
        .chain(peers.iter().map(|peer| peer.borrow_mut().call(1, None).len()));
    let bytes: Vec<_> = bytes.collect();
    let mut jobs: Vec<Box<dyn FnMut() -> Duration>> =
        vec![Box::new(|| timed(|| observe(as_text(), "Person 1")))];
    for peer in &peers {
        jobs.push(Box::new(|| {
            timed(|| assert!(peer.borrow_mut().call(1, None).contains("Person 1")))
        }));
    }
    let reading = medians(&mut jobs);

    let visit = |arguments| {
        timed(|| {
            desk.borrow_mut().ok("navigate", json!({ "url": login }));
            observe(arguments, "Account")
        })
    };
    let mut jobs: Vec<Box<dyn FnMut() -> Duration>> = vec![Box::new(|| visit(as_text()))];
    for peer in &peers {
        jobs.push(Box::new(|| timed(|| peer.borrow_mut().load_and_read(&login, "Account"))));
    }
    jobs.push(Box::new(|| visit(json!({}))));
    let visiting = medians(&mut jobs);

    println!(
        "\n| Server | Read the table | Its text | Load and read the login page |\n|---|---|---|---|"
    );
    for (at, name) in
        ["guichet", peers[0].borrow().name, peers[1].borrow().name].into_iter().enumerate()
    {
        println!(
            "| {name} | {} | {} KB | {} |",
            milliseconds(reading[at]),
            bytes[at] / 1000,
            milliseconds(visiting[at])
        );
    }
    let of_the_faster = |times: &[Duration]| times[0].div_duration_f64(times[1].min(times[2]));
    let ratios = [&reading, &visiting].map(|times| of_the_faster(times));
    println!(
        "| Of the faster peer | {:.2} (target 0.33) | | {:.2} (target 1) |",
        ratios[0], ratios[1]
    );
    println!(
        "\nWith the masked image as well, the login page takes {}.",
        milliseconds(visiting[3])
    );
    plot.heading("Browser, against the faster peer");
    plot.bar("Read a table of 2,000 rows", ratios[0].recip(), Some(3.0));
    plot.bar("Load and read a login page", ratios[1].recip(), Some(1.0));
    ratios[0] <= 0.33 && ratios[1] <= 1.0
}
