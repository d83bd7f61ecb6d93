//! The driver: keeps our tabs, holds their top-level requests, and makes gestures.
//!
//! It decides nothing, and interprets no page. One thread serves both the broker and
//! the browser: whatever waits does so in [`Driver::wait`], which keeps both flowing.

mod capture;
mod devtools;
mod events;
mod gestures;
mod navigation;
mod wire;

use std::collections::HashMap;
use std::fs::File;
use std::time::{Duration, Instant};

use guichet_policy::{Policy, PolicyName};
use guichet_protocol::browser::driver::{
    Command, Document, Done, Download, Downloads, DriverError, Link, Report, Tab,
};
use guichet_protocol::{Cause, Refusal};
use guichet_sandbox::os;
use serde_json::json;

use crate::life;
use wire::Wire;

const MAX_TABS: usize = 32;
/// For a whole command. Time that a request spends held does not count.
const COMMAND_WAIT: Duration = Duration::from_secs(30);

struct Driver {
    wire: Wire,
    policy: &'static Policy,
    tabs: Vec<OwnTab>,
    /// Counts messages, held requests and dialogs.
    last_number: u32,
    /// The message whose reply is wanted, and the reply once it has come.
    awaited: (u32, Option<Result<String, DriverError>>),
    /// By their number: the session, and the browser's id.
    held: HashMap<u32, (String, String)>,
    /// Set while a gesture may start a download.
    downloads_go: Option<Downloads>,
    /// By the browser's id: its report to be, and its limit in bytes.
    downloading: HashMap<String, (Download, u64)>,
    /// Tabs that the browser announced while one of ours was being made.
    newcomers: Option<Vec<(String, String)>>,
    next_command: Option<Command>,
    deadline: Instant,
    done: Done,
}

#[derive(Default)]
struct OwnTab {
    state: Tab,
    session: String,
    /// For a pop-up that has no page yet.
    opener: Option<String>,
    /// Tabs of one family can steer each other, since one opened the other and kept hold of it.
    family: String,
    /// The browser's id of the last request for a document that failed, and its label for the cause.
    last_failure: Option<(String, String)>,
    /// The messages that set up its guards, by number.
    guards: Vec<u32>,
    loads_begun: u32,
    /// The page is about to go elsewhere, by a refresh tag.
    is_refreshing: bool,
    frames: Vec<String>,
    /// Of the frames that live in other processes.
    frame_sessions: Vec<String>,
}

pub fn serve(link: Link, mut worker: life::Unsealed) -> Result<(), Refusal> {
    let connection =
        Box::leak(Box::new(File::from(worker.take_descriptor().ok_or(Cause::Missing)?)));
    let policy = guichet_policy::embedded(PolicyName::Driver);
    worker.seal()?;
    let wire = Wire::open(link, connection).unwrap_or_else(|error| give_up(error));
    let mut driver = Driver {
        wire,
        policy,
        tabs: Vec::new(),
        last_number: 0,
        awaited: (0, None),
        held: HashMap::new(),
        downloads_go: None,
        downloading: HashMap::new(),
        newcomers: None,
        next_command: None,
        deadline: Instant::now(),
        done: Done::default(),
    };
    loop {
        let command = driver.next_command();
        driver.deadline = Instant::now() + COMMAND_WAIT;
        let error = driver.run(command).err();
        let tabs = driver.tabs.iter().map(|tab| tab.state.clone()).collect();
        let done = Done { error, tabs, ..std::mem::take(&mut driver.done) };
        life::send(&Report::Done(Box::new(done)));
    }
}

/// Without a connection there is nothing left to do.
fn give_up(error: DriverError) -> ! {
    life::send(&Report::Done(Box::new(Done { error: Some(error), ..Done::default() })));
    os::exit_now(0)
}

impl Driver {
    fn run(&mut self, command: Command) -> Result<(), DriverError> {
        match command {
            Command::Attach => self.attach(),
            // A round trip, so that every earlier event has been heard.
            Command::List => self.call(None, "Browser.getVersion", json!({})).map(drop),
            Command::Open => self.open(),
            Command::Find { tab } => self.find(&tab),
            Command::Close { tab } => self.close(&tab),
            Command::Navigate { tab, url } => self.navigate(&tab, &url),
            Command::Locate { tab } => self.locate(&tab).map(drop),
            Command::Capture { document, screenshot, frames } => {
                self.capture(&document, screenshot, frames)
            }
            Command::FormTarget { document, node } => self.form_target(&document, node),
            Command::Act { document, gesture, downloads } => {
                self.act(&document, gesture, downloads)
            }
            Command::Answer { tab, dialog, accepts } => self.answer(&tab, dialog, accepts),
        }
    }

    fn attach(&mut self) -> Result<(), DriverError> {
        let version = self.call(None, "Browser.getVersion", json!({}))?;
        self.done.detail = bounded(version["product"].as_str(), 64);
        self.route_downloads(None)
    }

    fn tab(&self, id: &str) -> Result<&OwnTab, DriverError> {
        self.tabs.iter().find(|tab| tab.state.document.tab == id).ok_or(DriverError::NoTab)
    }

    fn tab_mut(&mut self, id: &str) -> Result<&mut OwnTab, DriverError> {
        self.tabs.iter_mut().find(|tab| tab.state.document.tab == id).ok_or(DriverError::NoTab)
    }

    fn require(&mut self, document: &Document) -> Result<(), DriverError> {
        if self.locate(&document.tab)? == *document { Ok(()) } else { Err(DriverError::Changed) }
    }

    fn number(&mut self) -> u32 {
        // The browser takes no id above 2³¹.
        self.last_number = self.last_number % 0x7FFF_0000 + 1;
        self.last_number
    }
}

/// The text if it fits the policy's bound, and otherwise nothing: a cut could split a secret.
fn bounded(text: Option<&str>, max_bytes: usize) -> String {
    text.filter(|text| text.len() <= max_bytes).unwrap_or_default().into()
}

/// All of an address that the driver ever reports. Empty if it has no web origin.
fn origin_of(url: Option<&str>) -> String {
    match url.unwrap_or_default().split_once(':') {
        Some(("about", "blank")) => "about:blank".into(),
        Some((scheme @ ("http" | "https"), rest)) => {
            let authority = rest.trim_start_matches('/').split(['/', '?', '#']).next();
            let host = authority.and_then(|authority| authority.rsplit('@').next());
            format!("{scheme}://{}", bounded(host, 260))
        }
        _ => String::new(),
    }
}
