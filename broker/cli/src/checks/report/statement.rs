//! `results.json`: an in-toto statement, version 1, about the sources' files. It holds no row.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::checks::results::{Capture, Examined, Program, ReadSource, Results};

/// `files` are the report's other files, by name and SHA-256.
pub fn write(results: &Results, program: &Program, files: &[(String, String)]) -> Value {
    let resource =
        |name: &str, sha256: &str| json!({ "name": name, "digest": { "sha256": sha256 } });
    let read = results.sources.iter().flat_map(|source| &source.loaded.files);
    let read = BTreeSet::from_iter(read.map(|file| (&file.name, &file.sha256)));
    let mut subjects =
        Vec::from_iter(read.into_iter().map(|(name, sha256)| resource(name, sha256)));
    let captures = results.sources.iter().flat_map(|source| &source.captures);
    subjects.extend(captures.map(|it| resource(it.file_name(), &it.proof.sha256)));
    // A statement must have a subject.
    if subjects.is_empty() {
        subjects.push(resource("checks", &results.checks_sha256));
    }
    let capture = |it: &Capture| json!({ "name": it.file_name(), "address": it.proof.address, "time": it.proof.time, "sha256": it.proof.sha256 });
    let source = |ReadSource { name, loaded, captures }: &ReadSource| {
        let captures = Vec::from_iter(captures.iter().map(capture));
        let files = Vec::from_iter(loaded.files.iter().map(|file| &file.name));
        json!({ "name": name, "loaded": loaded.problem.is_none(), "rows": loaded.rows, "files": files, "captures": captures })
    };
    let check = |check: &Examined| {
        json!({
            "id": check.id,
            "title": check.title,
            "controls": check.controls,
            "each": check.each,
            "must": check.must,
            "outcome": check.outcome,
            "examined": check.examined,
            "failing": check.failing,
        })
    };
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": super::PREDICATE_TYPE,
        "predicate": {
            "title": results.title,
            "time": results.started,
            "as_of": results.as_of,
            "checks_sha256": results.checks_sha256,
            "program": program,
            "sources": Vec::from_iter(results.sources.iter().map(source)),
            "results": Vec::from_iter(results.checks.iter().map(check)),
            "since": results.since.as_ref().map(|it| json!({ "time": it.time, "sha256": it.sha256 })),
    "not_run": Vec::from_iter(results.not_run.keys()),
            "files": Vec::from_iter(files.iter().map(|(name, sha256)| resource(name, sha256))),
        },
    })
}
