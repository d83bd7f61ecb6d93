//! Starts a server: the broker opens what it was granted, and then applies its own sandbox.

use std::convert::Infallible;
use std::fs::File;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Instant;

use guichet_browser::Browser;
use guichet_catalog::Catalog;
use guichet_core::diagnostics::{self, Activity};
use guichet_core::journal::{self, Journal};
use guichet_core::ledger::{self, Ledger};
use guichet_core::mcp::{self, Host, Toolsets};
use guichet_core::supervisor::{Supervisor, program};
use guichet_core::{Gate, StartError};
use guichet_evidence::{Barred, Evidence, Roots};
use guichet_exports::{Guidance, Judging, Selected, Selection};
use guichet_policy::{Grant, Grants, PolicyName};
use guichet_protocol::{Refusal, Step};
use guichet_sandbox::confine::{self, Confinement, failed_at};
use guichet_sandbox::{kernel, os};
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{self, User};
use serde_json::json;

use crate::Settings;

/// Enough for every toolset, with room to spare. With fewer, running out of descriptors would look
/// like a problem with the input files.
const MIN_DESCRIPTORS: u64 = 128;

/// Returns only to say why the server could not start.
pub fn serve(settings: Settings) -> Result<Infallible, String> {
    os::reset_signals().map_err(|error| format!("cannot set up signals: {error}"))?;
    let (settings, supervisor) = prepare(settings)?;
    guichet_core::block_on(async {
        let host =
            Host::attach().map_err(|error| format!("cannot watch the host's pipes: {error}"))?;
        let serving = async {
            match start(&settings, supervisor).await {
                Ok(server) => server.run(&host).await,
                Err(error) => error.to_string(),
            }
        };
        // Exits without returning, because dropping `serving` needs syscalls that the sandbox
        // forbids.
        let leaving = async {
            host.gone().await;
            os::exit_now(0)
        };
        Err(tokio::select! { message = serving => message, never = leaving => never })
    })?
}

fn prepare(settings: Settings) -> Result<(Settings, Supervisor), StartError> {
    let inherited = os::inherit_descriptors(0).and_then(|_| os::exit_on_termination());
    let settings = settings.resolve()?;
    diagnostics::start(settings.core.diagnostics);
    kernel::require_sandbox().map_err(not_confined)?;
    inherited.map_err(failed_at(Step::CloseDescriptors)).map_err(not_confined)?;
    if getrlimit(Resource::RLIMIT_NOFILE).is_ok_and(|(soft, _)| soft < MIN_DESCRIPTORS) {
        return Err(
            format!("the server needs {MIN_DESCRIPTORS} open files; raise `ulimit -n`").into()
        );
    }
    // Done before switching user, since the new user may not be able to reach the executables.
    let supervisor = Supervisor::open()?;
    assume_user(settings.user.as_deref())?;
    confine::hide_memory().map_err(failed_at(Step::HideMemory)).map_err(not_confined)?;
    Ok((settings, supervisor))
}

fn not_confined(refusal: Refusal) -> StartError {
    diagnostics::not_confined(refusal);
    refusal.into()
}

/// Switches to the user `name`, if one is given. Fails if the process would remain root.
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

async fn start(settings: &Settings, supervisor: Supervisor) -> Result<mcp::Server, StartError> {
    let Some(folder) = &settings.core.journal else {
        let gate = Gate::new(supervisor, settings.grants(), None);
        return Ok(mcp::Server::new(open_and_confine(settings, gate).await?, None));
    };
    let journal = Journal::open(folder, journal::FILE_NAME)?;
    let own = File::open(program::OWN_EXECUTABLE).ok().and_then(|own| program::sha256(&own));
    let worker = supervisor.worker_sha256();
    let record = async |outcome: &str| {
        let line = json!({
            "event": "start",
            "tool": null,
            "outcome": outcome,
            "bits": 0,
            "release": env!("CARGO_PKG_VERSION"),
            "grants": settings.grants(),
            "budget": settings.core.budget,
            "executables": { "guichet": own, program::WORKER: worker },
        });
        let advice = "run `guichet doctor` with the same flags";
        journal
            .append(line)
            .await
            .map_err(|error| format!("--journal: cannot write a line ({}); {advice}", error.kind()))
    };
    // Comes first, so that no file is read unless the journal has recorded this start.
    record("started").await?;
    let opened = async {
        let ledger = Ledger::new(
            Journal::open(folder, ledger::FILE_NAME)?,
            settings.core.budget,
            worker.clone(),
        );
        open_and_confine(settings, Gate::new(supervisor, settings.grants(), Some(ledger))).await
    };
    match opened.await {
        Ok(toolsets) => Ok(mcp::Server::new(toolsets, Some(journal))),
        Err(error) => record("refused").await.map_err(StartError::from).and(Err(error)),
    }
}

async fn open_and_confine(settings: &Settings, gate: Rc<Gate>) -> Result<Toolsets, StartError> {
    let mut grants = settings.grants();
    let roots = Rc::new(Roots::open(&settings.evidence)?);
    let mut toolsets = Toolsets::default();
    toolsets.max_result_bytes = settings.core.max_result_bytes;
    toolsets.add(Guidance);
    let mut still_judging = None;
    if let Some(selection) = Selection::granted(&settings.exports) {
        let (selected, judging) = Selected::start(selection, &settings.exports, &gate).await?;
        toolsets.add(selected);
        if settings.overlaps_start() {
            still_judging = Some(judging);
        } else {
            judging.finish(&gate).await?;
        }
    }
    let browser = settings.browser.browser.as_ref().map(|profile| Browser::start(profile, &gate));
    let (browser, places) = browser.transpose()?.unzip();
    let mut opened = places.unwrap_or_default();
    browser.iter().for_each(|browser| toolsets.add(browser.clone()));
    if settings.evidence.is_on() {
        let barred = Vec::from_iter(settings.barred_paths().into_iter().map(|(_, path)| path));
        toolsets.add(Evidence::new(Rc::clone(&roots), Barred::new(&barred), &gate));
    }
    if let Some(checks) = crate::checks::start(&settings.checks, browser, &gate, &mut opened)? {
        toolsets.add(checks);
    }
    if let Some(pack) = &settings.catalog.catalog {
        toolsets.add(Catalog::open(pack, &gate).await?);
    }

    if grants.has(Grant::Workers) {
        gate.supervisor.check().await?;
        opened.extend(gate.supervisor.places());
    } else {
        gate.supervisor.close();
    }
    if let Some(judging) = still_judging {
        tokio::task::spawn_local(end_start(judging, Rc::clone(&gate), grants.clone()));
        grants = grants.and(Grant::Starting);
    }
    let began = Instant::now();
    let places = opened.iter().map(|(place, file)| (*place, file.as_fd()));
    let places: Vec<_> = places.chain(roots.places()).collect();
    let confinement =
        Confinement::begin(guichet_policy::embedded(PolicyName::Broker), &grants, &places)
            .map_err(not_confined)?;
    drop(opened);
    // Dropping it would close the ledger, with a syscall that the broker's sandbox may forbid.
    std::mem::forget(gate);
    confinement.seal().map_err(not_confined)?;
    diagnostics::done(Activity::Wall, Some(began.elapsed()), None);
    Ok(toolsets)
}

/// Waits for the export worker, and then gives up the rights that were needed to supervise it.
async fn end_start(judging: Judging, gate: Rc<Gate>, grants: Grants) {
    let judged = judging.finish(&gate).await;
    let narrowed = confine::end_start(guichet_policy::embedded(PolicyName::Broker), &grants);
    if let Err(error) = judged.and(narrowed.map_err(not_confined)) {
        diagnostics::say(&error.to_string());
        os::exit_now(1)
    }
}
