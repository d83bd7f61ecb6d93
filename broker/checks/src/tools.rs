//! The three tools, as the agent is told of them.

use std::num::NonZeroU16;

use guichet_core::mcp::{Reach, Tool};
use guichet_protocol::checks::{Kind, Outcome};
use guichet_protocol::closed_list;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::file::{MAX_CHECKS, MAX_COUNT};

closed_list! {
    pub enum Name {
        ListChecks = "list_checks",
        RunChecks = "run_checks",
        AskQuestion = "ask_question",
    }
}

pub const LIMITATION: &str = "Only `pass` says that a rule holds, and only in the evidence that the \
    operator named. `empty` means that no row was examined, and `error` that nothing is known. \
    The operator sees the failing rows, and the cause of an error, with `guichet checks run`.";

pub fn describe(name: Name) -> Tool {
    let tool = |title, description| Tool::new(name.code(), title, Reach::ReadsHere, description);
    match name {
        Name::ListChecks => tool(
            "List Checks",
            "Lists the checks that the operator wrote for private evidence, with their controls and \
             their cost in bits. If ask_question is offered, also lists the tables and columns that it \
             may use, and the bits that are left. This costs nothing.",
        ).taking::<ListChecks>().giving::<Listing>(),
        Name::RunChecks => tool(
            "Run Checks",
            "Runs the operator's checks on evidence that you cannot read. Each outcome is pass, fail, \
             empty (no row was examined) or error. `failing`, where given, stops at the check's limit, \
             and then means that many or more.",
        ).taking::<RunChecks>().giving::<Results>(),
        Name::AskQuestion => tool(
            "Ask Question",
            "Asks whether a condition holds for every row that a query selects, in the private tables \
             that list_checks describes. The outcome is pass, fail, empty or error, and costs 2 bits of \
             a limited budget. A query that does not compile costs nothing, and so does a repeat. The \
             SQL is SQLite's. Text compares without regard to case, booleans are true or false, and \
             dates are 'YYYY-MM-DD'. There is no clock: use age_days(date). Also available: regexp, \
             regexp_extract(text, pattern), to_date(text), and secret_kind(text), which is NULL for \
             text with no secret.",
        ).taking::<AskQuestion>().giving::<Answer>(),
    }
}

const OFFSET: &str = "If the result before had `next_offset`, pass it here for the rest.";
const MAX_OFFSET: usize = 1_000_000;

#[derive(Deserialize, JsonSchema)]
pub struct ListChecks {
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunChecks {
    /// The checks to run. Leave it out to run all.
    #[schemars(length(max = MAX_CHECKS))]
    pub ids: Option<Vec<String>>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AskQuestion {
    /// A SELECT of the rows to examine, such as: select * from users where role = 'admin'
    #[schemars(length(min = 1, max = 4000))]
    pub each: String,
    /// A condition on each of those rows, such as: mfa. NULL counts as false. In a subquery, the
    /// examined row's columns are each.NAME.
    #[schemars(length(min = 1, max = 4000))]
    pub must: String,
    /// Also count the failing rows, up to this many. 5 costs 3 bits in all, 13 costs 4, and 29 costs 5.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub count_up_to: Option<NonZeroU16>,
    /// Why you ask, in a sentence. The operator reads it in the journal.
    #[schemars(length(max = 500))]
    pub intent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    pub title: String,
    pub checks: Vec<ListedCheck>,
    pub sources: Option<Vec<ListedSource>>,
    pub bits_left: Option<u64>,
    pub next_offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedCheck {
    pub id: String,
    pub title: String,
    pub controls: Vec<String>,
    pub bits: u32,
    pub count_up_to: Option<NonZeroU16>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedSource {
    pub name: String,
    pub description: String,
    pub columns: Vec<ListedColumn>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub optional: Option<bool>,
    pub exact: Option<bool>,
    pub values: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    pub results: Vec<CheckResult>,
    /// The checks from here on were not run, since the result had no room for them.
    pub next_offset: Option<usize>,
    pub bits: u32,
    pub limitation: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckResult {
    pub id: String,
    pub outcome: Outcome,
    pub failing: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    pub outcome: Outcome,
    pub failing: Option<u16>,
    pub bits: u32,
    pub bits_left: u64,
}
