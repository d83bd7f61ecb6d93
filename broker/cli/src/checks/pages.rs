//! The browser's part in the operator's own commands.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::rc::Rc;

use guichet_browser::Browser;
use guichet_core::Gate;
use guichet_protocol::checks::Source;

use super::results::Capture;
use crate::terminal::Clock;

/// Notes in each source why it could not be fetched. Returns the folder that holds them, and the
/// captures of each.
pub async fn fetch(
    profile: &Path,
    gate: &Rc<Gate>,
    sources: &mut [Source],
) -> Result<(OwnedFd, Vec<Vec<Capture>>), String> {
    // This process is about to hold the credentials.
    guichet_sandbox::confine::hide_memory()
        .map_err(|error| format!("cannot hide this process's memory: {error}"))?;
    let profile = std::path::absolute(profile).map_err(|error| format!("--browser: {error}"))?;
    let (browser, _) = Browser::start(&profile, gate).map_err(|error| error.to_string())?;
    let folder =
        browser.sources_folder().map_err(|error| format!("--browser: {}", error.with_context()))?;
    let fetched =
        Clock::start().during("Reading the pages", browser.fetch(sources.to_vec(), None)).await;
    let mut captures = Vec::new();
    for (source, fetched) in sources.iter_mut().zip(fetched) {
        source.problem = fetched.problem;
        captures.push(
            fetched.proofs.into_iter().map(|(proof, base64)| Capture { proof, base64 }).collect(),
        );
    }
    Ok((folder, captures))
}
