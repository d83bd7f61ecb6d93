//! What a recipient of many exports needs: a folder's triage, and the warnings about secrets and
//! about exports of two suppliers.

use serde_json::{Value, json};

use crate::provenance;
use crate::support::export::{basic, sealed, with_answers};
use crate::support::{Lab, VERIFY, fixture};

/// Each file's standing, in the order of the listing.
fn standings(lab: &Lab, flags: &[&str], code: i32) -> Vec<String> {
    let lines = lab.run(&[&["verify", "--json", "q3"], flags].concat()).exits(code).json_lines();
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    lines
        .iter()
        .map(|line| format!("{} {}", word(&line["standing"]), word(&line["file"])))
        .collect()
}

#[test]
fn a_folder_is_listed_with_its_problems_first_its_duplicates_and_a_total() {
    let lab = Lab::new();
    lab.shell("mkdir -p q3/late").exits(0);
    let mut titled = basic();
    titled["case"]["title"] = "Payroll\u{1b}[2J\nvalid".into();
    titled["generatedAt"] = "2026-07-14T09:00:00.000Z".into();
    lab.put("q3/a.json", fixture("valid/v5-basic.json"));
    lab.put("q3/late/a (1).json", basic().to_string());
    lab.put("q3/b.json", sealed(&titled));
    lab.put("q3/cover.pdf", "%PDF-1.4");
    lab.put("q3/z.zip", fixture("invalid/annex-response-edited.zip"));
    assert_eq!(
        standings(&lab, &[], 1),
        [
            "not_valid q3/z.zip",
            "valid_with_warnings q3/b.json",
            "valid q3/a.json",
            "valid q3/late/a (1).json",
            "not_an_export q3/cover.pdf",
        ]
    );
    let said = lab
        .run(&["verify", "q3"])
        .says("2026-07-14 absent")
        .says("duplicate of a.json")
        .says("annex_mismatch:")
        .says("5 files: 1 NOT VALID, 1 valid with warnings, 2 valid, 1 not an export")
        .stdout;
    assert!(said.contains("Payroll") && !said.contains('\u{1b}'));

    lab.shell("rm q3/z.zip").exits(0);
    lab.put("q3/.gitkeep", "");
    lab.run(&["verify", "q3"]).exits(0);
    let revocation = fixture("detached/revocation-valid.json");
    for (name, bytes) in [
        ("q3/x.ZIP", b"<html>Session expired".to_vec()),
        ("q3/x.json", [&b"From: a supplier\n"[..], &revocation].concat()),
        ("q3/padded", [revocation, vec![b' '; 200_000]].concat()),
        ("q3/report", fixture("detached/report-edited.json")),
    ] {
        let path = lab.put(name, bytes);
        assert_eq!(standings(&lab, &[], 1)[0], format!("not_valid {name}"));
        std::fs::remove_file(path).unwrap();
    }
    lab.shell("chmod 0 q3/a.json; mkdir none").exits(0);
    assert_eq!(standings(&lab, &[], 2)[0], "not_read q3/a.json");
    lab.run(&["verify", "none"]).exits(1).says("holds no export");
}

#[test]
fn detached_files_find_their_export_whatever_their_names() {
    let lab = provenance::lab();
    let with = |names: &str| lab.shell(&format!("rm -rf q3; mkdir q3; cp {names} q3")).exits(0);
    let trusting = ["--trust-key", "key"];
    for (names, flags, standing, code) in [
        ("export by-issuer", &trusting[..], "valid q3/export", 0),
        ("export by-stranger", &[], "valid q3/export", 0),
        ("export by-stranger", &trusting, "not_signed_as_asked q3/export", 1),
        ("export", &trusting, "not_signed_as_asked q3/export", 1),
        ("export by-issuer by-stranger mislabelled", &trusting, "bad_signature q3/export", 1),
        ("export by-issuer revocation revoked-by-issuer", &trusting, "revoked q3/export", 1),
        ("revocation", &[], "without_its_export q3/revocation", 1),
    ] {
        with(names);
        assert_eq!(standings(&lab, flags, code), [standing], "{names}");
    }
    with("export revocation");
    lab.run(&["verify", "q3"]).says("unsigned revocation: A statement revokes");
    with("export by-issuer");
    lab.run(&["verify", "q3", "--trust-key", "key"]).says("trusted with by-issuer");
    lab.run(&["verify", "q3", "--trust-key", "absent"]).exits(2).says("no file was verified");
}

#[test]
fn a_secret_in_an_answer_is_a_warning_and_talk_about_secrets_is_none() {
    let lab = Lab::new();
    let talk = "Passwords have 14 characters. API keys and private keys are in a vault, at https://vault.example/ui. SIRET 38012986646850.";
    assert_eq!(lab.verdict(sealed(&with_answers([("Q", talk)])))["warnings"], json!([]));
    for secret in [
        concat!("AKIA", "IOSFODNN7EXAMPLE"),
        "-----BEGIN PRIVATE KEY-----\nMIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg\n-----END PRIVATE KEY-----",
        "postgres://admin:s3cr3t-pw@db.example/prod",
        "4111 1111 1111 1111",
        "FR76 3000 6000 0112 3456 7890 189",
    ] {
        let answer = format!("We use {secret} for that.");
        let export = lab.put(
            "export",
            sealed(&with_answers([("A", talk), ("B", &answer), ("C", "No"), ("D", secret)])),
        );
        let verdict = lab.serve_export(&export, &[]).result(VERIFY);
        assert_eq!(
            json!([verdict["valid"], verdict["warnings"]]),
            json!([true, ["possible_secret"]]),
            "{secret}"
        );
        let said = lab.run(&["verify", "export"]).exits(0).says("questions 2, 4").stdout;
        assert!(!said.contains(&secret[6..16]));
    }
}

#[test]
fn exports_that_share_their_questions_and_nearly_no_answer_get_a_warning() {
    let lab = Lab::new();
    let export = |own_answers: usize| {
        let answer = |number| match number {
            0..30 => "Yes".to_owned(),
            _ if number < 30 + own_answers => format!("Our own way to do thing {number}."),
            _ => format!("The first supplier's way to do thing {number}."),
        };
        let pairs = Vec::from_iter((0..50).map(|number| (number.to_string(), answer(number))));
        sealed(&with_answers(pairs.iter().map(|(text, answer)| (text.as_str(), answer.as_str()))))
    };
    for (own_answers, warnings) in [
        (0, json!([])),
        (12, json!([])),
        (19, json!(["few_answers_match"])),
        (20, json!(["few_answers_match"])),
    ] {
        assert_eq!(lab.comparison(export(0), export(own_answers))["warnings"], warnings);
    }
    lab.run(&["compare", "previous", "current"]).exits(0).says("suppliers");
    let short = |answer| sealed(&with_answers(["A", "B", "C", "D"].map(|text| (text, answer))));
    assert_eq!(lab.comparison(short("Yes"), short("No"))["warnings"], json!([]));
}

mod with_corpus {
    use super::*;

    #[test]
    #[ignore = "needs GUICHET_CORPUS"]
    fn no_valid_export_of_the_corpus_seems_to_hold_a_secret() {
        let lab = Lab::new();
        let mut copy = std::process::Command::new("cp");
        copy.args(["-r", "--no-preserve=mode"]).arg(crate::support::corpus("delivery"));
        crate::support::Ran::from(copy.arg(lab.path("q3"))).exits(0);
        let lines = lab.run(&["verify", "--json", "q3"]).exits(1).json_lines();
        let valid = Vec::from_iter(lines.iter().filter(|line| line["valid"] == true));
        assert!(valid.len() > 20);
        for line in valid {
            assert!(!line["warnings"].to_string().contains("possible_secret"), "{line}");
        }
    }
}
