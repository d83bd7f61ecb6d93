//! Keeps a counted page from passing text to the agent through the addresses that it loads.
//!
//! A page chooses every letter of the address that it loads next. So a tab that has shown a counted
//! page stays counted, wherever it goes, until the agent itself loads a page in it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use guichet_protocol::browser::driver::{Document, Held};
use guichet_vault::profile::lists;
use guichet_vault::{Origin, Profile};

#[derive(Default)]
pub struct CountedTabs {
    /// By the browser's id of the tab.
    tabs: RefCell<HashMap<String, Steered>>,
    /// The tabs whose history holds a page that a counted page may have chosen.
    once_counted: RefCell<HashSet<String>>,
    /// A check's tabs, of which the agent learns nothing at all.
    private: RefCell<HashSet<String>>,
    is_checking: Cell<bool>,
}

/// When a counted page last had a say in where a tab goes.
#[derive(Clone, Copy, PartialEq)]
enum Steered {
    BeforeTheModelsLoad,
    Since,
}

fn is_listed(origin: &str, profile: &Profile) -> bool {
    Origin::parse(origin).is_ok_and(|origin| lists(&profile.counted_origins, &origin))
}

impl CountedTabs {
    /// Whether the page is on a counted origin, or a counted page may have led to it.
    pub fn covers(&self, page: &Document, profile: &Profile) -> bool {
        is_listed(&page.origin, profile) || self.holds(&page.tab)
    }

    pub fn holds(&self, tab: &str) -> bool {
        self.tabs.borrow().contains_key(tab) || self.is_private(tab)
    }

    /// While a check runs, every new tab is its own, or a pop-up that may be.
    pub fn set_checking(&self, is_checking: bool) {
        self.is_checking.set(is_checking);
    }

    pub fn note_new(&self, tab: &str) {
        if self.is_checking.get() {
            self.private.borrow_mut().insert(tab.into());
        }
    }

    pub fn is_private(&self, tab: &str) -> bool {
        self.private.borrow().contains(tab)
    }

    pub fn may_be_private(&self, request: &Held) -> bool {
        request.initiators.iter().any(|page| self.is_private(&page.tab))
    }

    pub fn may_have_made(&self, request: &Held, profile: &Profile) -> bool {
        request.initiators.iter().any(|page| self.covers(page, profile))
    }

    /// As [`CountedTabs::may_have_made`], with frames and workers too.
    pub fn may_have_sent(&self, request: &Held, profile: &Profile) -> bool {
        self.may_have_made(request, profile)
            || request.sources().any(|origin| is_listed(origin, profile))
    }

    /// A redirect passes here too, so a counted origin that only forwards the tab is noticed.
    pub fn note_admitted(&self, request: &Held, profile: &Profile) {
        let mut other_tabs =
            request.initiators.iter().filter(|page| page.tab != request.destination);
        if is_listed(&request.origin, profile) || other_tabs.any(|page| self.covers(page, profile))
        {
            self.tabs.borrow_mut().insert(request.destination.clone(), Steered::Since);
        } else if self.may_have_made(request, profile) {
            let mut tabs = self.tabs.borrow_mut();
            tabs.entry(request.destination.clone()).or_insert(Steered::BeforeTheModelsLoad);
        }
    }

    pub fn models_load_begins(&self, tab: &str) {
        if let Some(steered) = self.tabs.borrow_mut().get_mut(tab) {
            *steered = Steered::BeforeTheModelsLoad;
        }
    }

    /// The page that the agent asked for has taken the place of the one before.
    pub fn models_load_arrived(&self, tab: &str) {
        let mut tabs = self.tabs.borrow_mut();
        if tabs.get(tab) == Some(&Steered::BeforeTheModelsLoad) {
            tabs.remove(tab);
            self.once_counted.borrow_mut().insert(tab.into());
        }
    }

    /// The browser may show an earlier page without a request, so we cannot tell which page it is.
    pub fn goes_back(&self, tab: &str) {
        if self.once_counted.borrow().contains(tab) {
            self.tabs.borrow_mut().insert(tab.into(), Steered::Since);
        }
    }

    pub fn forget_all(&self) {
        self.tabs.take();
        self.once_counted.take();
        self.private.take();
    }
}
