//! One held request.

use guichet_protocol::browser::driver::{Held, Sent, only_reads};
use guichet_text::secrets::REDACTED;
use guichet_vault::profile::lists;
use guichet_vault::requests::split_query;
use guichet_vault::{Origin, Profile};
use serde_json::{Value, json};

use super::Fate;
use crate::address::redact_path;
use crate::session::scrubber::Scrubber;

const MAX_PATH: usize = 1_000;
const MAX_PATH_FOR_THE_MODEL: usize = 120;
const USUAL_METHODS: &[&str] = &["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

pub struct Write<'a> {
    pub held: &'a Held,
    pub sent: &'a Sent,
}

impl Write<'_> {
    /// Where it goes, and wherever it may come from.
    pub fn origins(&self) -> impl Iterator<Item = &str> {
        [self.held.origin.as_str()].into_iter().chain(self.held.sources())
    }

    /// Such a request is held only during an action that a word has locked.
    pub fn only_reads(&self) -> bool {
        only_reads(&self.sent.method)
    }

    pub fn is_harmless(&self, profile: &Profile) -> bool {
        let Sent { method, path, .. } = self.sent;
        Origin::parse(&self.held.origin).is_ok_and(|origin| {
            profile.harmless_requests.iter().any(|entry| entry.matches(method, &origin, path))
        })
    }

    /// Its method, origin and path without the query, if it can be allowed until the server stops.
    pub fn target(&self) -> Option<String> {
        let (path, _) = split_query(&self.sent.path);
        let is_known = !path.is_empty() && !self.held.origin.is_empty();
        is_known.then(|| format!("{} {}{path}", self.sent.method, self.held.origin))
    }

    pub fn shown_path(&self, scrubber: &Scrubber) -> String {
        scrubber.clean(&redact_path(&scrubber.scrub(&self.sent.path)), MAX_PATH)
    }

    /// The result presents this as the server's own statement, so a page must not get a sentence
    /// into it.
    pub fn for_the_model(&self, fate: Fate, scrubber: &Scrubber, profile: &Profile) -> Value {
        // A frame that the agent may not read chooses every letter of its request.
        let mut sources = self.held.sources().filter_map(|origin| Origin::parse(origin).ok());
        let is_readable = sources.all(|origin| lists(&profile.allowed_origins, &origin));
        let is_listed = Origin::parse(&self.held.origin).is_ok_and(|it| profile.writes_out(&it));
        let shown = self.shown_path(scrubber);
        let path = is_readable.then(|| split_query(&shown).0).filter(|path| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-~%@".contains(c);
            path.len() <= MAX_PATH_FOR_THE_MODEL && path.replace(REDACTED, "").chars().all(is_plain)
        });
        json!({
            "method": USUAL_METHODS.iter().find(|method| **method == self.sent.method),
            "origin": (is_readable || is_listed).then(|| scrubber.shown(&self.held.origin, profile)),
            "path": path,
            "sent": fate.is_sent(),
            "result": fate,
        })
    }
}
