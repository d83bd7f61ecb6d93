//! `guichet serve`, from its first instruction to its wall.

use std::convert::Infallible;
use std::os::fd::AsFd;
use std::rc::Rc;

use guichet_policy::confine::{self, Confinement};
use guichet_policy::{Grant, Grants, Place, Policy, kernel, os};
use guichet_protocol::Cause;
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{self, User};

use crate::browser::Browser;
use crate::catalog::Catalog;
use crate::evidence::{Barred, Evidence, Examiner, Roots};
use crate::exports::{self, Selection};
use crate::journal::{Journal, Start};
use crate::mcp::{self, Host, Toolset};
use crate::program;
use crate::remedy::Unusable;
use crate::settings::Settings;

/// With room to spare, for every toolset. Below it, faults would look like those of the files.
const MIN_DESCRIPTORS: u64 = 128;

/// Returns only to say why the server could not start.
pub fn serve(settings: Settings) -> Result<Infallible, String> {
    let settings = prepare(settings).map_err(|fault| fault.to_string())?;
    crate::block_on(async {
        let host =
            Host::attach().map_err(|error| format!("cannot watch the host's pipes: {error}"))?;
        let serving = async {
            match start(&settings).await {
                Ok(server) => server.run(&host).await,
                Err(unusable) => unusable.to_string(),
            }
        };
        // It exits in place: dropping `serving` takes syscalls that the wall forbids.
        let leaving = async {
            host.gone().await;
            os::exit_now(0)
        };
        Err(tokio::select! { message = serving => message, never = leaving => never })
    })
}

fn prepare(settings: Settings) -> Result<Settings, Unusable> {
    kernel::require_sandbox()?;
    os::inherit_descriptors(0)
        .and_then(|_| os::exit_on_termination())
        .map_err(|_| Cause::NotConfined)?;
    if getrlimit(Resource::RLIMIT_NOFILE).is_ok_and(|(soft, _)| soft < MIN_DESCRIPTORS) {
        return Err(
            format!("the server needs {MIN_DESCRIPTORS} open files; raise `ulimit -n`").into()
        );
    }
    let settings = settings.resolve()?;
    assume_user(settings.user.as_deref())?;
    confine::hide_memory().map_err(|_| Cause::NotConfined)?;
    Ok(settings)
}

/// Leaves the process as `name` if one is given, and never as root.
pub fn assume_user(name: Option<&str>) -> Result<(), String> {
    let is_root = || unistd::getuid().is_root() || unistd::geteuid().is_root();
    if let Some(name) = name {
        let user = User::from_name(name).ok().flatten().ok_or("--user: there is no such user")?;
        if is_root() && !user.uid.is_root() {
            confine::become_user(user.uid, user.gid)
                .map_err(|error| format!("--user: {}", error.desc()))?;
        } else if user.uid != unistd::geteuid() {
            return Err(
                "--user: only root can become another user; start as that user instead".into()
            );
        }
    }
    if is_root() {
        return Err(
            "the server does not run as root; start it as an ordinary user, or add --user NAME"
                .into(),
        );
    }
    Ok(())
}

async fn start(settings: &Settings) -> Result<mcp::Server, Unusable> {
    let grants = settings.grants();
    let journal = settings.journal.as_deref().map(Journal::open).transpose()?;
    let record = async |event: Start| {
        let Some(journal) = &journal else { return Ok(()) };
        journal.record_start(event, &grants).await.map_err(|error| {
            format!(
                "--journal: cannot write a line ({}); run `guichet doctor` with the same flags",
                error.kind()
            )
        })
    };
    // First, so that no file is read by a start that has left no line.
    record(Start::Begun).await?;
    match open_and_confine(settings, &grants).await {
        Ok(toolsets) => Ok(mcp::Server::new(toolsets, journal)),
        Err(unusable) => record(Start::Refused).await.map_err(Unusable::from).and(Err(unusable)),
    }
}

async fn open_and_confine(
    settings: &Settings,
    grants: &Grants,
) -> Result<Vec<Box<dyn Toolset>>, Unusable> {
    let roots = Rc::new(Roots::open(settings)?);
    let mut toolsets: Vec<Box<dyn Toolset>> = vec![Box::new(exports::Guidance)];
    if let Some(selection) = Selection::granted(settings) {
        toolsets.push(Box::new(exports::Selected::judge(&selection, settings).await?));
    }
    let mut opened = Vec::new();
    if let Some(profile) = &settings.browser {
        let (browser, places) = Browser::start(profile)?;
        toolsets.push(Box::new(browser));
        opened = places;
    }
    if settings.has_evidence() {
        toolsets.push(Box::new(Evidence::new(
            Rc::clone(&roots),
            Barred::new(settings),
            Examiner::new(),
        )));
    }
    if let Some(pack) = &settings.catalog {
        toolsets.push(Box::new(Catalog::open(pack).await?));
    }

    let policy = Policy::embedded("broker");
    if grants.has(Grant::Workers) {
        opened.extend(program::places());
    }
    let places = opened.iter().map(|(place, file)| (*place, file.as_fd()));
    let places: Vec<_> =
        places.chain(roots.folders().map(|root| (Place::EvidenceRoots, root))).collect();
    let confinement = Confinement::begin(&policy, grants, &places)?;
    drop(opened);
    confinement.seal()?;
    Ok(toolsets)
}
