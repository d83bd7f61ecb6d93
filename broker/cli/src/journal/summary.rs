//! `guichet journal summary`.

use std::collections::BTreeMap;

use serde_json::json;

use super::tally::Tally;
use crate::terminal::{counted, inert, paragraph};

const UPPER_BOUND: &str = "This is an upper bound. Some lines were written before there was a ledger, and do \
    not say which file they are about, so each is summed as if it were about a new one. They do not \
    count against a budget.";

pub fn print(tally: &Tally, as_json: bool) {
    if as_json { say!("{:#}", to_json(tally)) } else { print_text(tally) }
}

fn to_json(tally: &Tally) -> serde_json::Value {
    json!({
        "intact": true,
        "bits_charged": tally.bits_charged(),
        "is_upper_bound": tally.has_earlier_lines,
        "bits_before_ledger": tally.bits_before_ledger,
        "note": tally.has_earlier_lines.then_some(UPPER_BOUND),
        "by_day": tally.by_day,
        "by_tool": tally.by_tool,
        "by_subject": tally.by_subject,
        "starts": tally.starts,
        "calls": tally.calls,
        "refusals": tally.refusals.values().sum::<u64>(),
        "refusals_by_code": tally.refusals,
        "denials": tally.denials,
        "content_calls": tally.content_calls.values().sum::<u64>(),
        "content_calls_by_tool": tally.content_calls,
        "questions": tally.questions,
        "budget": tally.budget,
        "bits_left": tally.budget.map(|budget| tally.bits_left(budget)),
    })
}

fn print_text(tally: &Tally) {
    let most = if tally.has_earlier_lines { "at most " } else { "" };
    say!("Charged: {most}{}", counted(tally.bits_charged(), "bit"));
    if tally.has_earlier_lines {
        paragraph("  ", UPPER_BOUND);
    }
    match tally.budget {
        Some(budget) => {
            say!("Left:    {} of the budget {budget}", counted(tally.bits_left(budget), "bit"))
        }
        None => say!("Left:    the latest server had no budget"),
    }
    let (refusals, denials) = (
        counted(tally.refusals.values().sum::<u64>(), "refusal"),
        counted(tally.denials, "denial"),
    );
    say!(
        "Seen:    {}, {}, {refusals}, {denials}",
        counted(tally.starts, "start"),
        counted(tally.calls, "call")
    );
    table("Bits by day (UTC)", &tally.by_day);
    table("Bits by tool", &tally.by_tool);
    table(
        "Bits by subject (a file's SHA-256, one hash of all the files of some checks, or a page's origin)",
        &tally.by_subject,
    );
    table("Refusals", &tally.refusals);
    table("Calls that returned content, which no number of bits bounds", &tally.content_calls);
    if !tally.questions.is_empty() {
        say!("\nThe agent's own questions");
    }
    tally.questions.iter().for_each(|question| print_question(question, "  "));
}

pub fn print_question(question: &serde_json::Value, margin: &str) {
    let text = |value: &serde_json::Value| value.as_str().map(inert);
    let answer = text(&question["answer"]["outcome"]).or(text(&question["outcome"]));
    let failing = question["answer"]["failing"].as_u64().map(|rows| format!(" ({rows})"));
    let parts = [text(&question["time"]), Some("  ".into()), answer, failing];
    say!("{margin}{}", String::from_iter(parts.into_iter().flatten()));
    for key in ["intent", "each", "must"] {
        text(&question[key]).iter().for_each(|it| paragraph(&format!("{margin}  {key:<8}"), it));
    }
}

fn table(title: &str, sums: &BTreeMap<String, u64>) {
    if !sums.is_empty() {
        say!("\n{title}");
    }
    for (name, sum) in sums {
        say!("  {sum:>8}  {}", inert(name));
    }
}
