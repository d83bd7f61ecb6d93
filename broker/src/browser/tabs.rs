//! Our tabs, under ids of our own. The browser's ids for them never leave the server.

use std::collections::VecDeque;

use guichet_protocol::browser::driver::{self, Document};
use guichet_protocol::browser::reader::{Identity, Reading, Token};

use super::failure::{Code, Failure, Result};
use super::origin::Origin;

const MAX_SNAPSHOTS: usize = 3;
const MAX_SENSITIVE: usize = 16_384;

#[derive(Default)]
pub struct Tabs {
    pub own: Vec<Tab>,
    /// Left by an earlier connection: our id, and the browser's.
    pub left_over: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Tab {
    pub id: String,
    pub state: driver::Tab,
    snapshots: VecDeque<Snapshot>,
    /// The fields of this document that have ever been sensitive.
    pub sensitive: Vec<Token>,
    pub has_card_field: bool,
    /// For a dialog, behind which no capture can be taken.
    pub last_capture: Option<String>,
    /// For a dialog's question too: the line that names the page.
    pub page_line: Option<String>,
    /// The origin that the model last asked for in this tab, and so knows already.
    pub asked_origin: Option<Origin>,
    /// A request that was stopped, and that no result has told of yet.
    pub refusal: Option<Failure>,
    /// So that a page that keeps trying does not fail every read.
    pub last_told: Option<Failure>,
}

struct Snapshot {
    id: String,
    document: Document,
    marks: Vec<Identity>,
}

impl Tabs {
    /// Returns the ids of new pop-ups.
    pub fn update(&mut self, reported: &[driver::Tab]) -> Vec<String> {
        let (mut known, mut adopted) = (std::mem::take(&mut self.own), Vec::new());
        for state in reported {
            let at = known.iter().position(|tab| tab.state.document.tab == state.document.tab);
            let mut tab = at.map_or_else(Tab::default, |at| known.swap_remove(at));
            if at.is_none() {
                tab.id = crate::random_hex::<8>();
                adopted.extend(state.is_adopted.then(|| tab.id.clone()));
            }
            if tab.state.document != state.document {
                tab.sensitive.clear();
                (tab.has_card_field, tab.last_told, tab.page_line) = (false, None, None);
            }
            tab.state = state.clone();
            self.own.push(tab);
        }
        adopted
    }

    pub fn forget_own(&mut self) {
        self.own.clear();
    }

    pub fn get(&mut self, id: &str) -> Result<&mut Tab> {
        self.own.iter_mut().find(|tab| tab.id == id).ok_or(Code::TabNotOwned.into())
    }

    pub fn by_target(&mut self, target: &str) -> Option<&mut Tab> {
        self.own.iter_mut().find(|tab| tab.state.document.tab == target)
    }

    pub fn refused(&mut self, target: &str, refusal: Failure) {
        if let Some(tab) = self.by_target(target) {
            tab.refusal = Some(refusal);
        }
    }
}

impl Tab {
    pub fn learn(&mut self, reading: &Reading) {
        self.sensitive.extend(&reading.sensitive);
        self.sensitive.sort_unstable();
        self.sensitive.dedup();
        self.sensitive.truncate(MAX_SENSITIVE);
        self.has_card_field = reading.has_card_field;
        if reading.evidence.is_some() {
            self.last_capture.clone_from(&reading.evidence);
        }
    }

    /// Returns the snapshot's id.
    pub fn remember(&mut self, document: &Document, marks: Vec<Identity>) -> String {
        let id = crate::random_hex::<16>();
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
