//! Starts the checks, on a folder or on the pages that the browser fetches.

use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::rc::Rc;

use guichet_browser::Browser;
use guichet_checks::{Checks, Flags, Pages, Sources};
use guichet_core::mcp::Caller;
use guichet_core::{Gate, Response, StartError};
use guichet_policy::Place;
use guichet_protocol::checks::Source;

/// Adds to `opened` what the broker's sandbox must allow.
pub fn start(
    flags: &Flags,
    browser: Option<Browser>,
    gate: &Rc<Gate>,
    opened: &mut Vec<(Place, OwnedFd)>,
) -> Result<Option<Checks>, StartError> {
    let Some(file) = flags.read(browser.is_some())? else { return Ok(None) };
    let sources = match browser {
        Some(browser) => Sources::Pages(Box::new(InBrowser(browser))),
        None => {
            let folder = flags.open_folder(&file)?;
            opened.push(folder.place()?);
            Sources::Files(folder)
        }
    };
    Checks::new(file, sources, gate).map(Some)
}

struct InBrowser(Browser);

impl Pages for InBrowser {
    fn folder(&self) -> Result<OwnedFd, Box<Response>> {
        self.0
            .sources_folder()
            .map_err(|error| Response::error(error.code.word(), &error.message).into())
    }

    fn fetched_at(&self, source: &Source) -> Option<std::time::SystemTime> {
        self.0.fetched_at(source)
    }

    fn fetch(
        &self,
        sources: Vec<Source>,
        caller: Caller,
    ) -> Pin<Box<dyn Future<Output = Vec<Option<String>>> + '_>> {
        Box::pin(async {
            self.0.fetch(sources, Some(caller)).await.into_iter().map(|it| it.problem).collect()
        })
    }
}
