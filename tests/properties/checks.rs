//! The checks file, the sources that it names, and the ledger that pays for the answers.

use std::io::Write;
use std::sync::LazyLock;

use guichet_checks::ChecksFile;
use guichet_core::journal::{Journal, line};
use guichet_core::ledger::Ledger;
use guichet_protocol::checks::{Finding, Outcome, Source};
use guichet_workers::internals::examine_files;
use serde_json::{Value, json};

use super::{assert_believed, fixtures};

const BUDGET_BITS: u64 = 100;

/// The worked example of the manual.
fn example() -> &'static str {
    let after_fence = include_str!("../../docs/checks.md").split("```toml\n").nth(1).unwrap();
    after_fence.split("```").next().unwrap()
}

static EXAMPLE: LazyLock<ChecksFile> =
    LazyLock::new(|| ChecksFile::parse(example().as_bytes()).ok().unwrap());

/// The example's file for a source of that name, or nothing.
fn content_of(source: &Source) -> Vec<u8> {
    let known = EXAMPLE.sources.iter().find(|known| known.name == source.name);
    let path = |known: &Source| known.file.replace('*', "trivy");
    let read = |path| std::fs::read(fixtures().join("checks/quarter").join(path)).unwrap();
    known.map(path).map(read).unwrap_or_default()
}

/// Every finding is one that the broker takes, and no check passes on no rows or a failing one.
fn findings(file: &ChecksFile, content_of: impl Fn(&Source) -> Vec<u8>) -> Vec<Finding> {
    let work = file.work(&Vec::from_iter(&file.checks), "2026-01-01".into());
    let findings = examine_files(&work, content_of);
    for finding in &findings {
        assert_believed("query", finding);
        assert!(finding.failing <= finding.examined);
        assert_eq!(finding.outcome == Outcome::Pass, finding.examined > 0 && finding.failing == 0);
    }
    findings
}

pub fn file_seeds() -> Vec<Vec<u8>> {
    vec![example().into()]
}

/// A file that is accepted can be run, and each of its checks has a cost.
pub fn files(bytes: &[u8]) -> bool {
    let Ok(file) = ChecksFile::parse(bytes) else { return false };
    assert!(file.checks.iter().all(|check| check.bits() >= 2));
    assert_eq!(findings(&file, content_of).len(), file.checks.len());
    true
}

/// The first byte chooses the source whose file the rest replaces.
pub fn source_seeds() -> Vec<Vec<u8>> {
    (0..)
        .zip(&EXAMPLE.sources)
        .map(|(at, source)| [vec![at], content_of(source)].concat())
        .collect()
}

pub fn sources(bytes: &[u8]) -> bool {
    let Some((at, content)) = bytes.split_first() else { return false };
    let replaced = &EXAMPLE.sources[usize::from(*at) % EXAMPLE.sources.len()].name;
    let content_of = |source: &Source| {
        if source.name == *replaced { content.into() } else { content_of(source) }
    };
    findings(&EXAMPLE, content_of).iter().all(|finding| finding.outcome != Outcome::Error)
}

/// Without the members of the chain, which [`ledgers`] adds, so that damage gets past the hashes.
pub fn ledger_seeds() -> Vec<Vec<u8>> {
    let charge = |bits| json!({ "event": "charge", "tool": "t", "subject": "s", "bits": bits });
    let answer = json!({ "event": "answer", "question": "q", "worker": null, "reply": "AA==" });
    let torn = r#"{"version":1,"seq":3,"ti"#;
    vec![format!("{}\n{answer}\n{torn}\n{}\n", charge(2), charge(31)).into()]
}

/// A ledger is refused, or every charge in it counts against the budget.
pub fn ledgers(bytes: &[u8]) -> bool {
    let (mut file, mut charged) = (tempfile::NamedTempFile::new().unwrap(), 0);
    for text in bytes.split_inclusive(|byte| *byte == b'\n') {
        let Ok(fields @ Value::Object(_)) = serde_json::from_slice(text) else {
            file.write_all(text).unwrap();
            continue;
        };
        if fields["event"] == "charge" {
            charged = fields["bits"].as_u64().unwrap_or(0).saturating_add(charged);
        }
        file.write_all(line::write(&line::Link::first(), fields).as_bytes()).unwrap();
    }
    let ledger = Ledger::new(
        Journal::in_file(file.reopen().unwrap(), 1),
        BUDGET_BITS.to_string().parse().ok(),
        None,
    );
    let Ok(left) = guichet_core::block_on(ledger.bits_left("t")).unwrap() else { return false };
    assert_eq!(left, BUDGET_BITS.saturating_sub(charged));
    true
}
