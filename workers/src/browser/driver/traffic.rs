//! What a tab's page has asked for, so that a page is not captured while its data is missing.

use std::time::{Duration, Instant};

use guichet_protocol::browser::driver::{DriverError, Traffic};
use serde_json::Value;

use super::{Driver, OwnTab, bounded, text};

const MAX_FOLLOWED: usize = 1_024;
const MAX_ADDRESS_BYTES: usize = 8_192;
const FIRST_ERROR_STATUS: u16 = 400;

#[derive(Default)]
pub struct Requests {
    /// The present document's requests for data.
    followed: Vec<Request>,
    /// The loader of the tab's latest page, and that page's HTTP status.
    page: (String, u16),
}

struct Request {
    id: String,
    address: String,
    state: State,
    changed: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending,
    Failed,
    Ended,
}

impl Requests {
    pub fn forget(&mut self) {
        self.followed.clear();
    }

    pub fn hear(&mut self, method: &str, params: &Value, main_frame: &str) {
        let id = text(&params["requestId"]);
        let is_the_page = params["type"] == "Document" && params["frameId"] == main_frame;
        let status = params["response"]["status"].as_u64().and_then(|it| u16::try_from(it).ok());
        match method {
            "Network.responseReceived" if is_the_page => {
                self.page = (bounded(Some(id), 64), status.unwrap_or(0).min(999));
            }
            "Network.requestWillBeSent" if matches!(text(&params["type"]), "XHR" | "Fetch") => {
                self.begin(id, bounded(params["request"]["url"].as_str(), MAX_ADDRESS_BYTES));
            }
            "Network.responseReceived" if status >= Some(FIRST_ERROR_STATUS) => self.fail(id),
            // A page cancels what it no longer needs.
            "Network.loadingFailed" if params["canceled"] != true => self.fail(id),
            "Network.loadingFinished" | "Network.loadingFailed" => self.end(id, State::Ended),
            _ => {}
        }
    }

    fn begin(&mut self, id: &str, address: String) {
        // A redirect keeps its id, and a second try makes up for a failure.
        self.followed
            .retain(|it| it.id != id && (it.state != State::Failed || it.address != address));
        if self.followed.len() == MAX_FOLLOWED {
            let oldest_ended = self.followed.iter().position(|it| it.state == State::Ended);
            self.followed.remove(oldest_ended.unwrap_or(0));
        }
        let (id, state, changed) = (bounded(Some(id), 64), State::Pending, Instant::now());
        self.followed.push(Request { id, address, state, changed });
    }

    pub fn fail(&mut self, id: &str) {
        self.end(id, State::Failed);
    }

    fn end(&mut self, id: &str, state: State) {
        let is_it = |request: &&mut Request| request.id == id && request.state == State::Pending;
        if let Some(request) = self.followed.iter_mut().find(is_it) {
            (request.state, request.changed) = (state, Instant::now());
        }
    }

    fn heeded(&self, ignored: &[String]) -> impl Iterator<Item = &Request> {
        self.followed.iter().filter(|it| !ignored.iter().any(|part| it.address.contains(part)))
    }
}

impl OwnTab {
    fn traffic(&self, ignored: &[String]) -> Traffic {
        let first = |state| {
            let request = self.requests.heeded(ignored).find(|request| request.state == state);
            request.map(|request| request.address.clone())
        };
        let (loader, status) = &self.requests.page;
        Traffic {
            status: if *loader == self.state.document.loader { *status } else { 0 },
            begun: crate::count(self.requests.heeded(ignored).count()),
            pending: first(State::Pending),
            failed: first(State::Failed),
        }
    }
}

impl Driver {
    pub fn await_quiet(
        &mut self,
        id: &str,
        quiet: Duration,
        longest: Duration,
        ignored: &[String],
    ) -> Result<(), DriverError> {
        let start = Instant::now();
        let is_idle = |tab: &OwnTab| {
            !tab.state.is_loading && !tab.is_refreshing && tab.traffic(ignored).pending.is_none()
        };
        // A round trip, so that every earlier event has been heard.
        self.call(None, "Browser.getVersion", Value::Object(Default::default()))?;
        loop {
            self.wait_for_tab(id, longest.saturating_sub(start.elapsed()), |_, tab| is_idle(tab));
            let tab = self.tab(id)?;
            let last_change = tab.requests.heeded(ignored).map(|request| request.changed).max();
            let left = quiet.saturating_sub(last_change.unwrap_or(start).max(start).elapsed());
            if left.is_zero() || !is_idle(tab) || start.elapsed() >= longest {
                self.done.traffic = Some(tab.traffic(ignored));
                return Ok(());
            }
            self.wait_for_tab(id, left, |_, tab| !is_idle(tab));
        }
    }
}
