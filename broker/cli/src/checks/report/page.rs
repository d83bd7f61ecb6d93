//! The report as one printable page, with no script and nothing to fetch but the captures beside it.

use guichet_protocol::checks::Outcome;
use maud::{Markup, html};

use super::{STATEMENT, rows};
use crate::checks::results::{Examined, Program, Results};
use crate::checks::since::Changes;
use crate::signing;
use crate::terminal::{counted, inert};
use crate::{Status, page};

const SHOWN_ROWS: usize = 50;
const SHOWN_FILES: usize = 20;
const SHOWN_THUMBNAILS: usize = 8;

pub fn write(results: &Results, program: &Program) -> String {
    let verdict = if results.status() == Status::Yes { "passed" } else { "failed" };
    let body = html! {
        p.verdict.(verdict) { (results.summary()) }
        dl.facts {
            dt { "Run at" } dd { (results.started) }
            dt { "Ages counted to" } dd { (results.as_of) }
        }
        (by_control(results))
        @if let Some(since) = &results.since { (changes(since)) }
        h2 { "Checks" }
        @for check in &results.checks { (section(check)) (thumbnails(check, results)) }
        @if !results.not_run.is_empty() {
            h3 { "Not run" }
            p { (Vec::from_iter(results.not_run.keys().map(String::as_str)).join(", ")) }
        }
        (sources(results))
        h2 { "How to read and verify this report" }
        p {
            "A check selects rows, and states what must be true of each. Only " b { "pass" }
            " shows that it is, and only in the sources above. " b { "Empty" }
            " means that no row was selected, and " b { "error" } " that nothing is known."
        }
        p {
            code { (STATEMENT) } " holds the digest of this page. If the report is signed, verify it with "
            code {
                "ssh-keygen -Y verify -n " (signing::NAMESPACE) " -f allowed_signers -I SIGNER -s "
                (STATEMENT) ".sig < " (STATEMENT)
            } "."
        }
        dl.facts {
            dt { "Guichet release" } dd { (program.release) }
            dt { "Checks file, SHA-256" } dd { (results.checks_sha256) }
            dt { "Program, SHA-256" } dd { (program.guichet_sha256) }
            dt { "Worker, SHA-256" } dd { (program.worker_sha256) }
            dt { "Its policy, SHA-256" } dd { (program.query_policy_sha256) }
        }
        (captures(results))
    };
    page::whole(&inert(&results.title), &body)
}

fn class(outcome: Option<Outcome>) -> &'static str {
    match outcome {
        Some(Outcome::Pass) => "passed",
        Some(Outcome::Fail) => "failed",
        Some(Outcome::Empty | Outcome::Error) | None => "unknown",
    }
}

fn by_control(results: &Results) -> Markup {
    let without = Vec::from_iter(results.checks.iter().filter(|it| it.controls.is_empty()));
    let cells = |check: &Examined| {
        html! {
            td { a href={ "#" (check.id) } { (inert(&check.title)) } }
            td.(class(Some(check.outcome))) { (check.outcome.code()) }
            td.number {
                @if check.outcome != Outcome::Error { (check.failing) " of " (check.examined) }
            }
        }
    };
    html! {
        h2 { "Outcomes by control" }
        table {
            thead { tr { th { "Control" } th { "Outcome" } th { "Check" } th { "Its outcome" } th { "Failing rows" } } }
            @for control in results.controls() {
                @for (position, check) in control.checks.iter().enumerate() {
                    tr {
                        @if position == 0 {
                            @let span = control.checks.len();
                            th scope="row" rowspan=(span) { (inert(control.name)) }
                            td.(class(control.outcome)) rowspan=(span) {
                                (control.outcome.map_or("not all run", Outcome::code))
                            }
                        }
                        (cells(check))
                    }
                }
            }
            @for check in without { tr { td colspan="2" { "No control" } (cells(check)) } }
        }
    }
}

fn section(check: &Examined) -> Markup {
    let grid = check.grid(SHOWN_ROWS);
    html! {
        h3 id=(check.id) {
            span.badge.(class(Some(check.outcome))) { (check.outcome.code()) } " " (inert(&check.title))
        }
        dl.facts {
            dt { "Id" } dd { (check.id) }
            dt { "Each row of" } dd { (check.each) }
            dt { "Must meet" } dd { (check.must) }
        }
        p { (inert(&check.sentence())) }
        @if check.outcome == Outcome::Fail {
            (table_of(&grid))
            @if check.failing > SHOWN_ROWS as u64 {
                p {
                    "These are the first " (grid.len() - 1) ". " code { (rows::file_name(&check.id)) }
                    " lists " (counted(check.rows.len(), "row")) "."
                }
            }
        }
    }
}

/// The first line is the header.
fn table_of(grid: &[Vec<String>]) -> Markup {
    html! {
        @if let [header, lines @ ..] = grid {
            table.rows {
                thead { tr { @for name in header { th { (inert(name)) } } } }
                @for line in lines { tr { @for cell in line { td { (inert(cell)) } } } }
            }
        }
    }
}

fn changes(since: &Changes) -> Markup {
    html! {
        h2 { "Changes since " (inert(&since.time)) }
        @if since.checks.is_empty() { p { "No outcome and no failing row has changed." } }
        @for change in &since.checks {
            h3 { (inert(&change.id)) }
            p { (change.sentence()) }
            (table_of(&change.grid(SHOWN_ROWS)))
            @if change.row_count() > SHOWN_ROWS { p { "These are the first " (SHOWN_ROWS) " of " (change.row_count()) "." } }
        }
    }
}

/// The top of each page that the check has read, which leads to all of it.
fn thumbnails(check: &Examined, results: &Results) -> Markup {
    let used = results.sources.iter().filter(|source| check.sources.contains(&source.name));
    let captures = Vec::from_iter(used.flat_map(|source| &source.captures));
    html! {
        @if !captures.is_empty() {
            div.thumbnails {
                @for name in captures.iter().take(SHOWN_THUMBNAILS).map(|it| it.file_name()) {
                    a href={ "#" (name) } { img src=(name) alt=""; code { (name) } }
                }
            }
            @if captures.len() > SHOWN_THUMBNAILS {
                p { "And " (counted(captures.len() - SHOWN_THUMBNAILS, "more capture")) ", at the end of this report." }
            }
        }
    }
}

fn captures(results: &Results) -> Markup {
    let captures = Vec::from_iter(results.sources.iter().flat_map(|source| &source.captures));
    html! {
        @for (position, capture) in captures.iter().enumerate() {
            section.capture id=(capture.file_name()) {
                @if position == 0 {
                    h2 { "Captures" }
                    p { "Each shows a page as it was read. A dark box covers a secret, or a frame that was not read. Beneath a pink line, a part of the page is scrolled further." }
                }
                h3 { a href=(capture.file_name()) { (capture.file_name()) } }
                dl.facts {
                    dt { "Address" } dd { (inert(&capture.proof.address)) }
                    dt { "Captured at" } dd { (capture.proof.time) }
                    dt { "SHA-256" } dd { (capture.proof.sha256) }
                }
                img src=(capture.file_name()) alt="The page";
            }
        }
    }
}

fn sources(results: &Results) -> Markup {
    html! {
        h2 { "Sources" }
        table.rows {
            thead { tr { th { "Source" } th { "Rows" } th { "Files, with their SHA-256" } } }
            @for source in &results.sources {
                @let files = &source.loaded.files;
                tr {
                    td { (source.name) }
                    @if source.loaded.problem.is_some() { td.unknown { "not read" } }
                    @else { td.number { (source.loaded.rows) } }
                    td {
                        @for file in files.iter().take(SHOWN_FILES) {
                            div { (inert(&file.name)) br; code { (file.sha256) } }
                        }
                        @if files.len() > SHOWN_FILES {
                            "and " (counted(files.len() - SHOWN_FILES, "more file")) ", in " (STATEMENT)
                        }
                    }
                }
            }
        }
    }
}
