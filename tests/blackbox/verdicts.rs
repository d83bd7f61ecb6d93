//! What the corpus does not show: reasons, warnings, limits, and damage of every kind.

use serde_json::{Value, json};

use crate::support::export::{basic, sealed, with_answers};
use crate::support::zip::Zip;
use crate::support::{COMPARE, Lab, VERIFY, fixture};

fn sound_zip() -> Zip {
    Zip::read(&fixture("valid/zip-v5-basic.zip"))
}

fn zip_with(change: impl FnOnce(&mut Zip)) -> Vec<u8> {
    let mut zip = sound_zip();
    change(&mut zip);
    zip.to_bytes()
}

fn utf16(bytes: &[u8], mark: &str) -> Vec<u8> {
    crate::support::documents::utf16(&format!("{mark}{}", str::from_utf8(bytes).unwrap()))
}

#[track_caller]
fn assert_reasons<const N: usize>(cases: [(Vec<u8>, &[&str]); N]) {
    let lab = Lab::new();
    for (position, (bytes, reasons)) in cases.into_iter().enumerate() {
        let verdict = lab.verdict(bytes);
        assert_eq!(
            (&verdict["valid"], &verdict["reasons"]),
            (&json!(false), &json!(reasons)),
            "case {position}"
        );
        assert!(verdict["advice"][0].as_str().unwrap().contains("guichet verify"));
    }
}

#[test]
fn ordinary_handling_has_reasons_of_its_own() {
    let json = fixture("valid/v5-basic.json");
    let csv = "references-preuves.csv";
    assert_reasons([
        (fixture("resaved/json-bom.json"), &["byte_order_mark"]),
        (utf16(&json, "\u{FEFF}"), &["utf16"]),
        (utf16(&json, ""), &["utf16"]),
        (fixture("resaved/infozip-default.zip"), &["zipped_again"]),
        (fixture("resaved/infozip-level-9.zip"), &["zipped_again"]),
        (fixture("resaved/infozip-data-descriptors.zip"), &["zipped_again"]),
        (Zip::of([("export.zip", sound_zip().to_bytes())]).to_bytes(), &["zipped_again"]),
        (fixture("resaved/infozip-top-folder.zip"), &["top_folder"]),
        (fixture("resaved/macos-folder.zip"), &["zipped_again", "macosx_folder"]),
        (zip_with(|zip| zip.entries.push((".DS_Store".into(), vec![0]))), &["macosx_folder"]),
        (fixture("resaved/zip-annex-crlf.zip"), &["line_ends_converted"]),
        (zip_with(|zip| drop(zip.entry(csv).splice(..0, *b"\xEF\xBB\xBF"))), &["byte_order_mark"]),
        (zip_with(|zip| *zip.entry("delivery.json") = utf16(&json, "\u{FEFF}")), &["utf16"]),
    ]);
}

#[test]
fn the_wrong_kind_of_file_is_named() {
    let version = |version: &str| {
        json!({ "product": "BLACKPROOF", "formatVersion": version }).to_string().into_bytes()
    };
    let backup = |version: &str| {
        let manifest = json!({ "version": version }).to_string();
        let files = ["master.json", "inventory.json", "snapshots/1.json"].map(|name| (name, "{}"));
        Zip::of(files.into_iter().chain([("manifest.json", manifest.as_str())])).to_bytes()
    };
    let mut large_master = version("blackproof-proofpack-v3");
    large_master.resize(3_000_000, b' ');
    assert_reasons([
        (version("blackproof-proofpack-v3"), &["master_dossier"]),
        (large_master, &["master_dossier"]),
        (
            Zip::of([("proofpack.json", "{}"), ("manifest.json", "{}")]).to_bytes(),
            &["master_dossier"],
        ),
        (br#"{"formatVersion": "blackproof-proofpack-v1"}"#.to_vec(), &["master_dossier"]),
        (backup("blackproof-local-backup-v1"), &["encrypted_backup"]),
        (backup("blackproof-local-backup-v2"), &["encrypted_backup"]),
        (backup("another-program-v1"), &["zip_wrong_entries"]),
        (br#"{"version": "blackproof-local-backup-v2"}"#.to_vec(), &["encrypted_backup"]),
        (br#"{"bucket": "logs", "encryption": "AES256"}"#.to_vec(), &["not_an_export"]),
        (br#"{"product": "BLACKPROOF", "theme": "dark"}"#.to_vec(), &["not_an_export"]),
        (fixture("invalid/version-v3.json"), &["older_version"]),
        (version("blackproof-proofpack-delivery-v6"), &["newer_version"]),
        (fixture("detached/signature-valid.json"), &["detached_file"]),
        (fixture("detached/report-valid.json"), &["detached_file"]),
        (b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n".to_vec(), &["pdf_document"]),
        (
            Zip::of([("[Content_Types].xml", "<Types/>"), ("word/document.xml", "")]).to_bytes(),
            &["office_document"],
        ),
        (
            Zip::of([("mimetype", "application/vnd.oasis.opendocument.text")]).to_bytes(),
            &["office_document"],
        ),
        (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec(), &["office_document"]),
        (b"question;answer\n".to_vec(), &["not_an_export"]),
        (br#"{"name": "a package"}"#.to_vec(), &["not_an_export"]),
    ]);
}

#[test]
fn size_limits_are_inclusive_and_give_a_verdict() {
    let padded = |length| {
        let mut bytes = fixture("valid/v5-basic.json");
        bytes.resize(length, b' ');
        bytes
    };
    let zip_of = |length: usize| [&b"PK"[..], &vec![0; length - 2]].concat();
    assert_eq!(Lab::new().verdict(padded(2_000_000))["valid"], true);
    assert_reasons([
        (Vec::new(), &["empty_file"]),
        (padded(2_000_001), &["too_large"]),
        (padded(10_000_001), &["too_large"]),
        (zip_of(10_000_000), &["zip_damaged"]),
        (zip_of(10_000_001), &["too_large"]),
        (
            zip_with(|zip| {
                zip.entries.iter_mut().for_each(|(_, data)| data.resize(4_000_001, b' '))
            }),
            &["too_large"],
        ),
    ]);
}

#[test]
fn documents_built_to_exhaust_the_worker_get_a_verdict() {
    let zeros = |count| format!("[{}0]", "0,".repeat(count)).into_bytes();
    assert_reasons([
        (b"[".repeat(2_000_000), &["schema_violation"]),
        (zeros(999_998), &["schema_violation"]),
        (zip_with(|zip| *zip.entry("manifest.json") = zeros(2_499_998)), &["manifest_invalid"]),
    ]);
}

#[test]
fn the_most_questions_that_fit_are_within_the_policys_ranges() {
    let texts: Vec<_> = ('\u{4E00}'..).take(21_900).map(String::from).collect();
    let export = sealed(&with_answers(texts.iter().map(|text| (text.as_str(), "a"))));
    assert!((1_950_000..=2_000_000).contains(&export.len()), "{}", export.len());
    assert_eq!(Lab::new().comparison(&export, &export)["counts"]["unchanged"], 21_900);
}

/// With the number at this offset of the first local header changed, and its central copy too.
fn restated(zip: &[u8], offset: usize, change: fn(u32) -> u32) -> Vec<u8> {
    let mut zip = zip.to_vec();
    for at in [offset, memchr::memmem::find(&zip, b"PK\x01\x02").unwrap() + offset + 2] {
        let number = zip[at..].first_chunk_mut().unwrap();
        *number = change(u32::from_le_bytes(*number)).to_le_bytes();
    }
    zip
}

#[test]
fn a_size_that_is_understated_does_not_lift_the_limit_on_inflation() {
    // More than the worker's memory.
    let bomb = zip_with(|zip| zip.entries[0].1 = vec![b' '; 300 << 20]);
    assert_reasons([(restated(&bomb, 22, |_| 100), &["zip_damaged"][..])]);
}

#[test]
fn an_archive_with_spare_or_missing_bytes_is_never_verified() {
    let sound = sound_zip().to_bytes();
    assert_eq!(Lab::new().verdict(&sound)["valid"], true);
    let end_record = &sound[sound.len() - 22..];
    let central = memchr::memmem::find(&sound, b"PK\x01\x02").unwrap();
    let edited =
        |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    let overlapping = restated(&sound, 18, |packed| packed + 1);
    assert_reasons([
        (sound[..sound.len() / 2].to_vec(), &["zip_damaged"]),
        ([b"#!/bin/sh\n", &sound[..]].concat(), &["not_an_export"]),
        ([b"PK", &sound[..]].concat(), &["zip_irregular"]),
        ([&sound[..], b"x"].concat(), &["zip_irregular"]),
        ([&sound[..], end_record].concat(), &["zip_irregular"]),
        (zip_with(|zip| zip.comment = b"PK\x05\x06".to_vec()), &["zip_damaged"]),
        // The first local header's method, then its size; then the first record's offset.
        (edited(8, &[0]), &["zip_irregular"]),
        (edited(22, &[0xFF, 0xFF]), &["zip_irregular"]),
        (edited(central + 42, &[1]), &["zip_irregular"]),
        // In both headers, the first entry reaches into the second.
        (overlapping, &["zip_irregular"]),
        (zip_with(|zip| zip.entries.push(zip.entries[0].clone())), &["zip_wrong_entries"]),
    ]);
}

#[test]
fn a_repeated_member_in_the_manifest_is_refused_too() {
    let repeat =
        |zip: &mut Zip| drop(zip.entry("manifest.json").splice(1..1, *br#""product": "hidden","#));
    assert_reasons([(zip_with(repeat), &["repeated_member"])]);
}

#[test]
fn warnings_leave_an_export_valid() {
    let lab = Lab::new();
    let answering = |answer| sealed(&with_answers([("Q", answer)])).into_bytes();
    for (bytes, warnings) in [
        (fixture("valid/zip-v5-basic.zip"), json!([])),
        (zip_with(|_| {}), json!([])),
        (zip_with(|zip| zip.comment = b"CANARY-7f3a".to_vec()), json!(["archive_comment"])),
        (answering("a\u{200B}b"), json!(["invisible_characters"])),
        (answering("a\u{E0041}"), json!(["invisible_characters"])),
        (answering("✔\u{FE0F}\u{FE0F}"), json!(["invisible_characters"])),
        (answering("a\u{202E}b"), json!(["bidirectional_characters"])),
        (answering("Oui\u{A0}: ✔\u{FE0F} 👩\u{200D}💻\r\n\tfin"), json!([])),
        (fixture("quirks/lone-surrogate.zip"), json!(["unpaired_surrogates"])),
    ] {
        let verdict = lab.verdict(bytes);
        assert_eq!((&verdict["valid"], &verdict["warnings"]), (&json!(true), &warnings));
    }
}

#[test]
fn a_pair_that_cannot_be_compared_says_why() {
    let lab = Lab::new();
    let with_case = |member: &str, value: &str| {
        let mut export = basic();
        export["case"][member] = value.into();
        sealed(&export)
    };
    let sound = sealed(&basic());
    for (previous, current, reasons) in [
        ("{}".into(), sound.clone(), json!(["previous_invalid"])),
        (sound.clone(), String::new(), json!(["current_invalid"])),
        (with_case("title", "Other"), sound.clone(), json!(["title_differs"])),
        (with_case("framework", "Other"), sound.clone(), json!(["framework_differs"])),
        (
            sealed(&with_answers([("Same?", "a"), (" SAME? ", "b")])),
            sound,
            json!(["repeated_question"]),
        ),
    ] {
        assert_eq!(lab.comparison(previous, current)["reasons"], reasons);
    }
}

#[test]
fn swapped_and_unrelated_pairs_are_warned_of() {
    let lab = Lab::new();
    let dated = |time: &str, text| {
        let mut export = with_answers([(text, "a")]);
        export["generatedAt"] = time.into();
        sealed(&export)
    };
    // As text, these two would sort the other way round.
    let (earlier, later) =
        (dated("2026-01-01T12:00:00+09:00", "Q"), dated("2026-01-01T04:00:00Z", "Q"));
    assert_eq!(lab.comparison(&earlier, &later)["warnings"], json!([]));
    assert_eq!(lab.comparison(&later, &earlier)["warnings"], json!(["seems_swapped"]));
    let reworded = lab.comparison(&earlier, dated("2026-02-01T00:00:00Z", "Q, reworded"));
    assert_eq!(reworded["warnings"], json!(["few_questions_match"]));
    assert_eq!(
        reworded["counts"],
        json!({ "added": 1, "removed": 1, "changed": 0, "unchanged": 0 })
    );
}

#[test]
fn the_wording_of_answers_leaves_no_trace_in_the_servers_output() {
    let lab = Lab::new();
    let previous = lab.put("previous", sealed(&with_answers([("One?", "-"), ("Two?", "-")])));
    let alphabet: Vec<_> = "abc XYZ 019 é漢😀\"\\<>\n".chars().collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut transcript = || {
        let mut answer = || -> String {
            let length = random.usize(..3_000);
            std::iter::once('a')
                .chain((0..length).map(|_| alphabet[random.usize(..alphabet.len())]))
                .collect()
        };
        let export =
            sealed(&with_answers([("One?", answer().as_str()), ("Two?", answer().as_str())]));
        let mut server = lab.serve_export(&lab.put("current", export), &["--previous", &previous]);
        assert_eq!(server.result(VERIFY)["valid"], true);
        assert_eq!(server.result(COMPARE)["counts"]["changed"], 2);
        server.finish()
    };
    let first = transcript();
    (0..20).for_each(|_| assert_eq!(transcript(), first));
}

#[test]
fn random_damage_always_gets_a_verdict_and_never_another_fingerprint() {
    let lab = Lab::new();
    let mut random = fastrand::Rng::with_seed(4);
    for name in [
        "valid/v5-unicode.json",
        "valid/zip-unicode.zip",
        "valid/zip-v4-stored.zip",
        "detached/report-valid.json",
    ] {
        let sound = fixture(name);
        let damaged = |number: usize| {
            let mut bytes = sound.clone();
            // A ZIP's structure is at its end.
            let at = if random.bool() {
                random.usize(..bytes.len())
            } else {
                bytes.len() - random.usize(1..450)
            };
            match random.u8(..4) {
                _ if number == 0 => {}
                0 => bytes.truncate(at),
                1 => bytes.insert(at, random.u8(..)),
                _ => bytes[at] = random.u8(..),
            }
            lab.put(&format!("damaged-{number}"), bytes)
        };
        let files: Vec<_> = (0..150).map(damaged).collect();
        let lines = crate::support::Ran::from(lab.guichet(&["verify", "--json"]).args(&files))
            .exits(1)
            .json_lines();
        assert_eq!(lines.len(), files.len());
        let is_as_it_was =
            |line: &Value| line["valid"] == false || line["fingerprint"] == lines[0]["fingerprint"];
        assert!(lines[0]["valid"] == true && lines.iter().all(is_as_it_was));
    }
}
