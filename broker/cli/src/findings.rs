//! Shows the operator's reply: which rule failed, where, and what to do.

use std::path::Path;

use guichet_protocol::export::{Details, Place, Rule};
use serde_json::{Value, json};

use super::terminal::{self, inert, paragraph, shown};
use guichet_core::{StartError, remedy};
use guichet_exports::{ExportError, wording};
use guichet_sandbox::paths::PathError;

pub fn print_problems(details: &Details) {
    for (position, failure) in details.failures.iter().enumerate() {
        let label = format!("  rule {:<9}", failure.rule.code());
        paragraph(&label, &format!("{}{}", rule(failure.rule), place(&failure.place)));
        // Once for each reason, after the last failure that has it.
        if details.failures[position + 1..].iter().all(|later| later.reason != failure.reason) {
            row(
                "what to do",
                &format!("{} ({})", wording::reason(failure.reason), failure.reason.code()),
            );
        }
    }
    for notice in &details.notices {
        let code = notice.warning.code();
        row(
            "warning",
            &format!("{code}{}. {}", place(&notice.place), wording::warning(notice.warning)),
        );
    }
    question_row("secrets", &details.questions_with_secrets, "");
}

/// Why an export has no verdict, in words that name no path.
pub fn why_unjudged(unjudged: ExportError) -> String {
    match unjudged {
        ExportError::Job(error) => error.advice().to_owned(),
        ExportError::Start(error) => error.to_string(),
    }
}

pub fn row(label: &str, text: &str) {
    paragraph(&format!("  {label:<14}"), text);
}

/// Prints a row of question numbers, unless there is none.
pub fn question_row(label: &str, numbers: &[u32], remark: &str) {
    if let Some(list) = question_list(numbers) {
        row(label, &format!("{list}{remark}"));
    }
}

/// "question 4", or "questions 4, 7".
pub fn question_list(numbers: &[u32]) -> Option<String> {
    let noun = if numbers.len() == 1 { "question" } else { "questions" };
    let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
    (!numbers.is_empty()).then(|| format!("{noun} {}", numbers.join(", ")))
}

/// What the operator is told about one file beyond the tool's fields.
pub fn details_json(path: &Path, details: &Details) -> Value {
    let located = |mut fields: Value, place: &Place| {
        let known = json!(place).as_object().cloned().unwrap_or_default();
        known
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(name, value)| fields[name] = value);
        fields
    };
    let failures = details
        .failures
        .iter()
        .map(|it| located(json!({ "rule": it.rule, "reason": it.reason }), &it.place));
    let notices =
        details.notices.iter().map(|it| located(json!({ "warning": it.warning }), &it.place));
    json!({
        "file": path.to_string_lossy(),
        "fingerprint": details.fingerprint,
        "questionsWithReservations": details.questions_with_reservations,
        "questionsWithSecrets": details.questions_with_secrets,
        "failures": failures.collect::<Value>(),
        "notices": notices.collect::<Value>(),
    })
}

pub fn merged(mut first: Value, second: Value) -> Value {
    guichet_core::merge(&mut first, second);
    first
}

/// Says on stderr why `path` has no verdict, and on stdout too if that is JSON.
pub fn print_unjudged(path: &Path, unjudged: &ExportError, as_json: bool) {
    let (path, code, message) = match unjudged {
        ExportError::Job(error) => (path, error.code(), error.advice().to_owned()),
        ExportError::Start(StartError::Path {
            error: PathError::At { levels_up, path, cause },
            ..
        }) => {
            let (problem, remedy) = remedy::path(*cause, *levels_up > 0);
            (path.as_path(), cause.code(), format!("{problem}; {remedy}"))
        }
        ExportError::Start(other) => (path, "unusable", other.to_string()),
    };
    terminal::complain(&format!("{}: {message}", shown(path)));
    if as_json {
        say!("{}", json!({ "file": path.to_string_lossy(), "error": code, "message": message }));
    }
}

fn place(place: &Place) -> String {
    let parts = [
        place.entry.map(|entry| format!("entry {}", entry.code())),
        place.line.map(|line| format!("line {line}")),
        place.question.map(|number| format!("question {number}")),
        place.member.as_ref().map(|member| format!("member `{}`", inert(member))),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!(", at {}", parts.join(", ")) }
}

/// What it means to break each rule.
pub fn rule(rule: Rule) -> &'static str {
    match rule {
        Rule::N2 => "the file is empty or too large",
        Rule::J1 | Rule::Z10 => "the text is not plain UTF-8",
        Rule::J2 => "the document is larger than 2,000,000 bytes",
        Rule::J3 => "the text is not one JSON value with distinct members",
        Rule::S1 => "the document is not a Delivery V4 or V5",
        Rule::S2 => "a member is missing, or is not one of the format's",
        Rule::S3 => "a member has the wrong type or value",
        Rule::S4 => "an identifier is malformed",
        Rule::S5 => "a text or a list is too short or too long",
        Rule::S6 => "the time is not a real one, with a zone",
        Rule::F1 | Rule::M3 | Rule::P3 => "the fingerprint does not match the content",
        Rule::L1 => "a question's identifier is used twice",
        Rule::L2 => "a reference's identifier is used twice",
        Rule::I1 => "an answer is blank",
        Rule::I2 => "a reference is blank",
        Rule::Z1 => "the archive does not end with its end record",
        Rule::Z2 => "the archive's directory is not exactly five records",
        Rule::Z3 => "an entry has a flag, method or extra field that the format excludes",
        Rule::Z4 => "the five files are not all at the top, under their own names",
        Rule::Z5 => "the entries expand to too many bytes",
        Rule::Z6 => "an entry's two headers disagree",
        Rule::Z7 => "entries overlap, or leave a gap",
        Rule::Z8 => "an entry is marked as a folder",
        Rule::Z9 => "an entry's data is not exactly what its header declares",
        Rule::Z11 => "an entry is empty",
        Rule::M1 => "the manifest has the wrong shape",
        Rule::M2 => "the manifest does not describe each of the four other files",
        Rule::M4 => "a file does not have the size and hash in the manifest",
        Rule::M5 => "the manifest is that of another export",
        Rule::A1 => "the manifest's label for a file is not the format's",
        Rule::A2 | Rule::A3 | Rule::A4 => "an annex differs from the one that the document gives",
        Rule::A5 => "a text is too long for an annex",
        Rule::P1 => "a member or an entry does not fit the format of a change report",
        Rule::P2 => "the summary does not count the entries, or counts more than 250",
    }
}
