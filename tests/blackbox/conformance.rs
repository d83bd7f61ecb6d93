//! Verdicts equal the reference's, over MCP and on the command line.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{COMPARE, Lab, VERIFY, read_json, repository};

/// Valid to the reference, although they hold bytes that no fingerprint covers.
const STRICTER: [(&str, &str); 3] = [
    ("quirks/duplicate-key.json", "repeated_member"),
    ("quirks/invalid-utf8.json", "ill_formed_utf8"),
    ("quirks/zip-bytes-after-deflate.zip", "bytes_after_deflate"),
];

fn cases(folder: &Path, kind: &str) -> Vec<Value> {
    read_json(&folder.join("expected.json"))[kind].as_array().unwrap().clone()
}

fn stage(lab: &Lab, folder: &Path, file: &Value) -> String {
    let file = file.as_str().unwrap();
    lab.put(&file.replace('/', "-"), std::fs::read(folder.join(file)).unwrap())
}

/// Every identifier and fingerprint is a long run of hexadecimal digits.
fn holds_no_identifier(transcript: &str) {
    let longest_hex = transcript.split(|c: char| !c.is_ascii_hexdigit()).map(str::len).max();
    assert!(longest_hex < Some(16), "{transcript}");
}

fn verdicts_agree(folder: &Path) -> usize {
    let lab = Lab::new();
    let cases = cases(folder, "verify");
    for case in &cases {
        let path = stage(&lab, folder, &case["file"]);
        let mut server = lab.serve_export(&path, &[]);
        let verdict = server.result(VERIFY);
        holds_no_identifier(&server.finish());

        let stricter = STRICTER.iter().find(|(file, _)| case["file"] == *file);
        let is_valid = case["verdict"] == "valid" && stricter.is_none();
        assert_eq!(verdict["valid"], is_valid, "{case}");
        assert_eq!(verdict.get("counts"), case.get("counts").filter(|_| is_valid), "{case}");
        assert_eq!(verdict["reasons"].get(0).is_some(), !is_valid, "{case}");
        match case.get("checks").filter(|_| stricter.is_none()) {
            Some(checks) => assert_eq!(&verdict["checks"], checks, "{case}"),
            None => assert!(
                verdict["checks"].as_object().unwrap().values().all(|check| check == false),
                "{case}"
            ),
        }
        if let Some((_, reason)) = stricter {
            assert_eq!(verdict["reasons"], json!([reason]));
        }

        let line = lab.run(&["verify", "--json", &path]).exits((!is_valid).into()).json();
        verdict
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(field, value)| assert_eq!(&line[field], value, "{case}"));
        let rules: Vec<_> =
            line["failures"].as_array().unwrap().iter().map(|failure| &failure["rule"]).collect();
        assert!(is_valid || rules.contains(&&case["rule"]), "{rules:?} for {case}");
    }
    cases.len()
}

fn comparisons_agree(folder: &Path) -> usize {
    let lab = Lab::new();
    let cases = cases(folder, "compare");
    for case in &cases {
        let [previous, current] =
            ["previous", "current"].map(|side| stage(&lab, folder, &case[side]));
        let mut server = lab.serve_export(&current, &["--previous", &previous]);
        let comparison = server.result(COMPARE);
        holds_no_identifier(&server.finish());

        let is_comparable = case["cli"]["comparable"] == true;
        let line = lab
            .run(&["compare", "--json", &previous, &current])
            .exits((!is_comparable).into())
            .json();
        for answer in [&comparison, &line] {
            assert_eq!(answer["comparable"], is_comparable, "{case}");
            assert_eq!(answer.get("counts"), case["cli"].get("counts"), "{case}");
            assert_eq!(answer["reasons"].get(0).is_some(), !is_comparable, "{case}");
            assert!(!is_comparable || answer["sameCaseId"] == (case["rule"] != "C2"), "{case}");
        }
    }
    cases.len()
}

fn detached_files_agree(folder: &Path) -> usize {
    let lab = Lab::new();
    let cases = cases(folder, "detached");
    for case in &cases {
        let (file, is_valid) = (stage(&lab, folder, &case["file"]), case["verdict"] == "valid");
        let kind = case["kind"].as_str().unwrap();
        if kind == "change-report" {
            let line = lab.run(&["verify", "--json", &file]).exits((!is_valid).into()).json();
            assert_eq!(
                (&line["kind"], &line["valid"]),
                (&json!("change_report"), &json!(is_valid))
            );
            assert!(is_valid || line["failures"][0]["rule"] == case["rule"], "{case}");
            continue;
        }
        let (export, flag) = (stage(&lab, folder, &case["delivery"]), format!("--{kind}"));
        let (state, code) = match (kind, is_valid) {
            (_, false) => ("invalid", 1),
            ("signature", true) => ("untrusted", 0),
            _ => ("unsigned", 1),
        };
        let mut server = lab.serve_export(&export, &[&flag, &file]);
        assert_eq!(server.result(VERIFY)[kind], state, "{case}");
        server.finish();
        assert_eq!(
            lab.run(&["verify", "--json", &export, &flag, &file]).exits(code).json()[kind],
            state
        );
    }
    cases.len()
}

#[test]
fn every_fixture_gets_the_references_verdict() {
    assert_eq!(verdicts_agree(&repository("tests/fixtures/delivery")), 75);
}

#[test]
fn every_pair_gets_the_references_comparison() {
    assert_eq!(comparisons_agree(&repository("tests/fixtures/delivery")), 8);
}

#[test]
fn every_detached_file_gets_the_references_verdict() {
    assert_eq!(detached_files_agree(&repository("tests/fixtures/delivery")), 11);
}

mod with_corpus {
    use super::*;
    use crate::support::corpus;

    #[test]
    #[ignore = "needs GUICHET_CORPUS"]
    fn the_whole_corpus_agrees() {
        let cases = corpus("delivery/cases");
        assert!(
            verdicts_agree(&cases) > 0
                && comparisons_agree(&cases) > 0
                && detached_files_agree(&cases) > 0
        );
        assert!(verdicts_agree(&corpus("delivery/bench")) > 0);
    }

    #[test]
    #[ignore = "needs GUICHET_CORPUS"]
    fn the_published_fixture_has_its_published_fingerprint() {
        let lab = Lab::new();
        let file = stage(
            &lab,
            &corpus("delivery/public"),
            &json!("proofpack-delivery-v4-historical.json"),
        );
        let fingerprint =
            "bp_sha256_bcfca535e1ca3a6a7839de7f99f9fd617da86b22b1294c2e2d994d5ca667da53";
        lab.run(&["verify", &file])
            .exits(0)
            .says(fingerprint)
            .says("1 question, 1 evidence reference, 0 reservations");
    }
}
