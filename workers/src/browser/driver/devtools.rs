//! Sending to the browser, and waiting. [`Driver::post`] is the one way out.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use guichet_protocol::WORKER_FAILED;
use guichet_protocol::browser::driver::{Command, DriverError, Order};
use guichet_sandbox::os;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::wire::time_left;
use super::{Driver, give_up};
use crate::life;

/// A function that installs the page-side helpers if need be, and returns them.
pub const SCRIPT: &str = include_str!("page.js");
/// The isolated world in which it runs, where a page can redefine nothing.
pub const WORLD: &str = "guichet";

const SESSION_NOT_FOUND: i32 = -32001;
/// How long a page may be silent while another tab's dialog could be stopping their process.
const SIBLING_WAIT: Duration = Duration::from_secs(3);
const PAINT_WAIT: Duration = Duration::from_millis(500);
const BETWEEN_DOCUMENTS_WAIT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u32>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<DevToolsError>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct DevToolsError {
    code: i32,
}

impl Driver {
    /// Sends without waiting for the reply, and returns the message's number.
    pub fn post(&mut self, session: Option<&str>, method: &str, params: Value) -> u32 {
        self.require_rule(method);
        let id = self.number();
        let mut message = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        self.wire.send(&message).unwrap_or_else(|error| give_up(error));
        id
    }

    fn require_rule(&self, name: &str) {
        if !self.policy.devtools.iter().any(|rule| rule.send == name) {
            os::exit_now(WORKER_FAILED)
        }
    }

    /// Asks the browser, or the page in `tab`.
    pub fn call(
        &mut self,
        tab: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value, DriverError> {
        serde_json::from_str(&self.call_raw(tab, method, params)?).map_err(|_| DriverError::Refused)
    }

    pub fn call_raw(
        &mut self,
        tab: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<String, DriverError> {
        let session = tab.map(|tab| self.tab(tab).map(|tab| tab.session.clone())).transpose()?;
        self.awaited = (self.post(session.as_deref(), method, params), None);
        // A tab in the background may paint nothing. It is raised only if that holds us up,
        // since that takes the operator's focus.
        let needs_paint = ["Input.", "Page.captureScreenshot", "Runtime.callFunctionOn"];
        if let Some(tab) = tab.filter(|_| needs_paint.iter().any(|kind| method.starts_with(kind))) {
            self.wait_for_tab(tab, PAINT_WAIT, |this, _| this.awaited.1.is_some());
            if self.awaited.1.is_none() {
                self.post(session.as_deref(), "Page.bringToFront", json!({}));
            }
        }
        let mut waited = Duration::ZERO;
        loop {
            // Behind a dialog a page answers nothing, so no reply is waited for.
            let is_stopped = |this: &Self| {
                tab.is_some_and(|id| this.tab(id).ok().is_none_or(|tab| tab.state.dialog.is_some()))
            };
            self.wait(SIBLING_WAIT, |this| this.awaited.1.is_some() || is_stopped(this));
            waited += SIBLING_WAIT;
            if let Some(reply) = self.awaited.1.take() {
                return reply;
            }
            if let Some(tab) = tab {
                let is_between = self.tab(tab)?.state.is_between_documents;
                if self.tabs.iter().any(|tab| tab.state.dialog.is_some()) {
                    return Err(DriverError::Dialog);
                } else if is_between && waited >= BETWEEN_DOCUMENTS_WAIT {
                    return Err(DriverError::Changed);
                }
            }
            if Instant::now() >= self.deadline {
                return Err(DriverError::Silent);
            }
        }
    }

    /// Calls a function of [`SCRIPT`] on `this`. Data travels only as arguments.
    pub fn script(
        &mut self,
        tab: &str,
        this: Value,
        name: &str,
        arguments: Value,
    ) -> Result<Value, DriverError> {
        self.require_rule(&format!("script.{name}"));
        let mut params = this;
        params["functionDeclaration"] =
            format!("function (name, rest) {{ return ({SCRIPT})()[name](this, ...rest); }}").into();
        params["arguments"] = json!([{ "value": name }, { "value": arguments }]);
        params["awaitPromise"] = true.into();
        params["objectGroup"] = WORLD.into();
        let mut reply = self.call(Some(tab), "Runtime.callFunctionOn", params)?;
        if reply.get("exceptionDetails").is_some() {
            return Err(DriverError::Refused);
        }
        Ok(reply["result"].take())
    }

    /// The isolated world of the tab's document. Blink gives the same one for the same name,
    /// which the protocol does not promise.
    pub fn world(&mut self, tab: &str) -> Result<Value, DriverError> {
        // What earlier scripts returned would otherwise keep removed nodes alive.
        let session = self.tab(tab)?.session.clone();
        self.post(Some(&session), "Runtime.releaseObjectGroup", json!({ "objectGroup": WORLD }));
        let params = json!({ "frameId": tab, "worldName": WORLD });
        Ok(self.call(Some(tab), "Page.createIsolatedWorld", params)?["executionContextId"].take())
    }

    /// Serves both sides until `is_over` or until `longest` has passed, and says which.
    /// The clock stands still while a request waits for its verdict.
    pub fn wait(&mut self, mut longest: Duration, is_over: impl Fn(&Self) -> bool) -> bool {
        while !is_over(self) {
            let start = Instant::now();
            if !self.held.is_empty() {
                self.serve_one(None);
                self.deadline += start.elapsed();
            } else if longest.is_zero() || start >= self.deadline {
                return false;
            } else {
                self.serve_one(Some(self.deadline.min(start + longest)));
                longest = longest.saturating_sub(start.elapsed());
            }
        }
        true
    }

    pub fn next_command(&mut self) -> Command {
        loop {
            match self.next_command.take() {
                Some(command) => return command,
                None => self.serve_one(None),
            }
        }
    }

    fn serve_one(&mut self, until: Option<Instant>) {
        let message = self.wire.receive().unwrap_or_else(|error| give_up(error));
        let orders = io::stdin();
        let mut watched =
            [orders.as_fd(), self.wire.descriptor()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let _ = poll(
            &mut watched,
            if message.is_some() { PollTimeout::ZERO } else { time_left(until) },
        );
        if let Some(message) = message {
            self.hear(&message);
        }
        if watched[0].any() == Some(true) {
            match life::read_frame() {
                Some(Order::Run(command)) => self.next_command = Some(command),
                Some(Order::Verdict { request, admits }) => self.release(request, admits),
                None => os::exit_now(0),
            }
        }
    }

    fn hear(&mut self, message: &str) {
        match serde_json::from_str(message) {
            Ok(Incoming { id: Some(id), result, error, .. }) if id == self.awaited.0 => {
                self.awaited.1 = Some(match (result, error) {
                    (Some(result), None) => Ok(result.get().into()),
                    (_, Some(DevToolsError { code: SESSION_NOT_FOUND })) => Err(DriverError::NoTab),
                    _ => Err(DriverError::Refused),
                });
            }
            Ok(Incoming { id: Some(id), error: Some(_), .. }) => self.rejected(id),
            Ok(Incoming { method: Some("Keeper.taken"), .. }) => give_up(DriverError::Taken),
            Ok(Incoming { method: Some(method), params: Some(params), session_id, .. }) => {
                let params = serde_json::from_str(params.get()).unwrap_or_default();
                self.event(session_id.unwrap_or_default(), method, &params);
            }
            _ => {}
        }
    }
}
