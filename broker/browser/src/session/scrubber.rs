//! The credentials that this server has seen, and the text that may leave once they are taken out.

use std::cell::RefCell;

use guichet_text::secrets::Secrets;
use guichet_vault::{Origin, Profile};
use serde_json::Value;

#[derive(Default)]
pub struct Scrubber {
    secrets: RefCell<Secrets>,
}

impl Scrubber {
    pub fn add(&self, secret: &str) {
        self.secrets.borrow_mut().add(secret);
    }

    /// For a page reader, which masks them in a picture.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.borrow().values().into()
    }

    pub fn scrub(&self, text: &str) -> String {
        self.secrets.borrow().scrub(text)
    }

    /// Scrubbed, on one line, and of at most `most` characters.
    pub fn clean(&self, text: &str, most: usize) -> String {
        self.secrets.borrow().clean(text, most)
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
