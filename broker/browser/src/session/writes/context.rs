//! What the agent was doing when a request was made.

use std::rc::Rc;

use guichet_protocol::browser::Capture;
use guichet_protocol::browser::driver::{Document, Held, Sent};
use guichet_protocol::browser::reader::Target;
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
    /// The distinct outcomes of the call's requests, in order.
    pub fates: Vec<Fate>,
    pub questions: usize,
    /// A request has been sent since its action.
    pub are_locks_answered: bool,
}

/// An action that may lead to a request.
pub struct Cause {
    pub document: Document,
    /// The lines of a question that name the action, the page and the control.
    pub lines: Vec<String>,
    /// The locks whose approval was deferred to the action's first request.
    pub signals: Signals,
    /// A capture of the page before the action, used to find the changed fields.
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
        self.are_locks_answered |= fate.is_sent();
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

    /// The call's action, as long as its locks still await a request to be approved with.
    pub fn unanswered(&self) -> Option<&Cause> {
        self.cause.as_deref().filter(|_| !self.are_locks_answered)
    }
}

impl SignIn {
    /// `None` for a credential that names no sign-in page, and for a field that no such page has.
    pub fn new(
        credential: &Credential,
        (part, text): (Part, &str),
        field: &Target,
        origin: &Origin,
    ) -> Option<Self> {
        let (mut paths, mut secret) = (credential.sign_in_paths.clone(), Secrets::default());
        // An application whose sign-in page is its root often has every other page there too.
        // Elsewhere a sign-in form may call its password new, to keep the browser from filling it.
        if part == Part::Username || field.takes_a_new_password {
            paths.retain(|path| !path.matches("/"));
        }
        if paths.is_empty() || (part != Part::Username && !field.is_sensitive) {
            return None;
        } else if part != Part::Username {
            secret.add(text);
        }
        Some(Self { origin: origin.clone(), paths, secret })
    }

    /// A script may send the secret to another path, or send a hash of it to the page's own.
    pub fn is_made_by(&self, held: &Held, sent: &Sent) -> bool {
        let goes_to_its_page = Origin::parse(&held.origin).as_ref() == Ok(&self.origin)
            && self.paths.iter().any(|path| path.matches(&sent.path));
        sent.method == "POST" && (goes_to_its_page || !self.secret.find(&sent.body.text).is_empty())
    }
}
