//! Large files: counted in full, in little memory, and hashed when they are too large to count.

use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};

use guichet_policy::PolicyName;
use guichet_protocol::sha256_hex;
use serde_json::json;

use super::{Desk, why};
use crate::support::Lab;
use crate::support::documents::{SOME_TEXT, file, pdf, pdf_objects, pdf_of, xlsx};

/// With one kind of worker held to this much address space.
fn with_memory(name: PolicyName, mib: u64) -> Desk {
    let lab = Lab::patched(name, |policy| {
        let is_memory = |limit: &&mut guichet_policy::Limit| json!(limit.on) == "memory_mib";
        policy.limits.iter_mut().find(is_memory).unwrap().value = mib;
    });
    Desk::of(lab, &["--show-pixels", "lab"])
}

#[test]
fn five_million_rows_are_counted_in_less_memory_than_their_file() {
    let rows = "1234567,\"a\r\nb\"\r\n".repeat(5_000_000);
    let table = with_memory(PolicyName::Table, 64).examine("table", &rows);
    assert_eq!(
        json!([table["counts"], table["references"][0]["range"], table["warnings"]]),
        json!([{ "rows": 5_000_000, "columns": 2, "cells": 10_000_000 }, "A1:B5000000", []])
    );
    let text = with_memory(PolicyName::Text, 64).examine("text", &rows);
    assert_eq!(
        json!([text["counts"]["lines"], text["contentHash"]]),
        json!([10_000_000, sha256_hex(rows)])
    );
}

#[test]
fn the_edge_of_a_block_changes_no_count() {
    let (mut desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(17));
    let rows = ["é,=1\r\n", "\"a\r\n\"\"\",b\r\n", "\r\n", "漢,漢\r\n"];
    for _ in 0..12 {
        let shift = "x".repeat(random.usize(1..40));
        let text = format!("{shift},y\r\n{}", rows.concat().repeat(60_000));
        let entry = desk.examine("table", &text);
        assert_eq!(
            json!([entry["counts"], entry["warnings"][0]["count"], entry["readAs"]["encoding"]]),
            json!([{ "rows": 240_001, "columns": 2, "cells": 420_002 }, 60_000, "utf-8"])
        );
        assert_eq!(desk.examine("text", text)["counts"]["lines"], 300_001);
    }
}

#[test]
fn counts_are_totals_however_little_is_listed() {
    let mut desk = Desk::new();
    let corner = xlsx(&[r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#], &[]);
    let sheets = xlsx(&["<row><c><v>1</v></c></row>"; 65], &[]);
    let wide = format!("{}\n", ",".repeat(299)).repeat(10_001);
    for (bytes, rows, columns) in [
        (corner.to_bytes(), 1_048_576_u64, 16_384),
        (sheets.to_bytes(), 65, 1),
        (wide.into(), 10_001, 300),
    ] {
        let entry = desk.examine("table", bytes);
        assert_eq!(
            json!([entry["counts"], entry["extraction"]["partial"]]),
            json!([{ "rows": rows, "columns": columns, "cells": rows * columns }, false])
        );
    }
    let long = desk.examine("pdf", pdf(&[SOME_TEXT, ""].repeat(5_000)));
    assert_eq!(long["counts"], json!({ "pages": 10_000, "pagesWithoutText": 5_000 }));
}

#[test]
fn memory_does_not_grow_as_pages_times_shared_resources() {
    let mut objects = pdf_objects(&[&[SOME_TEXT; 999][..], &["0 0 9 9 re f"]].concat());
    let shared = format!("/Resources {} 0 R /Own <<", objects.len() + 1);
    for page in objects.iter_mut().skip(2).step_by(2) {
        *page = String::from_utf8_lossy(page).replace("/Resources <<", &shared).into();
    }
    let images: String = (0..20_000).map(|number| format!("/I{number} 1 0 R ")).collect();
    let font = "/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>";
    objects.push(format!("<< /Font << {font} >> /XObject << {images} >> >>").into());
    let entry = with_memory(PolicyName::Pdf, 128).examine("pdf", pdf_of(&objects));
    assert_eq!(entry["counts"], json!({ "pages": 1_000, "pagesWithoutText": 1 }), "{entry}");
    assert_eq!(entry["visualPayload"]["pageNumber"], 1_000);
}

#[test]
fn a_file_past_a_limit_is_told_the_limit_and_is_hashed_if_it_can_be() {
    let mut desk = Desk::new();
    let long_row = desk.examine("table", "a".repeat(5_000_001));
    assert_eq!(
        json!([why(&long_row), long_row["limit"]]),
        json!(["LIMIT_EXCEEDED row_limit", 5_000_000])
    );

    // Both are far more than the memory of the worker that hashes.
    let sum = desk.lab.shell("cd root; echo %PDF-1.7 >large; truncate -s 501M large; truncate -s 65G huge; sha256sum large");
    let large = desk.review(json!([file("large", "pdf")]));
    assert_eq!(
        json!([why(&large), large["limit"], large["contentHash"], large["format"]]),
        json!(["LIMIT_EXCEEDED too_large", 500 << 20, sum.stdout[..64], "pdf"])
    );
    for (kind, limit) in [("text", 1_u64 << 30), ("file", 64 << 30)] {
        let huge = desk.review(json!([file("huge", kind)]));
        assert_eq!(
            json!([why(&huge), huge["limit"], huge["contentHash"]]),
            json!(["LIMIT_EXCEEDED too_large", limit, null])
        );
    }
}

#[test]
fn counts_always_belong_to_the_bytes_that_were_hashed() {
    let mut desk = Desk::new();
    // The file is read twice, and only its last byte is ever rewritten.
    let versions = ["a\nb", "a\n\n"].map(|end| "line\n".repeat(400_000) + "\n" + end);
    let versions = [versions[0].clone() + "c", versions[1].clone() + "c"];
    let opened = std::fs::File::options().write(true).open(desk.lab.put("root/log", &versions[0]));
    let (opened, at, done) =
        (opened.unwrap(), versions[0].len() as u64 - 2, AtomicBool::new(false));
    let sound =
        [json!([sha256_hex(&versions[0]), 400_003]), json!([sha256_hex(&versions[1]), 400_004])];
    let answers = std::thread::scope(|scope| {
        scope.spawn(|| {
            for byte in [b"\n", b"b"]
                .iter()
                .cycle()
                .take(20_000)
                .take_while(|_| !done.load(Ordering::Relaxed))
            {
                opened.write_all_at(*byte, at).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(7));
            }
        });
        let root = format!("lab={}", desk.lab.path("root"));
        let answers = Vec::from_iter((0..40).map(|_| {
            // A server answers for each digest once.
            desk.server = desk.lab.serve(&["--root", &root]);
            desk.review(json!([file("log", "text")]))
        }));
        done.store(true, Ordering::Relaxed);
        answers
    });
    assert!(answers.iter().any(|answer| answer["ok"] == false));
    for answer in answers.iter().filter(|answer| answer["ok"] == true) {
        let entry = &answer["normalizedEvidence"][0];
        assert!(
            sound.contains(&json!([entry["contentHash"], entry["counts"]["lines"]])),
            "{entry}"
        );
    }
}
