//! The browser toolset. Every decision is taken here: origins, limits, locks, approvals,
//! credentials and the journal.
//!
//! A `request` waits for its turn and becomes a `call`. One of the `tools` carries out the call,
//! using the state in the `session`.

#![forbid(unsafe_code)]

pub mod address;
mod call;
mod descriptions;
mod locks;
mod request;
mod session;
mod sources;
mod tools;
mod vocabulary;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use guichet_core::mcp::{Answer, Caller, Tool, Toolset};
use guichet_core::{Gate, Outcome, StartError};
use guichet_policy::{Grant, Place};
use guichet_protocol::checks::Source;
use guichet_sandbox::paths::{self, PathError};
use nix::sys::stat::{Mode, umask};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, Semaphore, oneshot};

use call::Call;
use request::Name;
use session::Session;
pub use session::log::JOURNAL_FILE;
pub use sources::Fetched;

/// A cancelled call keeps its place in the queue, in order to write its line.
const MAX_QUEUED: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, clap::Args, serde::Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Flags {
    /// Drive the browser that this JSON profile describes
    #[arg(long, value_name = "PROFILE")]
    pub browser: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Browser {
    session: Rc<Session>,
    queue: Arc<Semaphore>,
    turn: Rc<Mutex<()>>,
}

impl Browser {
    /// Also returns the places that the broker's sandbox must allow.
    pub fn start(
        profile: &Path,
        gate: &Rc<Gate>,
    ) -> Result<(Self, Vec<(Place, OwnedFd)>), StartError> {
        if !paths::is_normal(profile) {
            return Err(StartError::in_file("--browser")(PathError::NotNormal));
        }
        umask(Mode::S_IRWXG | Mode::S_IRWXO);
        let permit = gate.permit(Grant::Browser).ok_or("--browser is not granted")?;
        let (session, places) = Session::start(profile, gate, permit)
            .map_err(|error| format!("--browser: cannot start the helper ({})", error.kind()))?;
        let queue = Arc::new(Semaphore::new(MAX_QUEUED));
        Ok((Self { session: Rc::new(session), queue, turn: Rc::default() }, places))
    }

    /// Fetches the sources of checks into [`Browser::sources_folder`]. Without a caller, it is for
    /// the operator's own command.
    pub async fn fetch(&self, sources: Vec<Source>, caller: Option<Caller>) -> Vec<Fetched> {
        let (mut call, turn) =
            (Call::new(&self.session, caller, None, None), Rc::clone(&self.turn));
        let (is_operators, count) = (call.caller.is_none(), sources.len());
        let (tell, fetched) = oneshot::channel();
        // A task of its own, so that a cancelled run still closes its tab.
        let fetching = tokio::task::spawn_local(async move {
            let _turn = turn.lock().await;
            let _ = tell.send(sources::fetch(&mut call, &sources).await);
            sources::close_tabs(&call).await;
        });
        // A server closes the tab while the checks run. The operator's command might exit before
        // that.
        if is_operators {
            let _ = fetching.await;
        }
        let failed = || Fetched { problem: Some("the server failed".into()), ..Fetched::default() };
        fetched.await.unwrap_or_else(|_| std::iter::repeat_with(failed).take(count).collect())
    }

    /// The error depends on no page.
    pub fn sources_folder(&self) -> guichet_vault::Result<OwnedFd> {
        sources::folder(&self.session).map(Into::into)
    }

    pub fn fetched_at(&self, source: &Source) -> Option<std::time::SystemTime> {
        sources::fetched_at(&self.session, source)
    }
}

impl Toolset for Browser {
    type Name = Name;

    fn names(&self) -> Vec<Name> {
        Name::ALL.into()
    }

    fn describe(&self, name: Name) -> Tool {
        descriptions::describe(name)
    }

    fn instructions(&self) -> &'static str {
        descriptions::INSTRUCTIONS
    }

    fn call(&self, name: Name, arguments: Map<String, Value>, caller: Caller) -> Answer {
        let Ok(place) = Arc::clone(&self.queue).try_acquire_owned() else {
            return Answer::Now(Outcome::busy());
        };
        let (session, turn) = (Rc::clone(&self.session), Rc::clone(&self.turn));
        let call = async move {
            let _held = (place, turn.lock().await);
            tools::perform(&session, name, arguments.into(), caller).await
        };
        // A task of its own, so that a cancelled call still ends its exchange and writes its line.
        Answer::Later(Box::pin(async move {
            let failed = |_| Outcome::error("internal_error", "The call failed inside the server.");
            tokio::task::spawn_local(call).await.unwrap_or_else(failed)
        }))
    }
}
