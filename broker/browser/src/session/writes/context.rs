//! What the agent was doing when a request was made.

use std::collections::BTreeSet;
use std::rc::Rc;

use guichet_protocol::browser::Capture;
use guichet_protocol::browser::driver::{Document, Held, Sent};
use guichet_text::secrets::Secrets;
use guichet_vault::Origin;
use guichet_vault::credentials::{Credential, Part};
use guichet_vault::requests::PathPattern;

use super::Fate;
use crate::locks::Signals;

/// The call in progress.
#[derive(Default)]
pub struct OpenCall {
    pub operation: String,
    pub tool: &'static str,
    /// The browser's id.
    pub tab: String,
    pub cause: Option<Rc<Cause>>,
    /// The vault holds a capture from before its first question.
    pub has_capture: bool,
    /// The different things that have become of its requests, in order.
    pub fates: Vec<Fate>,
    pub questions: usize,
}

/// A gesture that may lead to a request.
pub struct Cause {
    pub document: Document,
    /// The lines of a question that name the action, the page and the control.
    pub lines: Vec<String>,
    /// The locks that were left for its first request to answer.
    pub signals: Signals,
    /// Of the page before it, from which the changed fields are known.
    pub capture: Capture,
}

/// A credential that has just been typed on one of its sign-in pages.
pub struct SignIn {
    origin: Origin,
    paths: Vec<PathPattern>,
    /// Empty for a user name, which other requests carry too.
    secret: Secrets,
}

impl OpenCall {
    pub fn concerns(&self, held: &Held) -> bool {
        held.tab == self.tab || held.initiators.iter().any(|page| page.tab == self.tab)
    }

    pub fn note(&mut self, fate: Fate) {
        self.questions += usize::from(fate.is_an_answer());
        if !self.fates.contains(&fate) {
            self.fates.push(fate);
        }
    }

    pub fn may_ask(&self, most: usize) -> bool {
        self.questions < most
            && self.fates.iter().all(|fate| fate.is_sent() || !fate.is_an_answer())
    }

    pub fn has_sent(&self) -> bool {
        self.fates.iter().any(|fate| fate.is_sent())
    }

    pub fn open_locks(&self) -> BTreeSet<&'static str> {
        let cause = self.cause.as_ref().filter(|_| !self.has_sent());
        cause.map(|cause| cause.signals.categories.clone()).unwrap_or_default()
    }
}

impl SignIn {
    /// `None` for a credential that names no sign-in page.
    pub fn new(credential: &Credential, part: Part, text: &str, origin: &Origin) -> Option<Self> {
        let (mut paths, mut secret) = (credential.sign_in_paths.clone(), Secrets::default());
        if paths.is_empty() {
            return None;
        } else if part == Part::Username {
            // An application whose sign-in page is its root often sends everything there.
            paths.retain(|path| !path.matches("/"));
        } else {
            secret.add(text);
        }
        Some(Self { origin: origin.clone(), paths, secret })
    }

    /// A script may send the secret to another path, or send a hash of it to the page's own.
    pub fn is_made_by(&self, held: &Held, sent: &Sent) -> bool {
        let goes_to_its_page = Origin::parse(&held.origin).as_ref() == Ok(&self.origin)
            && self.paths.iter().any(|path| path.matches(&sent.path));
        goes_to_its_page || !self.secret.find(&sent.body.text).is_empty()
    }
}
