//! Answers the three tools. Every answer about the sources comes from [`Gate::choose`].

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use guichet_core::mcp::{Answer, Caller, Tool, Toolset};
use guichet_core::{Choices, Chosen, Gate, JobError, Released, Response, StartError, schema};
use guichet_policy::Grant;
use guichet_protocol::checks::{Column, Compiled, Query, Source, Task, Work};
use guichet_protocol::{Fault, choices};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use crate::listing::{self, Room};
use crate::tools::{self, AskQuestion, ListChecks, Name, RunChecks};
use crate::{Ask, Check, ChecksFile, Folder, Pages, file};

pub const ASK_TOOL: &str = Name::AskQuestion.code();
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Checks(Rc<Shared>);

/// Where a checks file's sources are.
pub enum Sources {
    Files(Folder),
    Pages(Box<dyn Pages>),
}

struct Shared {
    file: ChecksFile,
    sources: Sources,
    /// The pages that this server has tried to fetch, by their names.
    tried: RefCell<BTreeSet<String>>,
    gate: Rc<Gate>,
    /// One worker runs at a time, so that none can be timed by another.
    turn: Mutex<()>,
}

/// In UTC, as YYYY-MM-DD.
pub fn today() -> String {
    guichet_core::timestamp()[..10].into()
}

impl Checks {
    pub fn new(file: ChecksFile, sources: Sources, gate: &Rc<Gate>) -> Result<Self, StartError> {
        if let Some(ask) = &file.ask {
            let ledger = gate.ledger();
            let ledger =
                ledger.ok_or("--checks: `[ask]` needs --journal, which keeps its budget")?;
            ledger.allowance.set(Some((ASK_TOOL, ask.budget)));
        }
        Ok(Self(Rc::new(Shared {
            file,
            sources,
            tried: RefCell::default(),
            gate: Rc::clone(gate),
            turn: Mutex::new(()),
        })))
    }
}

impl Toolset for Checks {
    type Name = Name;

    fn names(&self) -> Vec<Name> {
        let is_offered = |name: &Name| *name != Name::AskQuestion || self.0.file.ask.is_some();
        Name::ALL.iter().copied().filter(is_offered).collect()
    }

    fn describe(&self, name: Name) -> Tool {
        tools::describe(name)
    }

    fn instructions(&self) -> &'static str {
        "For questions about private evidence, call list_checks, then run_checks. Only `pass` means \
         that a rule holds: never report `empty` or `error` as a pass."
    }

    fn call(&self, name: Name, arguments: Map<String, Value>, caller: Caller) -> Answer {
        let (this, arguments) = (Rc::clone(&self.0), Value::Object(arguments));
        Answer::Later(Box::pin(async move {
            let work = async {
                match name {
                    Name::ListChecks => {
                        this.list(schema::arguments(arguments).map_err(invalid)?, &caller).await
                    }
                    Name::RunChecks => {
                        this.run(schema::arguments(arguments).map_err(invalid)?, &caller).await
                    }
                    Name::AskQuestion => {
                        this.ask(schema::arguments(arguments).map_err(invalid)?, &caller).await
                    }
                }
            };
            let answered = tokio::select! {
                answered = work => answered,
                never = keep_alive(&caller) => match never {},
            };
            answered.unwrap_or_else(|refusal| Released::from_request(*refusal)).into()
        }))
    }
}

/// The error depends on no source.
type Answered = Result<Released<Response>, Box<Response>>;

impl Shared {
    async fn list(&self, ListChecks { offset }: ListChecks, caller: &Caller) -> Answered {
        let mut listing =
            listing::page(&self.file, offset.unwrap_or(0), Room::new(caller.max_result_bytes));
        if self.file.ask.is_some() {
            listing.bits_left = Some(self.bits_left().await.map_err(failed)?);
        }
        Ok(Released::from_request(Response::result("ok", schema::to_json(&listing))))
    }

    async fn run(&self, RunChecks { ids, offset }: RunChecks, caller: &Caller) -> Answered {
        let ids = ids.unwrap_or_default();
        let selected = self.file.selected(&ids).map_err(|_| {
            Response::error(
                "unknown_check",
                "One of `ids` matches no check. list_checks gives the valid ids.",
            )
        })?;
        // Where a page ends is settled before any check runs, so it says nothing of their outcomes.
        let (offset, mut room) = (offset.unwrap_or(0), Room::new(caller.max_result_bytes));
        let longest = |check: &Check| json!({ "id": check.id, "outcome": "error", "failing": file::MAX_COUNT });
        let rest = selected.iter().copied().skip(offset);
        let checks: Vec<_> = rest.take_while(|check| room.takes(&longest(check))).collect();
        if checks.is_empty() && offset > 0 {
            return Err(
                Response::error("invalid_arguments", "`offset` is past the last check.").into()
            );
        }
        let next_offset = Some(offset + checks.len()).filter(|next| *next < selected.len());
        let _turn = self.turn.lock().await;
        let mut work = self.file.work(&checks, today());
        // A run of all checks also refetches the sources that only the agent's questions use.
        let open = self.file.ask.iter().flat_map(|ask| &ask.sources).filter(|_| ids.is_empty());
        let names = BTreeSet::from_iter(work.sources.iter().chain(open).map(|it| it.name.clone()));
        self.fetch(Name::RunChecks, &mut work, |source| names.contains(&source.name), caller)
            .await?;
        let chosen = self.choose(Name::RunChecks, work, None).await?;
        Ok(chosen.map(|Chosen { answers, bits_charged }| {
            let result = |(check, answer): (&&Check, u16)| {
                let (outcome, failing) = check.query.meaning_of(answer);
                tools::CheckResult { id: check.id.clone(), outcome, failing }
            };
            let results = checks.iter().zip(answers).map(result).collect();
            let results = tools::Results {
                results,
                next_offset,
                bits: bits_charged,
                limitation: tools::LIMITATION,
            };
            Response::result("ok", schema::to_json(&results))
        }))
    }

    /// The journal keeps the question, whatever comes of it.
    async fn ask(&self, question: AskQuestion, caller: &Caller) -> Answered {
        let mut asked = schema::to_json(&question);
        let AskQuestion { each, must, count_up_to, .. } = question;
        let query = Query { each, must, count_up_to };
        let (chosen, bits_left) = self
            .answer(&query, caller)
            .await
            .map_err(|refusal| Box::new(Response { asked: Some(asked.clone()), ..*refusal }))?;
        Ok(chosen.map(|Chosen { answers, bits_charged: bits }| {
            let (outcome, failing) = query.meaning_of(answers[0]);
            asked["answer"] = schema::to_json(&json!({ "outcome": outcome, "failing": failing }));
            let answer = schema::to_json(&tools::Answer { outcome, failing, bits, bits_left });
            Response { asked: Some(asked), ..Response::result("ok", answer) }
        }))
    }

    async fn answer(
        &self,
        query: &Query,
        caller: &Caller,
    ) -> Result<(Released<Chosen>, u64), Box<Response>> {
        let Ask { sources, duration, .. } =
            self.file.ask.as_ref().ok_or_else(|| failed(Fault::NotStarted.into()))?;
        let _turn = self.turn.lock().await;
        let mut work = file::work(sources, vec![query.clone()], today());
        if let Some(mistake) = self.mistake_in(query, &work.sources).await.map_err(failed)? {
            return Err(Response::error("invalid_query", &mistake).into());
        }
        let is_new = |source: &Source| match &self.sources {
            Sources::Pages(pages) => {
                !self.tried.borrow().contains(&source.name) && pages.fetched_at(source).is_none()
            }
            Sources::Files(_) => false,
        };
        let new =
            Vec::from_iter(work.sources.iter().filter(|it| is_new(it)).map(|it| it.name.clone()));
        self.fetch(Name::AskQuestion, &mut work, |source| new.contains(&source.name), caller)
            .await?;
        let chosen = self.choose(Name::AskQuestion, work, Some(*duration)).await?;
        Ok((chosen, self.bits_left().await.map_err(failed)?))
    }

    /// Has the browser fetch the sources that `is_wanted` selects, if the budget covers `work`.
    async fn fetch(
        &self,
        tool: Name,
        work: &mut Work,
        is_wanted: impl Fn(&Source) -> bool,
        caller: &Caller,
    ) -> Result<(), Box<Response>> {
        let wanted = Vec::from_iter(self.file.sources.iter().filter(|it| is_wanted(it)).cloned());
        let (Sources::Pages(pages), false) = (&self.sources, wanted.is_empty()) else {
            return Ok(());
        };
        if let Some(ledger) = self.gate.ledger() {
            let bits =
                work.queries.iter().map(|query| u64::from(choices::bits(query.answer_count())));
            if ledger.bits_left(tool.code()).await.map_err(failed)? < bits.sum() {
                return Err(refusal(JobError::BudgetExhausted, tool));
            }
        }
        pages.folder()?;
        let problems = pages.fetch(wanted.clone(), caller.clone()).await;
        for (fetched, problem) in wanted.into_iter().zip(problems) {
            let used = work.sources.iter_mut().find(|source| source.name == fetched.name);
            used.into_iter().for_each(|source| source.problem.clone_from(&problem));
            self.tried.borrow_mut().insert(fetched.name);
        }
        Ok(())
    }

    /// Finds a mistake in the query. That worker is handed no folder, so its message costs nothing.
    async fn mistake_in(&self, query: &Query, open: &[Source]) -> Result<Option<String>, JobError> {
        let as_listed = |source: &Source| Source {
            name: source.name.clone(),
            columns: Vec::from_iter(source.columns.iter().map(|column| Column {
                exact: column.exact,
                ..Column::new(&column.name, column.kind)
            })),
            ..Source::default()
        };
        let task = Task::Compile(open.iter().map(as_listed).collect(), query.clone());
        let permit = self.gate.permit(Grant::Checks).ok_or(Fault::NotStarted)?;
        let (worker, _) =
            self.gate.start(permit, guichet_protocol::Task::Checks(task), &[]).await?;
        Ok(worker.answer::<Compiled>().await?.mistake)
    }

    async fn choose(
        &self,
        tool: Name,
        work: Work,
        duration: Option<Duration>,
    ) -> Result<Released<Chosen>, Box<Response>> {
        let in_the_vault;
        let folder = match &self.sources {
            Sources::Files(folder) if folder.is_in_place() => folder.as_fd(),
            Sources::Files(_) => {
                let advice = "The evidence folder was moved or replaced after this server started. Ask \
                              the user to reconnect the server.";
                return Err(Response::error("folder_replaced", advice).into());
            }
            Sources::Pages(pages) => {
                in_the_vault = pages.folder()?;
                in_the_vault.as_fd()
            }
        };
        // Only a query that uses `age_days` can have a different answer tomorrow.
        let counts_days = work.queries.iter().any(|query| query.mentions("age_days"));
        // A free answer after a new capture would tell that the page has not changed.
        let captured = match &self.sources {
            Sources::Pages(pages) => work.sources.iter().map(|it| pages.fetched_at(it)).collect(),
            Sources::Files(_) => Vec::new(),
        };
        let is_fresh = tool == Name::RunChecks && matches!(self.sources, Sources::Pages(_));
        let run = is_fresh.then(guichet_sandbox::kernel::random_hex::<16>);
        let declared =
            Vec::from_iter(work.sources.iter().map(|it| Source { problem: None, ..it.clone() }));
        let choices = Choices {
            tool: tool.code(),
            asked: json!([
                declared,
                work.queries,
                counts_days.then_some(&work.as_of),
                captured,
                run
            ]),
            counts: work.queries.iter().map(Query::answer_count).collect(),
            task: guichet_protocol::Task::Checks(Task::Answer(work)),
            folder,
            duration,
        };
        self.gate.choose(choices).await.map_err(|error| refusal(error, tool))
    }

    async fn bits_left(&self) -> Result<u64, JobError> {
        self.gate.ledger().ok_or(JobError::LedgerUnavailable)?.bits_left(ASK_TOOL).await
    }
}

/// Sends progress at fixed intervals, so that the timing reveals nothing about the work.
async fn keep_alive(caller: &Caller) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        caller.progress("Running checks");
    }
}

fn refusal(error: JobError, tool: Name) -> Box<Response> {
    if (error, tool) != (JobError::BudgetExhausted, Name::AskQuestion) {
        return failed(error);
    }
    let advice = "The budget does not cover this question, so nothing was parsed. Do not retry. The \
        operator can raise `budget` under `[ask]` in the checks file, and `--budget` if it is set, then \
        reconnect this server.";
    Response::error(error.code(), advice).into()
}

fn failed(error: JobError) -> Box<Response> {
    Response::error(error.code(), error.advice()).into()
}

fn invalid(mismatches: Vec<schema::Mismatch>) -> Box<Response> {
    Response::error("invalid_arguments", &schema::explain(&mismatches)).into()
}
