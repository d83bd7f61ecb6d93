//! Real files from public projects, against the facts that other tools found in them.

use serde_json::{Value, json};

use super::{Desk, codes, why};
use crate::support::documents::{file, request};
use crate::support::{Lab, corpus, read_json};

fn each(section: &str, mut check: impl FnMut(&mut Desk, &Value, &[u8])) {
    let mut desk = Desk::new();
    for folder in ["evidence", "evidence-more"].map(corpus) {
        let expected = read_json(&folder.join("expected.json"));
        assert!(expected[section][0].is_object());
        for facts in expected[section].as_array().unwrap() {
            let bytes = std::fs::read(folder.join(facts["file"].as_str().unwrap())).unwrap();
            check(&mut desk, facts, &bytes);
        }
    }
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn each_file_that_is_hard_to_read_has_its_hash_and_its_right_result() {
    let (lab, folder) = (Lab::new(), corpus("../faults/files"));
    let table = |rows: u32, columns: u32| json!({ "rows": rows, "columns": columns, "cells": rows * columns });
    let pages =
        |pages: u32, without_text: u32| json!({ "pages": pages, "pagesWithoutText": without_text });
    let (nul_bytes, no_text) = (Some("TEXT_NUL_BYTES"), Some("PDF_PAGE_TEXT_UNAVAILABLE"));
    let cases = [
        ("policy.docx", json!({ "paragraphs": 1, "words": 2 }), None),
        ("w.webp", json!({ "width": 200, "height": 60 }), None),
        ("screenshot-only.xlsx", table(0, 0), None),
        ("one-newline.xlsx", table(4, 3), None),
        ("module-sheet-empty-rid.xlsx", table(2, 2), None),
        ("zip-utf8-flag-differs.xlsx", table(2, 2), None),
        ("sep-quoted.csv", table(3, 2), None),
        ("sep-tilde.csv", table(3, 2), None),
        ("quote-start.tsv", json!({}), Some("TABLE_UNCLOSED_QUOTE")),
        ("nul-after-crash.log", json!({ "lines": 40 }), nul_bytes),
        ("nul-in-cell.csv", json!({ "rows": 2 }), nul_bytes),
        ("mixed-utf8-then-utf16.log", json!({ "lines": 80 }), nul_bytes),
        ("mixed-utf16-then-utf8.log", json!({}), Some("TEXT_MIXED_ENCODINGS")),
        ("empty.txt", json!({ "lines": 0 }), None),
        ("annotation-only-page.pdf", json!({}), no_text),
        ("short-predictor-row.pdf", json!("damaged"), None),
        ("xobject-without-stream.pdf", json!("damaged"), None),
        ("no-eof.pdf", json!("damaged"), None),
        ("no-startxref-value.pdf", json!("damaged"), None),
        ("preamble-1100-bytes.pdf", json!("not_declared_type"), None),
        ("shared-resources-50x20.pdf", pages(50, 0), None),
        ("shared-resources-500x60.pdf", pages(500, 0), None),
    ];
    assert_eq!(folder.read_dir().unwrap().count(), cases.len());
    for (name, expected, warning) in cases {
        let bytes = std::fs::read(folder.join(name)).unwrap();
        let line = lab.run(&["evidence", "--json", &lab.put(name, &bytes)]).json();
        assert_eq!(line["contentHash"], guichet_protocol::sha256_hex(bytes), "{name}");
        assert!(!line.to_string().contains("is blank"), "{line}");
        let Some(counts) = expected.as_object() else {
            assert_eq!(line["reason"], expected, "{line}");
            continue;
        };
        assert_eq!(codes(&line).first().copied(), warning, "{line}");
        assert!(counts.iter().all(|(name, count)| line["counts"][name] == *count), "{line}");
    }
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_pdf_has_its_pages() {
    each("pdf", |desk, facts, bytes| {
        let entry = desk.examine("pdf", bytes);
        if facts["needsPassword"] == true {
            return assert_eq!(why(&entry), "INVALID_REQUEST needs_password");
        }
        let number =
            |warning: &Value| warning["message"].as_str()?.split(' ').nth(1)?.parse::<u32>().ok();
        let without_text: Vec<_> =
            entry["warnings"].as_array().unwrap().iter().map(number).collect();
        let found = json!([entry["contentHash"], entry["counts"]["pages"], without_text]);
        assert_eq!(
            found,
            json!([facts["sha256"], facts["pageCount"], facts["pagesWithoutText"]]),
            "{}",
            facts["file"]
        );
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_image_has_its_size_or_is_refused() {
    each("image", |desk, facts, bytes| {
        let entry = desk.examine("image", bytes);
        if facts["valid"] == false {
            return assert_eq!(entry["code"], "INVALID_REQUEST", "{facts}");
        }
        assert_eq!(entry["contentHash"], facts["sha256"]);
        for field in ["width", "height", "mimeType", "exifOrientation"]
            .into_iter()
            .filter(|field| facts.get(field).is_some())
        {
            assert_eq!(entry["references"][0][field], facts[field], "{facts}");
        }
        let is_exotic =
            facts["bitsPerSample"] == 12 || facts["process"].to_string().contains("arithmetic");
        assert_eq!(codes(&entry) == ["IMAGE_NOT_DECODED"], is_exotic, "{facts}");
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_table_has_its_cells_and_lines() {
    each("table", |desk, facts, bytes| {
        let (table, text) = (desk.examine("table", bytes), desk.examine("text", bytes));
        let last = &table["references"].as_array().unwrap().last().unwrap()["cell"];
        let found = json!([
            table["contentHash"],
            table["counts"]["rows"],
            table["counts"]["cells"],
            last,
            table["warnings"],
            text["counts"]["lines"]
        ]);
        let expected =
            ["sha256", "rowCount", "cellCount", "lastCell", "formulaLikeCells", "textLines"]
                .map(|field| &facts[field]);
        assert_eq!(found, json!(expected));
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_scan_and_decodable_image_gives_a_picture() {
    let mut showing = Desk::of(Lab::new(), &["--show-pixels", "lab"]);
    for kind in ["pdf", "image"] {
        each(kind, |desk, facts, bytes| {
            let entry = desk.examine(kind, bytes);
            let decoded = u64::from(entry["extraction"]["partial"] == false);
            let expected =
                entry["counts"]["pagesWithoutText"].as_u64().map_or(decoded, |pages| pages.min(4));
            showing.lab.put("root/item", bytes);
            let result = showing.call(request(json!([file("item", kind)])));
            assert_eq!(
                result["content"].as_array().unwrap().len() as u64,
                1 + expected,
                "{}",
                facts["file"]
            );
        });
    }
}
