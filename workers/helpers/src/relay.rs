//! Offers the browser's debugging pipe to one server at a time.
//!
//! Each server gets a DevTools session of its own, so nothing that it set outlasts it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use serde_json::{Value, json};

const START_WAIT: Duration = Duration::from_secs(60);
const REPLY_WAIT: Duration = Duration::from_secs(3);
/// A server that neither reads nor finishes a message for this long is dropped.
const SERVER_WAIT: Duration = Duration::from_secs(30);
const MAX_COMMAND_BYTES: u64 = 1 << 20;
/// The driver takes no longer message either.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
/// The keeper parses the events about tabs, which hold little but an address of up to 2 MiB.
const MAX_EVENT_BYTES: usize = 4 << 20;
const MAX_ID_BYTES: usize = 64;
const MAX_TABS: usize = 10_000;
const MAX_HELD: usize = 100_000;
/// For the requests that a page makes as it is left.
const PARTING_WAIT: Duration = Duration::from_millis(200);
/// Above every id of the server's.
const OWN_IDS: u32 = 0x7FFF_1000;
const TAKEN: &[u8] = b"{\"method\":\"Keeper.taken\"}\0";

pub struct Relay {
    commands: File,
    messages: BufReader<File>,
    has_ended: bool,
    last_id: u32,
    /// The tabs that the present server is attached to, by session.
    tabs: HashMap<String, Tab>,
    /// The requests that wait for the present server: the session, and the browser's id.
    held: HashSet<(String, String)>,
}

struct Tab {
    target: Value,
    /// It guards this tab's requests, or is about to, the tab being a pop-up of such a tab.
    is_the_servers: bool,
}

/// All that is read of the event, which also holds the request's body.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    session_id: String,
    params: PausedRequest,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct PausedRequest {
    request_id: String,
}

struct Server {
    stream: BufReader<UnixStream>,
    /// Made at its first message, so that a mere probe costs nothing.
    session: Option<Value>,
}

impl Relay {
    pub fn new(commands: File, messages: File) -> Self {
        Self {
            commands,
            messages: BufReader::with_capacity(65_536, messages),
            has_ended: false,
            last_id: 0,
            tabs: HashMap::new(),
            held: HashSet::new(),
        }
    }

    pub fn browser_answers(&mut self) -> bool {
        self.call(&Value::Null, "Browser.getVersion", json!({}), START_WAIT).is_some()
    }

    /// Returns when the browser has gone.
    pub fn serve(&mut self, listener: &UnixListener) {
        let mut server: Option<Server> = None;
        while !self.has_ended {
            let is_buffered = [
                !self.messages.buffer().is_empty(),
                server.as_ref().is_some_and(|it| !it.stream.buffer().is_empty()),
            ];
            let sources = [self.messages.get_ref().as_fd(), listener.as_fd()]
                .into_iter()
                .chain(server.iter().map(|it| it.stream.get_ref().as_fd()));
            let mut watched: Vec<_> =
                sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
            let _ = poll(
                &mut watched,
                if is_buffered.contains(&true) { PollTimeout::ZERO } else { PollTimeout::NONE },
            );
            let is_ready = [0, 1, 2].map(|at| watched.get(at).and_then(PollFd::any) == Some(true));

            let has_spoken = is_buffered[1] || is_ready[2];
            let mut is_there = !has_spoken
                || server.as_mut().and_then(|server| self.pass_command(server)).is_some();
            if is_buffered[0] || is_ready[0] {
                // A server that has missed a message would wait for it in vain, so it is dropped.
                let message = self.receive();
                is_there &= server.as_mut().is_none_or(|to| {
                    message.is_some_and(|message| to.stream.get_mut().write_all(&message).is_ok())
                });
            }
            if let Some(gone) = server.take_if(|_| !is_there) {
                self.clean_up_after(&gone);
            }
            // Not while the present one has more to say, which may be its end.
            if is_ready[1]
                && !has_spoken
                && let Some(mut stream) = accept(listener)
            {
                match server {
                    Some(_) => drop(stream.write_all(TAKEN)),
                    None => server = Some(Server { stream: BufReader::new(stream), session: None }),
                }
            }
        }
    }

    fn pass_command(&mut self, server: &mut Server) -> Option<()> {
        let mut bytes = Vec::new();
        server.stream.by_ref().take(MAX_COMMAND_BYTES).read_until(0, &mut bytes).ok()?;
        let mut command =
            serde_json::from_slice(bytes.strip_suffix(&[0])?).ok().filter(Value::is_object)?;
        if server.session.is_none() {
            let mut attached =
                self.call(&Value::Null, "Target.attachToBrowserTarget", json!({}), SERVER_WAIT)?;
            server.session = Some(attached.get_mut("sessionId")?.take());
        }
        match (command["sessionId"].as_str(), command["params"]["requestId"].as_str()) {
            (None, _) => command["sessionId"] = server.session.clone()?,
            (Some(session), Some(request)) => {
                self.held.remove(&(session.into(), request.into()));
            }
            (Some(session), None) => {
                // The session may also be a frame's or a worker's.
                if let Some(tab) = self.tabs.get_mut(session) {
                    tab.is_the_servers |= command["method"] == "Fetch.enable";
                }
            }
        }
        self.send(&command);
        Some(())
    }

    /// Detaching would release the requests that the server held, and leave its pages free to
    /// send more. So the pages are left first, and the requests failed.
    fn clean_up_after(&mut self, server: &Server) {
        let Some(session) = &server.session else { return };
        let mut done = Vec::new();
        while let Some((tab, target)) = self.next_tab(&done) {
            self.fail_held();
            let has_left = self.leave_page(&json!(tab));
            self.wait(PARTING_WAIT, |_, _| false);
            self.fail_held();
            // A page can hold on, by being frozen or by asking whether to leave.
            // Otherwise the last tab stays, since the browser would end with it.
            if !has_left || self.has_several_tabs() {
                self.call(
                    &Value::Null,
                    "Target.closeTarget",
                    json!({ "targetId": target }),
                    REPLY_WAIT,
                );
                self.wait(REPLY_WAIT, |this, _| !this.tabs.contains_key(&tab));
            }
            done.push(tab);
        }
        self.fail_held();
        self.call(
            &Value::Null,
            "Target.detachFromTarget",
            json!({ "sessionId": session }),
            REPLY_WAIT,
        );
        self.tabs.clear();
        self.held.clear();
    }

    /// The session and the target of a tab of the server's.
    fn next_tab(&self, done: &[String]) -> Option<(String, Value)> {
        let mut left = self.tabs.iter().filter(|(session, _)| !done.contains(session));
        left.find(|(_, tab)| tab.is_the_servers)
            .map(|(session, tab)| (session.clone(), tab.target.clone()))
    }

    fn leave_page(&mut self, tab: &Value) -> bool {
        self.call(tab, "Page.handleJavaScriptDialog", json!({ "accept": false }), REPLY_WAIT);
        self.call(tab, "Page.navigate", json!({ "url": "about:blank" }), REPLY_WAIT)
            .and_then(|_| self.call(tab, "Page.getFrameTree", json!({}), REPLY_WAIT))
            .is_some_and(|tree| tree["frameTree"]["frame"]["url"] == "about:blank")
    }

    fn has_several_tabs(&mut self) -> bool {
        let pages = json!({ "filter": [{ "type": "page" }] });
        let found = self.call(&Value::Null, "Target.getTargets", pages, REPLY_WAIT);
        found.is_some_and(|found| found["targetInfos"].get(1).is_some())
    }

    fn fail_held(&mut self) {
        for (session, request) in std::mem::take(&mut self.held) {
            let params = json!({ "requestId": request, "errorReason": "Aborted" });
            self.call(&json!(session), "Fetch.failRequest", params, REPLY_WAIT);
        }
    }

    fn send(&mut self, command: &Value) {
        self.has_ended |= self.commands.write_all(format!("{command}\0").as_bytes()).is_err();
    }

    /// The next message, with its final zero. One that is too long is skipped, and gives `None`.
    fn receive(&mut self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let _ = self.messages.by_ref().take(MAX_MESSAGE_BYTES).read_until(0, &mut bytes);
        let Some(json) = bytes.strip_suffix(&[0]) else {
            self.has_ended |= !self.messages.skip_until(0).is_ok_and(|skipped| skipped > 0);
            return None;
        };
        if json.starts_with(br#"{"method":"Target."#) && json.len() <= MAX_EVENT_BYTES {
            self.track_tab(&serde_json::from_slice(json).unwrap_or_default());
        } else if json.starts_with(br#"{"method":"Fetch.requestPaused""#)
            && let Ok(Paused { session_id, params }) = serde_json::from_slice(json)
            && session_id.len().max(params.request_id.len()) <= MAX_ID_BYTES
            && self.held.len() < MAX_HELD
        {
            self.held.insert((session_id, params.request_id));
        }
        Some(bytes)
    }

    /// Only the comings and goings of tabs are read.
    fn track_tab(&mut self, event: &Value) -> Option<()> {
        let id =
            |value: &Value| value.as_str().filter(|id| id.len() <= MAX_ID_BYTES).map(str::to_owned);
        let (session, info) = (id(&event["params"]["sessionId"])?, &event["params"]["targetInfo"]);
        let is_new_tab = event["method"] == "Target.attachedToTarget" && info["type"] == "page";
        if is_new_tab && self.tabs.len() < MAX_TABS {
            let is_the_servers =
                self.tabs.values().any(|tab| tab.is_the_servers && tab.target == info["openerId"]);
            self.tabs
                .insert(session, Tab { target: id(&info["targetId"])?.into(), is_the_servers });
        } else if event["method"] == "Target.detachedFromTarget" {
            self.tabs.remove(&session);
        }
        Some(())
    }

    /// A command of the keeper's own, while no server is listening.
    fn call(
        &mut self,
        session: &Value,
        method: &str,
        params: Value,
        longest: Duration,
    ) -> Option<Value> {
        self.last_id = (self.last_id + 1) % 4_096;
        let id = OWN_IDS + self.last_id;
        let mut command = json!({ "id": id, "method": method, "params": params });
        if !session.is_null() {
            command["sessionId"] = session.clone();
        }
        self.send(&command);
        let opening = format!(r#"{{"id":{id},"#);
        let reply = self.wait(longest, |_, message| message.starts_with(opening.as_bytes()))?;
        serde_json::from_slice::<Value>(reply.strip_suffix(&[0])?)
            .ok()?
            .get_mut("result")
            .map(Value::take)
    }

    /// Drops messages until the one after which `is_over`.
    fn wait(
        &mut self,
        longest: Duration,
        is_over: impl Fn(&Self, &[u8]) -> bool,
    ) -> Option<Vec<u8>> {
        let end = Instant::now() + longest;
        let mut message = Vec::new();
        while !is_over(self, &message) {
            let left = PollTimeout::try_from(end.checked_duration_since(Instant::now())?).ok()?;
            let mut watched = [PollFd::new(self.messages.get_ref().as_fd(), PollFlags::POLLIN)];
            if !self.messages.buffer().is_empty()
                || poll(&mut watched, left).is_ok_and(|ready| ready > 0)
            {
                message = self.receive().or((!self.has_ended).then(Vec::new))?;
            }
        }
        Some(message)
    }
}

/// The socket's mode and its folder keep others out already. This holds even if they are loosened.
fn accept(listener: &UnixListener) -> Option<UnixStream> {
    let (stream, _) = listener.accept().ok()?;
    (getsockopt(&stream, PeerCredentials).ok()?.uid() == nix::unistd::geteuid().as_raw())
        .then_some(())?;
    stream
        .set_read_timeout(Some(SERVER_WAIT))
        .and(stream.set_write_timeout(Some(SERVER_WAIT)))
        .ok()?;
    Some(stream)
}
