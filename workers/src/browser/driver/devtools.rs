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
/// A verdict that takes longer is taken to be a person's.
const PROMPT_VERDICT: Duration = Duration::from_millis(250);
const PROMPT_VERDICTS_IN_ALL: Duration = Duration::from_secs(1);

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

/// One frame of one tab, and the session of the process in which it lives.
#[derive(Clone)]
pub struct Scope {
    pub tab: String,
    pub frame: String,
    pub session: String,
}

impl Driver {
    /// A tab's main frame has the tab's id.
    pub fn scope(&self, tab: &str, frame: &str) -> Result<Scope, DriverError> {
        let own = self.tab(tab)?;
        let session = match own.frame(frame) {
            Some(frame) => &frame.session,
            None if frame == tab => &own.session,
            None => return Err(DriverError::Changed),
        };
        Ok(Scope { tab: tab.into(), frame: frame.into(), session: session.clone() })
    }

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
        let scope = tab.map(|tab| self.scope(tab, tab)).transpose()?;
        self.call_in(scope.as_ref(), method, params)
    }

    pub fn call_in(
        &mut self,
        scope: Option<&Scope>,
        method: &str,
        params: Value,
    ) -> Result<Value, DriverError> {
        let reply = self.call_raw(scope, method, params)?;
        serde_json::from_str(&reply).map_err(|_| DriverError::Refused)
    }

    pub fn call_raw(
        &mut self,
        scope: Option<&Scope>,
        method: &str,
        params: Value,
    ) -> Result<String, DriverError> {
        let tab = scope.map(|scope| scope.tab.as_str());
        let session = scope.map(|scope| scope.session.as_str());
        self.awaited = (self.post(session, method, params), None);
        // A tab in the background may paint nothing. It is raised only if that holds us up,
        // since that takes the operator's focus.
        let needs_paint = ["Input.", "Page.captureScreenshot", "Runtime.callFunctionOn"];
        if let Some(tab) = tab.filter(|_| needs_paint.iter().any(|kind| method.starts_with(kind))) {
            self.wait_for_tab(tab, PAINT_WAIT, |this, _| this.awaited.1.is_some());
            if self.awaited.1.is_none() {
                let page = self.scope(tab, tab)?;
                self.post(Some(&page.session), "Page.bringToFront", json!({}));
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
        scope: &Scope,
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
        let mut reply = self.call_in(Some(scope), "Runtime.callFunctionOn", params)?;
        if reply.get("exceptionDetails").is_some() {
            return Err(DriverError::Refused);
        }
        Ok(reply["result"].take())
    }

    /// The isolated world of the frame's document. Blink gives the same one for the same name,
    /// which the protocol does not promise.
    pub fn world(&mut self, scope: &Scope) -> Result<Value, DriverError> {
        let params = json!({ "frameId": scope.frame, "worldName": WORLD });
        let mut world = self.call_in(Some(scope), "Page.createIsolatedWorld", params)?;
        Ok(world["executionContextId"].take())
    }

    /// What earlier scripts returned would otherwise keep removed nodes alive.
    pub fn release_objects(&mut self, tab: &str) -> Result<(), DriverError> {
        let tab = self.tab(tab)?;
        let sessions = Vec::from_iter(tab.frame_sessions.iter().chain([&tab.session]).cloned());
        for session in sessions {
            self.post(
                Some(&session),
                "Runtime.releaseObjectGroup",
                json!({ "objectGroup": WORLD }),
            );
        }
        Ok(())
    }

    /// Serves both sides until `is_over` or until `longest` has passed, and says which.
    /// The clock stands still while a request waits for a person, and briefly for other verdicts:
    /// a page that retries without end must not hold a command up.
    pub fn wait(&mut self, mut longest: Duration, is_over: impl Fn(&Self) -> bool) -> bool {
        let mut for_verdicts = PROMPT_VERDICTS_IN_ALL;
        while !is_over(self) {
            let start = Instant::now();
            if self.held.values().any(|paused| paused.since.elapsed() >= PROMPT_VERDICT) {
                self.serve_one(None);
                self.deadline += start.elapsed();
            } else if !self.held.is_empty() && !for_verdicts.is_zero() {
                self.serve_one(Some(start + PROMPT_VERDICT));
                for_verdicts = for_verdicts.saturating_sub(start.elapsed());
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
                Some(Order::Verdict { request, verdict }) => self.release(request, verdict),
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
            // A frame that has gone needs no guard.
            Ok(Incoming { id: Some(id), error, .. }) => {
                self.answered(id, error.is_some_and(|error| error.code != SESSION_NOT_FOUND))
            }
            Ok(Incoming { method: Some("Keeper.taken"), .. }) => give_up(DriverError::Taken),
            Ok(Incoming { method: Some(method), params: Some(params), session_id, .. }) => {
                let params = serde_json::from_str(params.get()).unwrap_or_default();
                self.event(session_id.unwrap_or_default(), method, &params);
            }
            _ => {}
        }
    }
}
