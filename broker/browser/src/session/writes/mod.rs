//! The request guard. A write is a request that may change something: any but GET, HEAD and OPTIONS.
//! Where the profile says so, none leaves our tabs without a reason that [`Writes::decide`] gives.

mod context;
mod fate;
mod question;
mod write;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use guichet_protocol::browser::driver::{Held, Verdict};
use guichet_protocol::browser::usher::Answer;
use guichet_vault::profile::WriteRule;
use guichet_vault::{Profile, Result};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::approvals::Approvals;
use super::counted::CountedTabs;
use super::log::Log;
use super::notices::Notices;
use super::reader::Reader;
use super::scrubber::Scrubber;
use super::store::Store;
use super::tabs::Tabs;
pub use context::{Cause, OpenCall, SignIn};
pub use fate::Fate;
use write::Write;

/// The most prompts in one call. With more, the operator might start approving out of habit.
const MAX_QUESTIONS: usize = 5;
const MAX_TOLD: usize = 10;
/// The most distinct automatic refusals that are journaled in one run. A page could otherwise fill
/// the vault.
const MAX_JOURNALED_REFUSALS: usize = 1_000;

pub struct Writes {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    log: Rc<Log>,
    tabs: Rc<Tabs>,
    counted: Rc<CountedTabs>,
    notices: Rc<Notices>,
    approvals: Rc<Approvals>,
    reader: Reader,
    /// Writes that may need approval are handled one at a time. A call ends only after its own
    /// writes.
    turn: Mutex<()>,
    call: RefCell<Option<OpenCall>>,
    last_cause: RefCell<Option<Rc<Cause>>>,
    /// What the operator has allowed until the server stops, with the locks that their question named.
    standing: RefCell<Vec<(String, BTreeSet<&'static str>)>>,
    journaled_refusals: RefCell<BTreeSet<String>>,
    /// For the next result.
    untold: RefCell<Vec<Value>>,
}

impl Writes {
    pub fn new(
        (store, scrubber, log): (&Rc<Store>, &Rc<Scrubber>, &Rc<Log>),
        (tabs, counted): (&Rc<Tabs>, &Rc<CountedTabs>),
        notices: &Rc<Notices>,
        approvals: &Rc<Approvals>,
        reader: &Reader,
    ) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            scrubber: scrubber.clone(),
            log: log.clone(),
            tabs: tabs.clone(),
            counted: counted.clone(),
            notices: notices.clone(),
            approvals: approvals.clone(),
            reader: reader.clone(),
            turn: Mutex::default(),
            call: RefCell::default(),
            last_cause: RefCell::default(),
            standing: RefCell::default(),
            journaled_refusals: RefCell::default(),
            untold: RefCell::default(),
        })
    }

    /// From now on, the writes of the call's tab may be put to the operator.
    pub fn open_call(&self, call: OpenCall) {
        self.call.replace(Some(call));
    }

    /// The open call is about to make an action.
    pub fn expect(&self, cause: Cause) {
        let cause = Rc::new(cause);
        self.last_cause.replace(Some(Rc::clone(&cause)));
        self.with_call(|call| (call.cause, call.are_locks_answered) = (Some(cause), false));
    }

    /// `keep` puts the capture from before the open call's action in the vault, unless it is there.
    pub fn capture_once(&self, keep: impl FnOnce() -> Result<String>) -> Result<()> {
        if self.with_call(|call| call.has_capture) != Some(true) {
            keep()?;
            self.with_call(|call| call.has_capture = true);
        }
        Ok(())
    }

    /// Waits for the questions that are still open.
    pub async fn close_call(&self) -> Option<OpenCall> {
        let _turn = self.turn.lock().await;
        self.call.take()
    }

    pub fn take_untold(&self) -> Vec<Value> {
        self.untold.take()
    }

    fn with_call<T>(&self, read: impl FnOnce(&mut OpenCall) -> T) -> Option<T> {
        self.call.borrow_mut().as_mut().map(read)
    }

    /// As `with_call`, if the request may come from that call's tab.
    fn with_call_of<T>(&self, held: &Held, read: impl FnOnce(&mut OpenCall) -> T) -> Option<T> {
        self.call.borrow_mut().as_mut().filter(|call| call.concerns(held)).map(read)
    }

    /// The locks of the action in progress, until they have been approved with a request.
    fn open_locks(&self, held: &Held) -> BTreeSet<&'static str> {
        let locks = |call: &mut OpenCall| Some(call.unanswered()?.signals.categories.clone());
        self.with_call_of(held, locks).flatten().unwrap_or_default()
    }

    /// Without a profile or a journal, nothing is sent.
    pub async fn judge(&self, held: &Held) -> Verdict {
        let Some(sent) = &held.sent else { return Verdict::Admitted };
        let Ok(profile) = self.store.profile() else { return Verdict::Refused };
        let write = Write { held, sent };
        let (fate, _turn) = match self.decide(&write, &profile) {
            Some(fate) => (fate, None),
            None => {
                let turn = self.turn.lock().await;
                // The answer to an earlier question may cover this request too.
                match self.decide(&write, &profile) {
                    Some(fate) => (fate, Some(turn)),
                    None => {
                        (self.ask(&write, &profile).await.unwrap_or(Fate::Unavailable), Some(turn))
                    }
                }
            }
        };
        if fate == Fate::Free {
            return Verdict::Admitted;
        }
        let is_journaled = self.journal(&write, fate, &profile).await.is_ok();
        let fate = if fate.is_sent() && !is_journaled { Fate::Unavailable } else { fate };
        self.with_call_of(held, |call| call.note(fate));
        if !self.counted.may_be_private(held) {
            self.tell(&write, fate, &profile);
        }
        if fate.is_sent() { Verdict::Approved } else { Verdict::Refused }
    }

    /// `None` if the operator must decide.
    fn decide(&self, write: &Write, profile: &Profile) -> Option<Fate> {
        let locks = self.open_locks(write.held);
        let rule = profile.write_rule(write.origins());
        let is_excepted = write.only_reads() || write.is_harmless(profile);
        if self.counted.may_be_private(write.held) {
            return Some(match () {
                () if is_excepted => Fate::Free,
                () if self.take_sign_in(write) => Fate::SignIn,
                () => Fate::ReadOnly,
            });
        }
        // No exception lifts a lock: one path may serve both searches and deletions.
        if locks.is_empty() {
            if is_excepted || rule == WriteRule::Unguarded {
                return Some(Fate::Free);
            } else if self.take_sign_in(write) {
                return Some(Fate::SignIn);
            }
        }
        let is_standing = |(target, named): &(String, BTreeSet<_>)| {
            Some(target) == write.target().as_ref() && locks.is_subset(named)
        };
        if rule == WriteRule::Refuse && !is_excepted {
            Some(Fate::ReadOnly)
        } else if self.standing.borrow().iter().any(is_standing) {
            Some(Fate::Standing)
        } else {
            match self.with_call_of(write.held, |call| call.may_ask(MAX_QUESTIONS)) {
                None => Some(Fate::NoCall),
                Some(false) => Some(Fate::NotAsked),
                Some(true) => None,
            }
        }
    }

    /// Typing a credential once allows one sign-in request.
    fn take_sign_in(&self, write: &Write) -> bool {
        let taken = self.tabs.with_target(&write.held.tab, |tab| {
            tab.sign_in.take_if(|sign_in| sign_in.is_made_by(write.held, write.sent))
        });
        taken.flatten().is_some()
    }

    async fn ask(&self, write: &Write<'_>, profile: &Profile) -> Result<Fate> {
        let locks = self.open_locks(write.held);
        let has_capture = self.keep_capture_before(write.held, profile);
        let question = self.question(write, has_capture, profile).await;
        self.journal(write, Fate::Requested, profile).await?;
        Ok(match self.approvals.consult(&question, profile).await {
            Ok(Answer::Yes) => Fate::Approved,
            Ok(Answer::Always) if question.is_repeatable => {
                self.standing.borrow_mut().extend(write.target().map(|target| (target, locks)));
                Fate::Always
            }
            Ok(Answer::No | Answer::Add | Answer::Always) => Fate::Denied,
            Ok(Answer::Silence) => Fate::Expired,
            Ok(Answer::Unavailable) | Err(_) => Fate::Unavailable,
        })
    }

    /// The page cannot be captured while its request is held, so its latest capture serves.
    /// Returns whether the call has one.
    fn keep_capture_before(&self, held: &Held, profile: &Profile) -> bool {
        let latest = self.tabs.with_target(&held.tab, |tab| tab.last_capture.clone()).flatten();
        let Some(operation) = self.with_call(|call| call.operation.clone()) else { return false };
        let keep = || self.store.keep_capture(&operation, "before.png", latest.as_deref(), profile);
        self.capture_once(keep).is_ok()
    }

    async fn journal(&self, write: &Write<'_>, fate: Fate, profile: &Profile) -> Result<()> {
        let mut changes = json!({
            "method": self.scrubber.clean(&write.sent.method, 32),
            "origin": self.scrubber.shown(&write.held.origin, profile),
            "path": write.shown_path(&self.scrubber),
            "result": fate,
        });
        if fate.is_refused_unasked() {
            let mut journaled = self.journaled_refusals.borrow_mut();
            if journaled.len() == MAX_JOURNALED_REFUSALS || !journaled.insert(changes.to_string()) {
                return Ok(());
            }
        }
        changes["operation_id"] =
            self.with_call_of(write.held, |call| call.operation.clone()).into();
        self.log.event(&self.store.root(profile)?, "request", changes).await
    }

    fn tell(&self, write: &Write, fate: Fate, profile: &Profile) {
        // A counted page chooses every letter of its request, and how many it makes.
        if self.counted.may_have_sent(write.held, profile) {
            if !fate.is_sent() {
                self.notices.add("A request that a counted page may have made was not sent. The operator's journal names it.");
            }
            return;
        }
        if let Some(notice) = fate.notice() {
            self.notices.add(notice);
        }
        let entry = write.for_the_model(fate, &self.scrubber, profile);
        let mut untold = self.untold.borrow_mut();
        if untold.len() < MAX_TOLD && !untold.contains(&entry) {
            untold.push(entry);
        }
    }
}
