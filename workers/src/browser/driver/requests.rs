//! Paused requests. A plain read goes on at once. A load, a write, and a site's demand for a
//! password wait for the broker's verdict.

use std::collections::BTreeSet;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::browser::driver::{Body, Held, Need, Report, Sent, Verdict, only_reads};
use guichet_text::decode;
use serde_json::{Value, json};

use super::{Driver, OwnTab, bounded, origin_of, text};
use crate::life;

const MAX_PATH_BYTES: usize = 8_192;
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_SENDERS: usize = 64;
/// A page asks for these to draw itself, and not because of what a button does.
const ASSETS: &[&str] = &["Script", "Stylesheet", "Font", "Image", "Media", "Manifest"];

pub struct Paused {
    pub session: String,
    id: String,
    need: Need,
    /// The id under which the browser tells of its response, unless that is a page.
    network_id: Option<String>,
    pub since: Instant,
}

impl Driver {
    pub fn paused(&mut self, session: &str, params: &Value) {
        let request = &params["request"];
        if params["resourceType"] == "Document" {
            self.expect_document(session, request["url"].as_str());
        }
        let makers = self.makers(session);
        let is_doubted = makers.iter().any(|tab| self.doubts(tab))
            && !ASSETS.contains(&text(&params["resourceType"]));
        let is_described = is_doubted || !only_reads(text(&request["method"]));
        let need = if self.is_for_a_page(session, params) { Need::Page } else { Need::Resource };
        let is_of_a_worker = self.workers.iter().any(|worker| worker.session == session);

        if makers.is_empty() && !is_of_a_worker {
            // The tab is no longer ours, and is being closed.
            self.fail(session, text(&params["requestId"]));
        } else if makers.is_empty() || (need == Need::Resource && !is_described) {
            let params = json!({ "requestId": params["requestId"] });
            self.post(Some(session), "Fetch.continueRequest", params);
        } else {
            self.hold(session, params, need, is_described);
        }
    }

    pub fn challenged(&mut self, session: &str, params: &Value) {
        let id = text(&params["requestId"]);
        let is_the_sites =
            params["authChallenge"]["source"] == "Server" && self.is_for_a_page(session, params);
        match self.owner_of(session).map(|at| &mut self.tabs[at]) {
            Some(tab) if is_the_sites && tab.last_challenge != id => {
                tab.last_challenge = id.into();
                self.hold(session, params, Need::Password, true);
            }
            _ => self.answer_challenge(session, id, json!({ "response": "Default" })),
        }
    }

    /// The protocol calls `frameId` the initiator. It is the frame that a document is for.
    fn is_for_a_page(&self, session: &str, params: &Value) -> bool {
        let is_its_tab = |tab: &OwnTab| {
            tab.session == session && params["frameId"] == tab.state.document.tab.as_str()
        };
        params["resourceType"] == "Document" && self.tabs.iter().any(is_its_tab)
    }

    /// The tabs on whose behalf a session makes requests.
    fn makers(&self, session: &str) -> Vec<&OwnTab> {
        match self.workers.iter().find(|worker| worker.session == session) {
            Some(worker) => self.tabs.iter().filter(|tab| worker.serves(tab)).collect(),
            None => self.owner_of(session).map(|at| &self.tabs[at]).into_iter().collect(),
        }
    }

    fn doubts(&self, tab: &OwnTab) -> bool {
        let Some(doubted) = &self.doubted else { return false };
        tab.state.document.tab == *doubted || tab.opener.as_ref() == Some(doubted)
    }

    fn hold(&mut self, session: &str, params: &Value, need: Need, is_described: bool) {
        let number = self.number();
        let makers = self.makers(session);
        let Some(tab) = makers.first() else { return };
        let can_steer = |other: &&OwnTab| {
            makers.iter().any(|tab| {
                other.family == tab.family || tab.opener.as_ref() == Some(&other.state.document.tab)
            })
        };
        let initiators: Vec<_> = self.tabs.iter().filter(can_steer).collect();
        life::send(&Report::Held(Box::new(Held {
            request: number,
            tab: tab.opener.clone().unwrap_or_else(|| tab.state.document.tab.clone()),
            destination: tab.state.document.tab.clone(),
            initiators: initiators.iter().map(|other| other.state.document.clone()).collect(),
            origin: origin_of(params["request"]["url"].as_str()),
            is_redirect: params.get("redirectedRequestId").is_some(),
            need,
            sent: is_described.then(|| describe(&params["request"], &initiators)),
        })));
        let network_id =
            params["networkId"].as_str().filter(|_| need == Need::Resource).map(Into::into);
        let id = text(&params["requestId"]).into();
        let since = Instant::now();
        self.held.insert(number, Paused { session: session.into(), id, need, network_id, since });
    }

    pub fn release(&mut self, request: u32, verdict: Verdict) {
        let Some(Paused { session, id, need, network_id, .. }) = self.held.remove(&request) else {
            return;
        };
        match (need, verdict) {
            (Need::Password, Verdict::SignIn { username, password }) => {
                let answer = json!({ "response": "ProvideCredentials", "username": username, "password": password });
                self.answer_challenge(&session, &id, answer);
            }
            // A browser with a window then asks the operator.
            (Need::Password, _) => {
                self.answer_challenge(&session, &id, json!({ "response": "Default" }))
            }
            (_, verdict @ (Verdict::Admitted | Verdict::Approved)) => {
                self.post(Some(&session), "Fetch.continueRequest", json!({ "requestId": id }));
                if verdict == Verdict::Approved {
                    self.has_written = true;
                    self.writing.extend(network_id);
                }
            }
            (_, Verdict::Refused | Verdict::SignIn { .. }) => {
                self.fail(&session, &id);
                if let Some((at, refused)) = self.owner_of(&session).zip(network_id) {
                    self.tabs[at].requests.fail(&refused);
                }
                let is_empty_pop_up = |tab: &OwnTab| {
                    need == Need::Page && tab.session == session && tab.opener.is_some()
                };
                if let Some(at) = self.tabs.iter().position(is_empty_pop_up) {
                    self.discard(at);
                }
            }
        }
    }

    /// An aborted request leaves the page as it was, with no error page.
    fn fail(&mut self, session: &str, id: &str) {
        let params = json!({ "requestId": id, "errorReason": "Aborted" });
        self.post(Some(session), "Fetch.failRequest", params);
    }

    fn answer_challenge(&mut self, session: &str, id: &str, answer: Value) {
        let params = json!({ "requestId": id, "authChallengeResponse": answer });
        self.post(Some(session), "Fetch.continueWithAuth", params);
    }
}

fn describe(request: &Value, initiators: &[&OwnTab]) -> Sent {
    let header = |name: &str| {
        let mut headers = request["headers"].as_object().into_iter().flatten();
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).and_then(|(_, it)| it.as_str())
    };
    // The header comes first, since it alone names a page that the tab has just left.
    let shown: BTreeSet<_> = initiators.iter().flat_map(|tab| tab.origins()).cloned().collect();
    let senders = [origin_of(header("Origin"))].into_iter().chain(shown);
    let after_scheme = text(&request["url"]).split_once("://").map(|(_, rest)| rest);
    let path = after_scheme.and_then(|rest| rest.find('/').map(|start| &rest[start..]));
    Sent {
        method: bounded(request["method"].as_str(), 32),
        path: bounded(path, MAX_PATH_BYTES),
        senders: senders.take(MAX_SENDERS).collect(),
        referrer: bounded(header("Referer"), MAX_PATH_BYTES),
        body: body(request, bounded(header("Content-Type"), 256)),
    }
}

fn body(request: &Value, content_type: String) -> Body {
    let entries = request["postDataEntries"].as_array().into_iter().flatten();
    let parts: Vec<_> =
        entries.map(|entry| STANDARD.decode(entry["bytes"].as_str()?).ok()).collect();
    let is_given = !parts.contains(&None) && (request["hasPostData"] != true || !parts.is_empty());
    let bytes: Vec<u8> = parts.into_iter().flatten().flatten().collect();
    let text = bounded(Some(&decode::text(&bytes).text), MAX_BODY_BYTES);
    Body { content_type, is_whole: is_given && text.is_empty() == bytes.is_empty(), text }
}
