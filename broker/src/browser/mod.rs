//! The browser toolset. Every decision is taken here: origins, ceilings, locks,
//! confirmation, credentials and the journal.
//!
//! A [`call`] takes its turn in the [`session`], passes [`admission`] and the [`gate`], and
//! reaches the driver over the [`link`]. What is public serves `guichet-setup`, so that
//! the profile, the vault and a credential are each checked by one piece of code.

mod acting;
pub(crate) mod address;
mod admission;
mod call;
mod consult;
mod counted;
pub mod credentials;
mod details;
mod downloads;
mod failure;
mod gate;
mod link;
mod locks;
mod log;
mod mounts;
mod navigation;
mod origin;
mod profile;
pub(crate) mod question;
mod reading;
mod session;
pub(crate) mod shape;
mod standing;
mod status;
mod tab_file;
mod tabs;
mod tools;
mod totp;
mod usher;
pub mod vault;
mod vocabulary;

use std::os::fd::OwnedFd;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use guichet_policy::Place;
use nix::sys::stat::{Mode, umask};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;

pub use failure::{Code, Failure};
pub(crate) use log::JOURNAL_FILE;
pub use origin::{Origin, Pattern};
pub use profile::Profile;
pub(crate) use status::diagnose;
pub(crate) use usher::serve_if_usher;
pub use usher::{find_program, has_display, process_start_time, window_program};
pub use vault::Vault;

use crate::mcp::{Answer, Caller, Outcome, Reach, Tool, Toolset};
use crate::paths::{self, PathFault};
use crate::remedy::Unusable;
use session::Session;

/// A cancelled call keeps its place in the queue, in order to write its line.
const MAX_QUEUED: usize = 16;

pub(crate) struct Browser {
    session: Rc<Session>,
    tools: Vec<Rc<Tool>>,
    queue: Arc<Semaphore>,
}

impl Browser {
    /// Also returns the places that the broker's wall must leave open.
    pub fn start(profile: &Path) -> Result<(Self, Vec<(Place, OwnedFd)>), Unusable> {
        if !paths::is_normal(profile) {
            return Err(Unusable::Path {
                flag: "--browser",
                is_folder: false,
                fault: PathFault::NotNormal,
            });
        }
        umask(Mode::S_IRWXG | Mode::S_IRWXO);
        let (session, places) = Session::start(profile)
            .map_err(|error| format!("--browser: cannot start the helper ({})", error.kind()))?;
        Ok((
            Self {
                session: Rc::new(session),
                tools: tools::all().into_iter().map(Rc::new).collect(),
                queue: Arc::new(Semaphore::new(MAX_QUEUED)),
            },
            places,
        ))
    }
}

impl Toolset for Browser {
    fn tools(&self) -> Vec<Tool> {
        tools::all()
    }

    fn instructions(&self) -> &'static str {
        tools::INSTRUCTIONS
    }

    fn reach(&self, tool: &str) -> Reach {
        tools::reach(tool)
    }

    fn call(&self, name: &str, arguments: Map<String, Value>, caller: Caller) -> Answer {
        let failed = || Outcome::error("internal_error", "The call failed inside the server.");
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            return Answer::Now(failed());
        };
        let Ok(place) = Arc::clone(&self.queue).try_acquire_owned() else {
            return Answer::Now(Outcome::busy());
        };
        let call = call::perform(Rc::clone(&self.session), Rc::clone(tool), arguments, caller);
        let call = async move { (call.await, place).0 };
        // A task of its own, so that a cancelled call still ends its exchange and writes its line.
        Answer::Later(Box::pin(async move {
            tokio::task::spawn_local(call).await.unwrap_or_else(|_| failed())
        }))
    }
}
