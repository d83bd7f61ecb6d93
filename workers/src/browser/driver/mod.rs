//! The driver: keeps our tabs, holds their loads and their writes, and makes gestures.
//!
//! It decides nothing, and interprets no page. One thread serves both the broker and
//! the browser: whatever waits does so in [`Driver::wait`], which keeps both flowing.

mod capture;
mod devtools;
mod downloads;
mod events;
mod frames;
mod gestures;
mod handle;
mod navigation;
mod pointer;
mod requests;
mod targets;
mod traffic;
mod whole_page;
mod wire;

use std::collections::{BTreeSet, HashMap, HashSet};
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
use frames::OwnFrame;
use requests::Paused;
use targets::Worker;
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
    /// Service workers and shared workers, which belong to no tab.
    workers: Vec<Worker>,
    /// The tab whose guard each unanswered message sets up.
    guards: HashMap<u32, String>,
    /// By their number.
    held: HashMap<u32, Paused>,
    /// The tab whose reads are held too, during one gesture.
    doubted: Option<String>,
    /// The approved writes that have no response yet, by the browser's id.
    writing: HashSet<String>,
    has_written: bool,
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
    /// The last request that was answered with a password. None gets a second try.
    last_challenge: String,
    loads_begun: u32,
    /// The page is about to go elsewhere, by a refresh tag.
    is_refreshing: bool,
    frames: Vec<OwnFrame>,
    /// The origins to which it and its frames are going. A service worker may answer for one with no
    /// request of the tab's own.
    coming: BTreeSet<String>,
    requests: traffic::Requests,
    /// Its view's size while it is not stretched, unless that is the window's.
    usual_view: Option<[u32; 2]>,
    /// Of the frames that live in other processes.
    frame_sessions: Vec<String>,
    /// Of its page's own workers.
    worker_sessions: Vec<String>,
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
        workers: Vec::new(),
        guards: HashMap::new(),
        held: HashMap::new(),
        doubted: None,
        writing: HashSet::new(),
        has_written: false,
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
        driver.has_written = false;
        let error = driver.run(command).err();
        driver.doubted = None;
        let tabs = driver.tabs.iter().map(|tab| driver.report(tab)).collect();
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
            Command::Open { view } => self.open(view),
            Command::Find { tab } => self.find(&tab),
            Command::Close { tab, is_guarded } => self.close(&tab, is_guarded),
            Command::Navigate { tab, url, downloads } => self.navigate(&tab, &url, downloads),
            Command::Back { tab } => self.go_back(&tab),
            Command::Locate { tab } => self.locate(&tab).map(drop),
            Command::Capture { document, screenshot, frames, shown } => {
                self.capture(&document, screenshot, frames, &shown)
            }
            Command::Settle { tab, quiet_ms, longest_ms, ignored } => {
                let [quiet, longest] =
                    [quiet_ms, longest_ms].map(|it| Duration::from_millis(it.into()));
                self.await_quiet(&tab, quiet, longest, &ignored)
            }
            Command::Stretch { document, frames, visits_ends } => {
                self.stretch(&document, &frames, visits_ends)
            }
            Command::Step(place) => self.step(&place),
            Command::Relax { document, frames } => self.relax(&document, &frames),
            Command::FormTarget { place, node } => self.form_target(&place, node),
            Command::Act { place, gesture, downloads, holds_reads } => {
                self.doubted = holds_reads.then(|| place.document.tab.clone());
                self.act(&place, gesture, downloads)
            }
            Command::Answer { tab, dialog, accepts, holds_reads } => {
                self.doubted = holds_reads.then(|| tab.clone());
                self.answer(&tab, dialog, accepts)
            }
        }
    }

    fn report(&self, tab: &OwnTab) -> Tab {
        let mut workers = self.workers.iter().filter(|worker| worker.serves(tab));
        Tab {
            frames: tab.reported_frames(),
            has_socket: tab.state.has_socket || workers.any(|worker| worker.has_socket),
            ..tab.state.clone()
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

fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if the address has no web origin.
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
