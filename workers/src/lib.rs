//! The untrusted side: every parser, run in a process that has confined itself.
//!
//! Assume that a hostile file takes such a process over: the broker checks whatever comes back.
//! Only the browser's masks and locks trust a worker, as the threat model says.

#![forbid(unsafe_code)]

mod browser;
mod catalog;
mod checks;
mod evidence;
mod export;
mod hashing;
mod index;
#[cfg(feature = "internals")]
pub mod internals;
mod probe;
mod readers;
mod secrets;

use guichet_protocol::{Refusal, Task};
use guichet_sandbox::{input, life};

/// Serves one job from standard input, and exits.
pub fn main() -> ! {
    life::run(serve)
}

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    match task {
        Task::Export(task) => export::serve(&task, worker),
        Task::Browser(task) => browser::serve(task, worker),
        Task::Evidence(task) => evidence::serve(task, worker),
        Task::Catalog(task) => catalog::serve(task, worker),
        Task::Checks(task) => checks::serve(task, worker),
        Task::Index(task) => index::serve(task, worker),
        Task::Probe(task) => probe::serve(&task, worker),
    }
}

/// No list or file here can reach 2³² items.
fn count(items: usize) -> u32 {
    u32::try_from(items).unwrap_or(u32::MAX)
}
