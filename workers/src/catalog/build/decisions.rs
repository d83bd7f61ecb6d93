//! Decision records: ADR files in the styles of Nygard and MADR, and rows of a decision log.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::pages::{Page, cell};
use super::{MAX_NAME_BYTES, MAX_TEXT_BYTES, Report};
use crate::catalog::markdown::{Block, Kind};
use crate::catalog::model::Decision;
use crate::catalog::text::{anchor, clip, fold};

const FOLDERS: [&str; 5] =
    ["adr", "adrs", "decisions", "decision-records", "architecture-decisions"];

pub fn gather(pages: &[Page], report: &Report) -> Vec<Decision> {
    let mut by_id = BTreeMap::new();
    for decision in pages.iter().flat_map(|page| record(page).into_iter().chain(log(page))) {
        match by_id.entry(decision.id.clone()) {
            Entry::Vacant(place) => drop(place.insert(decision)),
            Entry::Occupied(first) => {
                let message =
                    format!("is the id of a decision in {} too; left out", first.get().source);
                report.warn(&decision.source, &decision.id, message);
            }
        }
    }
    by_id.into_values().collect()
}

fn record(page: &Page) -> Option<Decision> {
    let stem = page.file.stem().to_lowercase();
    let is_filed = page.file.name.to_lowercase().split('/').any(|step| FOLDERS.contains(&step));
    let numbered = stem.strip_prefix("adr").or(is_filed.then_some(&stem))?;
    let id = leading_id(numbered.trim_start_matches(['-', '_']))?;
    let status = stated(page, &["status", "statut"]);
    let successor = |text: &str| {
        let text = fold(text);
        let phrases =
            ["superseded by", "superceded by", "replaced by", "remplace par", "remplacee par"];
        let (_, rest) = phrases.iter().find_map(|phrase| text.split_once(phrase))?;
        leading_id(&rest[rest.find(|c: char| c.is_ascii_digit())?..])
    };
    let named_successor = page.document.field(&["superseded-by", "superseded_by", "supersededby"]);
    Some(Decision {
        id,
        kind: "adr".into(),
        title: page.title(),
        superseded_by: (named_successor.and_then(Decision::id_of))
            .or_else(|| prose_lines(page).filter(|line| is_status(line)).find_map(successor)),
        status: status.map(|status| status.to_lowercase()),
        date: stated(page, &["date"]),
        source: page.file.name.clone(),
        text: page.file.text[page.document.start..].trim().into(),
        ..Decision::default()
    })
}

/// A record may quote another's status in a code block.
fn prose_lines<'p>(page: &'p Page) -> impl Iterator<Item = &'p str> {
    let text = &page.file.text;
    let code = page.document.blocks.iter().filter(|block| matches!(block.kind, Kind::Code { .. }));
    let mut start = 0;
    let between = move |span: std::ops::Range<usize>| {
        &text[std::mem::replace(&mut start, span.end)..span.start]
    };
    code.map(|block| block.span.clone())
        .chain(std::iter::once(text.len()..text.len()))
        .map(between)
        .flat_map(str::lines)
}

/// A line that says what became of this record, and not of one that it mentions.
fn is_status(line: &str) -> bool {
    let line = anchor(line);
    ["status", "statut", "supers", "superc", "replaced", "remplace"]
        .iter()
        .any(|it| line.starts_with(it))
}

fn leading_id(text: &str) -> Option<String> {
    Decision::id_of(text.split(|c: char| !c.is_ascii_digit()).next()?)
}

/// From the front matter, a line such as `* Status: accepted`, or the text under such a heading.
fn stated(page: &Page, keys: &[&str]) -> Option<String> {
    let is_key = |text: &str| keys.contains(&anchor(text).as_str());
    let in_line = || {
        let mut pairs = prose_lines(page).filter_map(|line| line.split_once(':'));
        Some(pairs.find(|(key, _)| is_key(key))?.1.trim_matches(['*', '_', ' ']))
    };
    let under_heading = || {
        page.document.blocks.windows(2).find_map(|pair| match (&pair[0].kind, &pair[1].kind) {
            (Kind::Heading { text, .. }, Kind::Paragraph(value) | Kind::Item(value))
                if is_key(text) =>
            {
                Some(value.as_str())
            }
            _ => None,
        })
    };
    let value = page.document.field(keys).or_else(in_line).or_else(under_heading)?;
    Some(clip(value.trim_end_matches('.'), MAX_NAME_BYTES))
}

/// The rows of any table whose first cell is an id such as `D-004`.
fn log<'p>(page: &'p Page) -> impl Iterator<Item = Decision> + 'p {
    let tables = page.document.blocks.iter().filter_map(|Block { kind, .. }| match kind {
        Kind::Table(rows) => rows.split_first(),
        _ => None,
    });
    let rows = tables.flat_map(|(header, rows)| rows.iter().map(move |row| (header, row)));
    rows.filter_map(|(header, row)| {
        let ((first, row), header) = (row.split_first()?, header.get(1..)?);
        let id = Decision::id_of(first)
            .filter(|_| first.starts_with(['D', 'd']) && first.contains('-'))?;
        let cell = |names| cell(header, row, names).filter(|text| !text.is_empty());
        let date = cell(&["date"]).map(|date| clip(&date, MAX_NAME_BYTES));
        Some(Decision {
            title: date.as_ref().map_or(id.clone(), |date| format!("{id} ({date})")),
            kind: "decision".into(),
            status: cell(&["status", "statut"]).map(|it| clip(&it.to_lowercase(), MAX_NAME_BYTES)),
            decision: cell(&["decision"]),
            alternative: cell(&["alternative"]),
            rollback: cell(&["rollback", "retour"]),
            source: page.file.name.clone(),
            text: clip(&row.join(" | "), MAX_TEXT_BYTES),
            superseded_by: None,
            id,
            date,
        })
    })
}
