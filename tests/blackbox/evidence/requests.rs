//! Requests, results and errors, as the contract gives them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Desk, TOOL, codes, why};
use crate::support::documents::{SOME_TEXT, file, noise, pdf, request, xlsx};
use crate::support::server::payload;
use crate::support::{CANARY, Lab, kib};

const PIXELS: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGNg+A8AAQIBAEK+vGgAAAAASUVORK5CYII=";

fn item(id: &str, kind: &str, more: Value) -> Value {
    let mut item = json!({ "id": id, "role": "other", "type": kind });
    item.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    item
}

fn text(id: &str, content: &str) -> Value {
    item(id, "text", json!({ "content": content }))
}

#[test]
fn inline_items_give_the_contracts_hashes_and_references_every_time() {
    let evidence = json!([
        text("task", "Measure the pendulum period.\r\nReport three trials.\r\n"),
        item(
            "marks",
            "table",
            json!({ "format": "csv", "reference": "marking sheet v2", "content": "item,points\nlate,-2\n" })
        ),
        item("talk", "text", json!({ "reference": "said in class" })),
        item("plot", "screenshot", json!({ "mimeType": "image/png", "contentBase64": PIXELS })),
    ]);
    let answer = Desk::new().review(evidence.clone());
    assert_eq!(answer.to_string(), Desk::new().review(evidence).to_string());
    let keys =
        |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!(
        keys(&answer),
        "ok requestId status findings normalizedEvidence metadata skipped limitation"
    );
    assert_eq!(
        json!([answer["findings"], answer["skipped"]]),
        json!([[], [{ "index": 2, "id": "talk" }]])
    );

    let [task, marks, plot] = answer["normalizedEvidence"].as_array().unwrap().as_slice() else {
        panic!("{answer}")
    };
    assert_eq!(keys(plot), "source contentHash extraction references warnings role counts");
    assert_eq!(
        task["source"],
        json!({ "id": "task", "type": "text", "reference": "inline://task" })
    );
    assert_eq!(
        task["contentHash"],
        "f9e1f5dc0f174833d9f6346e01ba24b0a8cd1f68a9cc91ceaab07a86053882ba"
    );
    assert_eq!(
        task["references"],
        json!([1, 2].map(|line| json!({ "kind": "text", "startLine": line, "endLine": line })))
    );
    assert_eq!(
        marks["contentHash"],
        "76a8f65228612b38b3720d626d15d5845a1070383708949537f557e07dc40689"
    );
    assert_eq!(
        marks["references"][3],
        json!({ "kind": "table", "sheetName": "Sheet1", "row": 2, "column": 2, "cell": "B2" })
    );
    assert_eq!(
        json!([marks["source"]["reference"], marks["warnings"]]),
        json!(["marking sheet v2", []])
    );
    assert_eq!(
        plot["contentHash"],
        "ed74d943baff5e8863eafb334ac52a6efac2f3b2881a1ba85bac74f6918dc10a"
    );
    assert_eq!(
        plot["references"],
        json!([{ "kind": "image", "width": 2, "height": 1, "mimeType": "image/png" }])
    );
}

#[test]
fn a_faulty_item_is_named_by_its_index_and_field() {
    let mut desk = Desk::new();
    let image = |mime_type: Value, base64| {
        item("b", "image", json!({ "mimeType": mime_type, "contentBase64": base64 }))
    };
    let with = |mut item: Value, name: &str, value: Value| {
        item[name] = value;
        item
    };
    let invalid = "INVALID_REQUEST invalid_field";
    let mut cases = vec![
        (
            item("b", CANARY, json!({ "role": 7 })),
            "UNSUPPORTED_EVIDENCE_TYPE unsupported_type",
            json!("type"),
        ),
        (with(text("b", ""), "type", json!(7)), invalid, json!("type")),
        (with(text("b", ""), CANARY, json!(1)), "INVALID_REQUEST unknown_field", json!(null)),
        (with(text("b", ""), "path", json!(1)), "INVALID_REQUEST unknown_field", json!("path")),
        (
            with(text("b", ""), "expectedHash", json!("z".repeat(64))),
            invalid,
            json!("expectedHash"),
        ),
        (
            item("b", "text", json!({ "expectedHash": "0".repeat(64) })),
            invalid,
            json!("expectedHash"),
        ),
        (with(text("b", ""), "reference", json!("")), invalid, json!("reference")),
        (
            with(text("b", ""), "reference", json!(" \u{200B}FileSystem://lab/a")),
            "INVALID_REQUEST reserved_reference",
            json!("reference"),
        ),
        (with(text("b", ""), "format", json!("csv")), invalid, json!("format")),
        (with(text("b", ""), "role", json!(CANARY)), invalid, json!("role")),
        (text("a", ""), "INVALID_REQUEST duplicate_id", json!("id")),
        (text("b\n", ""), invalid, json!("id")),
        (text(&"😀".repeat(129), ""), invalid, json!("id")),
        (text("b", "\0"), invalid, json!("content")),
        (text("b", &"a".repeat(1_000_001)), "LIMIT_EXCEEDED too_large", json!(null)),
        (item("b", "pdf", json!({ "content": "a" })), invalid, json!("content")),
        (item("b", "image", json!({ "contentBase64": PIXELS })), invalid, json!("mimeType")),
        (
            image(json!("image/jpeg"), PIXELS),
            "INVALID_REQUEST not_declared_type",
            json!("mimeType"),
        ),
        (item("b", "table", json!({ "content": "" })), "INVALID_REQUEST no_cells", json!(null)),
        (with(file("a", "text"), "content", json!("a")), invalid, json!("content")),
    ];
    cases.extend(
        ["", "QR==", "QQ", "Q Q==", "data:,QQ=="]
            .map(|bad| (image(json!("image/png"), bad), invalid, json!("contentBase64"))),
    );
    cases.extend(
        ["../a", "a/./b", "/etc/passwd", "C:/a", "a\\b", ""]
            .map(|bad| (file(bad, "text"), invalid, json!("relativePath"))),
    );
    for (faulty, expected, field) in cases {
        let answer = desk.review(json!([text("a", ""), faulty]));
        assert_eq!(
            json!([why(&answer), answer["index"], answer["field"]]),
            json!([expected, 1, field])
        );
        assert!(
            answer["id"] == "b"
                || field == "id"
                || field == "relativePath"
                || answer["id"] == "text a",
            "{answer}"
        );
    }
}

#[test]
fn limits_outrank_other_faults_and_a_cap_itself_is_allowed() {
    let mut desk = Desk::new();
    let items = |count| Value::from_iter((0..count).map(|id: u32| text(&id.to_string(), "")));
    let mut ask = |arguments| why(&payload(&desk.call(arguments)));
    assert_eq!(
        ask(json!({ "reviewId": "r", "objective": "a".repeat(4_000), "evidence": items(20) })),
        "accepted "
    );
    assert_eq!(ask(json!({ "reviewId": "r", "objective": "a" })), "accepted ");
    for over in [
        json!({ "evidence": items(21) }),
        json!({ "objective": "a".repeat(4_001) }),
        json!({ "evidence": items(2), "limits": { "maxEvidenceItems": 1.0 } }),
        json!({ "objective": "ab", "limits": { "maxObjectiveLength": 1 } }),
    ] {
        assert_eq!(ask(over), "LIMIT_EXCEEDED over_limit");
    }
    assert_eq!(ask(json!({})), "INVALID_REQUEST invalid_field");
    assert_eq!(
        ask(json!({ "reviewId": "r", "objective": "a", "limits": { "maxEvidenceItems": 21 } })),
        "INVALID_REQUEST invalid_field"
    );
}

#[test]
fn with_continue_one_bad_item_does_not_lose_the_others() {
    let mut desk = Desk::new();
    let mut arguments = request(json!([
        text("a", ""),
        file("absent", "pdf"),
        item("c", "video", json!({})),
        text("d", "")
    ]));
    arguments["onError"] = "continue".into();
    let answer = payload(&desk.call(arguments));
    let errors: Vec<_> = answer["errors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|error| json!([error["index"], error["code"]]))
        .collect();
    assert_eq!(json!(errors), json!([[1, "ACCESS_DENIED"], [2, "UNSUPPORTED_EVIDENCE_TYPE"]]));
    assert_eq!(answer["normalizedEvidence"][1]["source"]["id"], "d");
}

#[test]
fn past_400_references_the_largest_items_get_a_range() {
    let mut desk = Desk::new();
    let lengths = |answer: Value| {
        let entries = answer["normalizedEvidence"].as_array().unwrap();
        entries
            .iter()
            .map(|entry| entry["references"].as_array().unwrap().len())
            .collect::<Vec<_>>()
    };
    let lines = |id, count| text(id, &"\n".repeat(count));
    assert_eq!(lengths(desk.review(json!([lines("a", 150), lines("b", 250)]))), [150, 250]);
    assert_eq!(lengths(desk.review(json!([lines("a", 150), lines("b", 251)]))), [150, 1]);

    assert_eq!(
        desk.examine("text", "\n".repeat(1_000_000))["references"],
        json!([{ "kind": "text", "startLine": 1, "endLine": 1_000_000 }])
    );
    let table = desk.examine("table", "=1,2,3,4,5,6\n".repeat(900));
    assert_eq!(
        table["references"],
        json!([{ "kind": "table", "sheetName": "Sheet1", "range": "A1:F900" }])
    );
    assert_eq!(
        (codes(&table), &table["warnings"][0]["count"]),
        (vec!["CELL_FORMULA_LITERAL"], &json!(900))
    );
    let pages = desk.examine("pdf", pdf(&[&[SOME_TEXT][..], &[""; 499]].concat()));
    assert_eq!(
        pages["references"],
        json!([{ "kind": "pdf", "startPage": 1, "endPage": 500, "pageCount": 500 }])
    );
    assert_eq!(pages["warnings"][0]["count"], 499);
}

#[test]
fn a_request_for_ranges_gets_the_same_counts_in_a_short_reply() {
    let mut desk = Desk::new();
    desk.lab.put("root/people", "a,b,c,d,e,f,g,h\n".repeat(26));
    let mut arguments = request(json!([file("people", "table")]));
    let each = payload(&desk.call(arguments.clone()));
    arguments["references"] = "ranges".into();
    let ranges = payload(&desk.call(arguments));
    let entry = &ranges["normalizedEvidence"][0];
    assert_eq!(
        entry["references"],
        json!([{ "kind": "table", "sheetName": "Sheet1", "range": "A1:H26" }])
    );
    assert_eq!(entry["counts"], each["normalizedEvidence"][0]["counts"]);
    assert!(ranges.to_string().len() < 1_000 && each.to_string().len() > 10_000);
}

#[test]
fn a_file_with_another_hash_than_the_expected_one_is_an_error_whatever_else_it_is() {
    let mut desk = Desk::new();
    desk.lab.put("root/log", "a\n");
    let (right, wrong) = (guichet_protocol::sha256_hex("a\n"), "0".repeat(64));
    let mut expecting = |kind, hash: &str| {
        let mut item = file("log", kind);
        item["expectedHash"] = hash.into();
        desk.review(json!([item]))
    };
    for hash in [right.clone(), right.to_uppercase()] {
        assert_eq!(expecting("text", &hash)["normalizedEvidence"][0]["matchesExpectedHash"], true);
    }
    assert_eq!(why(&expecting("pdf", &right)), "INVALID_REQUEST not_declared_type");
    for kind in ["text", "file", "pdf"] {
        let answer = expecting(kind, &wrong);
        assert_eq!(
            json!([why(&answer), answer["contentHash"]]),
            json!(["INVALID_REQUEST hash_mismatch", right])
        );
    }
}

#[test]
fn a_replys_text_stays_under_64_kib_whatever_is_asked() {
    let mut desk = Desk::new();
    assert_eq!(desk.examine("table", "=1\n".repeat(400))["warnings"][0]["count"], 400);
    desk.lab.put("root/book", xlsx(&["<row><c><v>1</v></c></row>"; 64], &[]).to_bytes());
    let twenty =
        |make: &dyn Fn(String) -> Value| Value::from_iter((0..20).map(|id| make(id.to_string())));
    let books = twenty(&|id| {
        item(&id, "table", json!({ "filesystem": file("book", "table")["filesystem"] }))
    });
    assert_eq!(
        desk.review(books)["normalizedEvidence"][19]["references"],
        json!([{ "kind": "table", "startSheet": 1, "endSheet": 64 }])
    );
    let labelled =
        twenty(&|id| item(&id, "text", json!({ "content": "", "reference": "漢".repeat(2_048) })));
    assert_eq!(why(&desk.review(labelled)), "LIMIT_EXCEEDED reply_too_large");
}

#[test]
fn an_inline_payload_reaches_its_cap_in_proportionate_memory() {
    let lab = Lab::new();
    let mut server = lab.serve(&["--evidence"]);
    let mut bytes = noise(8, 8, image::ImageFormat::Png);
    let mut send = |length| {
        bytes.resize(length, 0);
        let image = item(
            "a",
            "image",
            json!({ "mimeType": "image/png", "contentBase64": STANDARD.encode(&bytes) }),
        );
        why(&payload(&server.call(TOOL, request(json!([image])))))
    };
    assert_eq!([send(25_000_000), send(25_000_001)], ["accepted ", "LIMIT_EXCEEDED too_large"]);
    for overlong in ["0,".repeat(17 << 20), " ".repeat(36 << 20)] {
        server.write(format!("{{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"ping\",\"params\":{{\"a\":[{overlong}0]}}}}\n"));
        assert_eq!(server.next()["error"]["code"], -32600);
    }
    assert!(kib(server.pid(), "VmHWM") < 4 * 36 * 1024);
    assert_eq!(
        why(&payload(&server.call(TOOL, request(json!([file("a", "text")]))))),
        "ACCESS_DENIED access_denied"
    );
}

#[test]
fn the_typescript_clients_accept_results_and_errors() {
    let lab = Lab::new();
    let calls = [text("a", "a"), file("a", "text")]
        .map(|item| json!({ "name": TOOL, "arguments": request(json!([item])) }));
    for generation in ["1", "2-stateless"] {
        let seen = crate::clients::typescript(
            &lab,
            generation,
            &json!(calls),
            &["serve".into(), "--evidence".into()],
        );
        assert_eq!(
            [0, 1].map(|call| seen["results"][call]["structuredContent"]["ok"].clone()),
            [true, false]
        );
    }
}

#[test]
fn the_instructions_of_all_toolsets_fit_what_hosts_keep() {
    let lab = Lab::new();
    let flags = ["serve", "--evidence", "--local-only", "--current", &lab.put("export", "{}")];
    let hello = crate::support::Server::start(&mut lab.guichet(&flags)).initialize("2025-11-25");
    let instructions = hello["instructions"].as_str().unwrap();
    assert!(instructions.len() <= 2_000 && instructions.contains(TOOL));
}
