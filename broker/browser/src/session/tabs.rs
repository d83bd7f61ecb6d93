//! Our tabs, under ids of our own. The browser's ids for them never leave the server.

use std::cell::RefCell;
use std::collections::VecDeque;

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{self, Document};
use guichet_protocol::browser::reader::{Identity, Reading, Token};
use guichet_sandbox::kernel::random_hex;
use guichet_vault::{BrowserError, Code, Origin, Result};

use super::writes::{Cause, SignIn};
use crate::locks::Signals;

const MAX_SNAPSHOTS: usize = 3;
const MAX_TOUCHED: usize = 1_000;
const MAX_SENSITIVE: usize = 16_384;

#[derive(Default)]
pub struct Tabs {
    own: RefCell<Vec<Tab>>,
    /// Left by an earlier connection: our id, and the browser's.
    left_over: RefCell<Vec<(String, String)>>,
}

#[derive(Default)]
pub struct Tab {
    pub id: String,
    pub state: driver::Tab,
    snapshots: VecDeque<Snapshot>,
    /// The fields of this document that have ever been sensitive.
    pub sensitive: Vec<Token>,
    pub has_card_field: bool,
    /// The page has a form or a script that can send a write.
    pub can_send: bool,
    /// The nodes of this document that actions have reached.
    pub touched: Vec<NodeId>,
    pub sign_in: Option<SignIn>,
    /// The locks of actions in this document that have caused no request yet, such as a "Delete"
    /// that still awaits its "Yes".
    pub waiting_locks: Signals,
    /// For a dialog or a held request, behind which no capture can be taken.
    pub last_capture: Option<String>,
    /// For a dialog's question too: the line that names the page.
    pub page_line: Option<String>,
    /// The origin that the agent last asked for in this tab, and so knows already.
    pub asked_origin: Option<Origin>,
    /// A request that was stopped, and that no result has reported yet.
    pub refusal: Option<BrowserError>,
    /// So that a page that keeps trying does not fail every read.
    pub last_told: Option<BrowserError>,
}

struct Snapshot {
    id: String,
    document: Document,
    marks: Vec<Identity>,
}

impl Tabs {
    /// Returns the new ones, each with our id for it.
    pub fn update<'a>(&self, reported: &'a [driver::Tab]) -> Vec<(String, &'a driver::Tab)> {
        let (mut known, mut new) = (self.own.take(), Vec::new());
        for state in reported {
            let at = known.iter().position(|tab| tab.state.document.tab == state.document.tab);
            let mut tab = at.map_or_else(Tab::default, |at| known.swap_remove(at));
            if at.is_none() {
                tab.id = random_hex::<8>();
                new.push((tab.id.clone(), state));
            }
            if tab.state.document != state.document {
                tab.sensitive.clear();
                tab.touched.clear();
                (tab.can_send, tab.waiting_locks) = (false, Signals::default());
                (tab.sign_in, tab.last_capture) =
                    (None, tab.last_capture.filter(|_| state.dialog.is_some()));
                (tab.has_card_field, tab.last_told, tab.page_line) = (false, None, None);
            }
            tab.state = state.clone();
            self.own.borrow_mut().push(tab);
        }
        new
    }

    pub fn forget_own(&self) {
        self.own.take();
    }

    /// Each with our id for it.
    pub fn own(&self) -> Vec<(String, driver::Tab)> {
        self.own.borrow().iter().map(|tab| (tab.id.clone(), tab.state.clone())).collect()
    }

    pub fn with<T>(&self, id: &str, read: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        self.own
            .borrow_mut()
            .iter_mut()
            .find(|tab| tab.id == id)
            .map(read)
            .ok_or(Code::TabNotOwned.into())
    }

    /// `target` is the browser's id.
    pub fn with_target<T>(&self, target: &str, read: impl FnOnce(&mut Tab) -> T) -> Option<T> {
        self.own.borrow_mut().iter_mut().find(|tab| tab.state.document.tab == target).map(read)
    }

    /// Replaces the list of leftover tabs with `targets`, and returns our ids for them, in order.
    pub fn set_left_over(&self, targets: impl Iterator<Item = String>) -> Vec<String> {
        let known = self.left_over.take();
        let named = |target| {
            known
                .iter()
                .find(|(_, it)| *it == target)
                .cloned()
                .unwrap_or_else(|| (random_hex::<8>(), target))
        };
        self.left_over.replace(targets.map(named).collect());
        self.left_over.borrow().iter().map(|(id, _)| id.clone()).collect()
    }

    pub fn left_over_target(&self, id: &str) -> Option<String> {
        self.left_over
            .borrow()
            .iter()
            .find(|(known, _)| known == id)
            .map(|(_, target)| target.clone())
    }

    pub fn forget_left_over(&self, id: &str) {
        self.left_over.borrow_mut().retain(|(known, _)| known != id);
    }
}

impl Tab {
    pub fn learn(&mut self, reading: &Reading) {
        self.sensitive.extend(&reading.sensitive);
        self.sensitive.sort_unstable();
        self.sensitive.dedup();
        self.sensitive.truncate(MAX_SENSITIVE);
        self.has_card_field = reading.has_card_field;
        self.can_send |= reading.target.as_ref().is_some_and(|target| target.can_send);
        if reading.evidence.is_some() {
            self.last_capture.clone_from(&reading.evidence);
        }
    }

    pub fn keep_locks_of(&mut self, gesture: &Cause) {
        if gesture.document == self.state.document {
            self.waiting_locks.extend(gesture.signals.clone());
        }
    }

    pub fn touch(&mut self, node: NodeId) {
        self.touched.retain(|earlier| *earlier != node);
        self.touched.insert(0, node);
        self.touched.truncate(MAX_TOUCHED);
    }

    /// Returns the snapshot's id.
    pub fn remember(&mut self, document: &Document, marks: Vec<Identity>) -> String {
        let id = random_hex::<16>();
        self.snapshots.truncate(MAX_SNAPSHOTS - 1);
        self.snapshots.push_front(Snapshot { id: id.clone(), document: document.clone(), marks });
        id
    }

    pub fn mark(&self, snapshot_id: &str, mark: usize) -> Result<Identity> {
        let mut current =
            self.snapshots.iter().filter(|snapshot| snapshot.document == self.state.document);
        let snapshot =
            current.find(|snapshot| snapshot.id == snapshot_id).ok_or(Code::SnapshotStale)?;
        mark.checked_sub(1)
            .and_then(|at| snapshot.marks.get(at).copied())
            .ok_or(Code::ElementStale.into())
    }
}
