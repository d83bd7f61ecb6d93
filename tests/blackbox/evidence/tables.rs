//! Text and tables, as people really save them.

use serde_json::json;

use super::{Desk, codes};
use crate::support::documents::{SOME_TEXT, pdf, utf16, xlsx};
use crate::support::repository;
use crate::support::zip::Zip;

const CLEAN: &str = "item,points,note\nlate,-2,CANARY-7f3a\nété,1.5,\"a, b; c\"\ntotal,,end\n";

#[test]
fn ordinary_variants_give_the_counts_of_the_clean_file() {
    let mut desk = Desk::new();
    let european = "item;points;note\nlate;-2,5;x\nété;1,5;\"a, b; c\"\ntotal;;end\n";
    let tabbed = "item\tpoints\tnote\nlate\t-2\tx\nété\t1.5\ta, b; c\ntotal\t\tend\n";
    let swapped = |bytes: Vec<u8>| bytes.chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
    let mut variants: Vec<Vec<u8>> = vec![
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        format!("\u{FEFF}{CLEAN}").into(),
        format!("sep=;\r\n{european}").into(),
        european.into(),
        european.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        tabbed.into(),
        utf16(&format!("\u{FEFF}{tabbed}")),
        swapped(utf16(&format!("\u{FEFF}{european}"))),
        CLEAN.replace("end", "\"two\r\nlines, \"\"quoted\"\"\"").into(),
        CLEAN.replace("late", "5\" late").into(),
    ];
    variants.extend(
        std::fs::read_dir(repository("tests/fixtures/tables"))
            .unwrap()
            .map(|entry| std::fs::read(entry.unwrap().path()).unwrap()),
    );
    assert_eq!(variants.len(), 21);
    for (position, bytes) in variants.into_iter().enumerate() {
        let entry = desk.examine("table", bytes);
        assert_eq!(
            json!([entry["counts"], entry["warnings"]]),
            json!([{ "rows": 4, "columns": 3, "cells": 12 }, []]),
            "{position}: {entry}"
        );
    }
}

#[test]
fn a_variant_that_really_has_more_cells_says_why() {
    let mut desk = Desk::new();
    let offset = xlsx(&[r#"<row r="2"><c r="B2"><v>1</v></c></row>"#], &[]).to_bytes();
    for (bytes, remarks) in [
        (CLEAN.into(), json!([])),
        (format!("{CLEAN}\n \n").into(), json!(["counts_empty_rows", "rows_differ_in_length"])),
        (format!("{CLEAN},,\n").into(), json!(["counts_empty_rows"])),
        (CLEAN.replace('\n', ",\n").into(), json!(["counts_empty_columns"])),
        (format!("A title\n{CLEAN}").into(), json!(["rows_differ_in_length"])),
        (offset, json!(["counts_empty_rows", "counts_empty_columns"])),
    ] {
        assert_eq!(desk.examine("table", bytes)["readAs"]["remarks"], remarks);
    }
}

#[test]
fn lines_end_in_three_ways_and_binary_is_not_text() {
    let mut desk = Desk::new();
    for (text, lines) in [
        ("", 0),
        ("\n", 1),
        ("a", 1),
        ("a\n\n", 2),
        ("a\r\nb\rc\nd", 4),
        ("\u{FEFF}a\r", 1),
        ("\u{1b}[1ma\u{c}", 1),
    ] {
        assert_eq!(desk.examine("text", text)["counts"]["lines"], lines, "{text:?}");
    }
    assert_eq!(desk.examine("text", utf16("\u{FEFF}\u{0A0A}\n\u{0D0A}"))["counts"]["lines"], 2);
    for kind in ["text", "table"] {
        assert_eq!(desk.refusal(kind, pdf(&[SOME_TEXT])), "INVALID_REQUEST not_declared_type");
    }
}

#[test]
fn nul_bytes_are_skipped_and_said() {
    let mut desk = Desk::new();
    // The curly quotes become control bytes when UTF-16 is read as UTF-8.
    let unmarked = utf16(&CLEAN.replace('\n', "\r\n").replace("late", "“late”"));
    let after_a_crash = CLEAN.replace("total", "\0\0\0\0total").into_bytes();
    for bytes in [unmarked, after_a_crash] {
        for (kind, counts) in [
            ("text", json!({ "lines": 4 })),
            ("table", json!({ "rows": 4, "columns": 3, "cells": 12 })),
        ] {
            let entry = desk.examine(kind, &bytes);
            assert_eq!(
                (&entry["counts"], codes(&entry), &entry["extraction"]["partial"]),
                (&counts, vec!["TEXT_NUL_BYTES"], &json!(true))
            );
        }
    }
    let program = b"\x7FELF\x02\x01\x01\0\0\0\0\0\0\0\0\0";
    assert_eq!(desk.refusal("text", program), "INVALID_REQUEST not_declared_type");
}

#[test]
fn rows_keep_their_own_lengths_and_a_guess_is_reported() {
    let mut desk = Desk::new();
    let entry = desk.examine("table", format!("a,b\n\n{}\n", ",".repeat(27)));
    let cells: Vec<_> = entry["references"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["cell"].as_str().unwrap())
        .collect();
    assert_eq!(
        (&cells[..4], &cells[28..]),
        (&["A1", "B1", "A2", "A3"][..], &["Z3", "AA3", "AB3"][..])
    );
    assert_eq!(desk.examine("table", "note\nfirst; then\nlast\n")["counts"]["cells"], 3);
    assert_eq!(codes(&desk.examine("table", "1,5;2,5\n3,5;4,5\n")), ["TABLE_DELIMITER_AMBIGUOUS"]);
    for text in
        ["Bank\nAccount\nFrom\nTo\na;b;c\n1;2;3\n4;5;6\n", "a;b;c\nA;1,50;2\nB;2,50\nC;3,50;1;x\n"]
    {
        assert_eq!(desk.examine("table", text)["readAs"]["dialect"], "semicolon");
    }
    let unclosed = desk.examine("table", "a,b\n\"c,d\ne,f\n");
    assert_eq!(
        (codes(&unclosed), &unclosed["extraction"]["partial"]),
        (vec!["TABLE_UNCLOSED_QUOTE"], &json!(true))
    );
}

#[test]
fn a_negative_number_is_not_a_formula_and_a_space_hides_none() {
    let mut desk = Desk::new();
    let numbers = ["-2", "-1.5e-3", "\"-1 234,50 €\"", "-$5", "-12%"];
    let formulas = ["=A1", "+A1", "@SUM(A1)", "-A1", "-2+3", "\" =A1\"", "\"\t=A1\""];
    let entry = desk.examine("table", [&numbers[..], &formulas].concat().join(","));
    let named: Vec<_> = entry["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["message"].as_str().unwrap()[..9])
        .collect();
    assert_eq!(
        named,
        ["F", "G", "H", "I", "J", "K", "L"].map(|column| format!("Sheet1!{column}1"))
    );
}

#[test]
fn a_log_that_two_programs_wrote_in_two_encodings_gets_a_warning() {
    let mut desk = Desk::new();
    let lines = "2026-01-05 backup of the database finished\r\n".repeat(20);
    let wide = utf16(&format!("\u{FEFF}{lines}"));
    for (bytes, code) in [
        ([&wide, lines.as_bytes()].concat(), "TEXT_MIXED_ENCODINGS"),
        ([lines.as_bytes(), &wide].concat(), "TEXT_NUL_BYTES"),
    ] {
        let entry = desk.examine("text", bytes);
        assert_eq!((codes(&entry), &entry["extraction"]["partial"]), (vec![code], &json!(true)));
    }
}

#[test]
fn sheets_are_numbered_in_the_workbooks_order() {
    let sheets = [
        r#"<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>"#,
        "",
        r#"<row r="2"><c r="A2"><f>1+1</f></c></row>"#,
    ];
    let entry = Desk::new().examine("table", xlsx(&sheets, &["CANARY-7f3a", "&#61;A1"]).to_bytes());
    let place = |it: &serde_json::Value| {
        format!("{}!{}", it["sheetName"].as_str().unwrap(), it["cell"].as_str().unwrap())
    };
    let places: Vec<_> = entry["references"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, ["Sheet1!A1", "Sheet1!B1", "Sheet3!A1", "Sheet3!A2"]);
    assert!(
        codes(&entry).len() == 2
            && entry["warnings"][1]["message"].as_str().unwrap().starts_with("Sheet3!A2")
    );
}

#[test]
fn a_workbook_that_is_damaged_locked_or_something_else_says_which() {
    let mut desk = Desk::new();
    let book = |rows: &str| xlsx(&[rows], &[]);
    let sound = book("<row><c><v>1</v></c></row>").to_bytes();
    assert_eq!(desk.examine("table", &sound)["counts"]["cells"], 1);
    assert_eq!(desk.examine("table", book("").to_bytes())["counts"]["cells"], 0);
    let central = memchr::memmem::find(&sound, b"PK\x01\x02").unwrap();
    let edited = |edits: &[(usize, &[u8])]| {
        let mut bytes = sound.clone();
        edits.iter().for_each(|(at, new)| bytes[*at..at + new.len()].copy_from_slice(new));
        bytes
    };
    let mut repeated = book("");
    repeated.entries.push(repeated.entries[1].clone());
    let mut with_entities = book("<row><c><v>&a;</v></c></row>");
    with_entities.entry("xl/workbook.xml").splice(..0, *b"<!DOCTYPE a [<!ENTITY a 'a'>]>");
    for damaged in [
        sound[..sound.len() - 30].to_vec(),
        [&sound[..], &sound[..]].concat(),
        repeated.to_bytes(),
        with_entities.to_bytes(),
        // The first entry's CRC; its offset; and a size that both headers understate.
        edited(&[(central + 16, &[0; 4])]),
        edited(&[(central + 42, &[1])]),
        edited(&[(22, &[9, 0]), (central + 24, &[9, 0])]),
        book("<row><c>").to_bytes(),
        book(r#"<row><c t="s"><v>7</v></c></row>"#).to_bytes(),
        book(&format!("<row><c>{}", "<a>".repeat(100_000))).to_bytes(),
    ] {
        assert_eq!(desk.refusal("table", damaged), "INVALID_REQUEST damaged");
    }
    let compound = |name| [b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec(), utf16(name)].concat();
    for (bytes, expected) in [
        (edited(&[(25, &[0x70]), (central + 27, &[0x70])]), "LIMIT_EXCEEDED expansion_limit"),
        (compound("EncryptedPackage"), "INVALID_REQUEST needs_password"),
        (compound("Workbook"), "UNSUPPORTED_FORMAT unsupported_format"),
        (Zip::of([("a.csv", CLEAN)]).to_bytes(), "INVALID_REQUEST not_declared_type"),
        ([b"junk", &sound[..]].concat(), "INVALID_REQUEST not_declared_type"),
    ] {
        assert_eq!(desk.refusal("table", bytes), expected);
    }
}

#[test]
fn a_workbook_is_read_despite_what_its_writer_got_wrong() {
    let book = || xlsx(&["<row><c><v>1</v></c><c><v>2</v></c></row>".repeat(2).as_str()], &[]);
    let mut flag_differs = book().to_bytes();
    // The UTF-8 flag, in the first local header alone.
    flag_differs[7] ^= 0x08;
    let mut with_module = book();
    let sheets = with_module.entry("xl/workbook.xml");
    let first_sheet = memchr::memmem::find(sheets, b"<sheet ").unwrap();
    sheets.splice(first_sheet..first_sheet, *br#"<sheet name="Module1" r:id=""/>"#);
    let with_line_feed = [book().to_bytes(), b"\n".into()].concat();
    for bytes in [flag_differs, with_module.to_bytes(), with_line_feed] {
        let counts = &Desk::new().examine("table", bytes)["counts"];
        assert_eq!(*counts, json!({ "rows": 2, "columns": 2, "cells": 4 }));
    }
}

#[test]
fn inflation_is_bounded_in_total_as_well() {
    let mut book = xlsx(&["<row><c><v>1</v></c></row>"; 200], &[]);
    book.entry("xl/worksheets/0.xml").extend(vec![b' '; 6_000_000]);
    // Every sheet names the one large part.
    let links = String::from_utf8(book.entry("xl/_rels/workbook.xml.rels").clone()).unwrap();
    let to_first = |links: String, sheet| links.replace(&format!("/{sheet}.xml"), "/0.xml");
    *book.entry("xl/_rels/workbook.xml.rels") = (1..200).fold(links, to_first).into();
    assert_eq!(Desk::new().refusal("table", book.to_bytes()), "LIMIT_EXCEEDED expansion_limit");
}
