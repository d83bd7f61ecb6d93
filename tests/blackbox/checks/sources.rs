//! A source is loaded whole and as declared, or not at all.

use serde_json::json;

use super::{findings, is_refused, load, read};
use crate::support::documents::{SOME_TEXT, pdf, utf16, xlsx};
use crate::support::export::{sealed, with_answers};
use crate::support::zip::Zip;
use crate::support::{CANARY, Lab, fixture};

const COLUMNS: &str = "columns = { user_name = 'text', role = 'text' }";

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let saved: [&[u8]; 11] = [
        "user_name,role\nzoé,admin\nbob,member".as_bytes(),
        "\u{FEFF}USER NAME;Rôle\r\nzoé;admin\r\nbob;member\r\n".as_bytes(),
        "Role\tNote\tUser-Name\nadmin\ta, b; c\tzoé\nmember\t\tbob\n".as_bytes(),
        "user name | role\n zoé | admin \nbob|member\n".as_bytes(),
        "sep=;\nuser name;role\nzoé;admin\nbob;member\n".as_bytes(),
        "Accounts, by role\n\nuser name,role\n\nzoé,admin\n,\nbob,member\n\n".as_bytes(),
        "\"user name\",\"role\"\r\"zoé\",\"admin\"\r\"bob\",\"member\"\r".as_bytes(),
        "user name,role,\nzoé,admin,\nbob,member,\n".as_bytes(),
        "user name,role\nzoe\u{301},admin\nbob,member\n".as_bytes(),
        "user name,role,note\nzoé,admin,\"two\nlines\"\nbob,member,\n".as_bytes(),
        &utf16("\u{FEFF}user name\trole\r\nzoé\tadmin\r\nbob\tmember\r\n"),
    ];
    for bytes in saved {
        let expected = json!([["zoé", "admin"], ["bob", "member"]]);
        assert_eq!(read("it.csv", bytes, COLUMNS), Ok(expected), "{}", bytes.escape_ascii());
    }
}

#[test]
fn no_row_of_a_table_is_skipped_or_shifted() {
    for (text, words) in [
        ("user name,job\na,b\n", ["lacks \"role\"", "`from`"]),
        ("user name,role,note\na,b,c\nd,e", ["row 3", "cut short"]),
        ("user name,role\na,b\nc,d,e\n", ["row 3", "more cells"]),
        ("user name,role\na,\"b\nc,d\n", ["row 2", "quote"]),
        ("user name,role\na,b\nuser name,role\nc,d\n", ["row 3", "repeats the header"]),
        ("user name,Role,ROLE\na,b,c\n", ["row 1", "more than once"]),
        ("", ["it.csv", "empty"]),
    ] {
        is_refused(read("it.csv", text, COLUMNS), &words);
    }
}

#[test]
fn a_row_that_was_sorted_above_the_header_is_not_taken_for_a_title() {
    let columns = "columns = { email = 'text', mfa = 'boolean' }";
    is_refused(read("it.csv", "a,no\nemail,mfa\nz,yes\n", columns), &["row 1", "above the header"]);
    assert_eq!(read("it.csv", "By,us\nemail,mfa\nz,yes\n", columns), Ok(json!([["z", true]])));
}

#[test]
fn a_merged_cell_does_not_leave_the_rows_below_it_empty() {
    let columns = "columns = { name = 'text', role = { type = 'text', optional = true } }";
    let rows = sheet(&[&["name", "role"], &["a", "admin"], &["b"]]);
    let merged = |area| {
        let mut book = xlsx(&[&rows], &[]);
        let merges = format!(r#"<mergeCells><mergeCell ref="{area}"/></mergeCells>"#);
        *book.entry("xl/worksheets/0.xml") =
            format!("<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>").into();
        read("it.xlsx", book.to_bytes(), columns)
    };
    is_refused(merged("B2:B3"), &["row 2", "unmerge"]);
    assert_eq!(merged("B2:C2"), Ok(json!([["a", "admin"], ["b", null]])));
    let cell = |text, rows| {
        format!(
            r#"<table:table-cell table:number-rows-spanned="{rows}" office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let rows = [cell("name", 1) + &cell("role", 1), cell("a", 1) + &cell("admin", 2)];
    let rows = rows.map(|cells| format!("<table:table-row>{cells}</table:table-row>")).concat();
    let book = open_document(
        "spreadsheet",
        &format!(r#"<table:table table:name="one">{rows}</table:table>"#),
    );
    is_refused(read("it.ods", book, columns), &["row 2", "unmerge"]);
}

#[test]
fn a_documents_links_are_read_and_its_tracked_deletions_are_an_error() {
    let word = |body: &str| {
        let link = r#"<Relationships><Relationship Target="https://example.com/?a&amp;b" TargetMode="External"/></Relationships>"#;
        let parts = [
            ("word/document.xml", format!("<w:p>{body}</w:p>")),
            ("word/_rels/document.xml.rels", link.into()),
        ];
        read("it.docx", Zip::of(parts).to_bytes(), "")
    };
    assert_eq!(word("<w:t>here</w:t>").unwrap()[1][3], "https://example.com/?a&b");
    is_refused(word("<w:delText>gone</w:delText>"), &["accept or reject"]);
    let open = open_document(
        "text",
        r#"<text:p><text:a xlink:href="https://example.com/">here</text:a></text:p>"#,
    );
    assert_eq!(read("it.odt", open, "").unwrap()[1][3], "https://example.com/");
    assert_eq!(
        read("it.eml", "From: =?utf-8?q?=C3=89?= <a@example.com>\n\nb", "").unwrap()[1][3],
        "É"
    );
}

#[test]
fn bytes_that_are_not_utf_8_need_an_encoding_and_a_mark_overrides_it() {
    let (western, named) =
        (b"user name,role\nzo\xE9,admin\n", format!("encoding = 'latin1'\n{COLUMNS}"));
    is_refused(read("it.csv", western, COLUMNS), &["line 2", "`encoding"]);
    is_refused(read("it.csv", utf16("user name,role\na,b\n"), COLUMNS), &["`encoding"]);
    for bytes in [western, "\u{FEFF}user name,role\nzoé,admin\n".as_bytes()] {
        assert_eq!(read("it.csv", bytes, &named), Ok(json!([["zoé", "admin"]])));
    }
}

#[test]
fn a_glob_joins_its_files_and_fails_if_it_cannot_read_them_all() {
    let lab = Lab::new();
    lab.folder("sub");
    lab.put("a.csv", "user name,role\na,admin\n");
    lab.put("sub/B.CSV", "role;user name\nmember;b\n");
    assert_eq!(load(&lab, "**/*.csv", COLUMNS), Ok(json!([["a", "admin"], ["b", "member"]])));
    is_refused(load(&lab, "*.tsv", COLUMNS), &["no file matches", "`file`"]);
    lab.own(lab.put("sub/closed.csv", "user name,role\n"), 0);
    is_refused(load(&lab, "sub/*.csv", COLUMNS), &["sub/closed.csv", "cannot be read"]);
    lab.shell("ln -s a.csv link.csv && mkfifo pipe.tsv").exits(0);
    is_refused(load(&lab, "*.csv", COLUMNS), &["link.csv", "symbolic link"]);
    is_refused(load(&lab, "*.tsv", COLUMNS), &["pipe.tsv"]);
    lab.shell("truncate -s 1025M huge.csv").exits(0);
    is_refused(load(&lab, "huge.csv", COLUMNS), &["1 GiB"]);
}

#[test]
fn a_source_that_cannot_be_read_spoils_only_the_checks_that_use_it() {
    let lab = Lab::new();
    lab.put("good.csv", "n\n1\n");
    lab.put("bad.csv", "n\n2\nthree\n1\n");
    let source =
        |name| format!("sources.{name} = {{ file = '{name}.csv', columns.n = 'number' }}\n");
    let all = "select * from good";
    let queries =
        [(all, "n = 1"), (all, "n not in (select n from bad)"), ("select * from bad", "true")];
    let found = findings(&lab, &(source("good") + &source("bad")), &queries);
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["outcome"])), ["pass", "error", "error"]);
}

fn sheet(rows: &[&[&str]]) -> String {
    let cell = |text: &&str| match text.starts_with('<') {
        true => text.to_string(),
        false => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    String::from_iter(
        rows.iter().map(|row| format!("<row>{}</row>", String::from_iter(row.iter().map(cell)))),
    )
}

#[test]
fn a_workbook_gives_the_one_sheet_that_has_the_columns() {
    let book = |sheets: &[&str]| xlsx(sheets, &[]).to_bytes();
    let notes = sheet(&[&["Notes"]]);
    let users = sheet(&[&["Title"], &[], &["Role", "User name"], &["admin", "a"]]);
    assert_eq!(read("it.xlsx", book(&[&notes, &users]), COLUMNS), Ok(json!([["a", "admin"]])));
    is_refused(read("it.xlsx", book(&[&users, &users]), COLUMNS), &["several sheets", "`sheet`"]);
    let named = format!("sheet = '{CANARY} 1'\n{COLUMNS}");
    assert_eq!(read("it.xlsx", book(&[&users, &users]), &named), Ok(json!([["a", "admin"]])));
    is_refused(read("it.xlsx", book(&[&users]), &named), &["`sheet`"]);
    for cell in [r#"<c t="e"><v>#N/A</v></c>"#, "<c><f>A1</f></c>"] {
        let faulty = sheet(&[&["Role", "User name"], &[cell, "a"]]);
        is_refused(read("it.xlsx", book(&[&faulty]), COLUMNS), &["row 2", "correct the workbook"]);
    }
    let whole = book(&[&users]);
    is_refused(read("it.xlsx", &whole[..whole.len() / 2], COLUMNS), &["damaged"]);
}

fn open_document(kind: &str, body: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:body>{body}</office:body></office:document-content>"
    );
    let kind = format!("application/vnd.oasis.opendocument.{kind}");
    Zip::of([
        ("mimetype", kind),
        ("META-INF/manifest.xml", "<manifest/>".into()),
        ("content.xml", content),
    ])
    .to_bytes()
}

#[test]
fn an_open_spreadsheet_gives_its_repeated_rows() {
    let cell = |text| {
        format!(
            r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let row = |times: u8, cells: [&'static str; 2]| {
        format!(
            r#"<table:table-row table:number-rows-repeated="{times}">{}</table:table-row>"#,
            cells.map(cell).concat()
        )
    };
    let rows = row(1, ["user name", "role"]) + &row(2, ["a", "admin"]);
    let book = open_document(
        "spreadsheet",
        &format!(r#"<table:table table:name="one">{rows}</table:table>"#),
    );
    assert_eq!(read("it.ods", book, COLUMNS), Ok(json!([["a", "admin"], ["a", "admin"]])));
}

#[test]
fn json_gives_what_its_paths_select_and_a_misspelt_path_is_an_error() {
    let (first, second) =
        (r#"{"userName":"a","Role":"admin"}"#, r#"{"userName":"b","Role":"member"}"#);
    let (expected, nested) =
        (json!([["a", "admin"], ["b", "member"]]), format!(r#"{{"users":[{first},{second}]}}"#));
    let at = |path: &str| format!("rows = '{path}'\n{COLUMNS}");
    assert_eq!(read("it.json", format!("[{first},{second}]"), COLUMNS), Ok(expected.clone()));
    assert_eq!(read("it.jsonl", format!("{first}\r\n\r\n{second}"), COLUMNS), Ok(expected.clone()));
    assert_eq!(read("it.json", &nested, &at("$.users[*]")), Ok(expected));
    assert_eq!(read("it.json", r#"{"users":[]}"#, &at("$.users[*]")), Ok(json!([])));
    let deep = "columns.id = { from = '$.a[0].b', type = 'number' }";
    assert_eq!(read("it.json", r#"[{"a":[{"b":7}]}]"#, deep), Ok(json!([[7]])));

    is_refused(read("it.json", &nested, &at("$.user[*]")), &["`rows`"]);
    is_refused(read("it.json", &nested, COLUMNS), &["`rows"]);
    is_refused(read("it.json", &nested[..40], &at("$.users[*]")), &["cut short"]);
    is_refused(
        read("it.jsonl", format!("{first}\n{{\"userName\":\"b\"}}"), COLUMNS),
        &["row 2", "`role` is missing"],
    );
    is_refused(
        read("it.jsonl", format!("{nested}\n{{}}"), &at("$.users[*]")),
        &["row 2", "`rows`"],
    );
    is_refused(read("it.jsonl", r#"{"role":"a","role":"b"}"#, COLUMNS), &["\"role\" twice"]);
    let misspelt = "columns.roel = { type = 'text', optional = true }";
    is_refused(read("it.jsonl", first, misspelt), &["no row has", "`may_be_absent"]);
}

#[test]
fn a_document_gives_its_lines_and_a_scan_is_an_error() {
    let lines = |name: &str, bytes: Vec<u8>, keys| {
        let rows = read(name, bytes, keys)?;
        Ok(rows.as_array().unwrap().iter().map(|row| json!([row[1], row[2], row[3]])).collect())
    };
    assert_eq!(
        lines("it.md", "one\r\n\r\ntwo".into(), ""),
        Ok(json!([[1, 1, "one"], [1, 3, "two"]]))
    );
    assert_eq!(lines("it.pdf", pdf(&["", SOME_TEXT]), ""), Ok(json!([[2, 1, CANARY]])));
    let word = "<w:document><w:p><w:r><w:t>sp</w:t></w:r><w:r><w:t>lit &amp; joined</w:t></w:r></w:p></w:document>";
    let word = Zip::of([("word/document.xml", word)]).to_bytes();
    assert_eq!(lines("it.docx", word, ""), Ok(json!([[1, 1, "split & joined"]])));
    let open = open_document("text", "<text:p>a<text:s/><text:span>b</text:span></text:p>");
    assert_eq!(lines("it.odt", open, ""), Ok(json!([[1, 1, "a b"]])));
    let mail = "Subject: s\r\nContent-Transfer-Encoding: base64\r\n\r\naGlkZGVu\r\n";
    assert_eq!(lines("it.eml", mail.into(), "").unwrap()[2][2], "hidden");

    let scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";
    for page in [scan, &format!("{scan} {SOME_TEXT}")] {
        is_refused(lines("it.pdf", pdf(&[SOME_TEXT, page]), ""), &["page 2", "`skip_scans"]);
    }
    assert_eq!(
        lines("it.pdf", pdf(&[SOME_TEXT, scan]), "skip_scans = true"),
        Ok(json!([[1, 1, CANARY]]))
    );
}

#[test]
fn a_list_of_files_and_an_export_have_fixed_columns() {
    let lab = Lab::new();
    lab.put("a.bin", "abc");
    lab.shell("touch -d 2026-01-02T23:30:00Z a.bin").exits(0);
    let listed = json!([["a.bin", 3, "2026-01-02", guichet_protocol::sha256_hex("abc")]]);
    assert_eq!(load(&lab, "*.bin", "format = 'files'"), Ok(listed));

    let (format, export) =
        ("format = 'delivery'", sealed(&with_answers([("Asked?", "Answered.")])));
    let row = read("it.json", &export, format).unwrap()[0].take();
    assert_eq!(json!([row[1], row[2], row[3]]), json!([1, "Asked?", "Answered."]));
    assert!(read("it.zip", fixture("detached/delivery.zip"), format).is_ok());
    let edited = String::from_utf8(export.into()).unwrap().replace("Answered", "Altered");
    is_refused(read("it.json", edited, format), &["not a valid export"]);
}
