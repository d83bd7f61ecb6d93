//! The counter: reads a page as the page reader does, and gives five numbers.

use guichet_protocol::browser::{Capture, Counts};
use guichet_protocol::{Refusal, WORKER_FAILED};
use guichet_sandbox::os;

use super::dom::Sources;
use super::page::Page;
use super::roles;
use crate::life;

pub fn serve(capture: &Capture, worker: life::Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    life::send(&count(capture).unwrap_or_else(|| os::exit_now(WORKER_FAILED)));
    Ok(())
}

fn count(capture: &Capture) -> Option<Counts> {
    let sources = Sources::parse(&capture.snapshot, &[], capture)?;
    let page = Page::whole(&sources, &[])?;
    let visible = |is_one: &dyn Fn(usize) -> bool| {
        let found = page.indices().filter(|at| page.sights[*at].is_visible && is_one(*at)).count();
        u16::try_from(found).unwrap_or(u16::MAX).min(Counts::MAX)
    };
    Some(Counts {
        links: visible(&|at| page.roles[at] == "link"),
        buttons: visible(&|at| page.roles[at] == "button"),
        fields: visible(&|at| roles::is_field(&page.dom, at)),
        sensitive_fields: visible(&|at| page.is_sensitive(at)),
        frames: visible(&|at| page.roles[at] == roles::FRAME),
    })
}
