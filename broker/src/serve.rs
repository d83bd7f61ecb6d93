//! `guichet serve`, from its first instruction to its wall.

use std::convert::Infallible;

use guichet_policy::confine::{self, Confinement};
use guichet_policy::{Policy, kernel, os};
use guichet_protocol::Cause;
use nix::unistd::{self, User};

use crate::exports::{self, Selection};
use crate::journal::Journal;
use crate::mcp::{self, Host, Toolset};
use crate::remedy::Unusable;
use crate::settings::Settings;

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
    // First, so that no file is read by a server that cannot record it.
    let journal = settings.journal.as_deref().map(Journal::open).transpose()?;
    let toolsets = open_toolsets(settings).await;
    if let Some(journal) = &journal {
        journal.record_start(toolsets.is_ok(), &grants).map_err(|error| {
            format!(
                "--journal: cannot write a line ({}); check the disk's free space",
                error.kind()
            )
        })?;
    }
    let toolsets = toolsets?;

    let policy = Policy::embedded("broker").ok_or(Cause::NotConfined)?;
    Confinement::begin(&policy, &grants, &[])?.seal()?;
    Ok(mcp::Server::new(toolsets, journal))
}

async fn open_toolsets(settings: &Settings) -> Result<Vec<Box<dyn Toolset>>, Unusable> {
    let mut toolsets: Vec<Box<dyn Toolset>> = vec![Box::new(exports::Guidance)];
    if let Some(selection) = Selection::granted(settings) {
        toolsets.push(Box::new(exports::Selected::judge(&selection, settings).await?));
    }
    Ok(toolsets)
}
