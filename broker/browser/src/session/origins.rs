//! The origin policy. Every load, read and action is judged by [`Origins::standing`].

use std::rc::Rc;

use guichet_protocol::browser::driver::{Document, Held};
use guichet_vault::profile::{OriginPolicy, lists};
use guichet_vault::{BrowserError, Code, Origin, Profile, Result};
use serde_json::{Value, json};

use super::approvals::Approvals;
use super::ceilings::Ceilings;
use super::counted::CountedTabs;
use super::discovery::Discovery;
use super::log::Log;
use super::scrubber::Scrubber;
use super::store::Store;
use super::tabs::Tabs;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Readable,
    /// It may be loaded, and not read.
    Counted,
}

/// Whether `discovery` may put an origin to the operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    IfNew,
    /// For an origin that a counted page may have chosen, since `status` lists those admitted.
    Never,
}

pub struct Origins {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    log: Rc<Log>,
    tabs: Rc<Tabs>,
    counted: Rc<CountedTabs>,
    ceilings: Rc<Ceilings>,
    approvals: Rc<Approvals>,
    discovery: Rc<Discovery>,
}

impl Origins {
    pub fn new(
        (store, scrubber, log): (&Rc<Store>, &Rc<Scrubber>, &Rc<Log>),
        (tabs, counted): (&Rc<Tabs>, &Rc<CountedTabs>),
        ceilings: &Rc<Ceilings>,
        approvals: &Rc<Approvals>,
        discovery: &Rc<Discovery>,
    ) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            scrubber: scrubber.clone(),
            log: log.clone(),
            tabs: tabs.clone(),
            counted: counted.clone(),
            ceilings: ceilings.clone(),
            approvals: approvals.clone(),
            discovery: discovery.clone(),
        })
    }

    /// A page with no web origin is never admitted.
    pub async fn standing(
        &self,
        origin: &str,
        asking: Asking,
        profile: &Profile,
    ) -> Result<Standing> {
        let Ok(parsed) = Origin::parse(origin) else {
            let message = "This is a blank page or one of the browser's own, which is never read or \
                acted on. Navigate to an allowed address.";
            return Err(Code::OriginNotAllowed
                .saying(message)
                .with("origin", self.scrubber.shown(origin, profile)));
        };
        if lists(&profile.counted_origins, &parsed) {
            return Ok(Standing::Counted);
        }
        let is_admitted = lists(&profile.allowed_origins, &parsed)
            || match profile.origin_policy {
                OriginPolicy::Strict => false,
                OriginPolicy::Open => parsed.is_public(),
                OriginPolicy::Discovery if asking == Asking::Never => {
                    self.discovery.admitted().contains(&parsed)
                }
                OriginPolicy::Discovery => self.discovery.admits(&parsed, profile).await?,
            };
        if is_admitted { Ok(Standing::Readable) } else { Err(self.not_allowed(origin, profile)) }
    }

    fn not_allowed(&self, origin: &str, profile: &Profile) -> BrowserError {
        Code::OriginNotAllowed.with("origin", self.scrubber.shown(origin, profile))
    }

    /// For a top-level request in one of our tabs, whoever made it. A refusal stays with the tab
    /// until a result tells of it.
    pub async fn admits_request(&self, held: &Held) -> bool {
        let Err(refusal) = self.judge_request(held).await else { return true };
        self.tabs.with_target(&held.tab, |tab| tab.refusal = Some(refusal));
        false
    }

    async fn judge_request(&self, held: &Held) -> Result<()> {
        let profile = self.store.profile()?;
        let is_counteds = self.counted.may_have_made(held, &profile);
        if self.counted.may_be_private(held) {
            return self.judge_for_a_check(held, &profile).await;
        }
        let asking = if is_counteds { Asking::Never } else { Asking::IfNew };
        let verdict = match self.standing(&held.origin, asking, &profile).await {
            Ok(_) if held.is_redirect => Ok(()),
            Ok(_) => self.ceilings.count_request(profile.limits),
            Err(refusal) => Err(refusal),
        };
        let Err(refusal) = verdict else {
            self.counted.note_admitted(held, &profile);
            return Ok(());
        };
        // During a call, the call's journal line has the origin, unless it is hidden from the
        // agent. Otherwise a tab gets only one line until the agent has been told, or a page could
        // fill the vault.
        let is_news = (is_counteds || !self.approvals.is_in_call())
            && self.tabs.with_target(&held.tab, |tab| tab.refusal.is_none()) == Some(true);
        let changes = json!({ "origin": self.scrubber.shown(&held.origin, &profile), "result": refusal.code.word() });
        let refusal = if is_counteds && refusal.code == Code::OriginNotAllowed {
            Code::OriginNotAllowed
                .adding(
                    "A counted page may have chosen it, so only the operator's journal names it.",
                )
                .with("origin", Value::Null)
        } else {
            refusal
        };
        if is_news && let Ok(root) = self.store.root(&profile) {
            let _ = self.log.event(&root, "request_stopped", changes).await;
        }
        Err(refusal)
    }

    /// These loads do not count against the page limit, since the agent can see that count.
    async fn judge_for_a_check(&self, held: &Held, profile: &Profile) -> Result<()> {
        if held.destination != held.tab {
            return Err(Code::OriginNotAllowed.saying("The page tried to open another tab."));
        }
        self.standing(&held.origin, Asking::Never, profile).await.map(drop)
    }

    /// What the agent is told of an origin that the tab of `page` has gone to. If a counted page
    /// may have chosen it, that is null, unless the operator or the agent wrote that very origin.
    pub fn told(&self, page: &Document, origin: &str, profile: &Profile) -> Value {
        let asked = self.tabs.with_target(&page.tab, |tab| tab.asked_origin.clone()).flatten();
        let is_known = |parsed: Origin| profile.writes_out(&parsed) || asked == Some(parsed);
        if self.counted.covers(page, profile) && !Origin::parse(origin).ok().is_none_or(is_known) {
            return Value::Null;
        }
        self.scrubber.shown(origin, profile)
    }

    /// As [`Origins::told`], for a frame or an earlier server's tab, where nobody watched which
    /// page chose the origin.
    pub fn told_of_unwatched(&self, origin: &str, profile: &Profile) -> Value {
        let is_known = Origin::parse(origin).ok().is_none_or(|parsed| profile.writes_out(&parsed));
        if is_known || profile.counted_origins.is_empty() {
            self.scrubber.shown(origin, profile)
        } else {
            Value::Null
        }
    }
}
