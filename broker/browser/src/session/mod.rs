//! All that the toolset keeps from one call to the next. Each part keeps its own state, and knows
//! only parts that are made before it.

pub mod approvals;
mod ceilings;
mod counted;
mod discovery;
pub mod downloads;
mod driver;
pub mod driver_errors;
pub mod log;
mod notices;
pub mod origins;
pub mod reader;
mod requests;
pub mod scrubber;
pub mod store;
pub mod tab_file;
pub mod tabs;
mod usher;
pub mod writes;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use guichet_core::{Gate, Permit};
use guichet_policy::Place;

pub struct Session {
    pub gate: Rc<Gate>,
    pub permit: Permit,
    pub store: Rc<store::Store>,
    pub scrubber: Rc<scrubber::Scrubber>,
    pub notices: Rc<notices::Notices>,
    pub ceilings: Rc<ceilings::Ceilings>,
    pub log: Rc<log::Log>,
    pub tabs: Rc<tabs::Tabs>,
    pub counted: Rc<counted::CountedTabs>,
    pub usher: Rc<usher::Usher>,
    pub approvals: Rc<approvals::Approvals>,
    pub discovery: Rc<discovery::Discovery>,
    pub origins: Rc<origins::Origins>,
    pub downloads: Rc<downloads::Downloads>,
    pub reader: reader::Reader,
    pub writes: Rc<writes::Writes>,
    /// The credentials whose password this server has generated.
    pub generated: RefCell<BTreeSet<String>>,
    /// When a check last failed to sign in with each secret, by the secret's digest.
    pub failed_sign_ins: RefCell<BTreeMap<String, Instant>>,
    pub driver: driver::Driver,
    pub tab_file: tab_file::TabFile,
}

impl Session {
    /// Also returns what the broker's sandbox must allow.
    pub fn start(
        profile: &Path,
        gate: &Rc<Gate>,
        permit: Permit,
    ) -> std::io::Result<(Self, Vec<(Place, OwnedFd)>)> {
        let (store, places) = store::Store::open(profile);
        let store = Rc::new(store);
        let (scrubber, notices, ceilings) = (Rc::default(), Rc::default(), Rc::default());
        let (log, tabs, counted) = (Rc::new(log::Log::new()), Rc::default(), Rc::default());
        let usher = Rc::new(usher::Usher::start(profile)?);
        let approvals = approvals::Approvals::new(&store, &usher);
        let discovery = discovery::Discovery::new(&store, &scrubber, &log, &approvals);
        let origins = origins::Origins::new(
            (&store, &scrubber, &log),
            (&tabs, &counted),
            &ceilings,
            &approvals,
            &discovery,
        );
        let reader = reader::Reader { gate: Rc::clone(gate), permit };
        let writes = writes::Writes::new(
            (&store, &scrubber, &log),
            (&tabs, &counted),
            &notices,
            &approvals,
            &reader,
        );
        let requests =
            requests::Requests::new((&store, &scrubber, &log), &counted, &origins, &writes);
        let downloads = downloads::Downloads::new(&store, &scrubber, &notices, &counted);
        let listener = driver::Listener::new((gate, permit), &requests, &downloads);
        let driver = driver::Driver::new(
            listener,
            &usher,
            (&tabs, &counted),
            &approvals,
            (&scrubber, &notices),
        );
        let (gate, tab_file) = (Rc::clone(gate), tab_file::TabFile::of_this_server());
        let this = Self {
            gate,
            permit,
            store,
            scrubber,
            notices,
            ceilings,
            log,
            tabs,
            counted,
            usher,
            approvals,
            discovery,
            origins,
            downloads,
            reader,
            writes,
            generated: RefCell::default(),
            failed_sign_ins: RefCell::default(),
            driver,
            tab_file,
        };
        Ok((this, places))
    }
}
