//! The query worker: loads sources into SQLite, and runs checks on them.
//!
//! A wrong pass is the worst fault. So a source is loaded whole, exactly as it was declared, or it
//! has no table at all, and every check that uses it is an error.

mod draft;
pub mod excerpt;
mod gather;
mod sources;
mod sql;
mod table;
mod text;
mod values;

use guichet_protocol::checks::{
    Compiled, Draft, Finding, Loaded, Query, ReadFile, Source, Task, Work,
};
use guichet_protocol::choices::Chosen;
use guichet_protocol::{Refusal, WORKER_FAILED, hex};
use guichet_sandbox::os;
use guichet_text::words::cut;
use jiff::civil::Date;

use crate::life::{self, Unsealed};
use gather::{Found, Gathered};
use sql::Engine;

/// Of a message. Its policy allows four bytes for each.
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// For the operator: the place, the cause, and the key that fixes it.
type Problem = String;

pub fn serve(task: Task, worker: Unsealed) -> Result<(), Refusal> {
    // `cargo install --git` ignores `.cargo/config.toml`, and so builds SQLite with its text search.
    // That seeds a random generator at the first connection, with syscalls that the sandbox forbids.
    drop(rusqlite::Connection::open_in_memory());
    match task {
        Task::Compile(sources, query) => {
            worker.seal()?;
            life::send(&Compiled { mistake: compile(&sources, &query).err().map(shortened) });
        }
        Task::Answer(work) => {
            let mut engine = load(&work, worker, None)?;
            let answer = |query: &Query| {
                let Finding { outcome, failing, .. } = examine(&mut engine, query, 0);
                query.answer_for(outcome, failing)
            };
            life::send(&Chosen { answers: work.queries.iter().map(answer).collect() });
            // Freeing each table would only take time.
            os::exit_now(0);
        }
        Task::Examine { work, listed_rows, wants_digests } => {
            let mut engine = load(&work, worker, Some(wants_digests))?;
            for query in &work.queries {
                life::send(&examine(&mut engine, query, listed_rows));
            }
            os::exit_now(0);
        }
        Task::Draft => {
            let files = worker.open_and_seal(|folders| Ok(draft::gather(folders)))?;
            life::send(&Draft { text: draft::write(files) });
        }
        Task::DraftPage(source) => {
            let found = worker
                .open_and_seal(|folders| Ok(gather::read_source(folders, &source, &mut 0)))?;
            life::send(&Draft { text: draft::write_page(found) });
        }
    }
    Ok(())
}

fn compile(sources: &[Source], query: &Query) -> Result<(), Problem> {
    let mut engine = Engine::new(Date::ZERO).map_err(|error| error.to_string())?;
    for source in sources {
        engine.load(source, |_| Ok(()))?;
    }
    engine.check_syntax(query)
}

/// `report` is set for the operator, who hears of each source, and perhaps of its digests.
fn load(work: &Work, worker: Unsealed, report: Option<bool>) -> Result<Engine, Refusal> {
    let mut gathered =
        worker.read_and_seal(|folders| Ok(vec![Gathered::read(folders, &work.sources)]))?;
    let engine = work.as_of.parse().ok().and_then(|as_of| Engine::new(as_of).ok());
    let mut engine = engine.unwrap_or_else(|| os::exit_now(WORKER_FAILED));
    for (source, found) in work.sources.iter().zip(gathered.remove(0).0) {
        let named =
            |file: &Found| ReadFile { name: file.name.clone(), sha256: hex(&file.sha256()) };
        let files = found.iter().flatten().filter(|_| report == Some(true)).map(named).collect();
        let rows = engine.load(source, |table| sources::load(source, found?, table));
        if report.is_some() {
            let problem = rows.clone().err().map(shortened);
            life::send(&Loaded { rows: rows.unwrap_or(0), files, problem });
        }
    }
    engine.prepare_for(&work.queries).unwrap_or_else(|_| os::exit_now(WORKER_FAILED));
    Ok(engine)
}

/// Runs the checks on one file's bytes for each source, with no folder and no sandbox.
#[cfg(feature = "internals")]
pub fn examine_files(work: &Work, content_of: impl Fn(&Source) -> Vec<u8>) -> Vec<Finding> {
    let mut engine = Engine::new(work.as_of.parse().expect("a date")).expect("an engine");
    for source in &work.sources {
        let content = gather::Content::Bytes(content_of(source));
        let found = vec![Found { name: source.file.clone(), content }];
        // A source that does not load has no table, so its checks are errors.
        let _ = engine.load(source, |table| sources::load(source, found, table));
    }
    engine.prepare_for(&work.queries).expect("the engine takes its limits");
    work.queries.iter().map(|query| examine(&mut engine, query, 10)).collect()
}

fn examine(engine: &mut Engine, query: &Query, listed_rows: u32) -> Finding {
    engine.examine(query, listed_rows).unwrap_or_else(|problem| Finding::error(shortened(problem)))
}

fn shortened(problem: Problem) -> String {
    cut(crate::secrets::masked(&problem), MAX_MESSAGE_CHARACTERS)
}
