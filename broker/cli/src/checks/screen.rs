//! The results at a terminal, as a table or as JSON.

use guichet_protocol::checks::{FailingRow, Outcome};
use guichet_text::words::cut;
use serde_json::{Map, Value, json};

use super::results::{Examined, Results};
use super::since::Changes;
use crate::terminal::{self, counted, inert, paragraph};

pub const SHOWN_ROWS: u16 = 20;
const MAX_CELL_CHARACTERS: usize = 60;

pub fn print(results: &Results) {
    say!("{}, as of {}\n", inert(&results.title), inert(&results.as_of));
    let header = ["outcome", "check", "examined", "failing", "title"].map(String::from).to_vec();
    let line = |check: &Examined| {
        let is_known = check.outcome != Outcome::Error;
        let count = |rows: u64| if is_known { rows.to_string() } else { "-".into() };
        let (examined, failing) = (count(check.examined), count(check.failing));
        vec![word(check.outcome), check.id.clone(), examined, failing, check.title.clone()]
    };
    let lines = [header].into_iter().chain(results.checks.iter().map(line));
    terminal::table("", &Vec::from_iter(lines));
    print_details(results, "");
    results.since.iter().for_each(print_changes);
    say!("\n{}", results.summary());
}

/// Capitals mark what needs a look.
fn word(outcome: Outcome) -> String {
    if outcome == Outcome::Pass { outcome.code().into() } else { outcome.code().to_uppercase() }
}

/// The failing rows, and the causes of errors.
pub fn print_details(results: &Results, margin: &str) {
    for check in results.checks.iter().filter(|check| check.outcome != Outcome::Pass) {
        say!("\n{margin}{} {}", word(check.outcome), inert(&check.id));
        let margin = format!("{margin}  ");
        paragraph(&margin, &inert(&check.sentence()));
        if check.outcome == Outcome::Fail {
            let mut grid = check.grid(SHOWN_ROWS.into());
            // A place is never cut, since its end is the row's number.
            let skipped = usize::from(check.has_places());
            for cell in grid.iter_mut().flat_map(|line| &mut line[skipped..]) {
                *cell = cut(std::mem::take(cell), MAX_CELL_CHARACTERS);
            }
            terminal::table(&margin, &grid);
            if let more @ 1.. = check.failing.saturating_sub(grid.len() as u64 - 1) {
                say!("{margin}and {}, for which use --report", counted(more, "more row"));
            }
        }
    }
}

fn print_changes(since: &Changes) {
    let none =
        if since.checks.is_empty() { " no outcome and no failing row has changed." } else { "" };
    say!("\nSince {}:{none}", inert(&since.time));
    for change in &since.checks {
        paragraph("  ", &format!("{}: {}", inert(&change.id), change.sentence()));
        let mut grid = change.grid(SHOWN_ROWS.into());
        grid.iter_mut()
            .flatten()
            .for_each(|cell| *cell = cut(std::mem::take(cell), MAX_CELL_CHARACTERS));
        terminal::table("    ", &grid);
        if let more @ 1.. = change.row_count().saturating_sub(SHOWN_ROWS.into()) {
            say!("    and {}, for which use --json", counted(more, "more row"));
        }
    }
}

pub fn print_json(results: &Results) {
    for check in &results.checks {
        let row = |FailingRow { place, cells }: &FailingRow<Value>| {
            let values = Map::from_iter(check.columns.iter().cloned().zip(cells.iter().cloned()));
            json!({ "place": place, "values": values })
        };
        let Examined { id, outcome, examined, failing, rows, message, .. } = check;
        let rows = Vec::from_iter(rows.iter().map(row));
        let mut line = json!({
            "id": id,
            "outcome": outcome,
            "examined": examined,
            "failing": failing,
            "rows": rows,
            "message": message,
        });
        if let Some(since) = &results.since {
            line["since"] = json!(since.checks.iter().find(|change| change.id == *id));
        }
        say!("{line}");
    }
}
