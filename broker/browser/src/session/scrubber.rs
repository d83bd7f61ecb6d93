//! The secrets that this server has seen, and the text that may leave once they are taken out.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use guichet_protocol::browser::reader::Known;
use guichet_text::secrets::Secrets;
use guichet_vault::credentials::Stored;
use guichet_vault::{Origin, Profile};
use serde_json::Value;

use crate::address;

const MAX_SHOWN: usize = 256;
const MAX_QUOTED: usize = 200;
/// A user name of this length, or an e-mail address, identifies its owner on any site.
const SHORTEST_DISTINCTIVE_NAME: usize = 12;
/// These names identify nobody, and admin consoles use them as role names.
const COMMON_NAMES: &[&str] =
    &["admin", "administrator", "root", "user", "guest", "owner", "operator", "support", "test"];

#[derive(Default)]
pub struct Scrubber {
    secrets: RefCell<BTreeSet<String>>,
    /// Each user name, with the origins on which it is withheld. An empty set means every origin.
    names: RefCell<BTreeMap<String, BTreeSet<String>>>,
    /// What pages have shown, the latest last.
    shown: RefCell<VecDeque<String>>,
    /// All three, for text that comes from no page in particular.
    all: RefCell<Secrets>,
}

impl Scrubber {
    pub fn add(&self, secret: &str) {
        if self.secrets.borrow_mut().insert(secret.into()) {
            self.all.borrow_mut().add(secret);
        }
    }

    pub fn add_credential(&self, file: &Stored) {
        file.secrets.iter().for_each(|secret| self.add(secret));
        let is_telling = |name: &&String| !COMMON_NAMES.contains(&name.to_lowercase().as_str());
        let Some(name) = file.username.as_ref().filter(is_telling) else { return };
        let is_distinctive = name.len() >= SHORTEST_DISTINCTIVE_NAME || name.contains('@');
        let own = file.credential.iter().filter(|_| !is_distinctive).flat_map(|it| &it.origins);
        let is_new = !self.names.borrow().contains_key(name);
        self.names.borrow_mut().entry(name.clone()).or_default().extend(own.map(Origin::to_string));
        if is_new {
            self.rebuild();
        }
    }

    pub fn add_shown(&self, secrets: &[String]) {
        let mut shown = self.shown.take();
        let has_news = secrets.iter().any(|secret| !shown.contains(secret));
        shown.retain(|earlier| !secrets.contains(earlier));
        shown.extend(secrets.iter().cloned());
        shown.drain(..shown.len().saturating_sub(MAX_SHOWN));
        self.shown.replace(shown);
        if has_news {
            self.rebuild();
        }
    }

    fn rebuild(&self) {
        self.all.replace(Secrets::from(&self.known()));
    }

    pub fn known(&self) -> Known {
        Known {
            secrets: self.secrets.borrow().iter().cloned().collect(),
            names: self.names.borrow().keys().cloned().collect(),
            shown: self.shown.borrow().iter().cloned().collect(),
        }
    }

    /// What is withheld from a page that is made of these origins.
    pub fn known_on(&self, origins: &[String]) -> Known {
        let is_withheld =
            |own: &BTreeSet<String>| own.is_empty() || origins.iter().any(|it| own.contains(it));
        let names = self.names.borrow();
        let names = names.iter().filter(|(_, own)| is_withheld(own)).map(|(name, _)| name.clone());
        Known { names: names.collect(), ..self.known() }
    }

    pub fn scrub(&self, text: &str) -> String {
        self.all.borrow().scrub(text)
    }

    /// Scrubbed, on one line, and of at most `most` characters.
    pub fn clean(&self, text: &str, most: usize) -> String {
        self.all.borrow().clean(text, most)
    }

    pub fn quoted(&self, text: &str) -> String {
        self.quoted_up_to(text, MAX_QUOTED)
    }

    /// Quotes text for an approval prompt: on one line, and unable to close its own quotation
    /// marks.
    pub fn quoted_up_to(&self, text: &str, most: usize) -> String {
        format!("\"{}\"", self.clean(text, most).replace('"', "'"))
    }

    /// What follows the origin of `url`, without anything that may be a secret.
    pub fn quoted_path(&self, url: &str) -> String {
        self.quoted(&address::redact_after_origin(&self.scrub(url)).unwrap_or_default())
    }

    /// An origin for the journal or a question, or one that no counted page can have chosen. A page
    /// can put a secret in a host name, so only one that the operator wrote out is shown unscrubbed.
    pub fn shown(&self, origin: &str, profile: &Profile) -> Value {
        match Origin::parse(origin) {
            Ok(parsed) if profile.writes_out(&parsed) => parsed.to_string().into(),
            Ok(parsed) => self.clean(&parsed.to_string(), 300).into(),
            Err(_) => (origin == "about:blank").then_some(origin).into(),
        }
    }
}
