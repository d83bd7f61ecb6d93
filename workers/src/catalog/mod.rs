//! The catalog workers: [`build`] seals a folder into a [`pack`], from which [`tools`] answer.

mod arithmetic;
pub mod build;
mod class_families;
mod color;
mod css;
pub mod export;
mod markdown;
mod model;
pub mod pack;
mod rules;
mod snippet;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod tokens;
pub mod tools;

use guichet_protocol::Refusal;
use guichet_protocol::catalog::{Checked, Exported, Pack, Task};

use crate::life;

const BUILTIN: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    match task {
        Task::Build => {
            let folder = worker.open_and_seal(build::Folder::read)?;
            life::send(&build::run(folder));
        }
        Task::Export(pack) => {
            worker.seal()?;
            let files = pack::verify(&text_of(pack)).map(|catalog| export::files(&catalog));
            life::send(&files.unwrap_or_else(Exported::Flaw));
        }
        Task::Check(pack) => {
            worker.seal()?;
            life::send(&Checked { flaw: pack::verify(&text_of(pack)).err() });
        }
        Task::Ask { pack, question, max_bytes } => {
            worker.seal()?;
            life::send(&tools::answer(&text_of(pack), &question, max_bytes));
        }
    }
    Ok(())
}

fn text_of(pack: Pack) -> String {
    match pack {
        Pack::Text(text) => text.into_owned(),
        Pack::Builtin => build::run(build::Folder::of(BUILTIN)).pack.unwrap_or_default(),
    }
}
